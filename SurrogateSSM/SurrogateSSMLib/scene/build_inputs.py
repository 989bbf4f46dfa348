"""A build's inputs, whether paths or nodes, as what the command line takes."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import slicer

from surrogate_ssm.anatomy.definitions import Definitions
from surrogate_ssm.correspondence.shape_set import ShapeSet, ShapeSource
from surrogate_ssm.diagnostics import Diagnostic
from surrogate_ssm.errors import InputError
from surrogate_ssm.io import parcel
from surrogate_ssm.io.models.definitions import FEMUR, write_definitions
from surrogate_ssm.io.models.ssm import save
from surrogate_ssm.io.tables.files import WORKBOOK_SUFFIXES
from surrogate_ssm.progress import silent
from surrogate_ssm.shape_model import ShapeModel
from surrogate_ssm.workflows import sources
from surrogate_ssm.workflows.building.input import is_guess
from surrogate_ssm.workflows.inputs import AnyPath
from SurrogateSSMLib.scene.model.origins import Origins
from SurrogateSSMLib.scene.nodes.markups import training_points
from SurrogateSSMLib.scene.nodes.shapes import shape_sources
from SurrogateSSMLib.scene.nodes.surfaces import read_surface
from SurrogateSSMLib.scene.nodes.tables import read_table
from SurrogateSSMLib.scene.nodes.volumes import training_images

Shapes: TypeAlias = slicer.vtkMRMLNode | AnyPath | Iterable[slicer.vtkMRMLNode | AnyPath]


class BuildInputs:
    """A path is passed on as it is. Nodes are read at once, and packed into the job's folder."""

    def __init__(
        self,
        folder: Path,
        shapes: Shapes,
        labels: Sequence[int],
        segments: str | Sequence[str],
        keep: str | Sequence[str],
    ) -> None:
        self._folder = folder
        self.labels = [*map(int, labels)]
        self.segments = [segments] if isinstance(segments, str) else [*segments]
        self.keep = [keep] if isinstance(keep, str) else [*keep]
        given = (
            [*shapes] if isinstance(shapes, Iterable) and not isinstance(shapes, str) else [shapes]
        )
        paths = [Path(each).absolute() for each in given if isinstance(each, str | PathLike)]
        nodes = [each for each in given if not isinstance(each, str | PathLike)]
        segmented = any(isinstance(node, slicer.vtkMRMLSegmentationNode) for node in nodes)
        self._files = sources.shape_sources(paths, self.labels, self.segments)
        self._nodes = shape_sources(nodes, self.segments if segmented or not paths else ())
        read = ShapeSet(self._nodes, silent)  # names all that cannot be used
        checked = (
            replace(each, read=partial(read.as_given, i), guessed=is_guess(each.stamp))
            for i, each in enumerate(self._nodes)
        )
        self.shapes = [*paths, parcel.pack_shapes(folder / "shapes", checked)]
        self.warnings: list[Diagnostic] = []

    def origins(self, parameters: slicer.vtkMRMLScriptedModuleNode) -> Origins:
        """For the scene to keep, once the model is built."""
        origins = Origins(labels=self.labels, segments=self.segments)
        for source in (*self._files, *self._nodes):
            origins = origins.with_source(parameters, source)
        return origins

    def table(self, given: slicer.vtkMRMLTableNode | AnyPath | None) -> AnyPath | None:
        """What is doubtful about a node is added to the ``warnings``."""
        if isinstance(given, str | PathLike | None):
            return _readable(_whole(given))
        table, doubts = read_table(given)
        self.warnings += doubts
        return parcel.pack_table(self._folder / "table", table)

    def landmarks(
        self, given: Mapping[object, slicer.vtkMRMLNode] | AnyPath | None, template: object
    ) -> AnyPath | None:
        """Point lists are keyed by their shape, or by the ``template``."""
        if isinstance(given, str | PathLike | None):
            return _readable(_whole(given))
        return parcel.pack_points(self._folder / "landmarks", training_points(given, template))

    def measurements(self, given: Definitions | AnyPath | None) -> AnyPath | None:
        """The name of the femur set is no path."""
        if not isinstance(given, Definitions):
            return given if given == FEMUR else _whole(given)
        path = self._folder / "measurements.json"
        write_definitions(path, given)
        return path if given.named else None

    def template(self, given: slicer.vtkMRMLNode | ShapeModel | AnyPath | None) -> AnyPath | None:
        """A model, or a surface."""
        if isinstance(given, str | PathLike | None):
            return _whole(given)
        if isinstance(given, ShapeModel):
            path = self._folder / "template.ssm"
            save(given, path)
            return path
        source = ShapeSource("template", partial(read_surface, given), "the template")
        return parcel.pack_shapes(self._folder / "template", [source])

    def images(self, given: Mapping[object, slicer.vtkMRMLNode] | AnyPath | None) -> AnyPath | None:
        """Volumes are keyed by their shape."""
        if isinstance(given, str | PathLike):
            return _whole(given)
        if not given:
            return None
        ids = [source.id for source in (*self._files, *self._nodes)]
        return parcel.pack_images(self._folder / "images", training_images(given, ids))


def _readable(path: Path | None) -> Path | None:
    """Slicer does not bundle what reads a workbook."""
    for file in [] if path is None else [path, *path.glob("*")]:
        if file.suffix.lower() in WORKBOOK_SUFFIXES and not find_spec("openpyxl"):
            raise InputError(
                f"Reading {file.name} needs the Python package openpyxl. Save it as CSV, or run "
                'slicer.util.pip_install("openpyxl") in the Python console.'
            )
    return path


def _whole(path: AnyPath | None) -> Path | None:
    """The child may start in another folder. An empty field of the panel is no path."""
    return Path(path).absolute() if path else None
