"""Work on a patient's nodes, here or in a child process. Both give a summary and the same files."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from surrogate_ssm.anatomy.side import Side
from surrogate_ssm.arrays import Floats
from surrogate_ssm.errors import InputError
from surrogate_ssm.fitting.data import PatientData
from surrogate_ssm.fitting.fit import fit_patient
from surrogate_ssm.fitting.settings import FitSettings
from surrogate_ssm.geometry.regions import Box
from surrogate_ssm.geometry.volume import Volume
from surrogate_ssm.io.ids import identify
from surrogate_ssm.io.images.files import write_volume
from surrogate_ssm.io.models.ssm import save
from surrogate_ssm.io.points.files import write_points
from surrogate_ssm.io.regions import write_boxes
from surrogate_ssm.progress import Progress
from surrogate_ssm.reports.findings import evidence_of
from surrogate_ssm.shape_model import ShapeDistribution, ShapeModel
from surrogate_ssm.workflows.fit import write_in_space
from surrogate_ssm.workflows.fit_input import read_surface
from surrogate_ssm.workflows.inputs import SHAPE, Input
from surrogate_ssm.workflows.measure import measure_files, summarise, write_measured
from surrogate_ssm.workflows.predict import predict
from surrogate_ssm.workflows.provenance import require_evidence
from surrogate_ssm.workflows.results import Fit
from surrogate_ssm.workflows.sources import shape_sources
from SurrogateSSMLib.job import Folder, Job, flags, switches
from SurrogateSSMLib.scene.nodes.shapes import NodeShape
from SurrogateSSMLib.scene.rewording import reworded, reworded_summary
from SurrogateSSMLib.scene.vocabulary import for_slicer

T = TypeVar("T")
Summary = dict[str, Any]
Show = Callable[[Summary, Path], T]
"""Puts the summary of one shape, and the files in a folder, into the scene."""

# A node's name need not make a file's, so these stand for it until a message is shown.
_MODEL, _SHAPE, _POINTS, _OUT = "model.ssm", "the-input-shape", "the-points.mrk.json", "out"


@dataclass(frozen=True)
class _JobOnNodes(Job[T]):
    """``names`` says what the user calls each of its files."""

    names: Mapping[str, str]

    def _for_the_user(self, message: str) -> str:
        return reworded(super()._for_the_user(message), self.names)


class Task(ABC):
    """Inputs that were read from nodes."""

    def run(self, show: Show[T], progress: Progress) -> T:
        """In this process."""
        folder = Folder()
        try:
            return self._take(show, folder.path, self._work(folder.path, progress))
        except InputError as error:
            raise InputError(
                reworded(folder.unnamed_in(for_slicer(error.diagnostic)), self._names())
            ) from error
        finally:
            folder.discard()

    def job(self, show: Show[T]) -> Job[T]:
        """For a child process."""
        with Folder() as folder:
            arguments = [*self._command(folder.path), *flags(out=folder.path / _OUT)]
            return _JobOnNodes(
                folder, arguments, partial(self._take, show, folder.path), self._names()
            )

    def _take(self, show: Show[T], folder: Path, summary: Summary) -> T:
        (shape,) = summary.get("shapes", [{}])
        return show(reworded_summary(summary | shape, self._names()), folder / _OUT)

    @abstractmethod
    def _work(self, folder: Path, progress: Progress) -> Summary:
        """What the command would do in the folder."""

    @abstractmethod
    def _command(self, folder: Path) -> list[str | Path]:
        """Its arguments, once their files are written into the folder."""

    @abstractmethod
    def _names(self) -> dict[str, str]:
        """What the user calls those files."""


@dataclass(frozen=True, eq=False)
class MeasureTask(Task):
    """``surrogate-ssm measure``."""

    model: ShapeModel
    shape: NodeShape

    @property
    def _stem(self) -> str:
        """With any side that the shape's name claims, which the geometry must bear out."""
        side = None if self.shape.stamp else identify(self.shape.id).side
        return f"{_SHAPE}_{side}" if side else _SHAPE

    def _work(self, folder: Path, progress: Progress) -> Summary:
        sources = shape_sources(self.shape.write(folder / self._stem), (), (), like=self.model)
        shapes = measure_files(self.model, sources, progress, split=False)
        write_measured(self.model, shapes, folder / _OUT)
        return summarise(self.model, shapes)

    def _command(self, folder: Path) -> list[str | Path]:
        file = self.shape.write(folder / self._stem)
        save(self.model, folder / _MODEL)
        return ["measure", folder / _MODEL, file, "--no-split"]

    def _names(self) -> dict[str, str]:
        return _called({self._stem: self.shape})


@dataclass(frozen=True, eq=False)
class FitTask(Task):
    """``surrogate-ssm fit``. Each of the ``images`` comes with its name."""

    patient: ShapeDistribution
    points: Mapping[str, Floats]
    surface: NodeShape | None
    images: Sequence[tuple[str, Volume]]
    side: Side | None
    free_form: bool
    click_error: float

    @property
    def evidence(self) -> list[str]:
        """What a report calls the inputs."""
        surface = [self.surface.origin] if self.surface else []
        return evidence_of([*(name for name, _ in self.images), *surface], self.points)

    def _work(self, folder: Path, progress: Progress) -> Summary:
        surface = None
        if self.surface:
            file = Input.of(self.surface.write(folder / _SHAPE), "surface", SHAPE)
            require_evidence(file)
            surface = read_surface(file, (), (), self.side)
        fit = fit_patient(
            self.patient,
            PatientData(
                points=self.points,
                surface=surface,
                images=[image for _, image in self.images],
                side=self.side,
            ),
            FitSettings(free_form=self.free_form, click_error=self.click_error),
            progress=progress,
        )
        write_in_space(fit, folder / _OUT)
        return Fit.of(fit).summary()

    def _command(self, folder: Path) -> list[str | Path]:
        patient, points = self.patient, folder / _POINTS
        images = {folder / _image_file(n): image for n, (_, image) in enumerate(self.images)}
        save(patient.model, folder / _MODEL)
        if self.points:
            write_points(points, self.points)
        for file, image in images.items():
            write_volume(file, image, compress=False)
        options = flags(
            **entries_of(patient),
            surface=self.surface and self.surface.write(folder / _SHAPE),
            points=points if self.points else None,
            image=[*images],
            side=self.side,
            click_error=self.click_error,
        )
        return ["fit", folder / _MODEL, *options, *switches(no_free_form=not self.free_form)]

    def _names(self) -> dict[str, str]:
        names = {_image_file(index): f"'{name}'" for index, (name, _) in enumerate(self.images)}
        surface = _called({_SHAPE: self.surface}) if self.surface else {}
        return names | surface | {_POINTS: "The point list"}


@dataclass(frozen=True, eq=False)
class ReconstructTask(FitTask):
    """The same with fragments, an opposite side, and shapes and boxes to ignore. Only as a job."""

    pieces: Sequence[NodeShape]
    opposite: NodeShape | None
    ignored: Sequence[NodeShape]
    boxes: Sequence[Box]

    def _command(self, folder: Path) -> list[str | Path]:
        options = [f"--{flag}={x.write(folder / stem)}" for stem, (flag, x) in self._stems.items()]
        if self.boxes:
            path = folder / "rois.mrk.json"
            write_boxes(path, {str(number): box for number, box in enumerate(self.boxes)})
            options.append(f"--ignore={path}")
        return [*super()._command(folder), *options]

    def _names(self) -> dict[str, str]:
        return super()._names() | _called({stem: each for stem, (_, each) in self._stems.items()})

    @property
    def _stems(self) -> dict[str, tuple[str, NodeShape]]:
        opposite = [self.opposite] if self.opposite else []
        given = {"surface": self.pieces, "opposite": opposite, "ignore": self.ignored}
        return {
            f"the-{flag}-{number}": (flag, source)
            for flag, sources in given.items()
            for number, source in enumerate(sources)
        }


@dataclass(frozen=True, eq=False)
class PredictTask(Task):
    """``surrogate-ssm predict``, from a shape for each of some parts."""

    patient: ShapeDistribution
    shapes: Mapping[str, NodeShape]

    @property
    def _stems(self) -> dict[str, str]:
        return {part: f"{_SHAPE}-{index}" for index, part in enumerate(self.shapes)}

    def _write(self, folder: Path) -> dict[str, Path]:
        return {part: self.shapes[part].write(folder / stem) for part, stem in self._stems.items()}

    def _work(self, folder: Path, progress: Progress) -> Summary:
        files = self._write(folder)
        return predict(self.patient, files, out=folder / _OUT, progress=progress).summary()

    def _command(self, folder: Path) -> list[str | Path]:
        parts = [f"{part}={file}" for part, file in self._write(folder).items()]
        save(self.patient.model, folder / _MODEL)
        return ["predict", folder / _MODEL, *flags(part=parts, **entries_of(self.patient))]

    def _names(self) -> dict[str, str]:
        return _called({stem: self.shapes[part] for part, stem in self._stems.items()})


def entries_of(patient: ShapeDistribution) -> dict[str, object]:
    """The options that make the same distribution from its model."""
    values = [f"{name}={value}" for name, value in patient.given.items()]
    return {"set": values, "method": patient.method, "bandwidth": patient.bandwidth}


def _called(shapes: Mapping[str, NodeShape]) -> dict[str, str]:
    """What the user calls the shapes that are written under these stems."""
    endings = ("", ".vtp", ".nrrd")
    return {stem + end: shape.origin for stem, shape in shapes.items() for end in endings}


def _image_file(index: int) -> str:
    return f"the-image-{index}.nrrd"
