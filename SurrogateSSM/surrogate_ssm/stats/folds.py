"""Leaving out people, with all their rows, for cross-validation."""

import numpy as np

from surrogate_ssm.arrays import Bools, Ints

MOST_FOLDS, FOLDS_OF_MANY = 20, 5


def folds_of(groups: Ints, most: int = MOST_FOLDS) -> list[Bools]:
    """Each fold's rows, (n,). Groups whose numbers differ by a multiple of ``most`` share one."""
    numbers = groups % most
    return [numbers == each for each in np.unique(numbers)]
