"""The report's sections on how good the model is."""

from collections.abc import Mapping
from statistics import median
from typing import Any

from surrogate_ssm.conditioning.distribution import METHODS
from surrogate_ssm.reports.validation.markup import Page
from surrogate_ssm.reports.validation.plots import QUALITIES
from surrogate_ssm.reports.validation.wording import number, percent, with_unit
from surrogate_ssm.validation.left_out import DEFAULT
from surrogate_ssm.validation.plan import usual_sets, varying
from surrogate_ssm.validation.result import Validation
from surrogate_ssm.wording import counted, listed

_MEANINGS = {
    "surface_error": "Surface error is the mean distance between the fitted mesh and the shape.",
    "distortion": "Area distortion is the SD, over the surface, of the logarithm of each "
    "triangle's area over its area on the mean; it is 0 for a pure change of size.",
    "residual": "The residual is the RMS vertex distance that all the modes of the other people "
    "cannot express. A shape whose vertices have slid stands out in it.",
}
_MODE_COUNTS = (1, 2, 3, 5, 10, 20, 50, 100)


def correspondence(page: Page, found: Validation) -> None:
    """How well the shapes were matched."""
    shapes = found.summary["correspondence"]
    columns = {key: [x[key] for x in shapes if x[key] is not None] for key in QUALITIES}
    columns = {key: values for key, values in columns.items() if any(values)}
    folded = [each["id"] for each in shapes if each["folded_triangles"]]
    flagged = [each["id"] for each in shapes if each["doubtful"]]
    surface = found.model.mean_mesh.is_surface
    page.heading("Correspondence")
    page.say(
        "The shapes were given in correspondence." if "surface_error" not in columns else "",
        f"Shapes with folded triangles: {listed(folded)}." if surface else "",
        f"Outliers or poor fits: {listed(flagged)}.",
        *(
            f"{QUALITIES[k]}: median {number(median(x))}, at most {number(max(x))}."
            for k, x in columns.items()
        ),
    )
    legend = " ".join(_MEANINGS[key] for key in columns)
    if flagged:
        legend += " Doubtful shapes are red."
    page.figure("correspondence", "Quality of each shape's correspondence", legend)


def quality(page: Page, found: Validation) -> None:
    """The modes, and the three usual curves."""
    summary = found.summary
    sized = " Size is not in the modes." if found.model.space.alignment == "similarity" else ""
    page.heading("Modes")
    page.figure(
        "modes",
        "The first modes",
        f"Each with its share of the variance, at two standard deviations each way.{sized}",
    )
    page.figure(
        "model_quality",
        "Compactness, generalisation and specificity",
        "Generalisation is the distance from a left-out shape to its best fit. Specificity is the "
        "distance from a random shape of the model to the nearest training shape. Lines are "
        "means, and bands one SD each way.",
    )
    held = summary["compactness"]
    counts = sorted({len(held), *(n for n in _MODE_COUNTS if n < len(held))})
    rows = [["Variance held (%)", *(percent(held[n - 1]) for n in counts)]]
    for key in ("generalisation", "specificity"):
        means = dict(enumerate(summary[key]["mean"], 1))
        rows.append([f"{key.capitalize()} (mm)", *(number(means.get(n)) for n in counts)])
    legend = "A dash: some model without a left-out person has fewer modes."
    page.table("The curves in numbers", legend, ["Modes", *map(str, counts)], rows)


def predictions(page: Page, found: Validation) -> None:
    """Left-out error and coverage."""
    sets, how = found.summary["sets"], found.summary["left_out"]
    page.heading("Left-out predictions")
    if not sets:
        page.say("The model has too few shapes to leave any out.")
        return
    unit = "people" if how["by"] == "person" else "shapes"
    page.say(
        f"The {unit} were split into {counted(how['folds'], 'fold')}. For each fold the other",
        "shapes were aligned anew, and the modes and all other statistics learned from them alone.",
        f"{how['shapes']} left-out shapes were then predicted from the values that they have among",
        "a set of inputs. The template, the correspondence and the landmarks are those of the",
        "whole model, and the inputs are as exact as its own.",
    )
    page.figure(
        "predictions",
        "Error and coverage by set of inputs",
        "Covered means inside the 95 % interval, so honest intervals lie on the dashed line. "
        f"Bars are 95 % intervals from resampling {unit}. Free surrogates are the numeric ones "
        f"that were not given. The default method is {DEFAULT}; gaussian and kde are the paper's "
        "equations.",
    )
    keys = {"error": number, "coverage95": percent, "surrogate_coverage95": percent}
    page.table(
        "Error and coverage in numbers",
        "A shape with none of a set's inputs is skipped. “Mean” is the error with nothing given, "
        "on the same shapes.",
        ["Inputs", "Shapes", "Mean", *[*METHODS] * 3],
        (
            [label, str(each["shapes"]), number(each["mean_shape_error"])]
            + [show(each["methods"][m][key]) for key, show in keys.items() for m in METHODS]
            for label, each in sets.items()
        ),
        [
            ("", 2),
            ("RMS vertex error (mm)", 4),
            ("Coordinates covered (%)", 3),
            ("Free surrogates covered (%)", 3),
        ],
    )
    page.figure("error_maps", "Where predictions miss", f"By {DEFAULT}, drawn on the mean shape.")
    _free_surrogates(page, found)


def _free_surrogates(page: Page, found: Validation) -> None:
    usual, surrogates = usual_sets(found.model), varying(found.model)
    free = {
        label: each["methods"][DEFAULT]["surrogates"]
        for label, each in found.summary["sets"].items()
        if label in usual or len(each["inputs"]) > 1
    }
    free = {label: entries for label, entries in free.items() if entries}
    page.table(
        "Surrogates that were not given",
        f"By {DEFAULT}: the RMS error in the surrogate's unit, and how often its 95 % interval "
        "held it. For a category: how often the likeliest level was wrong, and how often the true "
        "one was among the likeliest that hold 95 %.",
        ["Surrogate", *["Error", "Covered (%)"] * len(free)],
        (
            [with_unit(each)]
            + [cell for entries in free.values() for cell in _cells(entries.get(name))]
            for name, each in surrogates.items()
        ),
        [("", 1), *((f"Given: {label}", 2) for label in free)],
    )


def _cells(entry: Mapping[str, Any] | None) -> tuple[str, str]:
    if entry is None:
        return "–", "–"
    error = number(entry["error"]) if "error" in entry else f"{percent(1 - entry['accuracy'], 0)} %"
    return error, percent(entry["coverage95"], 0)
