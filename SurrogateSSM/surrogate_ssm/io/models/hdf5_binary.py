"""HDF5 files, through h5py, kept from opening any other file.

Text of variable length counts as absent: one damaged byte in it can send HDF5 into an endless
loop. Statismo's and Scalismo's HDF5 files have text of fixed length.
"""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from math import ceil, prod
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from surrogate_ssm.errors import InputError
from surrogate_ssm.io.models.hdf5_tree import Dataset, Group, Tree, parts

_BUILT_IN_FILTERS = {1, 2, 3, 4, 5, 6, 32000}  # for any other, HDF5 would load plug-ins


@contextmanager
def open_hdf5(file: IO[bytes]) -> Iterator[Tree]:
    import h5py

    with h5py.File(file, "r") as root:
        yield _Hdf5Tree(root)


def write_hdf5(file: IO[bytes], root: Group) -> None:
    """Write in the oldest layout, without times: the same content gives the same bytes."""
    import h5py

    content = io.BytesIO()  # HDF5 does not recover from a full disk
    with h5py.File(content, "w", libver=("earliest", "v108")) as target:
        _fill(target, root)
    file.write(content.getbuffer())


def _fill(target: Any, group: Group) -> None:
    for name, text in group.attributes.items():
        target.attrs[name] = _terminated(text)
    for name, member in group.members.items():
        if isinstance(member, Group):
            _fill(target.create_group(name), member)
        else:
            values = _terminated(member) if isinstance(member, str) else member
            target.create_dataset(name, data=values, track_times=False)


def _terminated(text: str) -> NDArray[np.bytes_]:
    """A string of fixed length with a closing zero, as C programs write it."""
    encoded = text.encode(errors="replace")
    return np.array(encoded, f"S{len(encoded) + 1}")


class _Hdf5Tree:
    def __init__(self, root: Any) -> None:
        self._root = root

    def names(self, group: str) -> list[str]:
        import h5py

        node = self._find(group)
        return sorted(node) if isinstance(node, h5py.Group) else []

    def dataset(self, path: str) -> Dataset | None:
        import h5py

        node = self._find(path)
        if not isinstance(node, h5py.Dataset) or node.dtype.hasobject:
            return None
        if node.external or node.is_virtual:
            raise InputError(f"its {path} is stored in another file. Save it as one file")
        layout = node.id.get_create_plist()
        if {layout.get_filter(i)[0] for i in range(layout.get_nfilters())} - _BUILT_IN_FILTERS:
            raise InputError(f"its {path} is compressed by a plug-in. Save it uncompressed")
        if node.dtype.kind not in "iufS" or node.shape is None:
            raise ValueError(f"{path} holds neither numbers nor text")
        items = max(prod(node.shape), prod(node.chunks or ()))
        return Dataset(node.shape, items * max(node.dtype.itemsize, 8), lambda: _values(node, path))

    def attribute(self, group: str, name: str) -> Any:
        node = self._find(group)
        if node is None or name not in node.attrs:
            return None
        return node.attrs[name] if node.attrs.get_id(name).dtype.kind == "S" else None

    def _find(self, path: str) -> Any:
        """Step by step, since HDF5 would follow a link in the middle of a path."""
        import h5py

        node = self._root
        for name in parts(path):
            link = node.get(name, getlink=True) if isinstance(node, h5py.Group) else None
            if link is None:
                return None
            if not isinstance(link, h5py.HardLink):
                raise InputError(f"its {path} is a link. Save it as one file without links")
            node = node[name]
        return node


def _values(node: Any, path: str) -> NDArray[Any]:
    """HDF5 would give zeros for what was never written."""
    if node.chunks:
        counts = (ceil(size / step) for size, step in zip(node.shape, node.chunks, strict=True))
        complete = node.id.get_num_chunks() == prod(counts)
    else:
        complete = node.id.get_storage_size() or not node.size
    if not complete:
        raise ValueError(f"{path} was not written to its end")
    return np.asarray(node[()])
