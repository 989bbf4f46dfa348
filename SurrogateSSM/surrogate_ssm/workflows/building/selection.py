"""Which of a build's shapes belong in its model, and why the others do not."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from surrogate_ssm.correspondence.outliers import copies, of_another_form, of_another_size
from surrogate_ssm.correspondence.shape_set import ShapeSet
from surrogate_ssm.correspondence.triage import CutPolicy, Triage
from surrogate_ssm.diagnostics import Diagnostic, Option, joined
from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.learning.assembly import Cohort
from surrogate_ssm.model.training import FEWEST_SHAPES
from surrogate_ssm.progress import Progress
from surrogate_ssm.wording import listed

_ALL = "all"
_MOST_NAMED = 200
_ANOTHER_FORM = "unlike the others in form, like another organ or only a part of one"
_GUESSED = "a shape that a model predicted, or a fit that is not trusted"
_ALL_GUESSED = Diagnostic(
    "all_shapes_predicted",
    "Every shape is a model's prediction or an untrusted fit, so none is observed anatomy.",
)


@dataclass(frozen=True, eq=False)
class Selection:
    """All the shapes given, their ``cohort``, and by index the ``reasons`` to leave some out.

    The IDs in ``keep`` stay whatever is found.
    """

    everyone: ShapeSet
    cohort: Cohort
    keep: frozenset[str]
    reasons: Mapping[int, str] = field(default_factory=dict)
    notes: tuple[Diagnostic, ...] = ()

    @classmethod
    def of(cls, shapes: ShapeSet, cohort: Cohort, keep: Sequence[str]) -> Selection:
        """Start a selection from which nobody is left out yet."""
        if unknown := sorted({*keep} - {*shapes.ids, _ALL}):
            raise InputError(
                f"There is no shape {listed(unknown)} to keep. Give ",
                Option("keep"),
                f" one of {listed(shapes.ids)}, or '{_ALL}'.",
            )
        return cls(shapes, cohort, frozenset(shapes.ids if _ALL in keep else keep))

    @cached_property
    def kept(self) -> list[int]:
        """The indices of the shapes that stay."""
        return [index for index in range(len(self.everyone)) if index not in self.reasons]

    @cached_property
    def shapes(self) -> ShapeSet:
        """The shapes that stay."""
        return self.everyone.subset(self.kept) if self.reasons else self.everyone

    @cached_property
    def left_out(self) -> dict[str, str]:
        """The reason for leaving out each shape, by its ID."""
        return {self.everyone.ids[index]: why for index, why in sorted(self.reasons.items())}

    @property
    def warnings(self) -> list[Diagnostic]:
        """A warning for each reason to leave shapes out, which names them."""
        names = defaultdict(list)
        for name, why in self.left_out.items():
            names[why].append(name)
        return [*(_left_out(ids, why) for why, ids in names.items()), *self.notes]

    def without_guesses(self) -> Selection:
        """Leave out the shapes that a model guessed, unless there are no others."""
        sources = self.everyone.sources
        if all(each.guessed for each in sources):
            return replace(self, notes=(*self.notes, _ALL_GUESSED))
        gone = (i for i in self.kept if sources[i].guessed and sources[i].id not in self.keep)
        return self._without(dict.fromkeys(gone, _GUESSED))

    def of_one_size(self, template: Mesh | None) -> Selection:
        """Leave out the shapes that are in another unit."""
        ratios = of_another_size(self.shapes, template)
        standard = "the template" if template else "the others"
        found = {self.kept[index]: _size(ratio, standard) for index, ratio in ratios.items()}
        return self._without_strangers(found)

    def without_copies(self, described: Counter[int], *, stay: bool) -> Selection:
        """Keep one of each shape's copies: the best ``described``, or else the shortest name.

        They all ``stay`` where the same form at another place or time is data. Those that stay are
        of one person.
        """
        ids, selection, reasons = self.everyone.ids, self, dict[int, str]()
        for group in copies(self.shapes):
            indices = (self.kept[index] for index in group)
            first, *others = sorted(indices, key=lambda i: (-described[i], len(ids[i])))
            if len(group) == len(self.kept) and not stay:
                raise InputError(
                    f"All the shapes are the same: {listed(self.shapes.ids)} are copies of each "
                    "other. A model needs shapes that differ."
                )
            staying = [index for index in others if stay or ids[index] in self.keep]
            selection = selection._as_one_person(first, staying)
            reasons |= {i: f"a copy of {ids[first]}" for i in others if i not in staying}
        return selection._without(reasons)

    def of_one_organ(
        self, policy: CutPolicy, template: Mesh | None, progress: Progress
    ) -> tuple[Selection, Triage]:
        """Leave out whole surfaces of another organ, and find which of the rest are cut."""
        triage = Triage.of(self.shapes, policy, template, progress)
        strangers = self._unlike_the_whole(triage, template, progress)
        if strangers and policy == "keep":  # a cut shape is wanted, however unlike the others
            cuts = Triage.of(self.shapes, "auto", template, progress)
            strangers = self._unlike_the_whole(cuts, template, progress) if cuts.cut else strangers
        selection = self._without_strangers(dict.fromkeys(strangers, _ANOTHER_FORM))
        if len(selection.kept) < len(self.kept):
            triage = Triage.of(selection.shapes, policy, template, progress)
        return selection, triage

    def _unlike_the_whole(
        self, triage: Triage, template: Mesh | None, progress: Progress
    ) -> list[int]:
        whole = [index for place, index in enumerate(self.kept) if place not in triage.cut]
        if len(whole) < FEWEST_SHAPES or self.keep.issuperset(self.shapes.ids):
            return []
        people = [self.cohort.people[index] for index in whole]
        found = of_another_form(self.everyone.subset(whole), people, template, progress)
        return [whole[index] for index in found]

    def _without_strangers(self, found: Mapping[int, str]) -> Selection:
        """Leave out these shapes if they are a minority. Only a majority can say what belongs."""
        reasons = {i: why for i, why in found.items() if self.everyone.ids[i] not in self.keep}
        if 2 * len(reasons) >= len(self.kept):
            names = listed(self.everyone.ids[index] for index in reasons)
            raise InputError(
                f"The shapes are not of one kind: each of {names} is {min(reasons.values())}. "
                f"That is {len(reasons)} of {len(self.kept)}, too many to leave out. "
                "Give only what belongs together, or else ",
                Option("keep", _ALL),
                ".",
            )
        return self._without(reasons)

    def _without(self, reasons: Mapping[int, str]) -> Selection:
        selection = replace(self, reasons={**self.reasons, **reasons})
        if len(selection.kept) < FEWEST_SHAPES:
            lines = ["A model needs at least three shapes, and fewer remain:", *selection.warnings]
            raise InputError(*joined("\n  ", lines))
        return selection

    def _as_one_person(self, first: int, others: Sequence[int]) -> Selection:
        people, ids = self.cohort.people, self.everyone.ids
        if not (merged := {people[index] for index in others} - {people[first]}):
            return self
        cohort = replace(self.cohort, people=[people[first] if p in merged else p for p in people])
        note = Diagnostic(
            "copies_as_one_person",
            f"Copies of one shape count as one person: {listed(ids[i] for i in (first, *others))}.",
        )
        return replace(self, cohort=cohort, notes=(*self.notes, note))


def _size(ratio: float, standard: str) -> str:
    times = f"{max(ratio, 1 / ratio):.0f} times {'larger' if ratio > 1 else 'smaller'}"
    return f"about {times} than {standard}, like another organ or a unit other than millimetres"


def _left_out(ids: Sequence[str], why: str) -> Diagnostic:
    if len(ids) == 1:
        said = f"{ids[0]} was left out: it is {why}. If it belongs, give "
        return Diagnostic("shapes_left_out", said, Option("keep", ids[0]), ".")
    return Diagnostic(
        "shapes_left_out",
        f"{listed(ids, _MOST_NAMED)} were left out: each is {why}. If one belongs, give its ID to ",
        Option("keep"),
        ".",
    )
