"""The hip bone from the femur, and the right ventricle from the left, of cases left out."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import surrogate_ssm
from real_data import DATA
from surrogate_ssm.correspondence.shape_set import ShapeSource
from surrogate_ssm.geometry.affine import Affine, superimpose
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.io.meshes.files import write_mesh
from surrogate_ssm.learning.revision import without
from surrogate_ssm.model.parts import vertices_of
from surrogate_ssm.multi_organ.inference import PartRegression
from surrogate_ssm.workflows.building.build import build_from

from .femurs import hip_beside, person_of, variables_of
from .results import at_most, figure


def run(femurs):
    yield from hips(femurs, hip_model(femurs))
    yield from hearts(femurs)


def hip_model(femurs):
    """Of the hip bone beside each femur. All are whole, though a build takes some for cut."""
    sources = [ShapeSource(bone, partial(hip_beside, bone), bone) for bone in femurs.files]
    return build_from(femurs.some(sources, 10), vertices=3000, side="right", cut="keep")


def hips(femurs, hip):
    """The shrinkage and the uncertainty come from the other people. The templates have seen all."""
    both = surrogate_ssm.combine({"femur": femurs.model, "hip": hip})
    bones = [record.id for record in both.training.records]
    plain, informed = [], []
    for person in femurs.some(dict.fromkeys(map(person_of, bones))):
        own = [bone for bone in bones if person_of(bone) == person]
        model = without(both, own)
        for bone in own:
            known = {k: v for k, v in variables_of(bone).items() if k in ("sex", "height")}
            for cases, given in ((plain, {}), (informed, known)):
                patient = model.condition(given)
                cases.append(_case(patient, both, bone, "femur", femurs.files[bone], "hip"))
    yield from _figures("Hip bone from the femur", plain)
    yield from _figures("With sex and height too", informed)


def hearts(femurs):
    with np.load(DATA / "heart-cycle" / "heart_cycle.npz") as data:
        meshes = {
            name: {
                f"phase{phase:02}": Mesh(points, data[f"{name}_endocardial_triangles"].astype(int))
                for phase, points in enumerate(data[f"{name}_endocardial_points"].astype(float))
            }
            for name in ("lv", "rv")
        }
    both = surrogate_ssm.combine({name: _model_of(each) for name, each in meshes.items()})
    phases = [*meshes["lv"]]
    with TemporaryDirectory() as folder:
        for title, reach in (("Right ventricle from the left", 0), ("Without neighbours too", 1)):
            cases = []
            for index, phase in femurs.some(enumerate(phases)):
                near = [phases[(index + step) % len(phases)] for step in range(-reach, reach + 1)]
                write_mesh(file := Path(folder, f"{phase}.vtp"), meshes["lv"][phase])
                cases.append(_case(without(both, near).condition(), both, phase, "lv", file, "rv"))
            yield from _figures(title, cases)


def _model_of(meshes):
    sources = [ShapeSource(name, lambda mesh=mesh: mesh, name) for name, mesh in meshes.items()]
    return build_from(sources, correspondence="given")


def _case(patient, both, shape_id, seen, file, hidden):
    """As placed and aligned: the squared error, the mean shape's, and the share in intervals."""
    row = both.training.index(shape_id)
    pose = Affine.from_matrix(both.training.poses[row])
    truth = pose(both.training.shapes[row, vertices_of(both, hidden)])
    found = surrogate_ssm.predict(patient, {seen: file})
    part, flip = found.parts[hidden], patient.model.to_side(found.side)
    inference = PartRegression(patient.model, [seen], hidden)
    mean = flip(inference.mean_beside(flip(found.observed[seen].mesh.vertices)))
    figures = []
    for aligned, deviations in ((False, part.deviations), (True, part.form_deviations)):
        offsets = [
            (superimpose(truth, guess)(truth) if aligned else truth) - guess
            for guess in (part.mesh.vertices, mean)
        ]
        inside = np.mean(np.abs(offsets[0]) <= 1.96 * deviations)
        figures.append([*(3 * np.mean(each**2) for each in offsets), inside])
    return figures, found.trusted


def _figures(title, cases):
    means = np.mean([figures for figures, _ in cases], axis=0)
    for how, (error, of_mean, inside) in zip(("as placed", "aligned"), means, strict=True):
        yield figure(f"{title}, {how}: RMS vertex error", np.sqrt(error), "mm")
        yield figure("  the mean shape's", np.sqrt(of_mean), "mm")
        if how == "aligned":
            yield at_most("  their ratio", np.sqrt(error / of_mean), 1)
        yield figure("  coordinates within 1.96 predicted SD", 100 * inside, "%", 1)
    yield figure(f"  not trusted, of {len(cases)}", sum(not trusted for _, trusted in cases), "", 0)
