"""What every part of the logic shares: the scene's model, entries and outputs."""

from __future__ import annotations

from collections.abc import Mapping

import slicer
from slicer.ScriptedLoadableModule import ScriptedLoadableModuleLogic

from surrogate_ssm.errors import InputError
from surrogate_ssm.model.distribution import ShapeDistribution
from surrogate_ssm.model.shape_model import ShapeModel
from SurrogateSSMLib.scene.drawing import Drawing
from SurrogateSSMLib.scene.outputs import Outputs
from SurrogateSSMLib.scene.state import State
from SurrogateSSMLib.scene.stored_model import ModelStore


class LogicBase(ScriptedLoadableModuleLogic):  # type: ignore[misc]
    """It holds nothing but a cache. All state is in the parameter node."""

    def __init__(self) -> None:
        super().__init__()
        self._store = ModelStore()

    def getModel(self) -> ShapeModel | None:
        """The scene's model, if it has one."""
        return self._store.read(self.getParameterNode())

    def getDistribution(self) -> ShapeDistribution:
        """The shapes that remain possible, with the ``given`` values and the ``method``."""
        return self._state().distribution(self._model())

    def _amend(self, model: ShapeModel) -> ShapeModel:
        """Put a changed model in place of the scene's, and keep the entries that still apply."""
        parameters, state = self.getParameterNode(), self._state().within(model)
        drawing = Drawing(parameters, model, state)
        with slicer.util.NodeModify(parameters):
            self._store.write(parameters, model)
            drawing.refresh()
            state.write(parameters)
        return model

    def _forget(self) -> None:
        """Drop the nodes and entries of the last model. Each part adds its own, and calls on."""

    def _outputs(self) -> Outputs:
        return Outputs(self.getParameterNode(), self._model().synthetic)

    def _model(self) -> ShapeModel:
        if (model := self.getModel()) is None:
            raise InputError("The scene has no shape model. Load or build one first.")
        return model

    def _state(self) -> State:
        return State.read(self.getParameterNode())

    def _adopt(self, state: State, counts: Mapping[str, int] | None = None) -> Outputs:
        """Show a state and then keep it. Observers of the parameter node hear of it once."""
        parameters = self.getParameterNode()
        drawing = Drawing(parameters, self._model(), state)
        with slicer.util.NodeModify(parameters):
            if counts:
                drawing.show(counts)
            else:
                drawing.refresh()
            state.write(parameters)
        return drawing.outputs
