"""One model of several organs, from a model of each."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from surrogate_ssm.arrays import Floats
from surrogate_ssm.correspondence.population import Correspondence
from surrogate_ssm.correspondence.registration import Registered
from surrogate_ssm.diagnostics import Diagnostic
from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.affine import Affine, mirroring, superimpose
from surrogate_ssm.geometry.mesh import Mesh, joined
from surrogate_ssm.geometry.vectors import rms_radius
from surrogate_ssm.learning.assembly import Anatomy, Cohort, assemble
from surrogate_ssm.model.diagnostics import noted
from surrogate_ssm.model.sides import mostly
from surrogate_ssm.model.training import FEWEST_SHAPES, ShapeRecord
from surrogate_ssm.multi_organ.pairing import partners
from surrogate_ssm.multi_organ.pooling import pooled_anatomy, with_surrogates
from surrogate_ssm.shape_model import ShapeModel
from surrogate_ssm.wording import listed

_NAME = re.compile(r"\w[\w .-]{0,59}")  # it names a file


@dataclass(frozen=True, eq=False)
class _Organ:
    """A model, its ``rows`` that all organs share, and whether it mirrors the first model."""

    model: ShapeModel
    rows: Sequence[int]
    flipped: bool

    @cached_property
    def records(self) -> list[ShapeRecord]:
        return [self.model.training.records[row] for row in self.rows]

    @property
    def lost(self) -> list[str]:
        """The IDs of its other shapes."""
        kept = set(self.rows)
        return [each.id for row, each in enumerate(self.model.training.records) if row not in kept]

    @property
    def template(self) -> Mesh:
        return self.model.mean_mesh.transformed(mirroring(self.flipped))

    def as_given(self, index: int) -> Floats:
        training, row = self.model.training, self.rows[index]
        assert training.poses is not None
        return Affine.from_matrix(training.poses[row])(training.shapes[row])


def combined(models: Mapping[str, ShapeModel]) -> ShapeModel:
    """Combine models over the individuals that they all have. Parts keep their names."""
    parts = _parts(models)
    organs, notes = _matched(models)
    first = organs[0]
    landmarks, definitions, names = pooled_anatomy(models)
    model = assemble(
        Correspondence(
            joined([organ.template for organ in organs]),
            [_together(organs, index) for index in range(len(first.rows))],
            {},
        ),
        Cohort(
            [each.id for each in first.records],
            [each.person for each in first.records],
            [each.stated_side for each in first.records],
        ),
        Anatomy(landmarks, side=first.model.side, keeps_side=True),
        alignment="none" if all(m.space.alignment == "none" for m in models.values()) else "rigid",
        variance=max(each.training.variance for each in models.values()),
        side=None,
    )
    model = replace(
        model,
        parts=parts,
        synthetic=any(each.synthetic for each in models.values()),
        credit=" ".join(dict.fromkeys(each.credit for each in models.values() if each.credit)),
        is_part=any(each.is_part for each in models.values()),
    )
    surrogates = [
        replace(each.of_shapes(organ.rows), name=renamed.get(name, name))
        for organ, renamed in zip(organs, names, strict=True)
        for name, each in organ.model.surrogates.items()
    ]
    for name, organ in [*zip(models, organs, strict=True)][1:]:
        if _adrift(first, organ):
            notes.append(
                Diagnostic(
                    "parts_adrift",
                    f"The place of {name} varies by more than its size, so the shapes do not seem "
                    "to share each person's frame. Its predicted form can be used, "
                    "but not its place.",
                )
            )
    if any(each.appearance for each in models.values()):
        notes.append(
            Diagnostic(
                "appearance_left_out",
                "The appearance learned from images stays with the model of each part.",
            )
        )
    return noted(with_surrogates(model, definitions, surrogates), *notes)


def _parts(models: Mapping[str, ShapeModel]) -> dict[str, int]:
    if len(models) < 2:
        raise InputError("Combining takes at least two models. Give one of each organ.")
    parts: dict[str, int] = {}
    for name, model in models.items():
        model.training.require_rows(f"Combining {name}")
        if model.training.poses is None:
            raise InputError(f"The model of {name} does not say where its shapes lay. Rebuild it.")
        for part, count in (model.parts or {name: len(model.space.mean)}).items():
            check_part_name(part, [*parts])
            parts[part] = count
    if len({each.mean_mesh.is_surface for each in models.values()}) > 1:
        raise InputError("Surfaces cannot be combined with bare points. Give models of one kind.")
    return parts


def check_part_name(name: str, taken: Sequence[str] = ()) -> None:
    """Refuse one that could not name a file of its own."""
    if not _NAME.fullmatch(name):
        raise InputError(f"'{name}' cannot name a part. Use up to 60 letters, digits, _ and -.")
    if name.casefold() in map(str.casefold, taken):
        raise InputError(f"Two parts are named '{name}'. Give each a name of its own.")


def _matched(models: Mapping[str, ShapeModel]) -> tuple[list[_Organ], list[Diagnostic]]:
    first, *others = models.values()
    records = first.training.records
    pairs, flips = [{index: index for index in range(len(records))}], [False]
    for other in others:
        found = partners(first, other, models)
        differs = {
            i: records[i].mirrored != other.training.records[j].mirrored for i, j in found.items()
        }
        flips.append(mostly([*differs.values()]))
        pairs.append({i: j for i, j in found.items() if differs[i] == flips[-1]})
    common = sorted(set(pairs[0]).intersection(*pairs))
    if len(common) < FEWEST_SHAPES:
        ids = (
            f"{n} has {listed([r.id for r in m.training.records], 3)}" for n, m in models.items()
        )
        raise InputError(
            f"The models have {len(common)} shapes in common, and need at least three: "
            f"{'; '.join(ids)}. Give the organs of one person and side the same ID."
        )
    organs = [
        _Organ(model, [pair[index] for index in common], flipped)
        for model, pair, flipped in zip(models.values(), pairs, flips, strict=True)
    ]
    notes = [
        Diagnostic(
            "shapes_left_out",
            f"Left out of {name}, since the other parts of the same side are missing: "
            f"{listed(lost)}.",
        )
        for name, organ in zip(models, organs, strict=True)
        if (lost := organ.lost)
    ]
    return organs, notes


def _together(organs: Sequence[_Organ], index: int) -> Registered:
    records = [organ.records[index] for organ in organs]
    return Registered(
        np.vstack([organ.as_given(index) for organ in organs]),
        records[0].mirrored,
        max(each.surface_error for each in records),
        sum(each.folded_triangles for each in records),
    )


def _adrift(first: _Organ, other: _Organ) -> bool:
    """Whether the other organ, as seen from the first, scatters by more than its own radius."""
    placed = []
    for index, record in enumerate(first.records):
        frame = superimpose(first.as_given(index), first.model.space.mean, mirrored=record.mirrored)
        placed.append(frame(other.as_given(index)))
    scatter = np.sqrt(np.var(placed, axis=0).sum(axis=-1).mean())
    return bool(scatter > rms_radius(placed[0]))
