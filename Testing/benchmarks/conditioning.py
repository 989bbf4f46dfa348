"""The paper's Table 2: what 5,000 samples keep of the measurements that were fixed."""

import numpy as np

from .femurs import PAPERS_SIX
from .results import Result, at_most, figure

# Tables 1 and 2 of Blanc et al., in the order of PAPERS_SIX.
_PAPERS_MEANS = (426.62, 56.68, 66.34, 46.55, 115.08, 10.87)
_PAPERS_SDS = (26.63, 6.50, 5.73, 4.88, 5.48, 2.15)
_PAPERS_SETS = {
    "Set 1": (441.75, 66.22, 72.03, None, None, 9.36),
    "Set 2": (None, 63.28, 64.52, 46.03, 115.16, 11.07),
}


def run(femurs):
    model = femurs.model
    for title, values in femurs.some(_PAPERS_SETS.items(), 1):
        offset = _carried_over(model, values)
        medians = {name: np.median(model.surrogates[name].values) for name in offset}
        for label, given in ((f"{title}, medians", medians), (f"{title}, offset", offset)):
            yield Result(label, ", ".join(f"{name} {value:.1f}" for name, value in given.items()))
            for method in ("auto", "gaussian", "kde"):
                yield from _kept(f"{label}, {method}", model.condition(given, method))


def _carried_over(model, values):
    """Values as many standard deviations from these bones' mean as the paper's were from theirs."""
    given = {}
    for name, value, mean, sd in zip(PAPERS_SIX, values, _PAPERS_MEANS, _PAPERS_SDS, strict=True):
        if value is not None:
            ours = model.surrogates[name].values
            given[name] = ours.mean() + (value - mean) / sd * ours.std(ddof=1)
    return given


def _kept(label, patient):
    samples = patient.sample_measurements(5000, seed=0)
    for name, value in patient.given.items():
        training = patient.model.surrogates[name]
        share = 100 * np.var(samples[name], ddof=1) / np.var(training.values, ddof=1)
        yield at_most(f"{label}: {name}, variance left", share, 2, "%")
        bias = samples[name].mean() - value
        if training.unit == "deg":
            yield at_most("  bias", bias, 0.3, "deg")
        else:
            yield at_most("  bias", 100 * bias / value, 0.5, "%")
    yield figure(f"{label}: remaining variability", 100 * patient.remaining_variability, "%", 1)
