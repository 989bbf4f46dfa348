"""From shapes in correspondence to a model."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import median_high

import numpy as np

from surrogate_ssm.anatomy.definitions import Definitions
from surrogate_ssm.anatomy.femur import femur_frame
from surrogate_ssm.anatomy.gauge import Gauge
from surrogate_ssm.anatomy.landmarks import Landmarks, Placed
from surrogate_ssm.anatomy.side import Side
from surrogate_ssm.arrays import Floats
from surrogate_ssm.correspondence.population import Correspondence
from surrogate_ssm.correspondence.quality import complaint
from surrogate_ssm.geometry.affine import MIRROR, Affine
from surrogate_ssm.geometry.procrustes import Alignment, generalised_procrustes
from surrogate_ssm.model.shape_model import ShapeModel
from surrogate_ssm.model.sides import mostly, own_side, side_of_template
from surrogate_ssm.model.space import ShapeSpace
from surrogate_ssm.model.surrogate import Surrogate
from surrogate_ssm.model.training import ShapeRecord, TrainingSet
from surrogate_ssm.wording import listed

_GROSS_RATIO = 5  # of sizes; the closest units that get mixed up differ by 10


@dataclass(frozen=True, eq=False)
class Cohort:
    """What is known of the shapes, in their order. ``sides`` are only what names and rows claim."""

    ids: Sequence[str]
    people: Sequence[str]
    sides: Sequence[Side | None]
    variables: tuple[Surrogate, ...] = ()
    placed: Mapping[int, Sequence[Placed]] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Anatomy:
    """What is known of the template. The user's own template keeps its side, even if unknown."""

    landmarks: Landmarks = field(default_factory=Landmarks)
    definitions: Definitions = field(default_factory=Definitions)
    side: Side | None = None
    keeps_side: bool = False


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
    shapes = _aligned(found, alignment)
    mean = found.template.with_vertices(shapes.mean(axis=0, dtype=float))
    placements = ((found.fits[i].mesh(mean), points) for i, points in cohort.placed.items())
    landmarks = anatomy.landmarks | Landmarks.consensus(mean, placements)

    mirrored = [fit.mirrored for fit in found.fits]
    femur = femur_frame(Gauge(mean, landmarks, anatomy.definitions).read(mean.vertices).points())
    now = femur[0] if femur else anatomy.side or side_of_template(mirrored, cohort.sides, side)
    if femur or side:
        flip = now != ("right" if femur else side)
    else:
        flip = mostly(mirrored) and not anatomy.keeps_side
    last = MIRROR if flip else Affine()
    if femur and alignment != "none":
        last = last @ Affine(femur[1])
    for shape in shapes:
        shape[:] = last(shape)

    records = tuple(
        ShapeRecord(name, person, fit.mirrored != flip, fit.surface_error, fit.folded_triangles)
        for name, person, fit in zip(cohort.ids, cohort.people, found.fits, strict=True)
    )
    model = ShapeModel(
        mean.transformed(last).triangles,
        ShapeSpace.fit(shapes, alignment, variance),
        TrainingSet(records, shapes),
        own_side(now, flip),
        landmarks,
        anatomy.definitions,
    ).with_variables(cohort.variables)
    warnings = [
        *found.warnings,
        *_about_shapes(model, found),
        *_about_sides(model, cohort, side),
        *_about_surrogates(model),
    ]
    return replace(model, warnings=tuple(warnings))


def _aligned(found: Correspondence, alignment: Alignment) -> Floats:
    shapes = np.empty((len(found.fits), *found.template.vertices.shape), np.float32)
    for shape, fit in zip(shapes, found.fits, strict=True):
        shape[:] = fit.on_template_side
    if alignment != "none":
        poses = generalised_procrustes(shapes, equal_size=alignment == "similarity")
        for shape, pose, fit in zip(shapes, poses, found.fits, strict=True):
            shape[:] = pose(fit.on_template_side)
    return shapes


def _about_shapes(model: ShapeModel, found: Correspondence) -> list[str]:
    complaints = [
        complaint(record.id, fit, found.template, model.training.usual_error)
        for record, fit in zip(model.training.records, found.fits, strict=True)
    ]
    outliers = dict.fromkeys(
        model.typicality.outliers(),
        "its form or size is far from the other shapes'. "
        "Check it, and leave it out if it does not belong.",
    )
    ratios = model.training.sizes / median_high(model.training.sizes)
    for record, ratio in zip(model.training.records, ratios, strict=True):
        if (times := max(ratio, 1 / ratio)) > _GROSS_RATIO:
            outliers[record.id] = (
                f"it is {times:.0f} times {'larger' if ratio > 1 else 'smaller'} than the median "
                "shape. Check the units: every shape must be in millimetres, not m, cm or inches."
            )
    return [
        *filter(None, complaints),
        *(f"{n} is an outlier: {why}" for n, why in outliers.items()),
    ]


def _about_sides(model: ShapeModel, cohort: Cohort, stated: Side | None) -> list[str]:
    warnings = []
    if stated and stated != model.side:
        warnings.append("--side was ignored: a model with the femur's landmarks is right-sided.")
    if liars := [
        record.id
        for record, claimed in zip(model.training.records, cohort.sides, strict=True)
        if claimed and model.side and claimed != own_side(model.side, record.mirrored)
    ]:
        warnings.append(
            f"The side given for {listed(liars)} is not the side of the geometry, which was used."
        )
    return warnings


def _about_surrogates(model: ShapeModel) -> list[str]:
    joint, warnings = model.joint, []
    complete = [
        name for name, each in model.surrogates.items() if len(each.known) == len(each.values)
    ]
    free = joint.independent(joint.columns_of(complete))
    for name, columns in joint.columns.items():
        if not joint.independent(columns):
            warnings.append(f"{name} is constant, so it is dropped when conditioning.")
        # With as many surrogates as people, any one follows from the rest.
        elif (
            name in complete
            and not {*columns} & {*free}
            and len(free) < model.training.people_count - 1
        ):
            warnings.append(
                f"{name} is collinear with other surrogates, so it is dropped when they are given."
            )
    return warnings
