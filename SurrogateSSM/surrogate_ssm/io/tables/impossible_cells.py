"""Numbers in a column that cannot be right: codes for unknown, slips and other units.

A cell is held to what a model of the column's other cells would take from a user. Pounds need a
rule of their own, since a weight in them is a possible one in kilograms too.
"""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from surrogate_ssm.arrays import Bools, Floats
from surrogate_ssm.conditioning.possible import range_of
from surrogate_ssm.model.quantities import quantity_of, title_words
from surrogate_ssm.model.surrogate import Surrogate

_CODE = re.compile(r"-(1|9|77|88)|-?(99+(\.9+)?|99+[78]|777+|888+)")
_FAR = 2.0  # times the other values' range, and times their size
_NEAR_ZERO = 6.0  # SD from the mean, within which a variable may change its sign
_POUNDS_GAP = 1.8  # between neighbouring weights; a kilogram is 2.2 pounds
_LIGHT_ADULT_KG, _LIGHT_ADULT_LB = 35.0, 110.0
_STATURES_IN_OTHER_UNIT = {"cm": (1.4, 2.0), "m": (140.0, 200.0)}


def is_code(value: float) -> bool:
    """Whether people write it for an unknown value, as they do -1, -99 or 999."""
    return bool(_CODE.fullmatch(f"{value:.12g}"))


def impossible(variable: Surrogate, confirmed: Collection[float] = ()) -> Bools:
    """Which of its values cannot be right, (n,). Those that the user ``confirmed`` can."""
    values = np.setdiff1d(variable.known, [*confirmed])
    codes = np.array([*map(is_code, values)], bool)
    if np.sum((values < 0) & (values % 1 > 0) & ~codes) > 1:  # such a height is a score
        variable = replace(variable, name="")
    sound = _in_one_unit(variable, _consistent(variable, values[~codes]))
    codes_kept = [each for each in values[codes] if _is_true_value(variable, sound, each)]
    return np.isin(variable.values, np.setdiff1d(values, [*sound, *codes_kept]))


def in_other_unit_than_stated(variable: Surrogate) -> bool:
    """Whether adults' heights are in metres under a title of centimetres, or the reverse."""
    unit = " ".join(title_words(variable.unit or variable.name)[-1:])
    low, high = _STATURES_IN_OTHER_UNIT.get(unit, (np.inf, np.inf))
    is_height = quantity_of(variable.name, variable.unit) == "height"
    return is_height and bool(low <= np.median(variable.known) <= high)


def _consistent(variable: Surrogate, values: Floats) -> Floats:
    """Of sorted, distinct values, those that are reached from the middle by possible steps.

    This is a forward search, so one wrong cell cannot vouch for another.
    """
    if not len(values):
        return values
    is_known = quantity_of(variable.name, variable.unit) is not None
    apart = np.abs(values - values[len(values) // 2])
    kept = apart <= (0 if is_known else np.sort(apart)[len(values) // 2])
    while True:
        others = replace(variable, values=values[kept])
        low, high = range_of(others)
        if not is_known:  # the middle of a column does not show that its tail keeps the sign
            low = min(low, others.tally.mean - _NEAR_ZERO * others.tally.sd)
        if not (reached := ~kept & (low <= values) & (values <= high)).any():
            return np.asarray(values[kept])
        kept |= reached


def _is_true_value(variable: Surrogate, others: Floats, code: float) -> bool:
    """A number that looks like a code has to be possible, and near the others too."""
    if not len(others):
        return True
    low, high = range_of(replace(variable, values=others))
    gap = max(others[0] - code, code - others[-1])
    is_far = gap > _FAR * np.ptp(others) and abs(code) > _FAR * max(np.abs(others).max(), 1)
    return bool(low <= code <= high and not is_far)


def _in_one_unit(variable: Surrogate, values: Floats) -> Floats:
    """The larger group, if adults' weights fall into kilograms and pounds with a gap between."""
    is_weight = quantity_of(variable.name, variable.unit) == "weight"
    in_grams = "g" in title_words(f"{variable.name} {variable.unit}")
    if not is_weight or in_grams or len(values) < 2 or values[0] <= 0:
        return values
    gaps = values[1:] / values[:-1]
    light, heavy = np.split(values, [gaps.argmax() + 1])
    adults = np.median(light) >= _LIGHT_ADULT_KG and np.median(heavy) >= _LIGHT_ADULT_LB
    return max(light, heavy, key=len) if adults and gaps.max() > _POUNDS_GAP else values
