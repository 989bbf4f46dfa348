"""SIMULATED CTs of the 19 rated femurs and their hip bones, from four clicks with 2 mm error.

Voxels are 1 × 1 × 2 mm, and no side is given. Times are processor time, summed over
threads. SimpleITK gets one thread; set OPENBLAS_NUM_THREADS=1 so that numpy has no more.
"""

import time
from contextlib import contextmanager

import numpy as np
import SimpleITK as sitk

from surrogate_ssm.fitting.data import PatientData
from surrogate_ssm.fitting.fit import fit_patient
from surrogate_ssm.geometry.itk import to_itk

from .comparison import surface_distance
from .femurs import person_of
from .raters import ALONG_THE_BONE, clicks, median_points
from .results import Result, at_most, figure


def run(femurs):
    cases = [_case(femurs, bone) for bone in femurs.some(median_points())]
    errors, trusted, first, later, smoothing = np.transpose(cases)
    yield at_most("Simulated: mean surface distance", errors.mean(), 0.35, "mm", 3)
    yield figure("  worst bone", errors.max(), "mm", 3)
    yield Result("  trusted", f"{trusted.sum():.0f} of {len(cases)}")
    yield figure("SmoothingRecursiveGaussian, σ = 2 mm", smoothing.mean(), "s")
    for label, seconds in (("A model's first fit", first), ("A later fit", later)):
        yield figure(label, seconds.mean(), "s")
        yield at_most("  in runs of the smoothing", np.mean(seconds / smoothing), 10, decimals=1)


def _case(femurs, bone):
    model = femurs.without(person_of(bone))  # a new one, that no fit has prepared
    image, points = femurs.phantom(bone), clicks(bone, ALONG_THE_BONE)
    itk_image = to_itk(image)

    def fitted():
        fit = fit_patient(model.condition(), PatientData(points=points, images=[image]))
        return fit.mesh, fit.trusted

    def smoothed():
        return sitk.SmoothingRecursiveGaussian(itk_image, 2.0)

    with _one_itk_thread():
        (first, (mesh, trusted)), (later, _) = _timed(fitted), _timed(fitted)
        smoothing = np.median([_timed(smoothed)[0] for _ in range(3)])
    return surface_distance(mesh, femurs.surface(bone)), trusted, first, later, smoothing


def _timed(job):
    start = time.process_time()
    result = job()
    return time.process_time() - start, result


@contextmanager
def _one_itk_thread():
    before = sitk.ProcessObject.GetGlobalDefaultNumberOfThreads()
    sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(1)
    try:
        yield
    finally:
        sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(before)
