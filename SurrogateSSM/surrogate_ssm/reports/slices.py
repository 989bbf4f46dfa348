"""The evidence: a fit's outline on axial, coronal and sagittal slices through each of its ends."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from io import BytesIO

import numpy as np
from PIL import Image, ImageDraw

from surrogate_ssm.arrays import Bools, Floats
from surrogate_ssm.geometry.cuts.sections import outline
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.vectors import length
from surrogate_ssm.geometry.volume import Volume
from surrogate_ssm.reports.views import round_length
from surrogate_ssm.shape_model import ShapeModel

SEEN_INK, UNSEEN_INK = (255, 64, 32), (64, 176, 255)

_PIXELS = 600  # 250 to the inch on paper
_LINE, _FINER = 1.7, 3  # a line's width in pixels; it is drawn finer, to smooth it
_ELONGATED = 2.0  # an organ that is so many times as long as wide has two ends
_END, _TIP = 0.7, 0.4  # their lengths, in widths of the organ
_AROUND = 1.4  # a slice shows so many times the end's size
_BAND = 0.04  # of a slice's width: 5 mm at a hip
_LEAST_SHOWN = 0.02  # of the surface

PLANES = {  # as radiologists view them: the LPS directions of right and down, and their letters
    "Axial": ((1, 0, 0), (0, 1, 0), "RLAP"),
    "Coronal": ((1, 0, 0), (0, 0, -1), "RLSI"),
    "Sagittal": ((0, 1, 0), (0, 0, -1), "APSI"),
}


@dataclass(frozen=True, eq=False)
class Site:
    """Slices of an ``image`` pass ``through`` a point, and show ``width`` mm round a ``centre``."""

    through: Floats
    centre: Floats
    width: float
    image: Volume

    def middle(self, plane: str) -> Floats:
        """Give the middle of the slice in a plane, in LPS."""
        return self.through + plane_axes(plane) @ (self.centre - self.through) @ plane_axes(plane)


def slice_rows(model: ShapeModel, mesh: Mesh, seen: Bools, images: Sequence[Volume]) -> list[str]:
    """Draw a row of three slices for each of the `sites`, as HTML."""
    rows = []
    for site in sites(model, mesh, images):
        figures = (_figure(site, plane, slice_picture(site, plane, mesh, seen)) for plane in PLANES)
        rows.append(f'<div class="slices">{"".join(figures)}</div>')
    return rows


def sites(model: ShapeModel, mesh: Mesh, images: Sequence[Volume]) -> list[Site]:
    """Find each end of a long organ, or else its middle, within the images; top first.

    Slices pass through the centre of a ball, if the model defines one at that end. Otherwise they
    pass under the tip, such as a condyle, where the next bone is closest.
    """
    if not (images and mesh.is_surface):
        return []
    points, areas = mesh.vertices, mesh.vertex_areas
    inside = [image.contains(points) for image in images]
    shown = np.any(inside, axis=0)
    if areas @ shown < _LEAST_SHOWN * mesh.area:  # a failed fit: what it lies on is still evidence
        shown = np.ones(len(points), bool)
    located = model.locate(points)
    spheres = model.definitions.of("points").items()
    balls = [located[name] for name, each in spheres if each.type == "sphere_centre"]
    found = []
    for end, tip in _ends(mesh, shown):
        image = images[int(np.argmax([areas @ (end & each) for each in inside]))]
        low, high = points[end].min(axis=0), points[end].max(axis=0)
        own = [x for x in balls if (low < x).all() and (x < high).all() and image.contains(x)]
        through = own[0] if own else np.average(points[tip], axis=0, weights=areas[tip])
        found.append(Site(through, (low + high) / 2, _AROUND * float(max(high - low)), image))
    return sorted(found, key=lambda site: -site.centre[2])


def _ends(mesh: Mesh, shown: Bools) -> Iterator[tuple[Bools, Bools]]:
    """Yield masks of each end's shown vertices and of its tip's. A short organ is one end."""
    centred = mesh.vertices - mesh.centre
    axes = np.linalg.eigh(centred.T * mesh.vertex_areas @ centred)[1]
    along, width = centred @ axes[:, 2], np.ptp(centred @ axes[:, 1])
    if np.ptp(along[shown]) < _ELONGATED * width:
        yield shown, shown
        return
    for way in (along, -along):
        last = np.argmax(np.where(shown, way, -np.inf))
        near = length(centred - centred[last]) < _TIP * width
        yield shown & (way > way[last] - _END * width), shown & near


def plane_axes(plane: str) -> Floats:
    """Give the page's right and down in LPS, (2, 3)."""
    return np.array(PLANES[plane][:2], float)


def _resampled(site: Site, plane: str, pixels: int) -> Floats:
    """Resample a slice in square pixels, with NaN where there is no image."""
    steps = ((np.arange(pixels) + 0.5) / pixels - 0.5) * site.width
    points = site.middle(plane) + np.stack(np.meshgrid(steps, steps), axis=-1) @ plane_axes(plane)
    return np.where(site.image.contains(points), site.image.sample(points), np.nan)


def _window(site: Site, mesh: Mesh) -> tuple[float, float]:
    """Choose black and white from the values on both sides of the surface, in any modality."""
    near = length(mesh.vertices - site.centre) < site.width / 2
    depths = site.width * np.linspace(-_BAND, _BAND, 9)[:, None, None]
    points = mesh.vertices[near] + depths * mesh.vertex_normals[near]
    values = site.image.sample(points[site.image.contains(points)])
    values = values[np.isfinite(values)]
    low, high = np.percentile(values, [5, 98]) if len(values) else (0, 0)
    margin = (high - low) / 8 or 1
    return float(low - margin), float(high + margin)


def slice_picture(
    site: Site, plane: str, mesh: Mesh, seen: Bools, pixels: int = _PIXELS
) -> Image.Image:
    """Draw a square slice with the outline, in one ink where it was ``seen`` and another not."""
    window, values = _window(site, mesh), _resampled(site, plane, pixels)
    grey = np.interp(np.nan_to_num(values, nan=window[0]), window, (0, 255))
    picture, axes = Image.fromarray(grey.astype(np.uint8)).convert("RGB"), plane_axes(plane)
    is_seen = seen[mesh.triangles].mean(axis=1) > 0.5
    for ink, triangles in ((SEEN_INK, is_seen), (UNSEEN_INK, ~is_seen)):
        part = Mesh(mesh.vertices, mesh.triangles[triangles])
        lines = (outline(part, site.through, np.cross(*axes)) - site.middle(plane)) @ axes.T
        mask = Image.new("L", (_FINER * pixels,) * 2)
        pen = ImageDraw.Draw(mask)
        for line in (lines / site.width + 0.5) * mask.width:
            pen.line(line.ravel().tolist(), fill=255, width=round(_FINER * _LINE))
        picture.paste(ink, mask=mask.reduce(_FINER))
    return picture


def _figure(site: Site, plane: str, picture: Image.Image) -> str:
    """Wrap a picture in HTML. The letters and the scale bar are text, which stays sharp."""
    file = BytesIO()
    picture.save(file, "JPEG", quality=88, subsampling=0)
    letters = "".join(
        f'<i class="{edge}">{letter}</i>'
        for edge, letter in zip(("west", "east", "north", "south"), PLANES[plane][2], strict=True)
    )
    bar = round_length(site.width / 4)
    return (
        f'<figure><img alt="{plane} slice with the outline" '
        f'src="data:image/jpeg;base64,{b64encode(file.getvalue()).decode()}">{letters}'
        f"<figcaption>{plane}</figcaption>"
        f'<i class="bar" style="width: {100 * bar / site.width:.2f}%">{bar:g} mm</i></figure>'
    )
