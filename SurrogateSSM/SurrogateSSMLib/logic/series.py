"""Sequences: a surrogate swept through its range, and a series of frames fitted."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import slicer

from surrogate_ssm.anatomy.side import Side
from surrogate_ssm.conditioning.distribution import STEPS
from surrogate_ssm.errors import InputError
from surrogate_ssm.io.images.files import write_volume
from surrogate_ssm.io.models.ssm import save
from surrogate_ssm.io.points.files import write_points
from surrogate_ssm.reports.findings import UNCERTAINTY
from surrogate_ssm.workflows.track import frame_file
from SurrogateSSMLib.job import Folder, Job, flags, switches
from SurrogateSSMLib.logic.fitting import FitLogic
from SurrogateSSMLib.scene.nodes.kinds import require
from SurrogateSSMLib.scene.nodes.markups import read_with_warnings, several, warned
from SurrogateSSMLib.scene.nodes.shapes import one_shape
from SurrogateSSMLib.scene.nodes.volumes import read_volume
from SurrogateSSMLib.scene.outputs import Outputs
from SurrogateSSMLib.scene.patient.drawing import WHILE_PLAYING, hide, unhide
from SurrogateSSMLib.scene.results.common import read_result
from SurrogateSSMLib.scene.results.sequences import BROWSER, remove_sequence, show_sequence
from SurrogateSSMLib.tasks import entries_of


@dataclass(frozen=True)
class Tracked:
    """The fitted frames, and what ``surrogate-ssm track --json`` says of them."""

    sequenceNode: slicer.vtkMRMLSequenceNode
    summary: dict[str, Any]


class SeriesLogic(FitLogic):
    """The module shows one sequence at a time."""

    def sweep(self, name: str, steps: int = STEPS) -> slicer.vtkMRMLSequenceNode:
        """The expected shape for each value of a surrogate, given the patient's other values."""
        model, placement = self._model(), self._state().placement
        surrogate = model.surrogate(name)
        frames = [
            (value, placement.mesh(model, each.mean_shape()), {UNCERTAINTY: each.uncertainty()})
            for value, each in self.getDistribution().sweep(name, steps).items()
        ]
        return self._show_sequence(f"SSM sweep of {surrogate.name}", frames, surrogate.name)

    def trackJob(
        self,
        frames: slicer.vtkMRMLSequenceNode,
        *,
        phase: str | None = None,
        first: float = 0.0,
        step: float | None = None,
        points: Any = None,
        segment: str | None = None,
        side: Side | None = None,
        compare: bool = False,
    ) -> Job[Tracked]:
        """Fit a sequence of volumes, models or segmentations, as ``surrogate-ssm track`` does.

        ``points`` are one or more point lists, placed in the first frame.
        """
        require(frames, "vtkMRMLSequenceNode", "a sequence node")
        nodes = [*map(frames.GetNthDataNode, range(frames.GetNumberOfDataNodes()))]
        if not nodes:
            raise InputError(f"The sequence '{frames.GetName()}' is empty. Choose another.")
        patient, check, name = self.getDistribution(), self._guard([]), frames.GetName()
        images = nodes[0].IsA("vtkMRMLVolumeNode")
        placed, warnings = read_with_warnings(several(points))

        def take(summary: dict[str, Any]) -> Tracked:
            check()
            fitted = [
                (each["phase"], *read_result(Path(summary["out"], frame_file(number))))
                for number, each in enumerate(summary["frames"], 1)
            ]
            node = self._show_sequence(f"SSM fit to {name}", fitted, summary["phase"])
            return Tracked(node, warned(summary, warnings))

        with Folder() as folder:
            save(patient.model, folder.model_file)
            for number, node in enumerate(nodes, 1):
                file = folder.path / "frames" / f"frame {number}"
                if images:
                    write_volume(file.with_suffix(".nrrd"), read_volume(node), compress=False)
                else:
                    one_shape(node, segment, "Fit").write(file)
            if placed:
                write_points(folder.path / "points.mrk.json", placed)
            options = flags(
                out=folder.path / "out",
                **entries_of(patient),
                points=folder.path / "points.mrk.json" if placed else None,
                phase=phase,
                first=first,
                step=step,
                side=side,
            )
            options += switches(images=images, compare=compare)
            return Job(folder, ["track", folder.model_file, folder.path / "frames", *options], take)

    def getBrowser(self) -> slicer.vtkMRMLSequenceBrowserNode | None:
        """What plays the last sweep or fitted series."""
        return Outputs(self.getParameterNode()).only(BROWSER)

    def clearSequence(self) -> None:
        """Remove it, and show again what it hid."""
        outputs = Outputs(self.getParameterNode())
        remove_sequence(outputs)
        unhide(outputs, WHILE_PLAYING)

    def _show_sequence(
        self, name: str, frames: Any, index: str | None
    ) -> slicer.vtkMRMLSequenceNode:
        model, outputs = self._model(), self._outputs()
        unit = model.surrogates[index].unit if index else ""
        with slicer.util.NodeModify(outputs.parameters):
            hide(outputs, WHILE_PLAYING)
            return show_sequence(outputs, model, name, frames, index or "frame", unit)

    def _drop_results(self) -> None:
        super()._drop_results()
        self.clearSequence()
