"""The SurrogateSSM module of 3D Slicer: the classes that Slicer and scripts look for by name."""

from typing import TYPE_CHECKING, Any

from slicer.i18n import tr as _
from slicer.i18n import translate
from slicer.ScriptedLoadableModule import ScriptedLoadableModule

if TYPE_CHECKING:
    from SurrogateSSMLib.logic import SurrogateSSMLogic

__all__ = ["SurrogateSSM", "SurrogateSSMLogic"]


class SurrogateSSM(ScriptedLoadableModule):  # type: ignore[misc]
    """The module's entry in Slicer's list."""

    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        parent.title = _("SurrogateSSM")
        parent.categories = [translate("qSlicerAbstractCoreModule", "Shape Analysis")]
        parent.contributors = ["The SurrogateSSM contributors"]
        parent.helpText = _(
            "Statistical shape models, narrowed by what is known about a patient. "
            "This module has no panel. Use it from the Python console: "
            "<code>from SurrogateSSM import SurrogateSSMLogic</code>, then "
            "<code>help(SurrogateSSMLogic)</code>."
        )
        parent.acknowledgementText = ""


def __getattr__(name: str) -> Any:
    """Import the logic on first use, so that SciPy does not slow down Slicer's start."""
    if name != "SurrogateSSMLogic":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from SurrogateSSMLib.logic import SurrogateSSMLogic

    return SurrogateSSMLogic
