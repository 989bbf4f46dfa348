"""Whose a model's training shapes are, kept apart from its numbers."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256
from typing import Self

from surrogate_ssm.diagnostics import NO_NOTE, Diagnostic
from surrogate_ssm.model.diagnostics import diagnosed
from surrogate_ssm.model.training import ShapeRecord, TrainingSet
from surrogate_ssm.shape_model import ShapeModel

_WITHHELD = Diagnostic(
    "warnings_withheld",
    "The warnings about this model's input contain shape IDs, "
    "so they are kept only in the model's own file.",
)


@dataclass(frozen=True)
class Identities:
    """The IDs of a model's shapes and people, and the texts that may name them or their files.

    They can be taken from that model, or from a revision of it, and given back.
    """

    records: tuple[ShapeRecord, ...]
    notes: tuple[Diagnostic, ...]
    warnings: tuple[Diagnostic, ...]
    fingerprint: str  # of the shapes alone

    @classmethod
    def of(cls, model: ShapeModel) -> Self:
        """Take the identities of a model that holds its training shapes."""
        training = model.training
        return cls(training.records, training.notes, model.warnings, _fingerprint(training))

    @cached_property
    def pseudonyms(self) -> dict[str, str]:
        """What stands for each shape's ID."""
        return _numbered("shape", [record.id for record in self.records])

    def removed_from(self, model: ShapeModel) -> ShapeModel:
        """Return the model with pseudonyms for all IDs, and no free text about its input."""
        people = _numbered("person", sorted({record.person for record in self.records}))
        records = tuple(
            replace(each, id=self.pseudonyms[each.id], person=people[each.person], note=NO_NOTE)
            for each in model.training.records
        )
        noted = self.notes or any(record.note for record in self.records)
        notes = (_WITHHELD,) if noted else ()
        training = replace(model.training, records=records, notes=notes)
        return replace(model, training=training, warnings=notes)

    def restored_to(self, model: ShapeModel) -> ShapeModel:
        """Give a model back the identities that `removed_from` took from it."""
        originals = {self.pseudonyms[record.id]: record for record in self.records}
        records = tuple(
            replace(each, id=original.id, person=original.person, note=original.note)
            for each in model.training.records
            for original in [originals[each.id]]
        )
        training = replace(model.training, records=records, notes=self.notes)
        named = replace(model, training=training, warnings=self.warnings)
        return named if _fingerprint(training) == self.fingerprint else diagnosed(named)


def _numbered(noun: str, names: Iterable[str]) -> dict[str, str]:
    """Padded, so that they sort as they are numbered, and people fall into the same folds."""
    numbers = dict(enumerate(names, 1))
    width = len(str(len(numbers)))
    return {name: f"{noun} {number:0{width}}" for number, name in numbers.items()}


def _fingerprint(training: TrainingSet) -> str:
    return sha256(training.shapes.tobytes()).hexdigest()
