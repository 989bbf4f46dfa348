"""The command line, as a job's child process runs it."""

import json
import os
import shutil
import sys
import time
from pathlib import Path
from threading import Thread

LIFELINE = "wanted"
"""A file in the job's folder. The child ends when it goes."""

ARGUMENTS = "arguments.json"
"""Another, with the command's arguments."""


def command(folder: Path) -> list[str]:
    """What starts the `work` on a folder. Its arguments are ASCII, whatever the paths.

    Slicer's launcher loses other characters on Windows, and on Linux may abort on them.
    """
    statements = (
        "import sys",
        f"sys.path.insert(0, {str(Path(__file__).parents[1])!a})",
        f"from {__name__} import work",
        f"sys.exit(work({str(folder)!a}))",
    )
    return [sys.executable, "-P", "-c", "; ".join(statements)]  # -P: no imports from the cwd


def work(folder: str) -> int:
    """Run the folder's command, and return the exit status."""
    Thread(target=_end_without, args=[Path(folder, LIFELINE)], daemon=True).start()
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    arguments = json.loads(Path(folder, ARGUMENTS).read_bytes())
    from surrogate_ssm.cli.main import main

    return main(arguments)


def _end_without(lifeline: Path) -> None:
    """Slicer's Python is started by a launcher, and killing that leaves Python running."""
    if lifeline.exists():
        while lifeline.exists():
            time.sleep(0.2)
        shutil.rmtree(lifeline.parent, ignore_errors=True)  # what was written since it went
    os._exit(1)
