"""The small pictures of a contact sheet: a strip of slices for a bone, or of views for a scan."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from surrogate_ssm.arrays import Bools
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.volume import Volume
from surrogate_ssm.io.disk import replacing
from surrogate_ssm.reports.slices import PLANES, Site, plane_axes, slice_picture

TILE, TILES = 256, 3
"""A strip has so many square pictures, of so many pixels."""

_DEPTHS = 80  # samples along each ray of a projection
_ELONGATED, _END, _APART = 2.0, 1.0, 1.5  # in widths: a long organ, its end, and two distinct ends
_LESSER = 0.75  # of the lower end's area, below which the upper one is only a cut or a fragment
_AROUND = 1.3  # a slice shows so many times the size of what it cuts
_LEVELS = 40  # slices among which the largest is sought
_LEAST_SHOWN = 0.02  # of the surface


def write_outlines(path: Path, mesh: Mesh, seen: Bools, images: Sequence[Volume]) -> None:
    """Draw the `widest_slices` side by side."""
    views = widest_slices(mesh, seen, images)
    _save(path, [(plane, slice_picture(site, plane, mesh, seen, TILE)) for site, plane in views])


def widest_slices(mesh: Mesh, seen: Bools, images: Sequence[Volume]) -> list[tuple[Site, str]]:
    """Cut what was seen in three planes, or one of its ends in two and the other in one.

    Each slice lies where that part is largest. Where a scan has cut the bone, the cut is an end.
    """
    inside = [image.contains(mesh.vertices) for image in images]
    in_view = np.any(inside, axis=0)
    choices = (seen & in_view, in_view, np.ones_like(seen))  # a failed fit is shown too
    shown = next(x for x in choices if mesh.vertex_areas @ x >= _LEAST_SHOWN * mesh.area)

    def view(part: Bools, *planes: str) -> tuple[Site, str]:
        best = int(np.argmax([mesh.vertex_areas @ (part & each) for each in inside]))
        own = part & inside[best]
        cuts = {x: _widest(mesh, own if own.any() else part, x, images[best]) for x in planes}
        plane = max(planes, key=lambda each: cuts[each][1])
        return cuts[plane][0], plane

    main, *rest = _ends(mesh, shown)
    third = view(rest[0], "Coronal", "Sagittal") if rest else view(main, "Sagittal")
    return [view(main, "Coronal"), view(main, "Axial"), third]


def _ends(mesh: Mesh, shown: Bools) -> list[Bools]:
    """Mask the shown vertices at each end, the more telling first. A short organ is one end."""
    centred, areas = mesh.vertices - mesh.centre, mesh.vertex_areas
    axes = np.linalg.eigh(centred.T * areas @ centred)[1]
    along, width = centred @ axes[:, 2] * np.copysign(1, axes[2, 2]), np.ptp(centred @ axes[:, 1])
    if np.ptp(along) < _ELONGATED * width:
        return [shown]
    upper, lower = (shown & (x > x[shown].max() - _END * width) for x in (along, -along))
    ends = [upper, lower] if areas @ upper > _LESSER * (areas @ lower) else [lower, upper]
    return ends if np.ptp(along[shown]) > _APART * width else [shown]


def _widest(mesh: Mesh, part: Bools, plane: str, image: Volume) -> tuple[Site, float]:
    """Find a part's largest section and a measure of its area, by Gauss's theorem on slabs."""
    axes, points = plane_axes(plane), mesh.vertices[part]
    normal = np.cross(*axes)
    heights, flat = points @ normal, points @ axes.T
    outward = (mesh.vertex_normals * mesh.vertex_areas[:, None])[part] @ axes.T
    levels = np.linspace(heights.min(), heights.max(), _LEVELS)
    thickness = max(np.ptp(heights) / _LEVELS, np.sqrt(mesh.vertex_areas[part].mean()))
    slabs = np.exp(-0.5 * ((heights - levels[:, None]) / thickness) ** 2) + np.finfo(float).tiny
    middles = slabs @ flat / slabs.sum(axis=1, keepdims=True)
    areas = np.abs(np.einsum("ln,lnk,nk->l", slabs, flat - middles[:, None], outward)) / thickness
    centre = (points.min(axis=0) + points.max(axis=0)) / 2
    through = centre + (levels[areas.argmax()] - centre @ normal) * normal
    width = _AROUND * float(max(*np.ptp(flat, axis=0), thickness))
    return Site(through, centre, width, image), float(areas.max())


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
