"""Matching patches of a model to the edges of a scan, however they are turned.

Laying a point of the model on a point of an edge, normal on normal, leaves only a spin about that
normal. Both surroundings are sampled in rings around it, so a Fourier transform along the rings
gives their correlation at every spin at once.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import fft
from scipy.spatial.transform import Rotation

from surrogate_ssm.arrays import Floats
from surrogate_ssm.fitting.search.bone_map import BoneMap
from surrogate_ssm.geometry.vectors import length, unit

Spectra: TypeAlias = NDArray[np.complex64]

_REACH, _RING_STEP, _EDGES_APART = 12.0, 1.5, 3.0  # steps of the bone map
_SPINS, _HARMONICS = 24, 7
_BATCH = 50  # edge points at a time
_REGION, _FEWEST_REGIONS = 1200, 2  # edge points, among which each patch finds one match
_USUAL_EDGES = 600
_RIDGE = 4.0  # times the mean variance


def _rings() -> Floats:
    """Give each ring's point at no spin, (rings, 3). A bone lies mostly under its surface."""
    radii, heights = np.mgrid[1:_REACH:_RING_STEP, -_REACH : _REACH / 2 : _RING_STEP]
    rings = np.column_stack([radii.ravel(), np.zeros(radii.size), heights.ravel()])
    return np.asarray(rings[length(rings) < _REACH], np.float32)


_RINGS = _rings()
_TURNS = Rotation.from_rotvec(np.outer(np.arange(_SPINS), [0, 0, 2 * np.pi / _SPINS])).as_matrix()
# The inverse transform as a matrix, from real and then imaginary parts: (spins, 2 · harmonics).
_WAVES = fft.irfft(np.kron([[1], [1j]], np.eye(_HARMONICS)), _SPINS).T.astype(np.float32)


class Matches(NamedTuple):
    """For each patch, where in a scan its point matches, and the ``linear`` part of its pose."""

    places: Floats
    linear: Floats


@dataclass(frozen=True, eq=False)
class Patches:
    """The surroundings of some ``points`` of a model, each in a frame that may mirror and scale."""

    points: Floats
    frames: Floats
    spectra: Spectra

    @classmethod
    def of(cls, bone: BoneMap, points: Floats, frames: Floats) -> Patches:
        """Sample the patches in the model's own bone map."""
        return cls(points, frames, _spectra(bone, points, frames))

    def matches(self, bone: BoneMap) -> Iterator[Matches]:
        """Find each patch's best place and spin, in one region of a scan after another."""
        points, normals = bone.edges(_EDGES_APART * bone.step)
        if len(points) < _FEWEST_REGIONS:
            return
        frames, some = frames_at(normals), slice(None, None, len(points) // _USUAL_EDGES + 1)
        filters = self._filters(_spectra(bone, points[some], frames[some]))
        regions = max(round(len(points) / _REGION), _FEWEST_REGIONS)
        for region in np.array_split(np.arange(len(points)), regions):
            batches = np.array_split(region, len(region) // _BATCH + 1)
            scores = np.vstack([_scores(bone, points[x], frames[x], filters) for x in batches])
            best = region[scores.argmax(axis=0)]
            products = np.sum(_spectra(bone, points[best], frames[best]) * filters.mT, axis=-1)
            spun = frames[best] @ _TURNS[_at_each_spin(products).argmax(axis=0)]
            yield Matches(points[best], spun @ np.linalg.inv(self.frames))

    def _filters(self, usual: Spectra) -> Spectra:
        """Weigh each patch against the ``usual`` edges of the scan: (harmonics, features, n).

        Any bone is a convex surface under its edge, so plain correlation would match them all. This
        is the matched filter for noise with their covariance.
        """
        covariance = usual.conj().mT @ usual
        features = covariance.shape[-1]
        ridge = _RIDGE * np.trace(covariance, axis1=1, axis2=2).real.mean() / features
        covariance += (ridge + 1e-9) * np.eye(features)
        return np.asarray(np.linalg.solve(covariance, self.spectra.conj().mT), np.complex64)


def frames_at(normals: Floats) -> Floats:
    """Make a rotation that takes z to each normal, (n, 3, 3)."""
    first = unit(np.cross(normals, np.eye(3)[np.abs(normals).argmin(axis=1)]))
    return np.stack([first, np.cross(normals, first), normals], axis=-1)


def _scores(bone: BoneMap, points: Floats, frames: Floats, filters: Spectra) -> Floats:
    """Each patch's correlation at each edge point, at its best spin: (points, patches).

    Chance correlations grow as the root of what is seen, so each is divided by that. Otherwise no
    bone at the border of a scan would stand out.
    """
    in_view = bone.density.contains(_places(bone, points, frames[:, None] @ _TURNS[::6]))
    best = _at_each_spin(_spectra(bone, points, frames) @ filters).max(axis=0)
    return np.asarray(best / np.sqrt(in_view.mean(axis=(1, 2)) + 0.01)[:, None])


def _places(bone: BoneMap, points: Floats, spun: Floats) -> Floats:
    """The rings around each point, in its frame at each spin: (n, spins, rings, 3)."""
    return np.asarray(bone.step * _RINGS @ spun.mT + points[:, None, None])


def _spectra(bone: BoneMap, points: Floats, frames: Floats) -> Spectra:
    """Describe the surroundings of each point in its frame, (harmonics, n, features)."""
    spun = frames[:, None] @ _TURNS
    vectors = bone.outward(_places(bone, points, spun)) @ unit(spun.mT).mT.astype(np.float32)
    vectors *= np.sqrt(_RINGS[:, :1])  # a wide ring stands for more of the surroundings
    found = fft.rfft(vectors.reshape(len(points), _SPINS, -1), axis=1)[:, :_HARMONICS]
    return np.ascontiguousarray(found.transpose(1, 0, 2))


def _at_each_spin(products: Spectra) -> Floats:
    """Turn products of spectra, (harmonics, ...), into correlations, (spins, ...)."""
    return np.tensordot(_WAVES, np.concatenate([products.real, products.imag]), 1)
