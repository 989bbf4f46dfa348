"""How long work reports its steps."""

from collections.abc import Iterable, Sequence
from typing import Protocol, TypeVar

T = TypeVar("T")


class Progress(Protocol):
    """Yields the items unchanged while showing how far the work has come."""

    def __call__(self, items: Sequence[T], label: str, /) -> Iterable[T]: ...


def silent(items: Sequence[T], _label: str, /) -> Iterable[T]:
    """Show nothing."""
    return items
