"""A build's inputs, whether paths or nodes, as the arguments of `surrogate_ssm.build`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import slicer

from surrogate_ssm.anatomy.definitions import Definitions
from surrogate_ssm.correspondence.shape_set import ShapeSet
from surrogate_ssm.diagnostics import Diagnostic
from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.volume import Volume
from surrogate_ssm.io.models.definitions import FEMUR
from surrogate_ssm.io.tables.files import WORKBOOK_SUFFIXES
from surrogate_ssm.progress import silent
from surrogate_ssm.shape_model import ShapeModel
from surrogate_ssm.workflows import sources
from surrogate_ssm.workflows.inputs import AnyPath, Input
from SurrogateSSMLib.scene.model.origins import Origins
from SurrogateSSMLib.scene.nodes.markups import training_points
from SurrogateSSMLib.scene.nodes.shapes import shape_sources
from SurrogateSSMLib.scene.nodes.surfaces import read_surface
from SurrogateSSMLib.scene.nodes.tables import read_table
from SurrogateSSMLib.scene.nodes.volumes import training_images

Shapes: TypeAlias = slicer.vtkMRMLNode | AnyPath | Iterable[slicer.vtkMRMLNode | AnyPath]


class BuildInputs:
    """A path is passed on as it is, and a node is read at once."""

    def __init__(
        self, shapes: Shapes, labels: Sequence[int], segments: str | Sequence[str]
    ) -> None:
        self.labels = [*map(int, labels)]
        self.segments = [segments] if isinstance(segments, str) else [*segments]
        given = (
            [*shapes] if isinstance(shapes, Iterable) and not isinstance(shapes, str) else [shapes]
        )
        paths = [Path(each).absolute() for each in given if isinstance(each, str | PathLike)]
        nodes = [each for each in given if not isinstance(each, str | PathLike)]
        segmented = any(isinstance(node, slicer.vtkMRMLSegmentationNode) for node in nodes)
        self._files = sources.shape_sources(paths, self.labels, self.segments) if paths else []
        self._nodes = shape_sources(nodes, self.segments if segmented or not paths else ())
        read = ShapeSet(self._nodes, silent)  # names all that cannot be used
        inputs = (
            Input(each.stamped(read.as_given(index)), each.origin, each.id, name=each.id)
            for index, each in enumerate(self._nodes)
        )
        self.shapes = [*paths, *inputs]
        self.warnings: list[Diagnostic] = []

    def origins(self, parameters: slicer.vtkMRMLScriptedModuleNode) -> Origins:
        """Return where the shapes came from, for the scene to keep once the model is built."""
        origins = Origins(labels=self.labels, segments=self.segments)
        for source in (*self._files, *self._nodes):
            origins = origins.with_source(parameters, source)
        return origins

    def table(self, given: slicer.vtkMRMLTableNode | AnyPath | None) -> Any:
        """Read a table node, and add what is doubtful about it to the ``warnings``."""
        if isinstance(given, str | PathLike | None):
            return _readable(_whole(given))
        table, doubts = read_table(given)
        self.warnings += doubts
        return Input(table, table.source, "table")

    def landmarks(
        self, given: Mapping[object, slicer.vtkMRMLNode] | AnyPath | None, template: object
    ) -> Any:
        """Read point lists, which are keyed by their shape or by the ``template``."""
        if isinstance(given, str | PathLike | None):
            return _readable(_whole(given))
        return Input(training_points(given, template), "the point lists", "points")

    def measurements(self, given: Definitions | AnyPath | None) -> Definitions | AnyPath | None:
        """Pass on definitions, a file of them, or the name of the femur set."""
        if isinstance(given, Definitions):
            return given if given.named else None
        return given if given == FEMUR else _whole(given)

    def template(
        self, given: slicer.vtkMRMLNode | ShapeModel | AnyPath | None
    ) -> Path | ShapeModel | Mesh | None:
        """Read the surface of a model node, and pass on a shape model or a file."""
        if isinstance(given, str | PathLike | None):
            return _whole(given)
        return given if isinstance(given, ShapeModel) else read_surface(given)

    def images(
        self, given: Mapping[object, slicer.vtkMRMLNode] | AnyPath | None
    ) -> Path | dict[str, Volume] | None:
        """Read volumes, which are keyed by their shape."""
        if isinstance(given, str | PathLike):
            return _whole(given)
        ids = [source.id for source in (*self._files, *self._nodes)]
        return {key: read() for key, read in training_images(given, ids).items()} if given else None


def _readable(path: Path | None) -> Path | None:
    """Refuse a workbook unless its reader is installed, which Slicer does not bundle."""
    for file in [] if path is None else [path, *path.glob("*")]:
        if file.suffix.lower() in WORKBOOK_SUFFIXES and not find_spec("openpyxl"):
            raise InputError(
                f"Reading {file.name} needs the Python package openpyxl. Save it as CSV, or run "
                'slicer.util.pip_install("openpyxl") in the Python console.'
            )
    return path


def _whole(path: AnyPath | None) -> Path | None:
    """Make a path absolute, for a child that starts elsewhere. An empty field is no path."""
    return Path(path).absolute() if path else None
