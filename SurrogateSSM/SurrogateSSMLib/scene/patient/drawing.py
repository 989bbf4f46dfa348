"""Drawing the patient's mean, samples, mode and measurements, and hiding them for a while."""

from __future__ import annotations

from collections.abc import Mapping
from math import isfinite

import slicer

from surrogate_ssm.arrays import Floats
from surrogate_ssm.errors import InputError
from surrogate_ssm.reports.findings import UNCERTAINTY
from surrogate_ssm.shape_model import ShapeDistribution, ShapeModel
from SurrogateSSMLib.scene.appearance import (
    BONE,
    colour_by_uncertainty,
    on_slices,
    outline,
    see_through,
)
from SurrogateSSMLib.scene.model.landmark_list import LANDMARKS
from SurrogateSSMLib.scene.nodes.surfaces import write_surface
from SurrogateSSMLib.scene.outputs import Outputs
from SurrogateSSMLib.scene.patient.figures import (
    FIGURE_PARTS,
    FIGURES,
    draw_figures,
    remove_figures,
)
from SurrogateSSMLib.scene.patient.state import State

MEAN, SAMPLES, MODE = "Mean", "Samples", "Mode"

_SAMPLE, _MINUS, _PLUS = (1.0, 0.55, 0.9), (0.65, 0.45, 1.0), (1.0, 0.35, 0.6)

WHILE_EXPLORING, WHILE_FITTING = "HiddenWhileExploring", "HiddenWhileFitting"
WHILE_PLAYING = "HiddenWhilePlaying"


class Drawing:
    """Brings the nodes in line with a state. Shapes are computed before any node is touched."""

    def __init__(
        self,
        parameters: slicer.vtkMRMLScriptedModuleNode,
        model: ShapeModel,
        state: State,
        patient: ShapeDistribution | None = None,
    ) -> None:
        self.outputs = Outputs(parameters, model.synthetic)
        self._model, self._state, self._patient = model, state, patient or state.distribution(model)

    def start(self) -> None:
        """Show a new model's mean on its own colour scale, and remove the last model's shapes."""
        self.show({MEAN: 1, SAMPLES: 0, MODE: 0, FIGURES: 0})
        colour_by_uncertainty(self.outputs.nodes(MEAN)[0], self._model)

    def show(self, counts: Mapping[str, int]) -> None:
        """Draw so many shapes in each role, and make them visible."""
        draw = {MEAN: self._mean, SAMPLES: self._samples, MODE: self._mode, FIGURES: self._figures}
        for role, count in counts.items():
            draw[role](count)
            for node in self.outputs.nodes(role):
                node.GetDisplayNode().SetVisibility(True)

    def refresh(self) -> None:
        """Redraw what is there. What the user deleted stays away, as does a mode that is gone."""
        self._mean(len(self.outputs.nodes(MEAN)))
        if shown := self.outputs.nodes(SAMPLES):
            self._samples(len(shown))
        if shown := self.outputs.nodes(MODE):
            self._mode(len(shown) if self._state.mode < len(self._patient.variances) else 0)
        self._figures(len(self.outputs.nodes(FIGURES)))

    def _mean(self, count: int) -> None:
        new = not self.outputs.nodes(MEAN)
        for node in self.outputs.provide(
            MEAN, "vtkMRMLModelNode", ["SSM mean"] * count, lambda n: outline(n, BONE, 1, width=3)
        ):
            uncertainty = {UNCERTAINTY: self._patient.uncertainty()}
            self._write(node, self._patient.mean_shape(), **uncertainty)
            if new:
                colour_by_uncertainty(node, self._model)

    def _samples(self, count: int) -> None:
        shapes = self._patient.sample_shapes(count, self._state.seed)
        names = [f"SSM sample {number}" for number in range(1, count + 1)]
        nodes = self.outputs.provide(
            SAMPLES, "vtkMRMLModelNode", names, lambda new: outline(new, _SAMPLE, 0.1, width=1)
        )
        for node, shape in zip(nodes, shapes, strict=True):
            self._write(node, shape)

    def _mode(self, count: int) -> None:
        mode, steps = self._state.mode, self._state.deviations[:count]
        if not all(map(isfinite, steps)):
            raise InputError(f"The deviations must be numbers like -2 and 2, not {steps}.")
        shapes = [self._patient.mode_shape(mode, step) for step in steps]
        names = [f"SSM mode {mode + 1} at {step:+g} SD" for step in steps]
        nodes = self.outputs.provide(
            MODE, "vtkMRMLModelNode", names, lambda new: outline(new, _PLUS, 0.25, width=2)
        )
        for node, shape, step in zip(nodes, shapes, steps, strict=True):
            node.GetDisplayNode().SetColor(_MINUS if step < 0 else _PLUS)
            self._write(node, shape)

    def _figures(self, count: int) -> None:
        if names := self._state.figures if count else ():
            shape = self._patient.mean_shape()
            placed = self._state.placement.mesh(self._model, shape).vertices
            values = self._model.measure(shape)  # not of the placed one, which may be mirrored
            draw_figures(self.outputs, self._model, placed, {n: values.get(n) for n in names})
        else:
            remove_figures(self.outputs)
        for mean in self.outputs.nodes(MEAN):
            see_through(mean, bool(names))

    def _write(self, node: slicer.vtkMRMLModelNode, shape: Floats, **scalars: Floats) -> None:
        write_surface(node, self._state.placement.mesh(self._model, shape), **scalars)
        for each in (node, *self.outputs.nodes(LANDMARKS)):
            on_slices(each, bool(self._state.placement.points))


def hide(outputs: Outputs, reason: str) -> None:
    """Hide the patient's shapes until `unhide` for the same reason, even across a saved scene."""
    for role in (MEAN, SAMPLES, MODE, *FIGURE_PARTS, LANDMARKS):
        for node in outputs.nodes(role):
            if (display := node.GetDisplayNode()) is not None and display.GetVisibility():
                display.SetVisibility(False)
                outputs.parameters.AddNodeReferenceID(reason, node.GetID())


def unhide(outputs: Outputs, reason: str) -> None:
    """Show what `hide` hid for this reason. What was hidden before that stays so."""
    for node in outputs.nodes(reason):
        node.GetDisplayNode().SetVisibility(True)
    outputs.parameters.RemoveNodeReferenceIDs(reason)
