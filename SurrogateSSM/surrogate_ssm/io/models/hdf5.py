"""HDF5 files, and the JSON form of them that Scalismo writes, as groups of arrays.

A file is kept from making HDF5 open any other file or load a plug-in.
"""

from __future__ import annotations

import io
import json
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, partial
from math import ceil, prod
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from surrogate_ssm import limits
from surrogate_ssm.errors import InputError

_LINK = object()  # stands for a soft or external link, which is never followed
_BUILT_IN_FILTERS = {1, 2, 3, 4, 5, 6, 32000}
_HARD_LINK = "H5L_TYPE_HARD"
_SCALAR = {"class": "H5S_SCALAR"}
_TYPES = {
    "float32": {"class": "H5T_FLOAT", "base": "H5T_IEEE_F32LE"},
    "int32": {"class": "H5T_INTEGER", "base": "H5T_STD_I32LE"},
}
_TEXT = {"class": "H5T_STRING", "charSet": "H5T_CSET_UTF8", "strPad": "H5T_STR_NULLPAD"}


@dataclass(frozen=True)
class Group:
    """An HDF5 group, whose ``members`` are further groups and datasets.

    A dataset to write is text or an array of float32 or int32. One in an open file is a function
    that reads it.
    """

    members: dict[str, Any] = field(default_factory=dict)
    attributes: dict[str, str] = field(default_factory=dict)

    def group(self, path: str) -> Group:
        """The group at a path, or an empty one if there is none."""
        return node if isinstance(node := self._find(path), Group) else Group()

    def array(self, path: str) -> NDArray[Any] | None:
        """The values of the dataset at a path, if there is one."""
        return np.asarray(read()) if callable(read := self._find(path)) else None

    def scalar(self, path: str, default: float | str) -> Any:
        """The number or text at a path, which some programs store as an array of one."""
        if (values := self.array(path)) is not None and values.size != 1:
            raise ValueError(f"{path} is not a single value")
        return default if values is None else _single(values)

    def _find(self, path: str) -> Any:
        node: Any = self
        for name in filter(None, path.split("/")):
            node = node.members.get(name) if isinstance(node, Group) else None
            if node is _LINK:
                raise InputError(f"its {path} is a link. Save it as one file without links")
        return node


@contextmanager
def open_hdf5(file: IO[bytes]) -> Iterator[Group]:
    """Yield the root of an HDF5 file.

    Text of variable length counts as absent: one damaged byte in it can send HDF5 into an endless
    loop. Statismo's and Scalismo's files have text of fixed length.
    """
    import h5py

    @cache  # hard links may lead to one group twice
    def read(group: Any) -> Group:
        texts = (key for key in group.attrs if group.attrs.get_id(key).dtype.kind == "S")
        members: dict[str, Any] = {}
        for name in group:
            if not isinstance(group.get(name, getlink=True), h5py.HardLink):
                members[name] = _LINK
            elif isinstance(node := group[name], h5py.Group):
                members[name] = read(node)
            elif isinstance(node, h5py.Dataset) and not node.dtype.hasobject:
                members[name] = partial(_hdf5_values, node)
        return Group(members, {key: _text(group.attrs[key]) for key in texts})

    with h5py.File(file, "r") as root:
        yield read(root)


def read_hdf5_json(content: bytes) -> Group:
    """The root of an HDF5/JSON file, which lists its groups and datasets by identifier."""
    document = json.loads(content)
    if not isinstance(document, dict) or not {"root", "groups", "datasets"} <= document.keys():
        raise ValueError("it is JSON, but not HDF5/JSON")
    groups = {
        key: Group({}, {each["name"]: _text(each["value"]) for each in entry.get("attributes", ())})
        for key, entry in document["groups"].items()
    }
    nodes = groups | {key: partial(_json_values, x) for key, x in document["datasets"].items()}
    for key, group in groups.items():
        for link in document["groups"][key].get("links", ()):
            is_hard = link.get("class", _HARD_LINK) == _HARD_LINK
            group.members[link["title"]] = nodes[link["id"]] if is_hard else _LINK
    return groups[document["root"]]


def write_hdf5(file: IO[bytes], root: Group) -> None:
    """Write in the oldest layout, without times: the same content gives the same bytes."""
    import h5py

    def fill(target: Any, group: Group) -> None:
        for name, text in group.attributes.items():
            target.attrs[name] = _terminated(text)
        for name, member in group.members.items():
            if isinstance(member, Group):
                fill(target.create_group(name), member)
            else:
                values = _terminated(member) if isinstance(member, str) else member
                target.create_dataset(name, data=values, track_times=False)

    content = io.BytesIO()  # HDF5 does not recover from a full disk
    with h5py.File(content, "w", libver=("earliest", "v108")) as target:
        fill(target, root)
    file.write(content.getbuffer())


def write_hdf5_json(file: IO[bytes], root: Group) -> None:
    """Write ASCII. Identifiers derive from paths, so the same content gives the same bytes."""
    tables: dict[str, dict[str, Any]] = {"groups": {}, "datasets": {}}

    def add(path: str, node: Any) -> dict[str, str]:
        if isinstance(node, Group):
            attributes = [{"name": name, **_entry(text)} for name, text in node.attributes.items()]
            links = [add(f"{path}/{name}", x) | {"title": name} for name, x in node.members.items()]
            kind, entry = "groups", {"attributes": attributes, "links": links}
        else:
            kind, entry = "datasets", _entry(node)
        key = str(uuid.uuid5(uuid.NAMESPACE_URL, path or "/"))
        tables[kind][key] = {"alias": [path or "/"], **entry}
        return {"class": _HARD_LINK, "collection": kind, "id": key}

    document = {"apiVersion": "1.0.0", "root": add("", root)["id"], **tables}
    file.write(json.dumps(document, separators=(",", ":"), default=_listed).encode())


def check_size(unpacked_bytes: int) -> None:
    """Refuse a model's file or dataset that is too large to read."""
    if unpacked_bytes > limits.MOST_MODEL_BYTES:
        raise InputError(
            f"it unpacks to more than {limits.MOST_MODEL_BYTES >> 30} GB. "
            "Export it with fewer modes or points"
        )


def _hdf5_values(node: Any) -> Any:
    path = node.name
    if node.external or node.is_virtual:
        raise InputError(f"its {path} is stored in another file. Save it as one file")
    layout = node.id.get_create_plist()
    if {layout.get_filter(i)[0] for i in range(layout.get_nfilters())} - _BUILT_IN_FILTERS:
        raise InputError(f"its {path} is compressed by a plug-in. Save it uncompressed")
    check_size(max(prod(node.shape), prod(node.chunks or ())) * max(node.dtype.itemsize, 8))
    if node.chunks:
        counts = (ceil(size / step) for size, step in zip(node.shape, node.chunks, strict=True))
        complete = node.id.get_num_chunks() == prod(counts)
    else:
        complete = node.id.get_storage_size() or not node.size
    if not complete:  # HDF5 would give zeros
        raise ValueError(f"{path} was not written to its end")
    return node[()]


def _json_values(entry: dict[str, Any]) -> NDArray[Any]:
    if entry["type"]["class"] == "H5T_STRING":
        return np.array(entry["value"], object)
    return np.array(entry["value"], np.float32 if "F32" in str(entry["type"]) else float)


def _single(values: Any) -> Any:
    value = np.asarray(values, object).item()
    return value.partition(b"\0")[0].decode(errors="replace") if isinstance(value, bytes) else value


def _text(values: Any) -> str:
    return str(_single(values)) if np.size(values) == 1 else ""


def _terminated(text: str) -> NDArray[np.bytes_]:
    """A string of fixed length with a closing zero, as C programs write it."""
    encoded = text.encode(errors="replace")
    return np.array(encoded, f"S{len(encoded) + 1}")


def _entry(value: str | NDArray[Any]) -> dict[str, Any]:
    if isinstance(value, str):
        kind = {**_TEXT, "length": _terminated(value).itemsize}
        return {"type": kind, "shape": _SCALAR, "value": value}
    shape = {"class": "H5S_SIMPLE", "dims": value.shape} if value.ndim else _SCALAR
    return {"type": _TYPES[value.dtype.name], "shape": shape, "value": value}


def _listed(values: NDArray[Any]) -> Any:
    """An array's rows, or its numbers with only the digits of a float32, which halves the file."""
    if values.ndim > 1:
        return [*values]
    return (values.astype(str).astype(float) if values.dtype.kind == "f" else values).tolist()
