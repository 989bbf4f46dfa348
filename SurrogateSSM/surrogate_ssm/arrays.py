"""Names for array types, and the means to take arrays from users and hand them out safely."""

from dataclasses import fields
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

T = TypeVar("T")


def as_numbers(content: Any) -> NDArray[Any]:
    """Return an array or nested lists of numbers as an array, and anything else as an empty one."""
    first = content
    while isinstance(first, list | tuple) and first:
        first = first[0]
    if isinstance(first, Real) or hasattr(first, "__array__"):
        try:
            array = np.asarray(content)
        except ValueError:  # its rows differ in length
            return np.empty(0)
        if array.dtype.kind in "iuf":
            return array
    return np.empty(0)


def read_only(value: T) -> T:
    """Return a read-only view of an array, or a copy of a dict or list that holds such views."""
    safe: Any = value
    if isinstance(value, np.ndarray) and value.flags.writeable:
        safe = value.view()
        safe.flags.writeable = False
    elif isinstance(value, dict):
        safe = {key: read_only(each) for key, each in value.items()}
    elif isinstance(value, list):
        safe = [*map(read_only, value)]
    return safe  # type: ignore[no-any-return]


class CopiedDict:
    """A dataclass's field for a dictionary, empty by default, of which each reader gets a copy."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, instance: object, owner: type) -> Any:
        return () if instance is None else dict(vars(instance)[self._name])

    def __set__(self, instance: object, value: Any) -> None:
        vars(instance)[self._name] = dict(value)


class Immutable:
    """The base of a frozen dataclass whose arrays are read-only and whose caches do not pickle."""

    def __post_init__(self) -> None:
        self.__setstate__(self.__getstate__())

    def __getstate__(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}  # type: ignore[arg-type]

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(read_only(state))


if TYPE_CHECKING:
    cached_read_only = cached_property
else:

    class cached_read_only(cached_property):
        """A cached property that is handed out `read_only`, so that its cache cannot be changed."""

        def __get__(self, instance: object, owner: type | None = None) -> Any:
            return read_only(super().__get__(instance, owner))

        def __set__(self, instance: object, value: object) -> None:
            """Without this, Python would look in the cache first and never call `__get__`."""
            raise AttributeError(f"{self.attrname} cannot be changed")
