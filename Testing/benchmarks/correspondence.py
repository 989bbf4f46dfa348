"""The template on the 35 femurs, against rustcpd and biocpd, which are given the pose."""

import time
from dataclasses import replace

import numpy as np

from surrogate_ssm.correspondence.registration import Registration
from surrogate_ssm.geometry.surfaces.locator import Locator
from surrogate_ssm.geometry.surfaces.repair import repaired
from surrogate_ssm.threads import in_parallel

from .cpd import PEERS
from .femurs import person_of
from .raters import distances, median_points
from .results import Result, at_least, at_most


def run(femurs):
    template = femurs.model.mean_mesh
    bones = femurs.some(femurs.files, 8)
    surfaces = [repaired(femurs.surface(bone)) for bone in bones]
    start = time.perf_counter()
    fits = in_parallel(Registration(template).register, surfaces)
    seconds = time.perf_counter() - start
    ours = _error(femurs, bones, fits), seconds
    yield Result("SurrogateSSM, pose search included", _shown(*ours))

    theirs = {}
    for name, peer in PEERS.items():
        problems = [
            peer.problem(template.vertices, *each) for each in zip(surfaces, fits, strict=True)
        ]
        start = time.perf_counter()
        found = in_parallel(lambda each, by=peer: by.register(template.vertices, *each), problems)
        seconds = time.perf_counter() - start
        theirs[name] = _error(femurs, bones, map(_on_the_bone, found, surfaces)), seconds
        yield Result(name, _shown(*theirs[name]))

    least_error, least_time = np.min([*theirs.values()], axis=0)
    accurate = min(seconds for name, (_, seconds) in theirs.items() if "accurate" in name)
    yield at_most("Landmark error", ours[0], 2.1, "mm")
    yield at_least("  below the better peer's by", 100 * (1 - ours[0] / least_error), 20, "%", 0)
    yield at_most(
        "Time over the faster peer's, at its most accurate", ours[1] / accurate, 1, "times"
    )
    yield at_most("  at its quick settings", ours[1] / least_time, 1, "times")


def _on_the_bone(fit, surface):
    """A peer's vertices only end near it. This lowers their error, and is not timed."""
    return replace(fit, vertices=Locator(surface).closest(fit.vertices).points)


def _error(femurs, bones, fits):
    """From the raters' median to where the other people's landmarks lie on each rated bone."""
    fits = dict(zip(bones, fits, strict=True))
    return np.mean(
        [
            distances(femurs.without(person_of(bone), fits).locate(fits[bone].vertices), points)
            for bone, points in median_points().items()
            if bone in fits
        ]
    )


def _shown(error, seconds):
    return f"{error:.2f} mm in {seconds:.1f} s"
