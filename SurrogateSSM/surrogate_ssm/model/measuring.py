"""A model's measurements on many shapes at once."""

from dataclasses import replace
from functools import cache
from math import isclose

import numpy as np

from surrogate_ssm.anatomy.definitions import KINDS
from surrogate_ssm.anatomy.measurements import MeasurementSet, Reading
from surrogate_ssm.arrays import Floats
from surrogate_ssm.geometry.surfaces.anchors import BarycentricPoints
from surrogate_ssm.model.digest import Digest
from surrogate_ssm.model.space import ShapeSpace
from surrogate_ssm.model.surrogate import Surrogate

_POINTS_AT_A_TIME = 2**19


def on_coordinates(
    gauge: MeasurementSet, space: ShapeSpace, coordinates: Floats, *further: Floats
) -> dict[str, Floats]:
    """Of the shapes with these coordinates, (n, d), from only the points that they use.

    The coordinates weigh the space's basis, and then any ``further`` displacements.
    """

    @cache
    def linear(anchors: BarycentricPoints) -> tuple[Floats, Floats]:
        return anchors.on(space.mean), np.vstack([*map(anchors.on, (space.basis, *further))])

    def measured(batch: Floats) -> dict[str, Floats]:
        def probe(anchors: BarycentricPoints) -> Floats:
            mean, basis = linear(anchors)
            return mean + np.tensordot(batch, basis, 1)

        return Reading(gauge, probe).measurements()

    return _joined([*map(measured, _batches(gauge, coordinates))])


def on_shapes(gauge: MeasurementSet, shapes: Floats) -> list[Surrogate]:
    """Of whole shapes, (n, v, 3)."""
    taken = _joined([gauge.read(batch).measurements() for batch in _batches(gauge, shapes)])
    return [Surrogate(name, values, _unit(gauge, name)) for name, values in taken.items()]


def on_stand_ins(gauge: MeasurementSet, space: ShapeSpace, digest: Digest) -> list[Surrogate]:
    """Of a digest's made-up rows: as it has them, or for a newer measurement, from their shapes."""
    coordinates, kept = digest.stand_ins
    on_mean, surrogates = gauge.read(space.mean).measurements(), []
    for name, values in on_coordinates(gauge, space, coordinates).items():
        surrogate = Surrogate(name, values, _unit(gauge, name))
        if isclose(on_mean[name], digest.on_mean.get(name, np.nan), rel_tol=1e-9, abs_tol=1e-9):
            surrogate = replace(surrogate, values=kept[name][:, 0], kept=digest.tallies[name])
        else:
            surrogate = replace(surrogate, kept=replace(surrogate.tally, count=None, extremes=None))
        surrogates.append(surrogate)
    return surrogates


def _batches(gauge: MeasurementSet, rows: Floats) -> list[Floats]:
    return np.array_split(rows, 1 + len(rows) * gauge.points_probed // _POINTS_AT_A_TIME)


def _joined(batches: list[dict[str, Floats]]) -> dict[str, Floats]:
    return {name: np.concatenate([each[name] for each in batches]) for name in batches[0]}


def _unit(gauge: MeasurementSet, name: str) -> str:
    return KINDS[gauge.definitions.named[name].type].unit
