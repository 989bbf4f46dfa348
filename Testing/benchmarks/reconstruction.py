"""Real femurs that were cut, twisted and bitten on purpose, with their person left out."""

from functools import partial

import numpy as np
from scipy.spatial.transform import Rotation
from vtkmodules.vtkCommonDataModel import vtkIterativeClosestPointTransform

from damage import bitten, broken, bumped, is_printable, twisted
from surrogate_ssm.fitting.data import PatientData
from surrogate_ssm.geometry.affine import MIRROR, Affine, motion_about, superimpose
from surrogate_ssm.geometry.polydata import to_polydata
from surrogate_ssm.geometry.regions import Box
from surrogate_ssm.geometry.vectors import length, rms, unit
from surrogate_ssm.reconstruction.contralateral import fit_contralateral
from surrogate_ssm.reconstruction.fit import fit_damaged
from surrogate_ssm.workflows.results import Fit

from .comparison import distance_to, surface_distance
from .results import Result, at_least, at_most, figure

_TWIST = 20.0
_DISPLACEMENT = np.array([*np.radians([5, 0, 20]), 15, 5, 10])


def run(femurs):
    cases = [Case(femurs, person, number) for number, person in enumerate(paired(femurs))]
    yield from _completion(cases)
    yield from _twist(cases)
    yield from _breaks(cases)
    yield from _defects(cases)
    yield from _suggestions(cases)


def paired(femurs):
    return femurs.some(x for x in femurs.people if {f"{x}_L", f"{x}_R"} <= femurs.files.keys())


class Case:
    """The left and the right bone take turns at being the damaged one."""

    def __init__(self, femurs, person, number):
        own, other = (f"{person}_{side}" for side in ("LR", "RL")[number % 2])
        self.truth, self.other = femurs.surface(own), femurs.surface(other)
        self.measured, self.theirs = femurs.measured(own), femurs.measured(other)
        self.anyone = femurs.stranger_to(own).condition()
        self.opposite = fit_contralateral(self.anyone, self.other)
        self.at = self.measured.landmarks
        self.axis = (way := self.at["SFH"] - self.at["ICN"]) / np.linalg.norm(way)

    def level(self, share):
        """So far up from the knee."""
        heights = self.truth.vertices @ self.axis
        return heights.min() + share * np.ptp(heights)

    def fit(self, surface, with_opposite=True, loose=(), **more):
        data, other = PatientData(surface=surface, **more), self.opposite if with_opposite else None
        return Fit.of(fit_damaged(self.anyone, data, fragments=loose, contralateral=other))


def _completion(cases):
    rows = []
    for case in cases:

        def missing(points, case=case):
            return points @ case.axis < case.level(2 / 3)

        piece = case.truth.subset(~missing(case.truth.triangle_centres))
        both, alone = case.fit(piece), case.fit(piece, False)
        meshes = (both.mesh, _mirrored(case, piece, missing), alone.mesh)
        true = case.measured.mesh.vertices
        held = np.abs(both.mesh.vertices - true) <= 1.96 * both.deviations
        errors = [surface_distance(each, case.truth, missing) for each in meshes]
        rows.append([*errors, 100 * held[missing(true)].mean(), both.trusted])
    both, mirrored, alone, held, trusted = np.mean(rows, axis=0)
    yield figure("Proximal third: the missing part by plain mirroring", mirrored, "mm")
    yield figure("  by the model alone", alone, "mm")
    yield at_most(
        "  by the model and the opposite side", both, round(min(mirrored, alone, 3.6), 2), "mm"
    )
    yield at_least("  its coordinates in the 95 % intervals", held, 90, "%", 1)
    yield figure("  trusted", 100 * trusted, "%", 0)


def _mirrored(case, piece, missing):
    """The opposite's mirror image, laid on the piece by VTK's rigid ICP from a good start."""
    ours, theirs = case.measured.mesh.vertices, MIRROR(case.theirs.mesh.vertices)
    known = ~missing(ours)
    mesh = case.other.transformed(superimpose(theirs[known], ours[known]) @ MIRROR)
    icp = vtkIterativeClosestPointTransform()
    icp.SetSource(to_polydata(piece))
    icp.SetTarget(to_polydata(mesh))
    icp.GetLandmarkTransform().SetModeToRigidBody()
    icp.SetMaximumNumberOfLandmarks(1000)
    icp.Update()
    return mesh.transformed(
        Affine.from_matrix(np.reshape(icp.GetMatrix().GetData(), (4, 4))).inverse()
    )


def _twist(cases):
    errors, natural, lengths, trusted = [], [], [], 0
    for case in cases:
        upper, lower, motion = twisted(case.truth, case.axis, case.level(0.5), _TWIST)
        fit = case.fit(upper, loose=[lower])
        left = fit.pieces[1].motion @ motion
        errors.append(abs(Rotation.from_matrix(left.linear).as_rotvec(degrees=True) @ case.axis))
        lengths.append(abs((left(case.at["ICN"]) - case.at["ICN"]) @ case.axis))
        ours, theirs = (each.measurements["anteversion"] for each in (case.measured, case.theirs))
        natural.append(abs(ours - theirs))
        trusted += fit.trusted
    yield figure("The sides' natural difference in anteversion, mean", np.mean(natural), "°")
    yield at_most(
        "Twisted by 20°: the twist that is left", np.mean(errors), round(np.mean(natural), 2), "°"
    )
    yield figure("  worst bone", max(errors), "°")
    yield figure("  the error in length", np.mean(lengths), "mm")
    yield Result("  trusted", f"{trusted} of {len(cases)}")


def _breaks(cases):
    for what, pieces_of in _BREAKS.items():
        for with_opposite in (True, False):
            errors, trusted, held = [], 0, 0
            for case in cases:
                fixed, loose = pieces_of(case)
                motion = motion_about(loose.centre, _DISPLACEMENT)
                fit = case.fit(fixed, with_opposite, loose=[loose.transformed(motion)])
                back = fit.pieces[1].motion @ motion
                errors.append(rms(back(loose.vertices) - loose.vertices))
                trusted += fit.trusted
                low, high = fit.intervals95["femur_length"]
                held += low < case.measured.measurements["femur_length"] < high
            label = f"{what}, {'with' if with_opposite else 'without'} the opposite"
            yield figure(f"{label}: piece off by, median", np.median(errors), "mm")
            yield Result("  over 5 mm off; trusted", f"{sum(x > 5 for x in errors)}; {trusted}")
            yield Result("  the length's interval holds the truth", f"{held} of {len(cases)}")


def _flat(case, lost=0):
    level = case.level(0.5)
    return [twisted(case.truth, case.axis, level - lost * n, 0)[n] for n in (0, 1)]


def _through_the_shaft(case):
    middle = case.truth.vertices[abs(case.truth.vertices @ case.axis - case.level(0.5)) < 5]
    across = unit(np.cross(case.axis, case.at["LEC"] - case.at["MEC"]))
    return broken(case.truth, middle.mean(axis=0), unit(across - case.axis))


def _through_the_neck(case):
    neck = np.mean([case.at[name] for name in ("SNI", "INI", "ANI", "PNI")], axis=0)
    way = case.at["head_centre"] - neck
    return broken(case.truth, neck, unit(way), 2, length(way) + 32)


_BREAKS = {
    "Jagged shaft": _through_the_shaft,
    "Jagged neck": _through_the_neck,
    "Flat": _flat,
    "Flat, 25 mm lost": partial(_flat, lost=25),
}


def _defects(cases):
    for place, landmark in (("head", "SFH"), ("condyle", "DMC")):
        for with_opposite in (True, False):
            errors, closed = [], 0
            for case in cases:
                centre = case.at[landmark]
                region = Box(Affine(translation=centre), np.full(3, 32.0))
                fit = case.fit(bitten(case.truth, centre, 15), with_opposite, ignored=region)
                mesh = fit.reconstruction.mesh

                def inside(points, centre=centre):
                    return np.linalg.norm(points - centre, axis=-1) < 15

                errors.append(distance_to(mesh, case.truth, inside))
                closed += is_printable(mesh)
            what = f"30 mm from the {place}, {'with' if with_opposite else 'without'} the opposite"
            yield at_most(f"{what}: mean distance", np.mean(errors), 1, "mm")
            yield figure("  worst bone", max(errors), "mm")
            yield at_least("  closed and manifold", closed, len(cases), "", 0)


def _suggestions(cases):
    for with_opposite in (True, False):
        shares, found = [], []
        for number, case in enumerate(cases):
            healthy = case.fit(case.truth, with_opposite).reconstruction
            areas = healthy.bone.vertex_areas
            shares.append(
                100 * sum(areas[each].sum() for each in healthy.suggestions) / areas.sum()
            )
            centre = case.truth.vertices[np.random.default_rng(number).integers(len(areas))]
            swollen = case.fit(bumped(case.truth, centre, 5, 30), with_opposite).reconstruction
            near = np.linalg.norm(swollen.bone.vertices - centre, axis=1) < 8
            found.append(any(near[each].any() for each in swollen.suggestions))
        what = f"{'With' if with_opposite else 'Without'} the opposite"
        yield at_most(f"{what}: suggested of a healthy bone, mean", np.mean(shares), 2, "%")
        yield figure("  worst bone", max(shares), "%")
        yield at_least(
            "  bumps of 5 by 30 mm found, at random places", sum(found), len(cases), "", 0
        )
