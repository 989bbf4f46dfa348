"""What HDF5 and its JSON form have in common: groups of arrays, found by path."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from math import prod
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from surrogate_ssm import limits
from surrogate_ssm.arrays import Floats
from surrogate_ssm.errors import InputError


@dataclass(frozen=True)
class Dataset:
    """An array whose size is known before it is read."""

    shape: tuple[int, ...]
    unpacked_bytes: int
    read: Callable[[], NDArray[Any]]


class Tree(Protocol):
    """An open file. What is absent is empty or None; a link out of the file is an error."""

    def names(self, group: str) -> list[str]: ...

    def dataset(self, path: str) -> Dataset | None: ...

    def attribute(self, group: str, name: str) -> Any: ...


@dataclass(frozen=True)
class Group:
    """What to write: text, arrays of float32 or int32, and further groups."""

    members: Mapping[str, "Group | str | NDArray[Any]"] = field(default_factory=dict)
    attributes: Mapping[str, str] = field(default_factory=dict)


def parts(path: str) -> list[str]:
    return [name for name in path.split("/") if name not in ("", ".")]


def read_numbers(tree: Tree, group: str, paths: Iterable[str]) -> dict[str, Floats]:
    """Those of the group's datasets that exist. None is read if together they are too large."""
    found = {path: dataset for path in paths if (dataset := tree.dataset(f"{group}/{path}"))}
    check_size(sum(dataset.unpacked_bytes for dataset in found.values()))
    return {path: np.asarray(dataset.read(), float) for path, dataset in found.items()}


def read_scalar(tree: Tree, path: str, default: float | str) -> Any:
    """A number or text, which some programs store as an array of one."""
    dataset = tree.dataset(path)
    if dataset is None:
        return default
    if prod(dataset.shape) != 1:
        raise ValueError(f"{path} is not a single value")
    check_size(dataset.unpacked_bytes)
    return _single(dataset.read())


def read_attribute(tree: Tree, group: str, name: str) -> str:
    value = tree.attribute(group, name)
    return "" if value is None else str(_single(value))


def check_size(unpacked_bytes: int) -> None:
    if unpacked_bytes > limits.MOST_MODEL_BYTES:
        raise InputError(
            f"it unpacks to more than {limits.MOST_MODEL_BYTES >> 30} GB. "
            "Export it with fewer modes or points"
        )


def _single(values: Any) -> Any:
    value = np.asarray(values, object).item()
    return value.partition(b"\0")[0].decode(errors="replace") if isinstance(value, bytes) else value
