"""A synthetic population as large as the paper's: 170 femurs, 144 modes and nine surrogates."""

from functools import cache

import numpy as np
from scipy.spatial.transform import Rotation

from surrogate_ssm.anatomy.definitions import Definitions
from surrogate_ssm.anatomy.femur import femur_definitions
from surrogate_ssm.anatomy.landmarks import Landmarks
from surrogate_ssm.correspondence.population import Correspondence
from surrogate_ssm.correspondence.registration import Registered
from surrogate_ssm.geometry.surfaces.remesh import remesh
from surrogate_ssm.geometry.surfaces.smooth_fields import smooth_fields
from surrogate_ssm.learning.assembly import Anatomy, Cohort, assemble
from surrogate_ssm.model.surrogate import Surrogate
from surrogate_ssm.samples.femurs import synthetic_femur

from .femurs import PAPERS_SIX

SHAPES, VERTICES, MODES = 170, 23_536, 144
_FIELDS = ((150.0, 3.0), (40.0, 1.0), (15.0, 0.5))  # widths and amplitudes, in mm
_STRAIN = 0.04


@cache
def template(vertices=VERTICES):
    """A femur of about so many vertices."""
    return remesh(synthetic_femur(0).mesh, vertices)


def population(count=SHAPES, vertices=VERTICES):
    """Smooth deformations of the template, each in a pose of its own, (count, v, 3)."""
    mesh, rng = template(vertices), np.random.default_rng(0)
    fields = smooth_fields(mesh, _FIELDS, 100, _STRAIN)
    shapes = np.empty((count, *mesh.vertices.shape), np.float32)
    for shape in shapes:
        deformed = mesh.vertices + fields @ rng.standard_normal((fields.shape[1], 3))
        shape[:] = Rotation.random(None, rng).apply(deformed) + rng.normal(0, 100, 3)
    return shapes


def share_of(variances, modes):
    """The share of the variance that so many modes hold."""
    return variances[:modes].sum() / variances.sum()


@cache
def model(few=False):
    """With the paper's six measurements, age, height and weight. For a smoke test, a small one."""
    count, vertices, modes = (20, 2000, 15) if few else (SHAPES, VERTICES, MODES)
    mesh, shapes, rng = template(vertices), population(count, vertices), np.random.default_rng(1)
    size = np.linalg.norm(shapes.std(axis=1), axis=1)
    height = 171 + 7 * (size - size.mean()) / size.std() + rng.normal(0, 5, count)
    variables = (
        Surrogate("age", rng.uniform(20, 90, count), "years"),
        Surrogate("height", height, "cm"),
        Surrogate("weight", 25 * (height / 100) ** 2 + rng.normal(0, 10, count), "kg"),
    )
    ids, femur = [f"femur{index}" for index in range(count)], femur_definitions()
    unwanted = femur.of("measurements").keys() - PAPERS_SIX
    definitions = Definitions({n: each for n, each in femur.named.items() if n not in unwanted})

    def keeping(variance):
        return assemble(
            Correspondence(mesh, [*map(Registered, shapes)], {}),
            Cohort(ids, ids, [None] * count, variables),
            Anatomy(Landmarks.at(mesh, synthetic_femur(0).landmarks), definitions),
            alignment="rigid",
            variance=variance,
            side=None,
        )

    return keeping(share_of(keeping(1.0).variances, modes))
