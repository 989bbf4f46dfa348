"""A build's plan without its cut shapes, or with all trimmed to the part that they share."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from math import ceil

import numpy as np

from surrogate_ssm.anatomy.landmarks import Landmarks, Placed, reach
from surrogate_ssm.correspondence.registration import Registered
from surrogate_ssm.correspondence.triage import Triage
from surrogate_ssm.correspondence.trimming import Trimmed, to_shared_part, to_template
from surrogate_ssm.diagnostics import Diagnostic, Option, Part
from surrogate_ssm.errors import InputError
from surrogate_ssm.fitting.whole import as_partial
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.learning.revision import of_the_others
from surrogate_ssm.model.diagnostics import doubtful
from surrogate_ssm.model.training import FEWEST_SHAPES
from surrogate_ssm.progress import Memo, Progress
from surrogate_ssm.shape_model import ShapeModel
from surrogate_ssm.wording import listed
from surrogate_ssm.workflows.building.landmarks import distances_to
from surrogate_ssm.workflows.building.plan import Plan

_ROUGH = 1.8  # times the median surface error
_ENOUGH_OTHERS = 200  # to tell a part by; more would only cost memory
_ANOTHER_PART = "They do not hold the part that the others share."
_OTHER_WAYS = (
    "Use ",
    Option("cut", "trim"),
    " for a model of the part that all share, or ",
    Option("cut", "keep"),
    " to take them whole.",
)


def without_cut_ends(plan: Plan, progress: Progress, memo: Memo) -> Plan:
    """Trim or leave out shapes, so that none ends where the others go on."""
    if plan.follows_a_part and plan.template:
        trimmed = to_template(plan.shapes, plan.template, progress, memo)
        note = Diagnostic(
            "trimmed_to_template",
            "The template is of a part, so the shapes were trimmed to where it ends.",
        )
        plan = _with_trimmed(plan, trimmed, note)
        return leaving_out(
            plan, trimmed.short, ["Build without ", Option("template"), " to end it sooner."]
        )
    if not plan.triage.trims:
        return leaving_out(plan, plan.triage.cut)
    trimmed = to_shared_part(plan.shapes, plan.triage, plan.template, progress, memo)
    kept = [index for index in range(len(plan.shapes)) if index not in trimmed.short]
    lengths, cut = [*map(trimmed.length, kept)], [i for i in kept if i in plan.triage.cut]
    note = Diagnostic(
        "trimmed_to_shared_part",
        f"{len(cut)} of {len(kept)} shapes are cut, so the model is of the part that all share. "
        f"It ends at one anatomical level, {np.mean(lengths):.0f} mm from the far end "
        f"({min(lengths):.0f} to {max(lengths):.0f} mm with size), in a flat cut that is not part "
        "of the anatomy. The smallest piece is "
        f"{plan.shapes.ids[min(cut, key=plan.triage.areas.__getitem__)]}; without it the part may "
        "be longer.",
    )
    return leaving_out(_with_trimmed(plan, trimmed, note), trimmed.short, [_ANOTHER_PART])


def leaving_out(plan: Plan, gone: Collection[int], advice: Sequence[Part] = _OTHER_WAYS) -> Plan:
    """Take the cut shapes that have these indices out of the plan, with a warning."""
    if not gone:
        return plan
    kept = [index for index in range(len(plan.shapes)) if index not in gone]
    names = listed((plan.shapes.ids[index] for index in gone), 200)
    if len(kept) < FEWEST_SHAPES:
        raise InputError(f"These shapes are cut, which leaves fewer than three: {names}. ", *advice)
    note = Diagnostic(
        "cut_shapes_left_out", f"Shapes that are cut were left out: {names}. ", *advice
    )
    plan = replace(
        plan,
        shapes=plan.shapes.subset(kept),
        triage=Triage(suspects=plan.triage.suspects),
        cohort=plan.cohort.subset(kept),
        warnings=[*plan.warnings, note],
    )
    return _with_possible_definitions(plan)


def overlooked_parts(plan: Plan, model: ShapeModel, fits: Sequence[Registered]) -> list[int]:
    """Find the outlying shapes that a model of the others shows to be parts, by index.

    A broken or rounded end shows no stump, and the whole template was squeezed onto it.
    """
    training, records = model.training, model.training.records
    rough = (x.id for x in records if x.surface_error > _ROUGH * training.usual_error)
    suspects = {*doubtful(model), *rough, *plan.triage.suspects} & {*plan.shapes.ids}
    if not suspects or len(records) - len(suspects) < FEWEST_SHAPES:
        return []
    sound = [each.id for each in records if each.id not in suspects]
    kept = sound[:: ceil(len(sound) / _ENOUGH_OTHERS)]
    others = of_the_others(model, {*plan.shapes.ids} - {*kept})

    def is_part(index: int) -> bool:
        fit = replace(fits[index], mirrored=records[index].mirrored)
        completed = as_partial(others, fit, plan.shapes.as_given(index))
        return bool(completed and completed.trusted)

    return [*filter(is_part, sorted(map(training.index, suspects)))]


def _with_trimmed(plan: Plan, trimmed: Trimmed, note: Diagnostic) -> Plan:
    """Put the trimmed shapes in the plan. Landmarks on what was cut away go with it."""
    anatomy, placed = plan.anatomy, plan.cohort.placed
    if plan.template and trimmed.template and trimmed.template is not plan.template:
        points = _on(trimmed.template, [*anatomy.landmarks.on(plan.template.vertices).items()])
        anatomy = replace(anatomy, landmarks=Landmarks.at(trimmed.template, dict(points)))
    placed = {index: _on(trimmed.shapes.as_given(index), own) for index, own in placed.items()}
    plan = replace(
        plan,
        shapes=trimmed.shapes,
        template=trimmed.template,
        cohort=replace(plan.cohort, placed=placed),
        anatomy=replace(anatomy, is_part=True),
        warnings=[*plan.warnings, note],
    )
    return _with_possible_definitions(plan)


def _on(part: Mesh, points: Sequence[Placed]) -> list[Placed]:
    if not points:
        return []
    distances = distances_to(points, part)
    return [point for point, away in zip(points, distances, strict=True) if away < reach(part)]


def _with_possible_definitions(plan: Plan) -> Plan:
    wanted, placed = plan.anatomy.definitions, plan.cohort.placed.values()
    names = {*plan.anatomy.landmarks.names, *(name for points in placed for name, _ in points)}
    possible = wanted.possible_with(names)
    warnings = [*plan.warnings]
    if lost := [name for name in wanted.of("measurements") if name not in possible.named]:
        warnings.append(
            Diagnostic(
                "measurements_left_out",
                f"The landmarks of these measurements were cut away or left out: {listed(lost)}.",
            )
        )
    return replace(plan, anatomy=replace(plan.anatomy, definitions=possible), warnings=warnings)
