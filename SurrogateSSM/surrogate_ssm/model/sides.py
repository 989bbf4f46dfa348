"""Deciding which side a model is of. Geometry alone only tells which shapes are mirror images."""

from collections.abc import Sequence

from surrogate_ssm.anatomy.side import Side, opposite
from surrogate_ssm.diagnostics import Diagnostic, Option
from surrogate_ssm.model.training import ShapeRecord
from surrogate_ssm.wording import listed


def side_of_template(
    mirrored: Sequence[bool], claimed: Sequence[Side | None], stated: Side | None
) -> Side | None:
    """Decide the template's side by a vote of names and rows, or by the side ``stated``.

    The stated side overrules the names, unless both sides are present and names tell them apart.
    """
    votes = [own_side(side, flip) for side, flip in zip(claimed, mirrored, strict=True) if side]
    lead = votes.count("right") - votes.count("left")
    voted: Side | None = "right" if lead > 0 else "left" if lead < 0 else None
    if stated and not (voted and len(set(mirrored)) > 1):
        return own_side(stated, mostly(mirrored))
    return voted


def misnamed(records: Sequence[ShapeRecord], side: Side | None) -> list[str]:
    """Return the IDs of the shapes whose name or row gives the side that they are not of."""
    return [
        each.id
        for each in records
        if side and each.stated_side not in (None, own_side(side, each.mirrored))
    ]


def about_misnamed(ids: Sequence[str]) -> Diagnostic:
    """Return the warning that these shapes' stated side is not that of their geometry."""
    return Diagnostic(
        "side_misnamed",
        f"The side given for {listed(ids)} is not the side of the geometry, which was used. "
        "Check for a wrong name or a mirrored scan: "
        "the table row and the person are still matched by the name.",
    )


def side_warnings(records: Sequence[ShapeRecord], side: Side | None) -> list[Diagnostic]:
    """Warn of stated sides that the geometry contradicts, even if it cannot tell which."""
    if wrong := misnamed(records, side):
        return [about_misnamed(wrong)]
    if (
        side is None
        and (some := misnamed(records, "right"))
        and (rest := misnamed(records, "left"))
    ):
        return [
            Diagnostic(
                "sides_contradictory",
                f"The sides given contradict the geometry: those of {listed(some)} are wrong, or "
                f"else those of {listed(rest)}. So the model has no side. Correct them, or give ",
                Option("side"),
                ".",
            )
        ]
    return []


def own_side(side: Side | None, mirrored: bool) -> Side | None:
    """Return the side of a shape that is, or is not, the mirror image of one of this side."""
    return opposite(side) if side and mirrored else side


def mostly(flags: Sequence[bool]) -> bool:
    """Return whether more than half of the flags are set."""
    return 2 * sum(flags) > len(flags)
