"""Deciding which side a model is of. Geometry alone only tells which shapes are mirror images."""

from collections.abc import Sequence

from surrogate_ssm.anatomy.side import Side, opposite


def side_of_template(
    mirrored: Sequence[bool], claimed: Sequence[Side | None], stated: Side | None
) -> Side | None:
    """By a vote of the shapes' names and rows, or by the side ``stated`` for most of the shapes.

    The stated side overrules the names, unless both sides are present and names tell them apart.
    """
    votes = [own_side(side, flip) for side, flip in zip(claimed, mirrored, strict=True) if side]
    lead = votes.count("right") - votes.count("left")
    voted: Side | None = "right" if lead > 0 else "left" if lead < 0 else None
    if stated and not (voted and len(set(mirrored)) > 1):
        return own_side(stated, mostly(mirrored))
    return voted


def own_side(side: Side | None, mirrored: bool) -> Side | None:
    """The side of a shape that is, or is not, the mirror image of one of this side."""
    return opposite(side) if side and mirrored else side


def mostly(flags: Sequence[bool]) -> bool:
    """Whether more than half are set."""
    return 2 * sum(flags) > len(flags)
