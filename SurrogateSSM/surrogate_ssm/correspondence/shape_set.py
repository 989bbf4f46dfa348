"""Many shapes, read as they are needed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.progress import Progress
from surrogate_ssm.wording import listed

_KEPT_BYTES = 150e6  # beyond this, a shape is read again each time


@dataclass(frozen=True)
class ShapeSource:
    """A shape's ID, how to get it, and what messages call it."""

    id: str
    read: Callable[[], Mesh]
    origin: str


class ShapeSet:
    """Shapes with distinct IDs, all of which could be read."""

    def __init__(self, sources: Sequence[ShapeSource], progress: Progress) -> None:
        """Read each once, so that every bad one is reported together, before the long work."""
        self.sources = sources
        self.ids = [source.id for source in sources]
        self.notes: dict[int, str] = {}  # what `surface` dropped from each shape
        self._kept: dict[int, Mesh] = {}
        counts = Counter(map(str.casefold, self.ids))
        if twins := [each.origin for each in sources if counts[each.id.casefold()] > 1]:
            raise InputError(f"Duplicate shape IDs: {listed(twins)}. Give each a name of its own.")
        faults, room = [], _KEPT_BYTES
        for index in progress(range(len(sources)), "Reading shapes"):
            try:
                mesh = self._checked(sources[index])
            except InputError as error:
                faults.append(str(error))
                continue
            if (room := room - mesh.vertices.nbytes - mesh.triangles.nbytes) > 0:
                self._kept[index] = Mesh(mesh.vertices, mesh.triangles)
        if faults:
            heading = [f"{len(faults)} shapes cannot be used:"] * (len(faults) > 1)
            raise InputError("\n  ".join(heading + faults))

    def __len__(self) -> int:
        return len(self.sources)

    def as_given(self, index: int) -> Mesh:
        """A shape with its own vertices in their own order."""
        mesh = self._kept.get(index) or self.sources[index].read()
        return Mesh(mesh.vertices, mesh.triangles)  # a new one, whose caches die with it

    def surface(self, index: int) -> Mesh:
        """A shape's outer surface, clean and facing outward."""
        from surrogate_ssm.geometry.repair import pieces

        mesh, origin = self.as_given(index), self.sources[index].origin
        if not mesh.is_surface:
            raise InputError(
                f"{origin} holds bare points, and they are not in correspondence with the rest. "
                "Give surfaces, or point sets with the same points in the same order."
            )
        largest, *others = pieces(mesh)
        if others:
            self.notes[index] = (
                f"{self.ids[index]} has {len(others) + 1} separate pieces; the largest was used."
            )
        return largest

    @staticmethod
    def _checked(source: ShapeSource) -> Mesh:
        mesh = source.read()
        if not np.isfinite(mesh.vertices).all():
            raise InputError(f"{source.origin} has NaN or infinite coordinates. Export it again.")
        if len(mesh.vertices) < 3 or not np.ptp(mesh.vertices, axis=0).any():
            raise InputError(f"{source.origin} has fewer than three distinct points. Check it.")
        return mesh
