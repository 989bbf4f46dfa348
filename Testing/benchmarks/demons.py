"""The same landmarks carried by diffeomorphic demons, among the 19 rated bones."""

import numpy as np

from .femurs import person_of
from .raters import distances, median_points
from .results import figure


def run(femurs):
    rated = median_points()
    fits = femurs.fitted(femurs.some(rated, 5), "demons")
    errors = [
        distances(femurs.without(person_of(bone), fits).locate(fit.vertices), rated[bone])
        for bone, fit in fits.items()
    ]
    yield figure("Mean distance", np.mean(errors), "mm")
    yield figure("95th percentile", np.percentile(errors, 95), "mm")
    yield figure("Worst bone's mean", np.mean(errors, axis=1).max(), "mm")
    worst = max(fit.surface_error for fit in fits.values())
    yield figure("Surface distance by the build's measure, worst bone", worst, "mm", 3)
    yield figure("Folded triangles", sum(fit.folded_triangles for fit in fits.values()), "", 0)
