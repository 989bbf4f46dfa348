"""The prostate-motion test shapes from a third of their vertices, unlabelled and shuffled.

The third is those nearest to a random vertex, in the data's own frame. Errors are at the others.
"""

import numpy as np
from vtkmodules.vtkCommonDataModel import vtkIterativeClosestPointTransform

from real_data import DATA
from surrogate_ssm.correspondence.shape_set import ShapeSource
from surrogate_ssm.fitting.data import PatientData
from surrogate_ssm.fitting.fit import fit_patient
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.polydata import to_polydata
from surrogate_ssm.workflows.building.build import build_from

from .results import Result, figure


def run(femurs):
    data = dict(np.load(DATA / "prostate-motion" / "prostate_motion.npz"))
    train, triangles = data["train"].astype(float), data["triangles"].astype(np.int64)
    sources = [
        ShapeSource(f"{i:03}", lambda shape=shape: Mesh(shape, triangles), f"shape {i}")
        for i, shape in enumerate(train)
    ]
    patient, mean = build_from(sources, align="none").condition(), train.mean(axis=0)
    random, errors, trusted = np.random.default_rng(0), [], 0
    for truth in femurs.some(data["test"].astype(float), 3):
        order = np.linalg.norm(truth - random.choice(truth), axis=1).argsort()
        known, others = np.split(order, [len(order) // 3])
        points = Mesh(truth[random.permutation(known)])
        fit = fit_patient(patient, PatientData(surface=points))
        guesses = np.array([mean, _by_icp(Mesh(mean, triangles), points), fit.mesh.vertices])
        errors.append(np.linalg.norm(guesses - truth, axis=2)[:, others].mean(axis=1))
        trusted += fit.trusted

    labels = ("The mean, not moved", "The mean, by rigid ICP", "The model")
    for label, each in zip(labels, np.transpose(errors), strict=True):
        yield figure(f"{label}: mean error at the other vertices", each.mean(), "mm")
        yield figure("  worst shape", each.max(), "mm")
    yield Result("  trusted", f"{trusted} of {len(errors)}")


def _by_icp(mesh, points):
    """The mesh's vertices, moved onto the points. It is the points that seek the surface."""
    icp = vtkIterativeClosestPointTransform()
    icp.SetSource(to_polydata(points))
    icp.SetTarget(to_polydata(mesh))
    icp.GetLandmarkTransform().SetModeToRigidBody()
    icp.SetMaximumNumberOfLandmarks(len(points.vertices))
    icp.SetMaximumNumberOfIterations(100)
    icp.Update()
    back = icp.GetMatrix().NewInstance()
    back.Invert(icp.GetMatrix(), back)
    return np.array([back.MultiplyDoublePoint([*vertex, 1])[:3] for vertex in mesh.vertices])
