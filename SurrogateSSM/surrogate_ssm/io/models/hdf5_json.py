"""HDF5/JSON, the text form of HDF5 that Scalismo writes."""

import json
import uuid
from math import prod
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from surrogate_ssm.errors import InputError
from surrogate_ssm.io.models.hdf5_tree import Dataset, Group, parts

_HARD_LINK = "H5L_TYPE_HARD"
_SCALAR = {"class": "H5S_SCALAR"}
_TYPES = {
    "float32": {"class": "H5T_FLOAT", "base": "H5T_IEEE_F32LE"},
    "int32": {"class": "H5T_INTEGER", "base": "H5T_STD_I32LE"},
}
_TEXT = {"class": "H5T_STRING", "charSet": "H5T_CSET_UTF8", "strPad": "H5T_STR_NULLPAD"}


class JsonTree:
    """Groups and datasets are listed by identifier, and a group's links give them their names."""

    def __init__(self, content: bytes) -> None:
        document = json.loads(content)
        if not isinstance(document, dict) or not {"root", "groups", "datasets"} <= document.keys():
            raise ValueError("it is JSON, but not HDF5/JSON")
        self._root, self._groups = document["root"], document["groups"]
        self._datasets = document["datasets"]

    def names(self, group: str) -> list[str]:
        return sorted(self._links(self._find(group)))

    def dataset(self, path: str) -> Dataset | None:
        entry = self._datasets.get(self._find(path))
        if entry is None:
            return None
        shape = tuple(map(int, entry["shape"].get("dims", ())))
        return Dataset(shape, 8 * abs(prod(shape)), lambda: _values(entry, shape, path))

    def attribute(self, group: str, name: str) -> Any:
        attributes = self._groups.get(self._find(group), {}).get("attributes", ())
        return next((each["value"] for each in attributes if each["name"] == name), None)

    def _links(self, identifier: str | None) -> dict[str, Any]:
        return {each["title"]: each for each in self._groups.get(identifier, {}).get("links", ())}

    def _find(self, path: str) -> str | None:
        identifier: str = self._root
        for name in parts(path):
            link = self._links(identifier).get(name)
            if link is None:
                return None
            if link.get("class", _HARD_LINK) != _HARD_LINK:
                raise InputError(f"its {path} is a link. Save it as one file without links")
            identifier = link["id"]
            if identifier not in self._groups and identifier not in self._datasets:
                raise ValueError(f"{path} is listed but absent")
        return identifier


def _values(entry: dict[str, Any], shape: tuple[int, ...], path: str) -> NDArray[Any]:
    values = np.array(entry["value"], object)  # else one long string would widen every item
    if entry["type"]["class"] != "H5T_STRING":
        if set(map(type, values.flat)) - {int, float}:
            raise ValueError(f"{path} is not an array of numbers")
        is_single = "F32" in str(entry["type"].get("base"))
        values = values.astype(np.float32 if is_single else float)
    if values.shape != shape and (values.size or prod(shape)):
        raise ValueError(f"{path} does not have its stated size")
    return values.reshape(shape)


def write_hdf5_json(file: IO[bytes], root: Group) -> None:
    """Write ASCII. Identifiers derive from paths, so the same content gives the same bytes."""
    groups: dict[str, Any] = {}
    datasets: dict[str, str | NDArray[Any]] = {}

    def add(path: str, group: Group) -> None:
        links = []
        for name, member in group.members.items():
            inner = f"{path.rstrip('/')}/{name}"
            if isinstance(member, Group):
                add(inner, member)
            else:
                datasets[inner] = member
            kind = "groups" if isinstance(member, Group) else "datasets"
            links.append({"class": _HARD_LINK, "collection": kind, "id": _id(inner), "title": name})
        attributes = [{"name": k, **_header(v), "value": v} for k, v in group.attributes.items()]
        groups[_id(path)] = {"alias": [path], "attributes": attributes, "links": links}

    add("/", root)
    head = json.dumps({"apiVersion": "1.0.0", "root": _id("/"), "groups": groups})
    file.write(f'{head[:-1]}, "datasets": {{'.encode())
    for index, (path, value) in enumerate(datasets.items()):
        entry = json.dumps({"alias": [path], **_header(value)})
        file.write(f'{"," if index else ""}\n"{_id(path)}": {entry[:-1]}, "value": '.encode())
        _write_value(file, value)
        file.write(b"}")
    file.write(b"}}\n")


def _id(path: str) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_URL, path))


def _header(value: str | NDArray[Any]) -> dict[str, Any]:
    if isinstance(value, str):
        length = len(value.encode(errors="replace")) + 1
        return {"type": {**_TEXT, "length": length}, "shape": _SCALAR}
    shape = {"class": "H5S_SIMPLE", "dims": value.shape} if value.ndim else _SCALAR
    return {"type": _TYPES[value.dtype.name], "shape": shape}


def _write_value(file: IO[bytes], value: str | NDArray[Any]) -> None:
    """Row by row and with the nine digits of a float32: `json` would need twice the space."""
    if isinstance(value, str):
        file.write(json.dumps(value).encode())
    elif value.ndim > 1:
        file.write(b"[")
        for index, row in enumerate(value):
            file.write(b"," if index else b"")
            _write_value(file, row)
        file.write(b"]")
    else:
        form = b"%d" if value.dtype.kind == "i" else b"%.9g"
        numbers = b",".join([form] * value.size) % tuple(value.ravel().tolist())
        file.write(b"[%b]" % numbers if value.ndim else numbers)
