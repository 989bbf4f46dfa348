"""Whether this machine can render. Run as a script, it tries."""

import os
import subprocess
import sys
from functools import cache


def offscreen_window():
    """On Linux by EGL, which needs no X server."""
    if sys.platform == "linux":
        os.environ.setdefault("VTK_DEFAULT_OPENGL_WINDOW", "vtkEGLRenderWindow")
    import vtkmodules.vtkRenderingOpenGL2  # noqa: F401
    from vtkmodules.vtkRenderingCore import vtkRenderWindow

    window = vtkRenderWindow()
    window.SetOffScreenRendering(True)
    window.SetMultiSamples(0)
    return window


@cache
def can_render():
    """Found out in a child process, since VTK crashes where it finds no OpenGL."""
    return subprocess.run([sys.executable, __file__], capture_output=True).returncode == 0


if __name__ == "__main__":
    trial = offscreen_window()
    trial.Render()
    sys.exit(not trial.SupportsOpenGL())
