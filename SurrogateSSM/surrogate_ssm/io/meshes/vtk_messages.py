"""Catching what VTK prints, which is the only sign of some of its failures."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock

from vtkmodules.vtkCommonCore import (
    vtkLogger,
    vtkOutputWindow,
    vtkStringOutputWindow,
)

_output_window = Lock()


@contextmanager
def caught_messages() -> Iterator[vtkStringOutputWindow]:
    """Yield a window that collects them in place of standard error."""
    with _output_window:
        window, verbosity = vtkOutputWindow.GetInstance(), vtkLogger.GetCurrentVerbosityCutoff()
        messages = vtkStringOutputWindow()
        vtkOutputWindow.SetInstance(messages)
        vtkLogger.SetStderrVerbosity(vtkLogger.VERBOSITY_OFF)
        try:
            yield messages
        finally:
            vtkLogger.SetStderrVerbosity(verbosity)
            vtkOutputWindow.SetInstance(window)
