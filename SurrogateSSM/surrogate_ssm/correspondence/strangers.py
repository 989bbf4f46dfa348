"""Shapes that are not of the same kind as the rest: in another unit, or of another organ."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from surrogate_ssm.arrays import Floats
from surrogate_ssm.correspondence.cloud import Cloud
from surrogate_ssm.correspondence.likeness import dissimilarity, form_of
from surrogate_ssm.correspondence.shape_set import ShapeSet
from surrogate_ssm.correspondence.template import across_the_sizes, most_ordinary
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.surfaces.repair import repaired
from surrogate_ssm.progress import Progress

_UNIT_GAP = np.sqrt(10)  # halfway from millimetres to centimetres, the closest unit to them
_TIMES_USUAL = 3.0
_LEAST_DISSIMILARITY = 0.012  # two femurs differ by up to 0.007, a femur and a tibia by 0.014
_MOST_COMPARED = 30


def of_another_size(shapes: ShapeSet, template: Mesh | None) -> dict[int, float]:
    """By index, how many times wider than the others each shape is that a gap in size sets apart.

    The others are those of the template's size, or else the most. Sizes that run on without a gap,
    as from children to adults, are one population however far they reach.
    """
    widths = np.log([_width(shapes.as_given(index)) for index in range(len(shapes))])
    ranked, gap = np.sort(widths), np.log(_UNIT_GAP)
    groups = np.searchsorted(ranked[1:][np.diff(ranked) > gap], widths, side="right")
    if template is None:
        sound = groups == np.bincount(groups).argmax()
        usual = np.median(widths[sound])
    else:
        usual = np.log(_width(template))
        sound = np.isin(groups, groups[np.abs(widths - usual) < gap])
    return {int(index): float(np.exp(widths[index] - usual)) for index in np.flatnonzero(~sound)}


def of_another_form(
    shapes: ShapeSet, people: Sequence[str], template: Mesh | None, progress: Progress
) -> list[int]:
    """The indices of the surfaces that are far less like any of the others than those are alike.

    The others are those that resemble a standard: the shape most like the template, or else the
    most ordinary. Its likeness to its own person's other side says nothing of what is usual.
    """

    @lru_cache(maxsize=2 * _MOST_COMPARED)
    def form(index: int) -> Cloud:
        return form_of(shapes.surface(index))

    def unlike(other: Cloud, indices: Iterable[int]) -> Floats:
        return np.array([dissimilarity(form(index), other) for index in indices])

    some = across_the_sizes(shapes)
    if template is None:
        standard = most_ordinary(shapes, some)
    else:
        standard = some[unlike(form_of(repaired(template)), some).argmin()]
    distances = unlike(form(standard), progress(range(len(shapes)), "Comparing shapes"))
    others = np.sort(distances[np.array(people) != people[standard]])
    usual = others[max(len(others) - 2, 0) // 2] if len(others) else 0  # even if half are strangers
    limit = max(_TIMES_USUAL * usual, _LEAST_DISSIMILARITY)
    alike = np.flatnonzero(distances <= limit)
    fringe = alike[distances[alike].argsort()][-_MOST_COMPARED:].tolist()
    far = np.flatnonzero(distances > limit).tolist()
    return [index for index in far if unlike(form(index), fringe).min() > limit]


def _width(shape: Mesh) -> float:
    """The RMS distance from the long axis, which a cut across a long bone changes little."""
    weights = shape.vertex_areas if shape.area else None
    variances = np.linalg.eigvalsh(np.cov(shape.vertices.T, aweights=weights, bias=True))
    return float(np.sqrt(variances @ [1, 1, 1e-3]))  # points on a line keep a size
