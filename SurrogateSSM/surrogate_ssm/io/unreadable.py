"""The message for a file that the system cannot open."""

from os import PathLike

from surrogate_ssm.errors import InputError


def unreadable(path: str | PathLike[str], error: OSError) -> InputError:
    """With the system's own reason."""
    advice = "Check the path."
    if isinstance(error, PermissionError):  # as Windows says of a file that is open elsewhere
        advice = "If it is open in another program, such as Excel, close it."
    return InputError(f"Cannot read {path}: {error.strerror}. {advice}")
