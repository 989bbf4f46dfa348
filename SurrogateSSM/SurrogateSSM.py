"""The SurrogateSSM module of 3D Slicer: the classes that Slicer and scripts look for by name.

Each imports the rest only when it is used, so that SciPy does not slow down Slicer's start.
"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import slicer
from slicer.i18n import tr as _
from slicer.i18n import translate
from slicer.ScriptedLoadableModule import (
    ScriptedLoadableModule,
    ScriptedLoadableModuleTest,
    ScriptedLoadableModuleWidget,
)
from vtkmodules.vtkCommonCore import vtkCommand

from SurrogateSSMLib.scene.importing import watch_imports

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
            "Finds, segments and measures a bone in a CT with a statistical shape model. On the "
            "<b>Patient</b> tab, choose a model and a CT and press <b>Find and fit</b>, or start "
            "with <b>Try the example</b>. The <b>Model</b> tab builds and tests models. This is "
            "research software, not a medical device."
        )
        parent.acknowledgementText = _(
            "The method is that of Blanc, Reyes, Seiler and Székely: Conditional Variability of "
            "Statistical Shape Models Based on Surrogate Variables."
        )
        watch_imports(slicer.mrmlScene)


class SurrogateSSMWidget(ScriptedLoadableModuleWidget):  # type: ignore[misc]
    """The panel. All that it does is a call on its ``logic``."""

    def setup(self) -> None:
        from SurrogateSSMLib.logic import SurrogateSSMLogic
        from SurrogateSSMLib.panel.tabs import Panel

        super().setup()
        self.logic = SurrogateSSMLogic()
        self._panel = Panel(self.layout, self.logic)

    def enter(self) -> None:
        self._panel.context.update()

    def cleanup(self) -> None:
        self._panel.close()


class SurrogateSSMFileReader:
    """Opens a ``.ssm`` file that is dropped on Slicer or chosen in Add Data."""

    def __init__(self, parent: Any) -> None:
        self.parent = parent

    def description(self) -> str:
        return str(_("Statistical shape model"))

    def fileType(self) -> str:
        return "SurrogateSSMModel"

    def extensions(self) -> list[str]:
        return [_("Statistical shape model") + " (*.ssm)"]

    def canLoadFileConfidence(self, path: str) -> float:
        return 0.9 if path.lower().endswith(".ssm") else 0.0

    def load(self, properties: dict[str, Any]) -> bool:
        from surrogate_ssm.errors import InputError
        from SurrogateSSMLib.logic import SurrogateSSMLogic
        from SurrogateSSMLib.panel.dialogs import may_replace_model
        from SurrogateSSMLib.panel.remembered import remember

        logic = SurrogateSSMLogic()
        self.parent.loadedNodes = []
        if logic.hasModel() and not may_replace_model(logic):
            return True  # Slicer would report a failure
        try:
            logic.loadModel(properties["fileName"])
        except InputError as error:
            self.parent.userMessages().AddMessage(vtkCommand.ErrorEvent, str(error))
            return False
        remember(Path(properties["fileName"]))
        self.parent.loadedNodes = [logic.showMean().GetID()]
        return True


class SurrogateSSMTest(ScriptedLoadableModuleTest):  # type: ignore[misc]
    """Slicer's self test. It closes the scene."""

    def setUp(self) -> None:
        slicer.mrmlScene.Clear()

    def test_from_the_example_to_a_segment(self) -> None:
        from SurrogateSSMLib.panel.self_test import walk_through

        slicer.util.selectModule("SurrogateSSM")
        walk_through(slicer.util.getModuleWidget("SurrogateSSM")._panel, self.delayDisplay)


def __getattr__(name: str) -> Any:
    if name != "SurrogateSSMLogic":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from SurrogateSSMLib.logic import SurrogateSSMLogic

    return SurrogateSSMLogic
