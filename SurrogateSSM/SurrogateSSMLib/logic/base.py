"""What every part of the logic shares: the scene's model, entries and outputs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

import slicer
from slicer.ScriptedLoadableModule import ScriptedLoadableModuleLogic

from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.shape_model import ShapeDistribution, ShapeModel
from SurrogateSSMLib.scene.importing import watch_imports
from SurrogateSSMLib.scene.model.landmark_list import LandmarkList
from SurrogateSSMLib.scene.model.store import STORED_MODEL, ModelStore, StoredModel
from SurrogateSSMLib.scene.nodes.surfaces import read_surface
from SurrogateSSMLib.scene.outputs import Outputs
from SurrogateSSMLib.scene.patient.drawing import MEAN, Drawing
from SurrogateSSMLib.scene.patient.following import Following
from SurrogateSSMLib.scene.patient.state import State


class LogicBase(ScriptedLoadableModuleLogic):  # type: ignore[misc]
    """It holds nothing but caches. All state is in the parameter node."""

    def __init__(self) -> None:
        super().__init__()
        self._store = ModelStore()
        self._last: tuple[object, ShapeDistribution] | None = None
        watch_imports(slicer.mrmlScene)

    def hasModel(self) -> bool:
        """Whether the scene has one, be it damaged."""
        return self.getParameterNode().GetNodeReference(STORED_MODEL) is not None

    def getModel(self) -> ShapeModel | None:
        """The scene's model, if it has one."""
        if (stored := self._store.read(self.getParameterNode())) is None:
            self._last = None
        return stored.model if stored else None

    def getDistribution(self) -> ShapeDistribution:
        """The shapes that remain possible, with the ``given`` values and the ``method``."""
        return self._distribution(self._model(), self._state())

    def _amend(
        self,
        model: ShapeModel,
        state: State | None = None,
        renamed: Mapping[str, str] | None = None,
    ) -> ShapeModel:
        """Put a changed model in place of the scene's, and keep the entries that still apply.

        ``renamed`` holds the new names of landmarks, by their old ones.
        """
        parameters, state = self.getParameterNode(), state or self._state()
        state = replace(state, placement=state.placement.renamed(renamed or {})).within(model)
        with self._changing(model, state) as drawing:
            self._store.write(parameters, StoredModel(model, self._stored().file))
            Following(parameters).keep(model.surrogates)
            drawing.refresh()
        return model

    def _forget(self) -> None:
        """Drop the nodes and entries of the last model. Each part adds its own, and calls on."""

    def _outputs(self) -> Outputs:
        return Outputs(self.getParameterNode(), self._model().synthetic)

    def _model(self) -> ShapeModel:
        return self._stored().model

    def _stored(self) -> StoredModel:
        if (stored := self._store.read(self.getParameterNode())) is None:
            raise InputError("The scene has no shape model. Load or build one first.")
        return stored

    def _state(self) -> State:
        """A saved scene may hold a value that is impossible, and must still open."""
        state, model = State.read(self.getParameterNode()), self.getModel()
        return state.possible_for(model) if model else state

    def _adopt(self, state: State, counts: Mapping[str, int] | None = None) -> Outputs:
        """Show a state and then keep it. Observers of the parameter node hear of it once."""
        with self._changing(self._model(), state) as drawing:
            if counts:
                drawing.show(counts)
            else:
                drawing.refresh()
        return drawing.outputs

    @contextmanager
    def _changing(self, model: ShapeModel, state: State) -> Iterator[Drawing]:
        """Keeps the state once it is drawn. The editable landmarks go along with the shape."""
        parameters, landmarks = self.getParameterNode(), LandmarkList(self._outputs())
        before = self._seen() if landmarks.node else None
        drawing = Drawing(parameters, model, state, self._distribution(model, state))
        with slicer.util.NodeModify(parameters):
            yield drawing
            state.write(parameters)
            if before:
                landmarks.carry(model, before, self._seen())

    def _seen(self) -> Mesh:
        """The patient's mean as it lies in the scene, in world LPS."""
        model = self._model()
        for mesh in map(read_surface, self._outputs().nodes(MEAN)):
            if mesh.vertices.shape == model.space.mean.shape:
                return mesh
        return self._state().placement.mesh(model, self.getDistribution().mean_shape())

    def _distribution(self, model: ShapeModel, state: State) -> ShapeDistribution:
        """The last one is kept, since every step is drawn and then read."""
        entries = (
            model,
            dict(state.given),
            state.method,
            state.bandwidth,
            dict(state.errors),
            state.exact,
        )
        if self._last is None or self._last[0] != entries:
            self._last = entries, state.distribution(model)
        return self._last[1]
