"""Left and right."""

from typing import Literal

Side = Literal["left", "right"]


def opposite(side: Side) -> Side:
    """The other side."""
    return "left" if side == "right" else "right"
