"""All that can be read, matched and refused before a build's long work."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from surrogate_ssm.anatomy.definitions import Definitions
from surrogate_ssm.anatomy.landmarks import Landmarks
from surrogate_ssm.correspondence.given import check_points
from surrogate_ssm.correspondence.population import Correspondence, CorrespondenceMethod, as_given
from surrogate_ssm.correspondence.shape_set import ShapeSet, ShapeSource
from surrogate_ssm.correspondence.survey import in_millimetres, with_twins_apart
from surrogate_ssm.correspondence.triage import CutPolicy, Triage
from surrogate_ssm.diagnostics import Diagnostic, Option, reported
from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.procrustes import Alignment
from surrogate_ssm.io.ids import ShapeIndex, identify
from surrogate_ssm.io.points.placed_point import PlacedPoint
from surrogate_ssm.io.tables.files import Table
from surrogate_ssm.io.tables.id_column import rows_of_shapes
from surrogate_ssm.io.tables.variables import join_table
from surrogate_ssm.learning.assembly import Anatomy, Cohort
from surrogate_ssm.model.description import describe_surrogate
from surrogate_ssm.model.parts import require_one_part
from surrogate_ssm.model.surrogate import Surrogate
from surrogate_ssm.model.training import FEWEST_SHAPES
from surrogate_ssm.model.values import Value, parse_number
from surrogate_ssm.progress import Progress, silent
from surrogate_ssm.shape_model import ShapeModel, check_names
from surrogate_ssm.wording import listed, spelled_as
from surrogate_ssm.workflows.building.landmarks import place_landmarks, possible_definitions
from surrogate_ssm.workflows.building.selection import Selection
from surrogate_ssm.workflows.building.training_images import ImageSources, check_images

_SMALLEST_IN_MM = 1.0


@dataclass(frozen=True, eq=False)
class Inputs:
    """What a model is built from, read already but for the shapes and images."""

    sources: Sequence[ShapeSource]
    table: Table | None = None
    points: Sequence[PlacedPoint] = ()
    definitions: Definitions | None = None
    template: Mesh | ShapeModel | None = None
    vertices: int | None = None
    correspondence: CorrespondenceMethod = "auto"
    images: ImageSources | None = None
    cut: CutPolicy = "auto"
    keep: Sequence[str] = ()
    periodic: Mapping[str, Value] = field(default_factory=dict)
    warnings: Sequence[Diagnostic] = ()
    slid: bool = False  # the shapes share a mesh, but its vertices have slid along them


@dataclass(frozen=True, eq=False)
class Plan:
    """The ``shapes`` as they will be taken, and who and what is on each.

    ``given`` is their correspondence if they come with one. ``anatomy`` is that of the template.
    """

    inputs: Inputs
    selection: Selection
    shapes: ShapeSet
    template: Mesh | None
    given: Correspondence | None
    triage: Triage
    cohort: Cohort
    anatomy: Anatomy
    images: ImageSources
    warnings: Sequence[Diagnostic]

    @classmethod
    def of(
        cls, inputs: Inputs, progress: Progress = silent, alignment: Alignment = "rigid"
    ) -> Plan:
        """Read and match the inputs. Every fault in them is raised here."""
        if inputs.slid and inputs.correspondence == "auto":
            inputs = replace(inputs, correspondence="surface")
        start, anatomy = inputs.template, Anatomy(keeps_side=inputs.template is not None)
        if isinstance(start, ShapeModel):
            require_one_part(start, "A template")
            anatomy = Anatomy(
                start.landmarks,
                start.definitions,
                start.side,
                keeps_side=True,
                is_part=start.is_part,
            )
        template = start.mean_mesh if isinstance(start, ShapeModel) else start
        read = ShapeSet(sorted(inputs.sources, key=lambda source: source.id), progress)
        _check_count(inputs.sources, 2 if inputs.correspondence != "given" else FEWEST_SHAPES)
        if inputs.correspondence == "auto":
            check_points(read, template)
        everyone = in_millimetres(read, template)
        given = as_given(everyone, inputs.correspondence, template, inputs.vertices)
        if given is None:
            everyone = with_twins_apart(everyone, lambda name: identify(name).side, progress)
        _check_count(everyone.sources, FEWEST_SHAPES)
        cohort, warnings = _cohort(everyone.ids, inputs.table)
        warnings = [*inputs.warnings, *warnings]
        cohort = replace(cohort, variables=_with_periods(cohort.variables, inputs.periodic))

        selection = Selection.of(everyone, cohort, inputs.keep)
        selection = selection.without_guesses().of_one_size(template)
        moves = alignment == "none" or bool(inputs.periodic)
        selection = selection.without_copies(_described(inputs, everyone.ids), stay=moves)
        triage = Triage()
        if given is None and not anatomy.is_part:
            selection, triage = selection.of_one_organ(inputs.cut, template, progress)
        shapes = selection.shapes
        if selection.reasons:
            given = as_given(shapes, inputs.correspondence, template, inputs.vertices)
            triage = Triage() if given else triage
        if max(read.extents) < _SMALLEST_IN_MM and not shapes.notes:
            warnings.append(
                Diagnostic(
                    "unit_suspect",
                    "All shapes are under 1 mm across. Are they in metres, and not mm?",
                )
            )

        if given and (names := shapes.sources[0].names) and template is None:
            anatomy = replace(anatomy, landmarks=Landmarks.at_vertices(names))
        wanted = anatomy.definitions | (inputs.definitions or Definitions())
        known = {*anatomy.landmarks.names, *wanted.landmarks()}
        placed = place_landmarks(
            inputs.points, everyone, template, known, wanted, selection.reasons
        )
        every = {*anatomy.landmarks.names, *placed.names}
        possible, left_out = possible_definitions(wanted, every)
        check_names(every, possible, cohort.variables)
        if template is not None:
            added = Landmarks.consensus(template, [(template, placed.on_template)])
            anatomy = replace(anatomy, landmarks=anatomy.landmarks | added)

        images = {}
        if inputs.images is not None:
            if given and not given.template.is_surface:
                raise InputError(
                    "Appearance is learned along a surface, and the shapes are bare points. "
                    "Leave out ",
                    Option("images"),
                    ", or give surfaces.",
                )
            images = _by_shape(inputs.images, everyone)
            images = {
                name: image for name, image in images.items() if name not in selection.left_out
            }
            warnings += check_images(images, shapes, progress)
        return cls(
            inputs,
            selection,
            shapes,
            template,
            given,
            triage,
            replace(selection.cohort, placed=placed.on_shapes).subset(selection.kept),
            replace(anatomy, definitions=possible),
            images,
            [*selection.warnings, *triage.warnings, *warnings, *placed.warnings, *left_out],
        )

    @property
    def follows_a_part(self) -> bool:
        """Whether the shapes are to be trimmed to where the template ends."""
        return _is_part(self.inputs.template) and not self.given and self.inputs.cut != "keep"

    def summary(self) -> dict[str, Any]:
        """What ``surrogate-ssm build`` prints as JSON in a dry run."""
        table, cohort, everyone = self.inputs.table, self.cohort, self.selection.cohort
        rows = rows_of_shapes(table, everyone.ids)[1] if table else {}
        placed = {cohort.ids[index]: points for index, points in cohort.placed.items()}
        cut = {cohort.ids[index] for index in self.triage.cut}
        trims = self.triage.trims or self.follows_a_part
        reasons = ({} if trims else dict.fromkeys(cut, "cut")) | self.selection.left_out
        matches = [
            {
                "file": source.origin,
                "id": source.id,
                "person": everyone.people[index],
                "side": everyone.sides[index],
                "row": table.line(rows[index]) if table and index in rows else None,
                "landmarks": len(source.names or placed.get(source.id, ())),
                "image": source.id in self.images,
                "cut": source.id in cut,
                "use": "left out" if source.id in reasons else "trimmed" if trims else "as it is",
                "reason": reasons.get(source.id),
            }
            for index, source in enumerate(self.selection.everyone.sources)
        ]
        return {
            "shapes": len(cohort.ids),
            "people": len({*cohort.people}),
            "matches": matches,
            "correspondence": "given" if self.given else "fitted",
            "measurements": [*self.anatomy.definitions.of("measurements")],
            "surrogates": {each.name: describe_surrogate(each) for each in cohort.variables},
            "synthetic": False,
            **reported(
                [*self.warnings, *dict.fromkeys((self.given or self.shapes).notes.values())]
            ),
        }


def _is_part(template: Mesh | ShapeModel | None) -> bool:
    return isinstance(template, ShapeModel) and template.is_part


def _cohort(ids: Sequence[str], table: Table | None) -> tuple[Cohort, list[Diagnostic]]:
    identities = [identify(name) for name in ids]
    named = Cohort(ids, [each.person for each in identities], [each.side for each in identities])
    if table is None:
        return named, []
    joined = join_table(table, ids)
    sides = [side or own for side, own in zip(joined.sides, named.sides, strict=True)]
    return Cohort(ids, joined.people, sides, joined.variables), [*joined.warnings]


def _described(inputs: Inputs, ids: Sequence[str]) -> Counter[int]:
    """Count, by each shape's index, how many it has of a row, landmarks and an image."""
    labels = {(point.shape, point.side) for point in inputs.points if point.shape}
    return Counter(
        [
            *(rows_of_shapes(inputs.table, ids)[1] if inputs.table else ()),
            *{index for indices in ShapeIndex(ids).match(labels).values() for index in indices},
            *(index for index, name in enumerate(ids) if name in (inputs.images or ())),
        ]
    )


def _with_periods(
    variables: Sequence[Surrogate], periods: Mapping[str, Value]
) -> tuple[Surrogate, ...]:
    named = {each.name: each for each in variables}
    numbers = [each.name for each in variables if each.is_plain]
    for typed, given in periods.items():
        if (name := spelled_as(typed, numbers)) is None:
            raise InputError(
                f"'{typed}' cannot be periodic: the columns of numbers are {listed(numbers)}."
            )
        span = float(np.ptp(named[name].known))
        period = parse_number(given, f"The period of {name}", named[name].unit, span)
        if not period > 0 or 2 * period < span:
            raise InputError(
                f"The values of {name} span {span:g}, so its period cannot be {period:g}."
            )
        named[name] = replace(named[name], period=float(period))
    return tuple(named.values())


def _by_shape(images: ImageSources, shapes: ShapeSet) -> ImageSources:
    """A file of both sides gives its image to both."""
    halves = {each.id: images[each.parent] for each in shapes.sources if each.parent in images}
    parents = {each.parent for each in shapes.sources}
    return {name: image for name, image in images.items() if name not in parents} | halves


def _check_count(sources: Sequence[ShapeSource], fewest: int) -> None:
    """Refuse too few shapes. Two files may yet hold four, one of each side."""
    if len(sources) < fewest:
        raise InputError(
            f"A model needs at least three shapes, and there are {len(sources)} "
            f"({listed(each.origin for each in sources)}). Add more."
        )
