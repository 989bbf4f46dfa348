"""Each vertex's variance under a distribution of shape coordinates."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from surrogate_ssm.arrays import Floats
from surrogate_ssm.model.space import ShapeSpace
from surrogate_ssm.stats.mixture import Mixture

_COLUMNS_AT_A_TIME = 2048


class VertexVariances:
    """Works out those variances, and keeps what the next step of a slider can use again.

    A new value for the same inputs moves a mixture, scales it and weighs its components anew. Its
    form stays, and only that takes a product of two matrices to carry to the vertices.
    """

    def __init__(self, space: ShapeSpace) -> None:
        self._basis = space.basis.reshape(len(space.basis), -1)
        self._last: _Form | None = None

    def variances(self, mixture: Mixture) -> Floats:
        """Along x, y and z, (v, 3), in mm²."""
        offsets = mixture.centres - mixture.centres.mean(axis=0)
        rows = np.vstack([offsets, mixture.factor.T])
        size = np.linalg.norm(rows) or 1.0
        form = self._last
        if form is None or not form.matches(rows / size):
            form = self._last = _Form.of(rows / size, len(offsets), self._basis)
        variances = size**2 * form.within
        if len(offsets) > 1:
            squares = size**2 * (mixture.weights.astype(np.float32) @ form.squared_offsets)
            variances += np.maximum(squares - (mixture.weights @ offsets @ self._basis) ** 2, 0)
        return np.asarray(variances.reshape(-1, 3))


@dataclass(frozen=True, eq=False)
class _Form:
    """``rows`` are the components' offsets, then the root of their shared covariance.

    At the vertices, that covariance gives ``within``, (3v,), and they ``squared_offsets``, (k, 3v).
    """

    rows: Floats
    within: Floats
    squared_offsets: Floats

    @classmethod
    def of(cls, rows: Floats, components: int, basis: Floats) -> _Form:
        within = np.empty(basis.shape[1])
        squared_offsets = np.empty((components, basis.shape[1]), np.float32)
        for start in range(0, basis.shape[1], _COLUMNS_AT_A_TIME):
            columns = slice(start, start + _COLUMNS_AT_A_TIME)
            squares = (rows @ basis[:, columns]) ** 2
            squared_offsets[:, columns] = squares[:components]
            within[columns] = squares[components:].sum(axis=0)
        return cls(rows, within, squared_offsets)

    def matches(self, rows: Floats) -> bool:
        return rows.shape == self.rows.shape and bool(np.abs(rows - self.rows).max() < 1e-12)
