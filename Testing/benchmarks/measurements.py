"""The femur measurements of 19 left-out people, against the raters' median."""

import numpy as np

from surrogate_ssm.anatomy.femur import femur_definitions
from surrogate_ssm.anatomy.landmarks import Landmarks
from surrogate_ssm.anatomy.measurements import MeasurementSet
from surrogate_ssm.geometry.surfaces.anchors import BarycentricPoints
from surrogate_ssm.io.shapes import read_shape

from .raters import median_points, trials_against_others
from .results import Result, at_most, figure

_LIMITS = {"mm": 1.5, "deg": 3}


def run(femurs):
    rated = {bone: points for bone, points in median_points().items() if bone in femurs.left_out}
    meshes = {bone: read_shape(femurs.files[bone], (), ()) for bone in rated}

    def from_points(bone, points):
        return measured_from(meshes[bone], points, left=bone.endswith("L"))

    ours = [(femurs.left_out[b][1].measurements, from_points(b, rated[b])) for b in rated]
    theirs = [
        (from_points(bone, points), from_points(bone, others))
        for bone, points, others in trials_against_others()
        if bone in rated
    ]
    for name in ours[0][0]:
        unit = femurs.model.surrogates[name].unit
        model, rater = ([a[name] - b[name] for a, b in pairs] for pairs in (ours, theirs))
        yield at_most(f"{name}: mean absolute", np.abs(model).mean(), _LIMITS[unit], unit)
        yield figure("  a rater's", np.abs(rater).mean(), unit)
        yield Result("  bias (95 % limits of agreement)", _agreement(model))
        yield Result("  a rater's", _agreement(rater))


def measured_from(mesh, points, left):
    """The femur set from points just where they were placed, with the shaft of the bone itself."""
    loose = len(mesh.vertices) + np.arange(len(points))[:, None]  # vertices of no triangle
    mesh = mesh.with_vertices(np.vstack([mesh.vertices, *points.values()]))
    landmarks = Landmarks(tuple(points), BarycentricPoints(loose, np.ones(loose.shape)))
    return (
        MeasurementSet(mesh, landmarks, femur_definitions(), left)
        .read(mesh.vertices)
        .measurements()
    )


def _agreement(differences):
    bias, reach = np.mean(differences), 1.96 * np.std(differences, ddof=1)
    return f"{bias:+.2f} ({bias - reach:+.2f} to {bias + reach:+.2f})"
