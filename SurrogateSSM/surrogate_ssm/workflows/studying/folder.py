"""A study's folder: the list of its cases, and the table and contact sheet that are made of it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import floor, isfinite, log10
from pathlib import Path
from typing import Any, get_args

from surrogate_ssm.anatomy.side import Side
from surrogate_ssm.diagnostics import Diagnostic, Option, Part, Term, reported, worded
from surrogate_ssm.errors import InputError
from surrogate_ssm.io.fits import fingerprint
from surrogate_ssm.io.ids import identify
from surrogate_ssm.io.tables.files import write_table
from surrogate_ssm.io.text import read_json
from surrogate_ssm.model.values import Value
from surrogate_ssm.reports.contact_sheet import Card, write_contact_sheet
from surrogate_ssm.shape_model import ShapeModel
from surrogate_ssm.wording import counted, listed
from surrogate_ssm.workflows.inputs import AnyPath
from surrogate_ssm.workflows.studying.case import (
    MALFORMED,
    OUTLINES,
    PROJECTIONS,
    Case,
    Record,
    Verdict,
    write_json,
)

MANIFEST, TABLE, SHEET = ".study.json", "measurements.csv", "index.html"

_FORMAT_VERSION = 1
_PARTS = ("unit", "status", "low95", "high95")
_AS_FILES = {
    "points": "a points file in the case's folder",
    "side": "points in the folder of its side",
}
_FIRST = ("id", "side", "found", "trusted", "verdict")
_LAST = ("prosthesis", "reasons", "warnings", "folder", "series", "note")


@dataclass(frozen=True)
class Known:
    """What a table says of one bone: values ``given`` to the fit, and its ``cells`` by title."""

    given: Mapping[str, Value] = field(default_factory=dict)
    cells: Mapping[str, Value | None] = field(default_factory=dict)
    person: str = ""
    remarks: tuple[Diagnostic, ...] = ()


@dataclass(frozen=True)
class Entry:
    """A case as the study lists it: the ``setup`` that its record must have, and what is ``known``.

    That is by side, and under the empty name for a bone of no side. A case that was added by hand
    has no ``setup``.
    """

    setup: str = ""
    known: Mapping[str, Known] = field(default_factory=dict)

    def of(self, side: Side | None) -> Known:
        """Give what is known of the bone on one side."""
        return self.known.get(side or "") or self.known.get("") or Known()


@dataclass(frozen=True, kw_only=True)
class Manifest:
    """The model's path and the digest of its ``mean``, and by ID the cases, finished or not."""

    model: Path | None
    mean: str
    synthetic: bool
    entries: Mapping[str, Entry]
    warnings: tuple[Diagnostic, ...] = ()

    @classmethod
    def read(cls, folder: Path) -> Manifest:
        """Read a study's list of cases."""
        if not is_study(folder):
            raise InputError(f"{folder} holds no study. Give the folder that `study` wrote.")
        stored = read_json(folder / MANIFEST)
        try:
            if stored["format_version"] <= _FORMAT_VERSION:
                return cls(
                    model=stored["model"] and Path(stored["model"]),
                    mean=stored["mean"],
                    synthetic=stored["synthetic"],
                    entries={name: _entry(each) for name, each in stored["entries"].items()},
                    warnings=tuple(map(Diagnostic.decoded, stored["warnings"])),
                )
        except MALFORMED as error:
            raise InputError(f"{folder / MANIFEST} is damaged. Run the study again.") from error
        raise InputError(f"{folder} was written by a newer SurrogateSSM. Upgrade SurrogateSSM.")

    def write(self, folder: Path) -> None:
        """Write the list into a study's folder."""
        entries = {
            name: {"setup": x.setup, "known": {side: _plain(y) for side, y in x.known.items()}}
            for name, x in self.entries.items()
        }
        more = {"entries": entries, "warnings": [each.encoded() for each in self.warnings]}
        write_json(folder / MANIFEST, {"format_version": _FORMAT_VERSION} | vars(self) | more)


@dataclass(frozen=True, repr=False)
class Study:
    """The finished ``cases`` in a study's ``folder``, in the order of their inputs."""

    folder: Path
    manifest: Manifest
    cases: tuple[Case, ...]
    unfinished: tuple[str, ...] = ()

    @classmethod
    def of(cls, folder: Path, manifest: Manifest) -> Study:
        """Gather the listed cases' records."""
        cases, unfinished = list[Case](), list[str]()
        for name, entry in manifest.entries.items():
            if (record := Record.read(folder / name)) and record.setup == entry.setup:
                cases += [_joined(row, entry.of(row.side)) for row in record.rows]
            else:
                unfinished.append(name)
        return cls(folder, manifest, tuple(cases), tuple(unfinished))

    def __repr__(self) -> str:
        return f"<Study of {counted(len(self.cases), 'result')} in {self.folder}>"

    @property
    def model(self) -> Path | None:
        """Where the model's file was, if it was given as one."""
        return self.manifest.model

    def is_of(self, model: ShapeModel) -> bool:
        """Whether this is the study's model, perhaps with further landmarks and measurements."""
        return fingerprint(model) == self.manifest.mean

    @property
    def worklist(self) -> list[Case]:
        """The cases, the most doubtful first."""
        rank = get_args(Verdict).index
        return sorted(self.cases, key=lambda x: (rank(x.verdict), not x.prosthesis, -x.doubt))

    @property
    def trusted(self) -> bool:
        """Whether every input gave a bone, and all are trusted."""
        return all(case.trusted for case in self.cases) and not self.unfinished

    @property
    def warnings(self) -> list[Diagnostic]:
        """What concerns the whole study. Each case has its own."""
        waiting = Diagnostic(
            "study_unfinished", f"Not finished yet: {listed(self.unfinished)}. Run the study again."
        )
        return [*self.manifest.warnings, *([waiting] if self.unfinished else [])]

    def summary(self) -> dict[str, Any]:
        """What ``surrogate-ssm study`` prints as JSON."""
        counts, cases = Counter(x.verdict for x in self.cases), [*map(_worded, self.cases)]
        return {
            "trusted": self.trusted,
            "reasons": [x.about(case.title) for case in cases for x in case.reasons],
            "synthetic": self.manifest.synthetic,
            "verdicts": {verdict: counts[verdict] for verdict in reversed(get_args(Verdict))},
            "units": _units(self.cases),
            "cases": [case.summary() for case in cases],
            "out": str(self.folder),
            **reported(self.warnings),
        }


def read_study(folder: AnyPath) -> Study:
    """Read what `study` has finished in a folder. It needs neither the model nor the inputs."""
    return Study.of(Path(folder), Manifest.read(Path(folder)))


def is_study(folder: Path) -> bool:
    """Whether a study was begun there."""
    return (folder / MANIFEST).is_file()


def write_overview(study: Study, folder: Path) -> None:
    """Write the table and the contact sheet, which are to lie in the study's folder."""
    units, synthetic = _units(study.cases), study.manifest.synthetic
    titles = [*dict.fromkeys(title for case in study.cases for title in case.columns)]
    own = [f"{name}{end}" for name in units for end in ("", *(f"_{x}" for x in _PARTS))]
    taken = {name.casefold() for name in (*_FIRST, *own, *_LAST)}
    joined = [f"table_{title}" if title.casefold() in taken else title for title in titles]
    rows = (
        [
            *(case.id, case.side, str(case.found).lower(), str(case.trusted).lower(), case.verdict),
            *(_as_typed(case.columns.get(title)) for title in titles),
            *(cell for name in units for cell in _cells(case, name)),
            case.prosthesis,
            " ".join(case.reasons),
            " ".join(_remarks(case)),
            case.folder.relative_to(study.folder).as_posix(),
            " ".join(case.series),
            "synthetic" * synthetic,
        ]
        for case in map(_worded, study.cases)
    )
    write_table(folder / TABLE, [*_FIRST, *joined, *own, *_LAST], rows)
    bones = Counter(case.id for case in study.cases)
    cards = [_card(_worded(x), study.folder, is_alone=bones[x.id] == 1) for x in study.worklist]
    write_contact_sheet(folder / SHEET, cards, study.warnings, TABLE, synthetic)


def _worded(case: Case) -> Case:
    """A fit's advice names options that a study takes as files in the case's folder."""

    def vocabulary(term: Term) -> Part:
        return _AS_FILES.get(term.name, term) if isinstance(term, Option) else term

    reasons, warnings = (tuple(worded(x, vocabulary)) for x in (case.reasons, case.warnings))
    return replace(case, reasons=reasons, warnings=warnings)


def _units(cases: Sequence[Case]) -> dict[str, str]:
    return {name: unit for case in cases for name, unit in case.units.items()}


def _cells(case: Case, name: str) -> Sequence[Value | None]:
    if name not in case.measurements:
        return [None] * (1 + len(_PARTS))
    value, low, high = map(_rounded, (case.measurements[name], *case.intervals95[name]))
    return value, case.units[name], case.status[name], low, high


def _rounded(value: float) -> Value | None:
    """To two decimals, or to three digits if it is below one. The case's record has them all."""
    decimals = 2 - floor(log10(abs(value))) if 0 < abs(value) < 1 else 2
    return f"{value:z.{decimals}f}" if isfinite(value) else value


def _as_typed(cell: Value | None) -> Value | None:
    return f"{cell:z.12g}" if isinstance(cell, float) else cell


def _remarks(case: Case) -> list[Diagnostic]:
    return [each for each in case.warnings if each not in case.reasons]


def _card(case: Case, folder: Path, *, is_alone: bool) -> Card:
    """The study's own warning names the cases that the table lacks, so their cards do not."""
    remarks: list[str] = [x for x in _remarks(case) if x.code not in ("rows_missing", "prosthesis")]
    alerts = [x for x in _remarks(case) if x.code == "prosthesis"]
    in_scan = case.found and case.images and not case.shapes
    if is_alone and in_scan and case.side and not identify(case.id).side:
        remarks.insert(0, f"Only the {case.side} side was found.")
    picture, report = (OUTLINES, "report.html") if case.found else (PROJECTIONS, "")
    there = case.folder.relative_to(folder)
    return Card(
        case.title,
        case.verdict,
        there / picture if (case.folder / picture).is_file() else None,
        there / report if report else None,
        case.reasons,
        alerts,
        [*_observed(case)],
        remarks,
    )


def _observed(case: Case) -> Iterator[str]:
    for name, value in case.measurements.items():
        if case.status[name] == "observed":
            number = f"{value:z.1f}" if abs(value) >= 1 else f"{value:z.2g}"
            yield f"{name} {number} {case.units[name]}".strip().replace("_", " ")


def _joined(case: Case, known: Known) -> Case:
    warnings = (*case.warnings, *known.remarks)
    return replace(case, warnings=warnings, person=known.person or case.id, columns=known.cells)


def _plain(known: Known) -> dict[str, Any]:
    return vars(known) | {"remarks": [each.encoded() for each in known.remarks]}


def _entry(stored: Mapping[str, Any]) -> Entry:
    known = {
        side: Known(**x | {"remarks": tuple(map(Diagnostic.decoded, x["remarks"]))})
        for side, x in stored["known"].items()
    }
    return Entry(stored["setup"], known)
