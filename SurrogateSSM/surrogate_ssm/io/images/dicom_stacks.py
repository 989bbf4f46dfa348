"""Finding the volumes in a hospital's export, and choosing one."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np

from surrogate_ssm.arrays import Floats
from surrogate_ssm.diagnostics import Diagnostic, Option
from surrogate_ssm.errors import InputError
from surrogate_ssm.io.images.dicom_frames import (
    DamagedFileError,
    Frame,
    Series,
    frames_in,
    is_dicom,
)
from surrogate_ssm.wording import counted, listed

_SAME_PLACE = 0.1  # in pixels: slices this close show the same


@dataclass(frozen=True, eq=False)
class Stack:
    """Frames of one series that share their size, direction and pixel spacing."""

    frames: Sequence[Frame]

    @property
    def series(self) -> Series:
        """The series that all its frames belong to."""
        return self.frames[0].series

    @cached_property
    def slices(self) -> list[Frame]:
        """One frame for each position, along the normal. Of several, the earliest phase's."""
        placed = [each for each in self.frames if each.position is not None]
        first = self.frames[0]
        if not placed or first.directions is None:
            return []
        heights = positions_of(placed) @ np.cross(*first.directions)
        order = np.argsort(heights, kind="stable")
        tolerance = _SAME_PLACE * (1 if first.spacing is None else first.spacing.min())
        places = np.split(order, np.flatnonzero(np.diff(heights[order]) > tolerance) + 1)
        return [min((placed[n] for n in sorted(at)), key=lambda each: each.phase) for at in places]

    @property
    def repeats(self) -> bool:
        """Whether it covers its positions twice or more, beyond the overlap of two runs."""
        return len(self.frames) >= 1.5 * len(self.slices) > 0

    @property
    def is_volume(self) -> bool:
        """Whether it is a 3D scan, and not a localiser, a dose report or a segmentation."""
        return self.frames[0].is_scan and len(self.slices) > 1


def positions_of(frames: Sequence[Frame]) -> Floats:
    """The position of each frame's first pixel, (n, 3), in LPS."""
    return np.array([frame.position for frame in frames], float)


def chosen_stack(path: Path, series: str | None) -> tuple[Stack, list[Diagnostic]]:
    """The volume that is asked for in a file or a folder tree, or the only one; and any warning."""
    frames, others = survey([path] if path.is_file() else sorted(_files_below(path)))
    if not frames:
        if damaged := [file for file in others if is_dicom(file)]:
            raise DamagedFileError(damaged[0])
        raise InputError("it holds no DICOM images. Give the folder that holds the slices.")
    stacks = named_stacks(frames)
    volumes = {name: stack for name, stack in stacks.items() if stack.is_volume}
    listing = "".join(f"\n  {name}: {_described(each, path)}" for name, each in stacks.items())
    if not volumes:
        raise InputError(
            "it holds only 2D images, or slices that state no position. "
            f"Give the folder of a whole scan. It has:{listing}"
        )
    found = [stack for name, stack in volumes.items() if _is_called(name, stack.series, series)]
    if len(found) != 1:
        count = counted(len(found), "volume") if found else "no volume"
        called = f" called {series!r}" if series else ""
        raise InputError(
            f"it holds {count}{called}. Choose one for a fit with ",
            Option("series"),
            f", or put it in a folder of its own:{listing}",
        )
    check_whole(found[0], others)
    return found[0], about_strays(found[0], stacks.values())


def check_whole(stack: Stack, unread: Sequence[Path]) -> None:
    """Refuse a file among the slices that is DICOM or is named like them, yet cannot be read."""
    patterns = {pattern for frame in stack.frames for pattern in _patterns(frame.file)}
    folders = {frame.file.parent for frame in stack.frames}
    for file in unread:
        if patterns & _patterns(file) or (file.parent in folders and is_dicom(file)):
            raise DamagedFileError(file)


def about_strays(stack: Stack, stacks: Iterable[Stack]) -> list[Diagnostic]:
    """Warn of the images of a stack's series that belong to no volume."""
    odd = (each for each in stacks if each.series.uid == stack.series.uid and not each.is_volume)
    if not (names := [frame.file.name for each in odd for frame in each.frames if frame.is_scan]):
        return []
    return [
        Diagnostic(
            "slices_left_out",
            "Images that differ from the rest of their series in size, spacing, direction or "
            f"acquisition were left out: {listed(dict.fromkeys(names), 3)}.",
        )
    ]


def survey(files: Iterable[Path]) -> tuple[list[Frame], list[Path]]:
    """The frames, each once however often it was copied, and the files that cannot be read."""
    frames: dict[Hashable, Frame] = {}
    others = []
    for file in files:
        try:
            if not is_dicom(file):
                raise DamagedFileError(file)
            for frame in frames_in(file):
                # Some anonymisers give every file the same UID.
                place = (frame.index, str(frame.position), frame.phase)
                frames.setdefault((frame.session, frame.series, frame.uid, place), frame)
        except DamagedFileError:
            others.append(file)
    return [*frames.values()], others


def _files_below(folder: Path) -> Iterable[Path]:
    def fail(error: OSError) -> None:
        if Path(error.filename) == folder:  # a disc's own folders may be closed to all
            raise error

    for parent, folders, names in os.walk(folder, onerror=fail):
        folders[:] = [name for name in folders if not name.startswith(".")]
        files = (Path(parent, name) for name in names if not name.startswith("."))
        yield from filter(Path.is_file, files)


def _patterns(file: Path) -> set[Path]:
    """What a series' files have in common: their names but for digits, or the length of a code."""
    names = {re.sub(r"\d+", "0", file.name)}
    if re.fullmatch(r".*\d.*|[A-Fa-f]{6,}", file.stem):
        names.add("#" * len(file.stem) + file.suffix)
    return {*map(file.with_name, names)}


def sessions(frames: Sequence[Frame]) -> list[Stack]:
    """Split frames by series, patient, study and frame of reference, and by nothing else."""
    series = _grouped(frames, attrgetter("series.uid"))
    return [part for each in series for part in _sessions(Stack(each))]


def _stacks(frames: Sequence[Frame]) -> list[Stack]:
    stacks = []
    for series in _grouped(frames, attrgetter("series.uid")):
        alike: list[list[Frame]] = []
        for frame in series:
            if own := next((each for each in alike if _are_alike(each[0], frame)), None):
                own.append(frame)
            else:
                alike.append([frame])
        parts = [*map(Stack, alike)]
        for split in (_sessions, _rescans, _phases):
            parts = [part for stack in parts for part in split(stack)]
        stacks += parts
    return stacks


def _grouped(frames: Iterable[Frame], key: Callable[[Frame], Any]) -> list[list[Frame]]:
    groups = defaultdict(list)
    for frame in frames:
        groups[key(frame)].append(frame)
    return [groups[each] for each in sorted(groups)]


def _sessions(stack: Stack) -> list[Stack]:
    """A stack split by patient, study and frame of reference, which one series UID may hide.

    An ID that differs for every slice was made up by an anonymiser, and tells nothing.
    """
    ids = zip(*(frame.session for frame in stack.frames), strict=True)
    telling = [2 * len({*each}) <= len(each) for each in ids]
    return [*map(Stack, _grouped(stack.frames, lambda frame: (*compress(frame.session, telling),)))]


def _rescans(stack: Stack) -> list[Stack]:
    """A stack split from any shorter acquisition that repeats a stretch of a whole one."""
    runs = _grouped(stack.frames, attrgetter("phase"))
    main = max(runs, key=len)
    directions = main[0].directions
    if directions is None or len(Stack(main).slices) < max(len(main), len(stack.frames) / 2, 2):
        return [stack]
    whole = np.sort(positions_of(main) @ np.cross(*directions))
    step = np.diff(whole).max()

    def is_rescan(run: Sequence[Frame]) -> bool:
        heights = positions_of(run) @ np.cross(*directions)
        margins = np.array([heights.min() - whole[0], whole[-1] - heights.max()]) / step
        return bool(margins.min() > -0.1 and margins.max() > 0.9)  # or else they interleave

    rescans = [*filter(is_rescan, runs)] if step < 1.5 * np.diff(whole).min() else []
    rest = [frame for run in runs if run not in rescans for frame in run]
    return [*map(Stack, (rest, *rescans))] if rescans else [stack]


def _are_alike(one: Frame, other: Frame) -> bool:
    def close(a: Floats | None, b: Floats | None) -> bool:
        return a is b if a is None or b is None else bool(np.abs(a - b).max() < 1e-3)

    return (
        (one.size, one.is_scan) == (other.size, other.is_scan)
        and (one.position is None) == (other.position is None)
        and close(one.directions, other.directions)
        and close(one.spacing, other.spacing)
    )


def _phases(stack: Stack) -> list[Stack]:
    """A stack that repeats, split by the first attribute that numbers its repeats."""
    for column in range(len(stack.frames[0].phase) if stack.repeats else 0):
        values = sorted({frame.phase[column] for frame in stack.frames})
        parts = [Stack([f for f in stack.frames if f.phase[column] == each]) for each in values]
        if all(not part.repeats and 2 * len(part.slices) > len(stack.slices) for part in parts):
            return parts
    return [stack]


def named_stacks(frames: Sequence[Frame]) -> dict[str, Stack]:
    """Stack the frames, by series number. Stacks that share one are 3.1, 3.2 and so on."""
    stacks = sorted(_stacks(frames), key=lambda each: (len(each.series.number), each.series.number))
    numbers = [stack.series.number or "0" for stack in stacks]
    totals = Counter(numbers)
    return {
        f"{number}.{numbers[: at + 1].count(number)}" if totals[number] > 1 else number: stack
        for at, (number, stack) in enumerate(zip(numbers, stacks, strict=True))
    }


def _is_called(name: str, series: Series, wanted: str | None) -> bool:
    names = (name, series.number, series.description.casefold(), series.uid)
    return not wanted or " ".join(wanted.casefold().split()) in names


def _described(stack: Stack, root: Path) -> str:
    series, first = stack.series, stack.frames[0]
    title = " ".join(filter(None, (series.modality, series.description))) or "unnamed"
    size = " × ".join(map(str, first.size))
    place = first.file.relative_to(root if root.is_dir() else root.parent)
    if not stack.is_volume:
        return f"{title} (no volume: {counted(len(stack.frames), 'image')} of {size}, from {place})"
    gap = np.median(np.linalg.norm(np.diff(positions_of(stack.slices), axis=0), axis=1))
    return f"{title} ({len(stack.slices)} slices of {size}, {gap:.3g} mm apart, from {place})"
