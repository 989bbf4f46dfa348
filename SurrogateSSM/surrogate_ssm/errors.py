"""The one exception that stands for a user's mistake, and telling it from a lack of memory."""

import re
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from surrogate_ssm.diagnostics import Diagnostic, Part, joined

T = TypeVar("T")
R = TypeVar("R")

_ALLOCATION = re.compile(r"allocate memory|bad_alloc|bad allocation|map segment|start new thread")


class InputError(ValueError):
    """Input that cannot be used. The message names the file, row or value, and says what to do.

    The message is a ``diagnostic`` of the given parts. It keeps the code of any among them.
    """

    def __init__(self, *parts: Part) -> None:
        code = next((part.code for part in parts if isinstance(part, Diagnostic)), "bad_input")
        self.diagnostic = Diagnostic(code, *parts)
        super().__init__(self.diagnostic)

    def __reduce__(self) -> tuple[Any, ...]:
        """A subclass only steers a reader, so other processes get a plain `InputError`."""
        return InputError, (self.diagnostic,)


def lacks_memory(error: BaseException | None) -> bool:
    """Tell if memory ran out, even where compiled code or a reader reports it otherwise."""
    if error is None:
        return False
    foreign = isinstance(error, RuntimeError | OSError | ImportError) and _ALLOCATION.search(
        str(error)
    )
    return bool(isinstance(error, MemoryError) or foreign or lacks_memory(error.__cause__))


def each_or_all_faults(work: Callable[[T], R], items: Iterable[T], what: str) -> list[R]:
    """Return the result for each item, or raise one error for all bad ones. ``what`` is plural."""
    results, faults = [], []
    for item in items:
        try:
            results.append(work(item))
        except InputError as error:
            faults.append(error.diagnostic)
    if faults:
        heading = [f"{len(faults)} {what} cannot be used:"] if len(faults) > 1 else []
        raise InputError(*joined("\n  ", [*heading, *faults]))
    return results
