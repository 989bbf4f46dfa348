"""Reconstructing a damaged bone."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import slicer

from surrogate_ssm.anatomy.side import Side
from surrogate_ssm.errors import InputError
from surrogate_ssm.fitting.settings import CLICK_ERROR
from SurrogateSSMLib.job import Job
from SurrogateSSMLib.logic.parts import PartsLogic
from SurrogateSSMLib.scene.nodes.markups import read_with_warnings, several, warned
from SurrogateSSMLib.scene.nodes.shapes import NodeShape, one_shape, with_segment
from SurrogateSSMLib.scene.nodes.volumes import read_volumes
from SurrogateSSMLib.scene.outputs import Outputs
from SurrogateSSMLib.scene.patient.drawing import WHILE_FITTING, hide
from SurrogateSSMLib.scene.results.reconstructed import (
    RECONSTRUCTED,
    RECONSTRUCTED_SHAPES,
    LastReconstruction,
    Reconstructed,
    read_box,
    read_reconstructed,
    show_reconstructed,
)
from SurrogateSSMLib.tasks import ReconstructTask


class ReconstructingLogic(PartsLogic):
    """A *shape* here is a model node, a segmentation of one segment, or a (node, segment) pair."""

    def reconstructJob(
        self,
        pieces: Any,
        *,
        opposite: Any = None,
        ignore: Any = None,
        points: Any = None,
        volumes: Any = None,
        side: Side | None = None,
    ) -> Job[Reconstructed]:
        """From one shape or a list, of which the first stays where it is, and the known values.

        ``ignore`` is one or a list of shapes and Markups ROIs. The rest is as for `fitJob`.
        """
        patient, pieces, ignore = self.getDistribution(), _listed(pieces), _listed(ignore)
        if not (pieces or opposite or (ignore and volumes)):
            raise InputError(
                "Give the bone's pieces, its opposite, or an image and what to ignore."
            )
        nodes = [with_segment(each)[0] for each in (*pieces, *ignore, *filter(None, [opposite]))]
        rois = [node for node in nodes if node.IsA("vtkMRMLMarkupsROINode")]
        images, sources = read_volumes(several(volumes)), [*map(_source, pieces)]
        placed, warnings = read_with_warnings(several(points))
        warnings += [each for image in images.values() for each in image.warnings]
        task = ReconstructTask(
            patient,
            placed,
            None,
            [(node.GetName(), image) for node, image in images.items()],
            side,
            True,
            CLICK_ERROR,
            sources,
            _source(opposite) if opposite else None,
            [_source(each) for each in ignore if with_segment(each)[0] not in rois],
            [*map(read_box, rois)],
        )
        check = self._guard([*(x for x in nodes if x not in rois), *several(points), *images])

        def show(summary: dict[str, Any], folder: Path) -> Reconstructed:
            check()
            outputs, names = self._outputs(), [each.id for each in sources]
            summary = warned(summary, warnings)
            with slicer.util.NodeModify(outputs.parameters):
                made = show_reconstructed(outputs, patient.model, summary, folder, names, rois)
                self._end_exploring()
                hide(outputs, WHILE_FITTING)
            return made

        return task.job(show)

    def getReconstructed(self) -> Reconstructed | None:
        """The last reconstruction, also in a scene that was saved and opened again."""
        return read_reconstructed(Outputs(self.getParameterNode()))

    def getShapes(self) -> list[slicer.vtkMRMLModelNode]:
        """With any reconstruction first."""
        outputs = Outputs(self.getParameterNode())
        own = [node for role in RECONSTRUCTED_SHAPES for node in outputs.nodes(role)]
        return [*own, *super().getShapes()]

    def _drop_results(self) -> None:
        super()._drop_results()
        for role in RECONSTRUCTED:
            Outputs(self.getParameterNode()).remove(role)
        LastReconstruction().write(self.getParameterNode())


def _listed(shapes: Any) -> list[Any]:
    """`several`, but a node with its segment is one shape."""
    is_pair = isinstance(shapes, tuple) and len(shapes) == 2 and isinstance(shapes[1], str | None)
    return [shapes] if is_pair else several(shapes)


def _source(shape: Any) -> NodeShape:
    return one_shape(*with_segment(shape), "Give")
