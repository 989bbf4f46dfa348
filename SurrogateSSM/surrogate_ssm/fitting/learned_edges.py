"""The surface of any organ in any modality, recognised by filters learned from training images."""

from __future__ import annotations

import numpy as np
from scipy.ndimage import gaussian_filter1d

from surrogate_ssm.arrays import Floats, Ints
from surrogate_ssm.fitting.patches import STEP, Patches, true_answers
from surrogate_ssm.fitting.scan import Scan
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.model.appearance import Appearance

_MARGIN = 3  # steps beyond the offsets that are asked for, for the derivative
_CLEAR_RISE = 0.15  # per step
_JUDGED = 6  # steps each way


class LearnedEdges:
    """A `Boundary`: the surface is where the filters' answer rises from inside to outside."""

    def __init__(self, scan: Scan, mean: Mesh, appearance: Appearance) -> None:
        self.scan, self.unit, self._appearance = scan, appearance.unit, appearance
        self._patches = Patches(mean, appearance.unit)

    def scores(self, mesh: Mesh, vertices: Ints, offsets: Floats) -> Floats:
        """From 0 to 1, for each of these vertices at each offset along its normal."""
        steps = (offsets / (STEP * self.unit)).round().astype(int)
        outside = self._answers(mesh, vertices, steps[-1] + _MARGIN)
        rise = gaussian_filter1d(np.tanh(2 * outside), 1.5, order=1, mode="nearest").clip(0)
        return np.asarray(rise / (rise + _CLEAR_RISE))[:, steps + steps[-1] + _MARGIN]

    def explained(self, mesh: Mesh, vertices: Ints) -> float:
        """The filters' R² around these vertices, taking the mesh for the true surface.

        An image of another contrast has rises too, but not from a clear inside to a clear outside.
        """
        truth = true_answers(_JUDGED)
        return float(
            1 - np.mean((self._answers(mesh, vertices, _JUDGED) - truth) ** 2) / truth.var()
        )

    def _answers(self, mesh: Mesh, vertices: Ints, steps: int) -> Floats:
        windows = self._patches.windows(self.scan, mesh, vertices, steps)
        filters = self._appearance.filters[self._appearance.site_of_vertex[vertices]]
        weights = filters[:, :-1].reshape(len(vertices), windows.shape[1], -1)
        return np.asarray(np.einsum("vltw,vlw->vt", windows, weights) + filters[:, -1:])
