"""From shapes in correspondence to a model."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from surrogate_ssm.anatomy.definitions import Definitions
from surrogate_ssm.anatomy.femur import femur_frame
from surrogate_ssm.anatomy.landmarks import Landmarks, Placed
from surrogate_ssm.anatomy.measurements import MeasurementSet
from surrogate_ssm.anatomy.side import Side
from surrogate_ssm.arrays import Floats
from surrogate_ssm.correspondence.population import Correspondence
from surrogate_ssm.diagnostics import NO_NOTE, Diagnostic, Option
from surrogate_ssm.geometry.affine import Affine, mirroring
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.procrustes import Alignment, generalised_procrustes
from surrogate_ssm.geometry.vectors import dot, rms_radius
from surrogate_ssm.model.diagnostics import diagnosed
from surrogate_ssm.model.sides import mostly, own_side, side_of_template
from surrogate_ssm.model.space import ShapeSpace
from surrogate_ssm.model.surrogate import Surrogate
from surrogate_ssm.model.training import ShapeRecord, TrainingSet
from surrogate_ssm.shape_model import ShapeModel

_SIDE_IGNORED = Diagnostic(
    "side_ignored",
    "The option ",
    Option("side"),
    " was ignored: a model with the femur's landmarks is right-sided.",
)

_COPIES = Diagnostic(
    "copies_as_one_person",
    "Some shapes are one surface in different meshes. They count as one person.",
)
_SAME_SURFACE = 0.002  # of the RMS radius: 0.3 mm on a femur, where two sides differ by 0.6 or more


@dataclass(frozen=True, eq=False)
class Cohort:
    """What is known of the shapes, in their order. ``sides`` are only what names and rows claim."""

    ids: Sequence[str]
    people: Sequence[str]
    sides: Sequence[Side | None]
    variables: tuple[Surrogate, ...] = ()
    placed: Mapping[int, Sequence[Placed]] = field(default_factory=dict)

    def subset(self, kept: Sequence[int]) -> Cohort:
        """Return the cohort of some shapes, without the variables that are blank for them all."""
        variables = (each.of_shapes(kept) for each in self.variables)
        return Cohort(
            [self.ids[index] for index in kept],
            [self.people[index] for index in kept],
            [self.sides[index] for index in kept],
            tuple(each for each in variables if len(each.known)),
            {new: self.placed[old] for new, old in enumerate(kept) if old in self.placed},
        )


@dataclass(frozen=True, eq=False)
class Anatomy:
    """What is known of the template. The user's own template keeps its side, even if unknown."""

    landmarks: Landmarks = field(default_factory=Landmarks)
    definitions: Definitions = field(default_factory=Definitions)
    side: Side | None = None
    keeps_side: bool = False
    is_part: bool = False


def assemble(
    found: Correspondence,
    cohort: Cohort,
    anatomy: Anatomy,
    *,
    alignment: Alignment,
    variance: float,
    side: Side | None,
) -> ShapeModel:
    """Align the shapes, settle their landmarks and side, and find their modes."""
    shapes, motions = _aligned(found, alignment)
    mean = found.template.with_vertices(shapes.mean(axis=0, dtype=float))
    placements = ((found.fits[i].mesh(mean), points) for i, points in cohort.placed.items())
    landmarks = anatomy.landmarks | Landmarks.consensus(mean, placements)

    people = cohort.people
    if alignment != "none" and all(fit.surface_error for fit in found.fits):
        people = _one_person_each(people, shapes, mean)

    mirrored = [fit.mirrored for fit in found.fits]
    femur = femur_frame(
        MeasurementSet(mean, landmarks, anatomy.definitions).read(mean.vertices).points()
    )
    now = femur[0] if femur else anatomy.side or side_of_template(mirrored, cohort.sides, side)
    if femur or side:
        flip = now != ("right" if femur else side)
    else:
        flip = mostly(mirrored) and not anatomy.keeps_side
    last = mirroring(flip)
    if femur and alignment != "none":
        last = last @ Affine(femur[1])
    for shape in shapes:
        shape[:] = last(shape)

    side_now = own_side(now, flip)
    records = tuple(
        ShapeRecord(
            cohort.ids[index],
            people[index],
            fit.mirrored != flip,
            fit.surface_error,
            fit.folded_triangles,
            cohort.sides[index],
            found.notes.get(index, NO_NOTE),
        )
        for index, fit in enumerate(found.fits)
    )
    poses = np.array([(last @ motion).inverse().matrix for motion in motions])
    ignored = side not in (None, side_now)
    model = ShapeModel(
        mean.transformed(last).triangles,
        ShapeSpace.fit(shapes, alignment, variance),
        TrainingSet(
            records,
            shapes,
            poses,
            variance,
            (_SIDE_IGNORED,) * ignored + (_COPIES,) * (people != cohort.people),
        ),
        side_now,
        landmarks,
        anatomy.definitions,
        is_part=anatomy.is_part,
    )
    return diagnosed(model.with_variables(cohort.variables))


def _one_person_each(people: Sequence[str], shapes: Floats, mean: Mesh) -> Sequence[str]:
    """Join the people whose aligned surfaces differ by no more than meshing one again does."""
    middle, normals = (each.astype(np.float32) for each in (mean.vertices, mean.vertex_normals))
    heights = np.array([dot(shape - middle, normals) for shape in shapes])
    limit = _SAME_SURFACE * rms_radius(mean.vertices) * np.sqrt(len(mean.vertices))
    products, joined = heights @ heights.T, people
    squared = np.diag(products) + np.diag(products)[:, None] - 2 * products
    for one, other in np.argwhere(np.triu(squared < limit**2, 1)):
        if joined[one] != joined[other]:
            joined = [joined[one] if each == joined[other] else each for each in joined]
    return joined


def _aligned(found: Correspondence, alignment: Alignment) -> tuple[Floats, list[Affine]]:
    """The shapes on the template's side and aligned, and the motions that made them so."""
    shapes = np.empty((len(found.fits), *found.template.vertices.shape), np.float32)
    for shape, fit in zip(shapes, found.fits, strict=True):
        shape[:] = fit.on_template_side
    motions = [mirroring(fit.mirrored) for fit in found.fits]
    if alignment != "none":
        poses = generalised_procrustes(shapes, equal_size=alignment == "similarity")
        motions = [pose @ flip for pose, flip in zip(poses, motions, strict=True)]
        for shape, motion, fit in zip(shapes, motions, found.fits, strict=True):
            shape[:] = motion(fit.vertices)
    return shapes, motions
