"""Leaving out people, with all their rows, for cross-validation."""

import numpy as np

from surrogate_ssm.arrays import Bools, Ints

_MOST_FOLDS, _FOLDS_OF_MANY = 20, 5


def folds_of(groups: Ints, many_rows: float = np.inf) -> list[Bools]:
    """Each fold's rows, (n,). Groups are dealt into twenty, or beyond ``many_rows`` five."""
    numbers = groups % (_MOST_FOLDS if len(groups) <= many_rows else _FOLDS_OF_MANY)
    return [numbers == each for each in np.unique(numbers)]
