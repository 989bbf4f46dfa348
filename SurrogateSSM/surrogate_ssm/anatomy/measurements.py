"""Taking defined points, axes and measurements on shapes of one template."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from surrogate_ssm.anatomy import formulas
from surrogate_ssm.anatomy.definitions import Definition, Definitions
from surrogate_ssm.anatomy.formulas import Axis
from surrogate_ssm.anatomy.landmarks import Landmarks
from surrogate_ssm.arrays import Floats, Ints
from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.mesh import Mesh, area_vectors, enclosed_volume
from surrogate_ssm.geometry.surfaces.anchors import BarycentricPoints
from surrogate_ssm.geometry.vectors import length
from surrogate_ssm.wording import listed

Probe = Callable[[BarycentricPoints], Floats]
"""Says where anchors lie on some shapes, (..., n, 3). The shapes need never be made whole."""

_SECTIONS = 6
_FEWEST_PATCH_VERTICES = 9


class MeasurementSet:
    """Definitions tied to a template. Shafts and patches are chosen once, on ``reference``.

    Signed angles follow the right-hand rule on a right-sided shape, and so the left-hand rule
    where ``left`` is set: a shape and its mirror image measure the same. They lie within 180° of
    the reference's own, so that a population near ±180° is not torn in two.
    """

    def __init__(
        self, reference: Mesh, landmarks: Landmarks, definitions: Definitions, left: bool = False
    ) -> None:
        if missing := [name for name in definitions.landmarks() if name not in landmarks.names]:
            raise InputError(
                f"The measurements need {listed(missing, 30)}, which the model lacks. "
                f"Its landmarks are: {listed(landmarks.names, 60)}."
            )
        self.landmarks, self.definitions, self.left = landmarks, definitions, left
        self._reference = reference
        self._patches: dict[Definition, Patch] = {}
        self._on_reference = self.read(reference.vertices)
        for name in definitions.named:
            try:
                self._check(name)
            except InputError as error:
                raise InputError(f"'{name}' cannot be measured: {error}") from error

    def read(self, shapes: Floats) -> Reading:
        """Evaluate the definitions on whole shapes, (..., v, 3), of the template's side."""
        return Reading(self, lambda anchors: anchors.on(shapes))

    @property
    def points_probed(self) -> int:
        """How many points of a shape a full reading needs."""
        return len(self.landmarks.names) + sum(len(p.anchors) for p in self._patches.values())

    def patch(self, definition: Definition) -> Patch:
        """The part of the surface that a shaft, a curvature, an area or a volume is taken from."""
        if definition not in self._patches:
            if not self._reference.is_surface:
                raise InputError(f"a {definition.type} needs a surface, and these are bare points.")
            at = [self._on_reference[point] for point in definition.points]
            if definition.type == "shaft":
                patch = shaft_sections(self._reference, Axis(*at), definition.span)
            elif definition.type == "curvature":
                patch = patch_around(self._reference, at[0], definition.radius)
            else:
                patch = Patch.of(self._reference.triangles)
            self._patches[definition] = patch
        return self._patches[definition]

    def unwrapped(self, definition: Definition, angles: Floats | float) -> Floats:
        """Values of a signed angle, moved by whole turns to within 180° of the reference's."""
        own = self._on_reference.turn(definition)
        return np.asarray(angles - 360 * np.round((angles - own) / 360))

    def _check(self, name: str) -> None:
        """Refuse a definition that would give a number with no meaning."""
        self._on_reference[name]
        parts = [part for part in self.definitions.walk(name) if isinstance(part, Definition)]
        for part in reversed(parts):  # a faulty part first, since it spoils what is made from it
            self._check_axes(part)
            if len(part.points) > 1 and part.type != "centroid":
                points = np.array([self._on_reference[point] for point in part.points])
                extents = np.linalg.svd(points - points.mean(axis=0), compute_uv=False)
                if part.type.startswith("sphere") and extents[2] <= 1e-3 * extents[0]:
                    raise InputError("its points lie in one plane. Add one outside that plane.")
                if not part.type.startswith("sphere") and not length(np.diff(points, axis=0)).all():
                    raise InputError("two of its points are at one place. Choose others.")

    def _check_axes(self, definition: Definition) -> None:
        if definition.type in ("crossing", "signed_angle"):
            *others, last = (self._on_reference[axis].direction for axis in definition.parts)
            if length(np.cross(others, last)).min() < 1e-3:
                raise InputError(f"two axes of its {definition.type} are parallel. Choose others.")


class Reading:
    """The definitions evaluated on some shapes. Each value is worked out when first asked for."""

    def __init__(self, measures: MeasurementSet, probe: Probe) -> None:
        self._measures, self._probe = measures, probe
        self._values: dict[str | Definition, Any] = {}

    def points(self) -> dict[str, Floats]:
        """The landmarks and the defined points, each (..., 3)."""
        names = [*self._measures.landmarks.names, *self._measures.definitions.of("points")]
        return {name: self[name] for name in names}

    def measurements(self) -> dict[str, Floats]:
        """The value of each measurement by name, with one number for each shape."""
        return {name: self[name] for name in self._measures.definitions.of("measurements")}

    def turn(self, definition: Definition) -> Floats:
        """A signed angle from −180 to 180 degrees."""
        axes = (self[axis] for axis in definition.parts)
        return formulas.signed_angle(*axes) * (-1 if self._measures.left else 1)

    def __getitem__(self, part: str | Definition) -> Any:
        if part not in self._values:
            named = self._measures.definitions.named
            if isinstance(part, Definition):
                self._values[part] = self._evaluate(part)
            elif part in named:
                self._values[part] = self[named[part]]
            else:
                index = self._measures.landmarks.names.index(part)
                self._values[part] = self._landmarks[..., index, :]
        return self._values[part]

    @cached_property
    def _landmarks(self) -> Floats:
        return self._probe(self._measures.landmarks.anchors)

    def _evaluate(self, definition: Definition) -> Floats | Axis:
        points = [self[point] for point in definition.points]
        axes = [self[axis] for axis in definition.parts[len(points) :]]
        match definition.type:
            case "landmark" | "centroid":
                return np.asarray(np.mean(points, axis=0))
            case "sphere_centre":
                return formulas.fitted_sphere(np.stack(points, axis=-2))[0]
            case "sphere_diameter":
                return 2 * formulas.fitted_sphere(np.stack(points, axis=-2))[1]
            case "crossing":
                return formulas.crossing(*axes)
            case "line":
                return Axis(*points)
            case "distance":
                return length(points[1] - points[0])
            case "angle":
                return formulas.angle(*(axes or [Axis(points[1], end) for end in points[::2]]))
            case "signed_angle":
                return self._measures.unwrapped(definition, self.turn(definition))
        return self._evaluate_on_patch(definition)

    def _evaluate_on_patch(self, definition: Definition) -> Floats | Axis:
        patch = self._measures.patch(definition)
        points = self._probe(patch.anchors)
        corners = points.take(patch.triangles, axis=-2)
        match definition.type:
            case "shaft":
                return formulas.fitted_line(points)
            case "curvature":
                return formulas.mean_curvature(points, area_vectors(corners).sum(axis=-2))
            case "area":
                return np.asarray(length(area_vectors(corners)).sum(axis=-1))
        return enclosed_volume(corners)


@dataclass(frozen=True, eq=False)
class Patch:
    """Points tied to the template, and any triangles among them."""

    anchors: BarycentricPoints
    triangles: Ints = field(default_factory=lambda: np.empty((0, 3), np.int64))

    @classmethod
    def of(cls, triangles: Ints) -> Patch:
        """Make a patch of some of the template's own triangles."""
        used, renumbered = np.unique(triangles, return_inverse=True)
        return cls(BarycentricPoints.at_vertices(used), renumbered.reshape(-1, 3))


def shaft_sections(mesh: Mesh, line: Axis, span: tuple[float, float]) -> Patch:
    """The centres of overlapping bands around a line, between two shares of its length."""
    along = (mesh.vertices - line.start) @ line.direction / (length(line.end - line.start) + 1e-30)
    levels, step = np.linspace(*span, _SECTIONS + 2, retstep=True)
    weights = np.maximum(1 - np.abs(along - levels[1:-1, None]) / step, 0) * mesh.vertex_areas
    counts = np.count_nonzero(weights, axis=1)
    if counts.min() < 3:
        raise InputError("too little surface lies along its shaft. Widen the span.")
    vertices = np.argsort(-weights, axis=1)[:, : counts.max()]
    weights = np.take_along_axis(weights, vertices, axis=1)
    return Patch(BarycentricPoints(vertices, weights / weights.sum(axis=1, keepdims=True)))


def patch_around(mesh: Mesh, point: Floats, radius: float) -> Patch:
    """The triangles within ``radius`` of a point that face the way the surface does there."""
    distances = length(mesh.triangle_centres - point)
    facing = mesh.triangle_normals @ mesh.triangle_normals[distances.argmin()] > 0
    patch = Patch.of(mesh.triangles[(distances <= radius) & facing])
    if len(patch.anchors) < _FEWEST_PATCH_VERTICES:
        raise InputError(f"too few vertices lie within {radius:g} mm. Give a larger radius.")
    return patch
