"""The last step of a fit: from near a surface onto it."""

import numpy as np

from surrogate_ssm.arrays import Floats
from surrogate_ssm.correspondence.cloud import Cloud
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.surfaces.folds import unfolded
from surrogate_ssm.geometry.surfaces.graph import smoother
from surrogate_ssm.geometry.surfaces.locator import Locator
from surrogate_ssm.geometry.vectors import dot, sums_by, unit

_REFERENCE_VERTICES = 6000  # a finer mesh is stiffened to bend over the same distances
_STIFFNESSES = (10.0, 10.0, 0.3, 0.3)
_LAST_STIFFNESS = 0.01
_RIM_REACH = 0.06  # in square roots of the area


class DetailFit:
    """Pulls a template's vertices to a surface, smoothing each pull over the mesh."""

    def __init__(self, template: Mesh) -> None:
        self._template = template
        fineness = max(len(template.vertices) / _REFERENCE_VERTICES, 1) ** 2
        steps = [*(stiffness * fineness for stiffness in _STIFFNESSES), _LAST_STIFFNESS]
        smoothers = {each: smoother(template, each) for each in set(steps)}
        self._smoothers = [smoothers[each] for each in steps]

    def fit(self, start: Mesh, surface: Locator, cloud: Cloud) -> Mesh:
        """``start`` moved onto the surface, of which ``cloud`` is a sample, with no folds."""
        mesh = start
        for smooth in self._smoothers:
            closest = surface.closest(mesh.vertices, 3)
            pull = closest.points - mesh.vertices
            if smooth is self._smoothers[0]:
                pull = (pull + _pull_into_gaps(mesh, cloud, pull)) / 2
            # A vertex that is nearest to the far side of a thin part, or to the rim of a hole, has
            # no counterpart there. It follows its neighbours.
            far_side = dot(closest.anchors.on(surface.mesh.vertex_normals), mesh.vertex_normals) < 0
            pull[far_side | (surface.on_rim(closest) & ~self._template.on_rim)] = 0
            pull[:] = _rim_to_rim(mesh.vertices, self._template, surface.mesh, pull)
            mesh = mesh.with_vertices(mesh.vertices + smooth(pull))
        return unfolded(mesh, self._template)


def _rim_to_rim(vertices: Floats, template: Mesh, surface: Mesh, otherwise: Floats) -> Floats:
    """The pull on each vertex, (v, 3), with the template's rim drawn out to a rim that is near."""
    if not (template.on_rim.any() and surface.on_rim.any()):
        return otherwise
    rim = np.flatnonzero(template.on_rim)
    segments = Mesh(surface.vertices, surface.rim_edges[:, [0, 1, 1]])
    closest = Locator(segments).closest(vertices[rim])
    near = closest.distances < _RIM_REACH * np.sqrt(template.area)
    pull = otherwise.copy()
    pull[rim[near]] = (closest.points - vertices[rim])[near]
    return pull


def _pull_into_gaps(mesh: Mesh, cloud: Cloud, otherwise: Floats) -> Floats:
    """The mean pull on each vertex from the points that are nearest to it, (v, 3).

    It draws the mesh into bumps and hollows that no vertex would choose as its own closest point.
    """
    vertices = Cloud(mesh.vertices, mesh.vertex_normals, cloud.size)
    vertex = vertices.nearest(cloud.points, cloud.normals)
    normal = unit(cloud.normals + mesh.vertex_normals[vertex])
    pulls = dot(cloud.points - mesh.vertices[vertex], normal)[:, None] * normal
    total = otherwise + sums_by(vertex, pulls, len(otherwise))
    return np.asarray(total / (1 + np.bincount(vertex, minlength=len(total)))[:, None])
