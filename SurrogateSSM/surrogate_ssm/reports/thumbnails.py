"""The small pictures of a contact sheet: a strip of slices for a bone, or of views for a scan."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from surrogate_ssm.arrays import Bools
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.vectors import length
from surrogate_ssm.geometry.volume import Volume
from surrogate_ssm.io.disk import replacing
from surrogate_ssm.reports.slices import PLANES, Site, plane_axes, sites, slice_picture
from surrogate_ssm.shape_model import ShapeModel

TILE, TILES = 256, 3
"""A strip has so many square pictures, of so many pixels."""

_WHOLE = 0.95  # of the surface around an end was seen
_DEPTHS = 80  # samples along each ray of a projection


def write_outlines(
    path: Path, model: ShapeModel, mesh: Mesh, seen: Bools, images: Sequence[Volume]
) -> None:
    """Draw three planes through the bone, or two through one end and one through the other.

    Where a scan has cut the bone, the cut is the other end.
    """

    def is_cut(site: Site) -> bool:
        around = seen[length(mesh.vertices - site.centre) < site.width / 2]
        return bool(around.sum() < _WHOLE * len(around))

    main, *rest = sorted(sites(model, mesh, images), key=is_cut)
    third = (rest[0], "Coronal") if rest else (main, "Sagittal")
    views = [(main, "Coronal"), (main, "Axial"), third]
    _save(path, [(x, slice_picture(site, x, mesh, seen, TILE)) for site, x in views])


def write_projections(path: Path, image: Volume) -> None:
    """Draw an image's brightest voxels from three sides, which shows what bones it holds."""
    corners = np.indices((2, 2, 2)).reshape(3, -1).T * (np.array(image.size) - 1.0)
    extent = np.ptp(image.index_to_lps(corners), axis=0)
    steps, tiles = (np.arange(TILE) + 0.5) / TILE - 0.5, []
    for plane in ("Coronal", "Axial", "Sagittal"):
        axes = plane_axes(plane)
        page = np.stack(np.meshgrid(steps, steps), axis=-1) @ axes * (abs(axes) @ extent).max()
        brightest = np.full((TILE, TILE), np.nan)
        for depth in np.linspace(-0.5, 0.5, _DEPTHS):
            points = image.centre + page + depth * extent * np.cross(*axes)
            inside = image.contains(points)
            brightest[inside] = np.fmax(brightest[inside], image.sample(points[inside]))
        values = brightest[np.isfinite(brightest)]
        low, high = np.percentile(values, [20, 99.5]) if len(values) else (0, 0)
        grey = np.interp(np.nan_to_num(brightest, nan=low), (low, max(high, low + 1e-6)), (0, 255))
        tiles.append((plane, Image.fromarray(grey.astype(np.uint8)).convert("RGB")))
    _save(path, tiles)


def _save(path: Path, tiles: Sequence[tuple[str, Image.Image]]) -> None:
    """Each tile has the letters of the patient's directions at its left and its top."""
    strip = Image.new("RGB", (TILES * TILE, TILE))
    for number, (plane, tile) in enumerate(tiles):
        west, north = PLANES[plane][2][0], PLANES[plane][2][2]
        for place, letter in (((4, TILE // 2 - 6), west), ((TILE // 2 - 3, 2), north)):
            ImageDraw.Draw(tile).text(place, letter, "#ffd83d", stroke_width=1, stroke_fill="black")
        strip.paste(tile.crop((0, 0, TILE - 2, TILE)), (number * TILE + 1, 0))
    with replacing(path) as temporary:
        strip.save(temporary, "JPEG", quality=82, subsampling=0)
