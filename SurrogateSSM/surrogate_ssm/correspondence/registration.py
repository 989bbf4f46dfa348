"""Putting a template on one shape: its pose, a smooth deformation, then the detail."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from surrogate_ssm.arrays import Floats
from surrogate_ssm.correspondence.cloud import Cloud
from surrogate_ssm.correspondence.deformation import ROUGH, Deformable
from surrogate_ssm.correspondence.detail import DetailFit
from surrogate_ssm.correspondence.pose import NO_HINT, Hint, PoseSearch
from surrogate_ssm.geometry.affine import MIRROR
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.surfaces.folds import folded
from surrogate_ssm.geometry.surfaces.locator import Locator
from surrogate_ssm.geometry.surfaces.sampling import sample_surface

_CLOUD_POINTS = 12_000
_PROBES = 2000


@dataclass(frozen=True, eq=False)
class Registered:
    """The template's vertices on a shape, (v, 3), in that shape's own frame and on its side.

    ``surface_error`` is the mean distance between the two surfaces, both ways, in mm.
    """

    vertices: Floats
    mirrored: bool = False
    surface_error: float = 0.0
    folded_triangles: int = 0

    @classmethod
    def from_arrays(cls, fields: Mapping[str, Any]) -> Registered:
        """From its fields as NumPy stores them."""
        vertices, mirrored, error, folds = (fields[each] for each in cls.__dataclass_fields__)
        return cls(vertices, bool(mirrored), float(error), int(folds))

    @property
    def on_template_side(self) -> Floats:
        """The vertices, mirrored back if the shape is of the other side."""
        return MIRROR(self.vertices) if self.mirrored else self.vertices

    def mesh(self, template: Mesh) -> Mesh:
        """The fitted surface, facing outward."""
        return Mesh(self.vertices, template.triangles[:, :: -1 if self.mirrored else 1])


class Registration:
    """All that can be prepared once for a template."""

    def __init__(self, template: Mesh, method: Literal["surface", "demons"] = "surface") -> None:
        self.template = template
        self._deformable = Deformable(template)
        self._poses = PoseSearch(self._deformable)
        self._detail = DetailFit(template)
        self._probes, _ = sample_surface(template, _PROBES)
        self._demons = None
        if method == "demons":
            from surrogate_ssm.correspondence.demons import Demons

            self._demons = Demons(template)

    def register(
        self, shape: Mesh, *, trust_scanner: bool = True, hint: Hint = NO_HINT
    ) -> Registered:
        """Fit a clean surface with outward normals, in any pose and of either side."""
        cloud = Cloud.of(shape, _CLOUD_POINTS)
        pose = self._poses.find(cloud, trust_scanner=trust_scanner, hint=hint)
        cloud, surface = cloud.transformed(pose), Locator(shape.transformed(pose))
        if self._demons:
            near = self._demons.fit(surface.mesh, self._deformable.fit(cloud, ROUGH)[0])
        else:
            near, _ = self._deformable.fit(cloud)
        fitted = self._detail.fit(near, surface, cloud)
        return Registered(
            pose.inverse()(fitted.vertices),
            pose.mirrors,
            self._distance(fitted, surface, cloud) / pose.scale,
            int(folded(fitted, self.template).sum()),
        )

    def _distance(self, fitted: Mesh, surface: Locator, cloud: Cloud) -> float:
        """The mean between the two surfaces, over both ways."""
        there = surface.closest(self._probes.on(fitted.vertices), 4).distances
        back = Locator(fitted).closest(cloud.thinned(_PROBES).points, 4).distances
        return float(there.mean() + back.mean()) / 2
