"""Completing a partial femur, against rustcpd's shape completion on the same model."""

import time

import numpy as np
import rustcpd

from surrogate_ssm.correspondence.icp import PointCloud
from surrogate_ssm.fitting.data import PatientData
from surrogate_ssm.fitting.fit import fit_patient
from surrogate_ssm.geometry.affine import superimpose
from surrogate_ssm.geometry.surfaces.sampling import spread_distinct

from .comparison import distance_to, surface_distance
from .completion import BELOW_THE_TOP_THIRD, cut
from .femurs import side_of
from .raters import median_points
from .results import Result, at_most, figure

_PIECE_POINTS, _MODEL_POINTS = 500, 1500
_COMMON = {"with_scale": False, "adaptive_mixing": 1.0, "outlier_weight": 0.05}
_SEARCH = {"translation_anchor_count": 6, "coarse_target_count": 150, "refine_target_count": 400}
_SEARCHED, _POSED = _COMMON | {"lambda_regularization": 3.0}, _COMMON | {"sigma2": 25.0}


def run(femurs):
    cases = [Case(femurs, bone) for bone in femurs.some(median_points())]
    found = {}
    for who, complete in (
        ("SurrogateSSM", Case.ours),
        ("rustcpd, given the side", Case.searched),
        ("rustcpd, given the pose too", Case.posed),
    ):
        errors, seconds = np.transpose([case.judged(complete) for case in cases])
        found[complete] = errors.mean(), seconds.mean()
        yield Result(who, f"{errors.mean():.2f} mm in {seconds.mean():.1f} s")
        yield figure("  median", np.median(errors), "mm")
    error, seconds = found.pop(Case.ours)
    least = min(each for each, _ in found.values())
    yield at_most("Our error over their least", error / least, 1, "times")
    yield at_most(
        "Our time over theirs, both with search", seconds / found[Case.searched][1], 1, "times"
    )


class Case:
    """The proximal third of a bone in a random pose, and the model without its person."""

    def __init__(self, femurs, bone):
        self.model, self.truth = femurs.stranger_to(bone), femurs.surface(bone)
        self.piece, self.pose, self.missing = cut(femurs, bone, BELOW_THE_TOP_THIRD)
        self.flip, self.true_vertices = (
            self.model.to_side(side_of(bone)),
            femurs.fits[bone].vertices,
        )
        mesh = self.model.mean_mesh
        some = spread_distinct(mesh.vertices, mesh.vertex_areas, _MODEL_POINTS)
        modes = self.model.space.basis[:, some].reshape(len(self.model.variances), -1)
        self.atlas = mesh.vertices[some], modes.T, self.model.variances

    def judged(self, complete):
        """The distance over the missing part, and the seconds."""
        start = time.perf_counter()
        whole = complete(self)
        seconds = time.perf_counter() - start
        whole = whole.transformed(self.pose.inverse())
        if not self.missing(whole.triangle_centres).any():  # it points away from the missing part
            return distance_to(whole, self.truth, self.missing), seconds
        return surface_distance(whole, self.truth, self.missing), seconds

    def ours(self):
        return fit_patient(self.model.condition(), PatientData(surface=self.piece)).mesh

    def searched(self):
        points = self.flip(PointCloud.of(self.piece, _PIECE_POINTS).points)
        start = rustcpd.pose_initialize(
            self.atlas[0], points, *self.atlas[1:], **_SEARCHED, **_SEARCH
        )
        whole = self._completed(points, initial_state=start.state, normalize=True, **_SEARCHED)
        return whole.transformed(self.flip)

    def posed(self):
        known = ~self.missing(self.true_vertices)
        theirs = self.flip(self.pose(self.true_vertices[known]))
        onto = superimpose(theirs, self.model.space.mean[known]) @ self.flip
        points = onto(PointCloud.of(self.piece, _PIECE_POINTS).points)
        return self._completed(points, **_POSED).transformed(onto.inverse())

    def _completed(self, points, **settings):
        """It is told how much of the bone the piece is."""
        fit = rustcpd.register_atlas(points, *self.atlas, **settings)
        space, share = self.model.space, self.piece.area / self.truth.area
        whole = space.mean, space.pca.modes.T, space.pca.variances
        posterior = fit.posterior(points, *whole, completeness=share)
        return self.model.mean_mesh.with_vertices(posterior.predict())
