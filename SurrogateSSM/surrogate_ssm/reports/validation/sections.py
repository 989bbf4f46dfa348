"""The report's sections: how good the model is, and what its surrogates say about the shape."""

from collections.abc import Mapping
from statistics import median
from typing import Any

from surrogate_ssm.conditioning.distribution import METHODS
from surrogate_ssm.model.surrogate import Surrogate
from surrogate_ssm.reports.validation.markup import Page
from surrogate_ssm.reports.validation.pictures import MOST_EFFECTS
from surrogate_ssm.reports.validation.plots import QUALITIES
from surrogate_ssm.reports.validation.wording import number, percent, with_unit
from surrogate_ssm.validation.conditions import SAMPLES
from surrogate_ssm.validation.groups import SIGNIFICANT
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
    """Report how well the template was registered to the shapes."""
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
    """Report the modes, and the model's compactness, generalisation and specificity."""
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
    """Report the error and coverage of predictions for people who were left out."""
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


def population(page: Page, found: Validation) -> None:
    """Describe the surrogates in the training set."""
    page.heading("Surrogates")
    if not found.model.surrogates:
        page.say("The model has no measurements or patient variables to condition on.")
    page.table(
        "The training set",
        "Over the shapes that have a value.",
        ["Surrogate", "Shapes", "Mean", "SD", "Range, or count"],
        (_described(each) for each in found.model.surrogates.values()),
    )
    page.figure(
        "correlations",
        "Correlations among the surrogates and with the first modes",
        "Over the shapes that have both values; a level of a category counts as 1 or 0. Several "
        "shapes of one person are not independent, so no significance is given.",
    )


def conditioning(page: Page, found: Validation) -> None:
    """Report the effect of conditioning, as in the paper's Tables 1 and 2 and its Figure 2."""
    if not (conditions := found.conditions):
        return
    surrogates = found.model.surrogates
    titles = [f"Condition {n}" for n in range(1, len(conditions) + 1)]
    page.heading("Conditioning")
    page.table(
        "The conditions (the paper's Table 1)",
        "",
        ["Surrogate", *titles],
        (
            [with_unit(each), *(_given(x["given"].get(name, "free")) for x in conditions)]
            for name, each in surrogates.items()
            if any(name in x["given"] for x in conditions)
        ),
    )
    for method in conditions[0]["methods"]:
        results = [each["methods"][method] for each in conditions]
        rows = [
            [with_unit(each), number(each.statistics.mean, 4), number(each.statistics.sd)]
            + [cell for result in results for cell in _on_samples(result["samples"][name])]
            for name, each in surrogates.items()
            if name in results[0]["samples"]
        ]
        left = (cell for x in results for cell in ("", percent(x["remaining_variability"], 2)))
        legend = (
            f"Measured on {SAMPLES:,} random shapes: the bias of a given measurement, and its "
            "variance as a share of that with nothing given. A free one is in brackets, with its "
            "mean in place of a bias."
        )
        page.table(
            f"Effectiveness of the conditioning by {method} (the paper's Table 2)",
            legend if rows else "The model has no measurements to take on random shapes.",
            ["Measurement", "Mean", "SD", *["Bias (%)", "Var. (%)"] * len(results)],
            [*rows, ["Remaining shape variability", "", "", *left]],
            [("", 1), ("Training set", 2), *((title, 2) for title in titles)],
        )
    warnings = (
        f"{title}: {warning}"
        for title, each in zip(titles, conditions, strict=True)
        for result in each["methods"].values()
        for warning in result["warnings"]
    )
    page.box("Warnings", [*dict.fromkeys(warnings)], alarm=True)
    page.figure(
        "remaining_modes",
        "What remains (the paper's Figure 2)",
        f"Each condition's mean by {DEFAULT}, and two standard deviations each way along the main "
        "mode of the remaining variability.",
    )


def effects(page: Page, found: Validation) -> None:
    """Report where on the shape each surrogate acts."""
    if not found.effects:
        return
    people = found.model.training.people_count
    chance = 100 / max(people - 1, 1)
    page.heading("Where each surrogate acts")
    page.say(
        "Each is taken alone, by linear regression on the training shapes, so it also shows the",
        "effect of whatever goes with it, size above all.",
        f"With {people} people, an unrelated number explains about {chance:.2g} % by chance."
        if people > 2
        else "",
        f"The {MOST_EFFECTS} strongest are drawn." if len(found.effects) > MOST_EFFECTS else "",
    )
    page.figure("explained", "Variance explained", "The share of each vertex's variance.")
    page.figure(
        "shifts",
        "Movement of the mean shape",
        "For a rise of one standard deviation, or between a category's two commonest levels.",
    )


def groups(page: Page, found: Validation) -> None:
    """Report the comparison of two groups, if one was asked for."""
    if not (test := found.summary["comparison"]):
        return
    both = test["people_in_both"]
    page.heading("Two groups")
    page.say(
        verdict(test),
        "Each person's shapes in a group were averaged, and people were shuffled between the",
        f"groups {test['permutations']:,} times.",
        f"The {both} who are in both had their two averages swapped at random." if both else "",
        "No other variable is adjusted for.",
    )
    page.table(
        "The groups",
        "Size is the RMS distance of a shape's vertices from their centre, before any scaling.",
        [test["category"], "People", "Shapes", "Mean size (mm)"],
        (
            [level, str(each["people"]), str(each["shapes"]), number(each["size"], 4)]
            for level, each in test["groups"].items()
        ),
    )
    page.figure(
        "group_difference",
        "Difference between the groups" + (", at equal size" if test["equal_size"] else ""),
        f"{percent(test['significant_vertices'])} % of the vertices differ at p ≤ {SIGNIFICANT}, "
        "corrected for testing them all by the largest statistic of each permutation. A vertex "
        "is tested on its whole movement, along the surface too.",
    )
    page.figure(
        "group_test",
        "Scores and test",
        "Left: each shape on the model's own modes. Right: the distance that was found (line) "
        "among those of the permutations.",
    )


def verdict(test: Mapping[str, Any]) -> str:
    """Sum up a comparison of groups in one sentence."""
    first, second = test["groups"]
    sized = " at equal size" if test["equal_size"] else ""
    return (
        f"The mean shapes of {test['category']} = {first} and {second} lie "
        f"{number(test['distance'])} mm apart (RMS){sized}; "
        f"p = {test['p']:.2g} by person."
    )


def _given(value: float | str) -> str:
    return value if isinstance(value, str) else f"{value:.10g}".replace("-", "−")


def _described(surrogate: Surrogate) -> list[str]:
    known, statistics = surrogate.known, surrogate.statistics
    if surrogate.levels:
        counts = (f"{level}: {(known == n).sum()}" for n, level in enumerate(surrogate.levels))
        return [with_unit(surrogate), str(len(known)), "", "", ", ".join(counts)]
    extremes = f"{number(known.min(), 4)} to {number(known.max(), 4)}"
    if period := surrogate.period:  # round a circle there is no mean
        return [with_unit(surrogate), str(len(known)), "", "", f"{extremes}, period {period:g}"]
    return [
        with_unit(surrogate),
        str(len(known)),
        number(statistics.mean, 4),
        number(statistics.sd),
        extremes,
    ]


def _on_samples(entry: Mapping[str, Any]) -> tuple[str, str]:
    bias, variance = (
        "–" if entry.get(key) is None else percent(entry[key] / 100, 2)
        for key in ("bias_percent", "variance_percent")
    )
    if "bias" in entry:
        return bias, variance
    return f"({number(entry['mean'], 4)})", f"({variance})"
