"""Building a model."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, get_args

from surrogate_ssm.anatomy.definitions import Definitions
from surrogate_ssm.anatomy.side import Side, check_side
from surrogate_ssm.correspondence.population import Correspondence, CorrespondenceMethod, fitted
from surrogate_ssm.correspondence.shape_set import ShapeSource
from surrogate_ssm.correspondence.triage import CutPolicy
from surrogate_ssm.diagnostics import Option
from surrogate_ssm.errors import InputError
from surrogate_ssm.fitting.appearance.learned import learn_appearance
from surrogate_ssm.geometry.procrustes import Alignment
from surrogate_ssm.learning.assembly import assemble
from surrogate_ssm.model.appearance import Appearance
from surrogate_ssm.model.diagnostics import noted
from surrogate_ssm.progress import Memo, Progress, afresh, silent
from surrogate_ssm.shape_model import ShapeModel
from surrogate_ssm.wording import listed
from surrogate_ssm.workflows.building.checkpoints import Checkpoints
from surrogate_ssm.workflows.building.cut_shapes import (
    leaving_out,
    overlooked_parts,
    without_cut_ends,
)
from surrogate_ssm.workflows.building.input import LandmarksLike, read_inputs
from surrogate_ssm.workflows.building.plan import Inputs, Plan
from surrogate_ssm.workflows.building.training_images import ImageSources
from surrogate_ssm.workflows.inputs import AnyPath, Images, ShapeLike, Shapes, TableLike


@dataclass(frozen=True)
class ModelSettings:
    """The choices by which shapes in correspondence become a model."""

    align: Alignment = "rigid"
    variance: float = 0.999
    side: Side | None = None

    def __post_init__(self) -> None:
        if self.align not in (known := get_args(Alignment)):
            raise InputError(f"There is no alignment '{self.align}', only {listed(known)}.")
        if not 0 < self.variance <= 1:
            raise InputError(
                Option("variance"),
                f" is a share above 0 and up to 1, like 0.99, not {self.variance:g}.",
            )
        check_side(self.side)


def build(
    shapes: Shapes,
    *,
    table: TableLike | None = None,
    landmarks: LandmarksLike | None = None,
    measurements: AnyPath | Definitions | None = None,
    template: ShapeLike | ShapeModel | None = None,
    vertices: int | None = None,
    correspondence: CorrespondenceMethod = "auto",
    align: Alignment = "rigid",
    variance: float = 0.999,
    labels: Sequence[int] = (),
    segments: Sequence[str] = (),
    images: Images | None = None,
    side: Side | None = None,
    cut: CutPolicy = "auto",
    keep: str | Sequence[str] = (),
    periodic: Mapping[str, float] | None = None,
    checkpoints: AnyPath | None = None,
    progress: Progress = silent,
) -> ShapeModel:
    """Build a model of surfaces, label images or point sets, in files and folders or in memory.

    Shapes in a mapping are known by its keys. Objects in a list or an array have no IDs, so the
    rows of the ``table``, and any list of ``landmarks`` or ``images``, go to them in order.
    Without ``checkpoints``, none are kept.
    """
    statistics = ModelSettings(align, variance, side)
    inputs = read_inputs(shapes, table, landmarks, measurements, template, labels, segments, images)
    inputs = replace(
        inputs,
        vertices=vertices,
        correspondence=correspondence,
        cut=cut,
        keep=[keep] if isinstance(keep, str) else keep,
        periodic=periodic or {},
    )
    kept = Checkpoints(Path(checkpoints)) if checkpoints else None
    model = carry_out(Plan.of(inputs, progress, align), statistics, progress, kept or afresh)
    if kept:
        kept.clear()
    return model


def build_from(
    sources: Sequence[ShapeSource],
    *,
    align: Alignment = "rigid",
    variance: float = 0.999,
    side: Side | None = None,
    progress: Progress = silent,
    memo: Memo = afresh,
    **inputs: Any,
) -> ShapeModel:
    """Build a model from things that are read already, named as the fields of `Inputs`."""
    statistics = ModelSettings(align, variance, side)
    plan = Plan.of(Inputs(sources, **inputs), progress, align)
    return carry_out(plan, statistics, progress, memo)


def carry_out(plan: Plan, statistics: ModelSettings, progress: Progress, memo: Memo) -> ShapeModel:
    """Do the long work of a plan: correspondence, statistics and any appearance model."""
    inputs, plan = plan.inputs, without_cut_ends(plan, progress, memo)
    found = plan.given or fitted(
        plan.shapes, inputs.correspondence, plan.template, inputs.vertices, progress, memo
    )
    model = _assembled(plan, found, statistics)
    parts = [] if inputs.cut == "keep" or plan.given else overlooked_parts(plan, model, found.fits)
    if parts := [index for index in parts if plan.shapes.ids[index] not in plan.selection.keep]:
        found = found.subset([index for index in range(len(found.fits)) if index not in parts])
        plan = leaving_out(plan, parts, ["The model of the others showed them to be parts."])
        del model  # so that there are never two in memory
        model = _assembled(plan, found, statistics)
    if plan.images:
        model = replace(model, appearance=_appearance(model, found, plan.images, progress))
    credit = inputs.template.credit if isinstance(inputs.template, ShapeModel) else ""
    return noted(replace(model, credit=credit), *plan.warnings)


def _assembled(plan: Plan, found: Correspondence, how: ModelSettings) -> ShapeModel:
    anatomy = plan.anatomy
    if plan.template and not plan.given:  # repairing a template may renumber its vertices
        anatomy = replace(anatomy, landmarks=anatomy.landmarks.moved(plan.template, found.template))
    return assemble(
        found, plan.cohort, anatomy, alignment=how.align, variance=how.variance, side=how.side
    )


def _appearance(
    model: ShapeModel, found: Correspondence, images: ImageSources, progress: Progress
) -> Appearance:
    cases = [
        (replace(fit, mirrored=record.mirrored), images[record.id])
        for record, fit in zip(model.training.records, found.fits, strict=True)
        if record.id in images
    ]
    return learn_appearance(model.mean_mesh, cases, progress)
