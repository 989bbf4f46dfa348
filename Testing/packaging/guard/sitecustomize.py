"""On PYTHONPATH, this holds every Python process to what an installed extension would find.

Only the extension's own imports are judged, even of packages that are loaded already. So those of
the rig and of PyPI's VTK neither count nor cover for it. A refusal is also written down, in case
something catches it.
"""

import builtins
import importlib
import json
import os
import sys
from importlib.machinery import PathFinder
from pathlib import Path

_SETTINGS = json.loads(os.environ["IMPORT_GUARD"])
_FOLDER, _AVAILABLE = _SETTINGS["folder"], {*_SETTINGS["available"]}


def _write(log, line):
    with Path(_SETTINGS[log]).open("a", encoding="utf-8") as file:
        print(line, file=file)


def _refuse(name, reason):
    _write("refused", f"{name} {reason}")
    raise ModuleNotFoundError(f"{name} {reason}", name=name)


def _guarded(importer):
    def guarded(name, *arguments, **keywords):
        caller = sys._getframe(1).f_code.co_filename
        if caller.startswith(_FOLDER) and name.partition(".")[0] not in _AVAILABLE:
            _refuse(name, f"is not bundled with Slicer, but {Path(caller).name} imports it")
        return importer(name, *arguments, **keywords)

    return guarded


class _OnlyInstalled:
    """Keeps the checkout's and pip's copies from standing in for the installed one."""

    @staticmethod
    def find_spec(name, path=None, _target=None):
        if not name.lower().replace("_", "").startswith("surrogatessm"):
            return None
        spec = PathFinder.find_spec(name, path)
        if not (spec and str(spec.origin).startswith(_FOLDER)):
            _refuse(name, "is not found in the installed folder")
        _write("loaded", f"{os.getpid()} {name}")
        return spec


sys.path[:] = [entry for entry in sys.path if not Path(entry, "SurrogateSSM.py").exists()]
sys.meta_path.insert(0, _OnlyInstalled)
builtins.__import__ = _guarded(builtins.__import__)
importlib.import_module = _guarded(importlib.import_module)
