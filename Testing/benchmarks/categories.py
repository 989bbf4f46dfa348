"""The probability of each sex from one input, against guessing by frequency."""

from functools import cache

import numpy as np

from real_data import DATA
from surrogate_ssm.io.tables.files import read_table
from surrogate_ssm.learning.revision import without
from surrogate_ssm.learning.sharing import shared
from surrogate_ssm.model.surrogate import Surrogate

from .calibration import TABLES, unrelated_shapes
from .results import at_most, figure

# The last two are ratios of limb lengths, which say next to nothing of sex.
INPUTS = (*TABLES["goldman"][1], "Brachial", "Crural")
_PEOPLE, _NEW_PEOPLE = 30, 200


def run(femurs):
    cases = femur_cases(femurs.model)
    for label, some in (("Femurs", cases), ("Femurs, shared", [(shared(m), x) for m, x in cases])):
        yield from _rows(label, [loss_ratios(some)])
    yield figure("Femurs: worst for gaussian", max(loss_ratios(cases, "gaussian").values()))
    draws = femurs.some(range(10))
    for label, make in (("left out", goldman_left_out), ("new people", goldman_new_people)):
        yield from _rows(f"Goldman, {label}", [loss_ratios(make(seed)) for seed in draws])


def _rows(label, draws):
    for name in draws[0]:
        ratios = [each[name] for each in draws]
        yield at_most(f"{label}: log loss from {name} over frequency's", max(ratios), 1.1)
        if len(draws) > 1:
            yield figure(f"  that was the worst of {len(draws)} draws; their mean", np.mean(ratios))


def loss_ratios(cases, method="auto"):
    """For each input, the log loss over that of the frequencies. A case is a model and a row."""
    losses = {}
    for model, row in cases:
        sex = model.surrogates["sex"]
        level = sex.levels.index(row["sex"])
        for name in [each for each in row if each != "sex"]:
            found = model.condition({name: row[name]}, method).posterior.probabilities(sex)
            losses.setdefault(name, []).append(
                np.log([found[level], sex.statistics.frequencies[level]])
            )
    return {name: np.divide(*np.sum(each, axis=0)) for name, each in losses.items()}


def femur_cases(model):
    """Each bone's known values, with the model of the other people."""
    cases, training = [], model.training
    for person in range(training.people_count):
        own = np.flatnonzero(training.people == person)
        others = without(model, [training.records[index].id for index in own])
        cases += [(others, _row(model.surrogates.values(), index)) for index in own]
    return cases


def goldman_left_out(seed):
    """Each of 30 random skeletons, with a model of the other 29."""
    drawn = _drawn(seed)[:_PEOPLE]
    return [(_model(np.delete(drawn, at)), _row(_goldman(), row)) for at, row in enumerate(drawn)]


def goldman_new_people(seed):
    """Other skeletons, with the model of those 30."""
    drawn = _drawn(seed)
    model = _model(drawn[:_PEOPLE])
    return [(model, _row(_goldman(), row)) for row in drawn[_PEOPLE : _PEOPLE + _NEW_PEOPLE]]


def _drawn(seed):
    return np.random.default_rng(seed).permutation(np.flatnonzero(_goldman()[0].values >= 0))


def _model(rows):
    return unrelated_shapes(len(rows)).with_variables([x.of_shapes(rows) for x in _goldman()])


def _row(surrogates, index):
    known = [each for each in surrogates if not np.isnan(each.values[index])]
    return {x.name: x.levels[int(x.values[index])] if x.levels else x.values[index] for x in known}


@cache
def _goldman():
    """Sex, blank where it is in doubt, and the inputs with their blanks."""
    table = read_table(DATA / "goldman" / "goldman.csv")
    codes = [{"0": 1, "1": 0}.get(cell, np.nan) for cell in table.column(table.find("Sex"))]
    numbers = [Surrogate(name, table.numbers(table.find(name))) for name in INPUTS]
    return [Surrogate("sex", np.array(codes), levels=("F", "M")), *numbers]
