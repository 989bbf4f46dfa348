"""What to warn of in a model. All of it follows from the model, so a revised one is judged anew."""

from __future__ import annotations

from dataclasses import replace
from statistics import median_high

from surrogate_ssm.correspondence.registration import Registered, complaint
from surrogate_ssm.diagnostics import Diagnostic
from surrogate_ssm.model.point_distribution import Model, PointDistributionModel
from surrogate_ssm.model.sides import about_misnamed, misnamed, side_warnings

_GROSS_RATIO = 5  # of sizes; the closest units that get mixed up differ by 10


def diagnosed(model: Model) -> Model:
    """Return the model with its notes, and new warnings on its shapes and surrogates."""
    warnings = [*model.training.notes, *(text for _, text in _about_shapes(model))]
    warnings += side_warnings(model.training.records, model.side)
    return replace(model, warnings=(*dict.fromkeys(warnings), *_about_surrogates(model)))


def noted(model: Model, *notes: Diagnostic) -> Model:
    """Return the model with further warnings on its input, which lead and outlast revision."""
    training = replace(model.training, notes=(*notes, *model.training.notes))
    return replace(model, training=training, warnings=(*notes, *model.warnings))


def warnings_by_shape(model: PointDistributionModel) -> dict[str, list[Diagnostic]]:
    """Return, for each training shape's ID, the warnings that concern it alone."""
    found: dict[str, list[Diagnostic]] = {record.id: [] for record in model.training.records}
    for name, text in _about_shapes(model):
        found[name].append(text)
    for name in misnamed(model.training.records, model.side):
        found[name].append(about_misnamed([name]))
    return found


def doubtful(model: PointDistributionModel) -> list[str]:
    """Return the IDs of the training shapes that are outliers or were fitted poorly."""
    return sorted({name for name, _ in _faults(model)})


def _about_shapes(model: PointDistributionModel) -> list[tuple[str, Diagnostic]]:
    notes = [(record.id, record.note) for record in model.training.records if record.note]
    return notes + _faults(model)


def _faults(model: PointDistributionModel) -> list[tuple[str, Diagnostic]]:
    training, found = model.training, list[tuple[str, Diagnostic]]()
    if training.summary:
        return found
    for record, shape in zip(training.records, training.shapes, strict=True):
        fit = Registered(shape, False, record.surface_error, record.folded_triangles)
        if text := complaint(record.id, fit, model.mean_mesh, training.usual_error):
            found.append((record.id, text))
    outliers = dict.fromkeys(
        model.plausibility_test.outliers(),
        "its form or size is far from the other shapes'. "
        "Check it, and if it does not belong, leave it out: `revise` does so without a new build.",
    )
    ratios = training.sizes / median_high(training.sizes)
    for record, ratio in zip(training.records, ratios, strict=True):
        if (times := max(ratio, 1 / ratio)) > _GROSS_RATIO:
            outliers[record.id] = (
                f"it is {times:.0f} times {'larger' if ratio > 1 else 'smaller'} than the median "
                "shape. Check the units: every shape must be in millimetres, not m, cm or inches."
            )
    return found + [
        (name, Diagnostic("outlier", f"{name} is an outlier: {why}"))
        for name, why in outliers.items()
    ]


def _about_surrogates(model: PointDistributionModel) -> list[Diagnostic]:
    joint, warnings = model.joint, []
    complete = [
        name for name, each in model.surrogates.items() if len(each.known) == len(each.values)
    ]
    free = joint.independent(joint.columns_of(complete))
    for name, columns in joint.columns.items():
        if not joint.independent(columns):
            warnings.append(
                Diagnostic(
                    "surrogate_constant", f"{name} is constant, so it is dropped when conditioning."
                )
            )
        # With as many surrogates as people, any one follows from the rest.
        elif (
            name in complete
            and not {*columns} & {*free}
            and len(free) < model.training.people_count - 1
        ):
            warnings.append(
                Diagnostic(
                    "surrogate_collinear",
                    f"{name} is collinear with other surrogates, "
                    "so it is dropped when they are given.",
                )
            )
    return warnings
