"""The record by which a command proves that it wrote a file, and that nobody has changed it."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path, PurePath

from surrogate_ssm.io.atomic import replacing

Entries = dict[str, list[str]]
"""By a file's path within the ledger's folder, the digests of what a command wrote there."""


def digest(path: Path) -> str:
    """The SHA-256 of a file."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_ledger(path: Path) -> dict[str, Entries]:
    """By command, of the files that are still there. A damaged ledger proves nothing."""
    with suppress(OSError, ValueError, AttributeError, TypeError):
        return {
            command: {name: [*digests] for name, digests in entries.items() if _is_at(path, name)}
            for command, entries in json.loads(path.read_bytes()).items()
        }
    return {}


def write_ledger(path: Path, ledger: Mapping[str, Entries]) -> None:
    """As JSON."""
    with replacing(path) as temporary:
        temporary.write_text(json.dumps(ledger, indent=1, sort_keys=True), encoding="ascii")


def _is_at(ledger: Path, name: str) -> bool:
    within = not PurePath(name).anchor and ".." not in PurePath(name).parts
    return within and (ledger.parent / name).is_file()
