"""Reading text and JSON files."""

import json
from pathlib import Path
from typing import Any

from surrogate_ssm.errors import InputError
from surrogate_ssm.io.disk import unreadable
from surrogate_ssm.limits import MOST_TABLE_BYTES

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def read_text(path: Path) -> str:
    """The text of a UTF-8, UTF-16 or Windows-1252 file, with its line ends as they are."""
    from charset_normalizer import from_bytes

    try:
        size = path.stat().st_size
        content = path.read_bytes() if size <= MOST_TABLE_BYTES else None
    except OSError as error:
        raise unreadable(path, error) from error
    if content is None:
        raise InputError(
            f"{path} is larger than {MOST_TABLE_BYTES >> 20} MB. Keep only what is needed in it."
        )
    # With no sample to judge, it takes the first that is valid. Its statistics misread tables.
    decoded = from_bytes(
        content, steps=1, chunk_size=0, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    ).best()
    if decoded is None or "\0" in str(decoded):
        raise InputError(f"{path} is not a text file. Save it as UTF-8 text.")
    if not str(decoded).strip():
        raise InputError(f"{path} is empty. Save or copy it again.")
    return str(decoded)


def read_json(path: Path) -> Any:
    """The value in a JSON file. A key that occurs twice in one object is refused."""

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        members: dict[str, Any] = {}
        for key, value in pairs:
            if key in members:
                raise InputError(f"{path} has the key {key!r} twice in one object. Remove one.")
            members[key] = value
        return members

    try:
        return json.loads(read_text(path), object_pairs_hook=unique, parse_int=_integer)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{path}, line {error.lineno}, column {error.colno}: not valid JSON ({error.msg}). "
            "Correct it, or save the file again."
        ) from error
    except RecursionError as error:
        raise InputError(f"{path} is nested too deeply to read. Save it again.") from error


def _integer(digits: str) -> float:
    """Python refuses to parse a very long integer, or to make a float of one."""
    return int(digits) if len(digits) < 300 else float(digits)
