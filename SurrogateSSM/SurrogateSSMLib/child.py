"""The command line, as a job's child process runs it: ``child.py FOLDER ARGUMENTS...``."""

import os
import shutil
import sys
import time
from pathlib import Path
from threading import Thread

LIFELINE = "wanted"
"""A file in the job's folder. The child ends when it goes."""


def _end_without(lifeline: Path) -> None:
    """Slicer's Python is started by a launcher, and killing that leaves Python running."""
    if lifeline.exists():
        while lifeline.exists():
            time.sleep(0.2)
        shutil.rmtree(lifeline.parent, ignore_errors=True)  # what was written since it went
    os._exit(1)


if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).parents[1])
    Thread(target=_end_without, args=[Path(sys.argv[1], LIFELINE)], daemon=True).start()
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    from surrogate_ssm.cli.main import main

    sys.exit(main(sys.argv[2:]))
