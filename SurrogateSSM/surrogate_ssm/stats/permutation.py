"""A permutation test of the difference between two groups' mean shapes, by person."""

from dataclasses import dataclass

import numpy as np

from surrogate_ssm.arrays import Bools, Floats, Ints

_NUMBERS_AT_A_TIME = 2**21
_ROUND_OFF = 1e-6  # of the largest coordinate; shapes are kept in single precision


@dataclass(frozen=True, eq=False)
class Difference:
    """The groups' ``means``, (2, v, 3), and the chance ``p`` of so great a distance between them.

    ``vertex_p``, (v,), is corrected for testing every vertex, by the largest statistic of each
    permutation. ``chance`` holds the RMS distance between the means in each permutation, at the
    standard error of the true groups.
    """

    means: Floats
    p: float
    vertex_p: Floats
    chance: Floats

    @property
    def distance(self) -> float:
        """The RMS distance between the two means' vertices."""
        return float(np.sqrt(np.sum((self.means[1] - self.means[0]) ** 2) / self.means.shape[1]))


def permutation_test(
    shapes: Floats, second: Bools, people: Ints, permutations: int, seed: int
) -> Difference:
    """Test whether the shapes, (n, v, 3), that ``second`` marks differ from the others.

    A person's shapes in a group are averaged and count once. People who are in one group are
    shuffled among the groups; someone who is in both has their two averages swapped at random.
    Each difference is held against its own standard error, as in Welch's test, so that a small
    group with a wide spread does not pass for a different one.
    """
    cells, cell = np.unique(2 * people + second, return_inverse=True)
    rows = np.array([shapes[cell == each].mean(axis=0, dtype=float) for each in range(len(cells))])
    labels = cells % 2 == 1
    means = np.array([rows[~labels].mean(axis=0), rows[labels].mean(axis=0)])
    floor = (_ROUND_OFF * np.abs(rows).max()) ** 2
    rows -= rows.mean(axis=0)
    squares = np.sum(rows**2, axis=2)

    drawn = np.vstack([labels, _relabelled(labels, cells // 2, permutations, seed)])
    by_axis = np.ascontiguousarray(np.moveaxis(rows, 2, 0))
    overall, peaks = [], []
    for batch in np.array_split(drawn, 1 + len(drawn) * rows.shape[1] // _NUMBERS_AT_A_TIME):
        squared, variances = _welch(batch, by_axis, squares)
        overall.append(squared.mean(axis=1) / (variances.mean(axis=1) + floor))
        peaks.append(np.max(squared / (variances + floor), axis=1))
    (squared,), (variances,) = _welch(labels[None], by_axis, squares)
    distances = np.concatenate(overall) * (variances.mean() + floor)
    largest, seen = np.sort(np.concatenate(peaks)), (squared - floor) / (variances + floor)
    return Difference(
        means,
        float(np.mean(distances >= distances[0] * (1 - _ROUND_OFF) - floor)),
        1 - np.searchsorted(largest, seen * (1 - _ROUND_OFF)) / len(largest),
        np.sqrt(distances[1:]),
    )


def _welch(labels: Bools, by_axis: Floats, squares: Floats) -> tuple[Floats, Floats]:
    """For splits, (k, m), each vertex's squared difference of the means, and its variance: (k, v).

    ``by_axis``, (3, m, v), holds the centred rows, and ``squares``, (m, v), their squared lengths.
    """
    second, first = labels[0].sum(), (~labels[0]).sum()
    sums = np.sum((labels @ by_axis) ** 2, axis=0)  # the other group's sum is its opposite
    variances = sum(
        np.maximum(members @ squares - sums / count, 0) / (count * max(count - 1, 1))
        for members, count in ((labels, second), (~labels, first))
    )
    return sums * (1 / first + 1 / second) ** 2, np.asarray(variances)


def _relabelled(labels: Bools, people: Ints, count: int, seed: int) -> Bools:
    """(count, m). ``people`` is sorted, so the two rows of someone in both groups are adjacent."""
    rng, drawn = np.random.default_rng(seed), np.tile(labels, (count, 1))
    once = np.bincount(people)[people] == 1
    drawn[:, once] = rng.permuted(drawn[:, once], axis=1)
    drawn[:, ~once] ^= (rng.random((count, int((~once).sum()) // 2)) < 0.5).repeat(2, axis=1)
    return drawn
