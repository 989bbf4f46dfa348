"""One real heart: phases that are left out, and fitting its frames as a series."""

from dataclasses import replace

import numpy as np

from patients import apart
from real_data import DATA
from surrogate_ssm.fitting.series import Timing, fit_frame, fit_series
from surrogate_ssm.geometry.affine import Affine
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.model.surrogate import Surrogate
from toy_shapes import model_of, motion, shuffled

from .results import at_most, figure

SURFACES = ("lv_endocardial", "rv_endocardial", "epicardial")
PHASES = np.arange(25)


def run(femurs):
    for surface in femurs.some(SURFACES, 1):
        meshes, ratios = heart(surface), {}
        for phase in femurs.some(PHASES):
            model, truth = cycle_model(meshes, np.delete(PHASES, phase)), meshes[phase].vertices
            linear = model.with_variables([replace(model.variables[0], period=None)])
            patient = model.condition({"phase": phase})
            shapes = {
                "mean": model.mean_shape(),
                "auto": patient.mean_shape(),
                "gaussian": model.condition({"phase": phase}, "gaussian").mean_shape(),
                "auto, with no period": linear.condition({"phase": phase}).mean_shape(),
            }
            for name, shape in shapes.items():
                ratios.setdefault(name, []).append(np.sum((shape - truth) ** 2) / len(truth))
            held = np.mean(np.abs(shapes["auto"] - truth) <= 1.96 * patient.deviations)
            ratios.setdefault("held", []).append(held)
        held, mean = np.mean(ratios.pop("held")), np.sqrt(np.mean(ratios.pop("mean")))
        yield figure(f"{surface}: RMS error of the mean shape", mean, "mm")
        for name, squared in ratios.items():
            what, ratio = f"  {name}, as a share of that", np.sqrt(np.mean(squared)) / mean
            yield at_most(what, ratio, 0.38) if name == "auto" else figure(what, ratio)
        yield figure("  coordinates in auto's 95 % intervals", 100 * held, "%", 1)

    meshes, odd = heart(SURFACES[0]), femurs.some(PHASES[1::2], 3)
    patient, moved = (
        cycle_model(meshes, PHASES[::2]).condition(),
        Affine(translation=motion(0).translation),
    )
    frames = [shuffled(meshes[phase]).transformed(moved) for phase in odd]
    ways = {
        "each alone": [fit_frame(patient, frame, None, None) for frame in frames],
        "from the phase": [
            fit_frame(patient.condition({"phase": phase}), frame, None, None)
            for phase, frame in zip(odd, frames, strict=True)
        ],
        "from the last frame": [*fit_series(patient, frames, Timing(None, odd))],
        "from both": [*fit_series(patient, frames, Timing("phase", odd))],
    }
    for way, fits in ways.items():
        yield figure(f"Odd frames, {way}: iterations", sum(x.posterior.steps for x in fits), "", 0)
        distances = [apart(fit.mesh, frame) for fit, frame in zip(fits, frames, strict=True)]
        yield figure("  surface distance", np.mean(distances), "mm")
        yield figure("  trusted", sum(fit.trusted for fit in fits), "", 0)


def heart(surface):
    """Its 25 meshes."""
    with np.load(DATA / "heart-cycle" / "heart_cycle.npz") as arrays:
        triangles = arrays[f"{surface}_triangles"]
        return [Mesh(each.astype(float), triangles) for each in arrays[f"{surface}_points"]]


def cycle_model(meshes, phases):
    """Of these phases, as they lie in the scanner."""
    model = model_of([meshes[phase] for phase in phases], align="none")
    return model.with_variables([Surrogate("phase", 1.0 * phases, period=len(PHASES))])
