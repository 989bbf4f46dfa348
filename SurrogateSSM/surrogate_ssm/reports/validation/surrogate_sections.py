"""The report's sections on what the surrogates say about the shape."""

from collections.abc import Mapping
from typing import Any

from surrogate_ssm.model.surrogate import Surrogate
from surrogate_ssm.reports.validation.markup import Page
from surrogate_ssm.reports.validation.pictures import MOST_EFFECTS
from surrogate_ssm.reports.validation.wording import number, percent, with_unit
from surrogate_ssm.validation.conditions import SAMPLES
from surrogate_ssm.validation.groups import SIGNIFICANT
from surrogate_ssm.validation.left_out import DEFAULT
from surrogate_ssm.validation.result import Validation


def population(page: Page, found: Validation) -> None:
    """The surrogates in the training set."""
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
    """The paper's Tables 1 and 2 and its Figure 2."""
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
    """Where each surrogate acts."""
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
    """The comparison, if one was asked for."""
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
    """A comparison in one sentence."""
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
