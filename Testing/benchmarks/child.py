"""The command in a process of its own."""

import os
import subprocess
import sys
import time

from surrogate_ssm.processes import THREAD_LIMITS

# A child's peak memory starts at its parent's, so a small process stands between.
_WATCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def cost_of(*arguments, threads=None):
    """The seconds and the most bytes that ``surrogate-ssm`` takes with these arguments."""
    command = [sys.executable, "-m", "surrogate_ssm", *arguments, "--progress", "none"]
    start = time.perf_counter()
    peak = subprocess.check_output(
        [sys.executable, "-c", _WATCHER, *command],
        env=os.environ | (dict.fromkeys(THREAD_LIMITS, str(threads)) if threads else {}),
    )
    return time.perf_counter() - start, int(peak) * (1 if sys.platform == "darwin" else 1024)
