"""Who a shape is: the person and the side that its ID names."""

import re
from dataclasses import dataclass

from surrogate_ssm.anatomy.side import Side
from surrogate_ssm.io.suffixes import SHAPE_SUFFIXES
from surrogate_ssm.io.tables.cells import fold

_SIDES: dict[str, Side] = {
    "l": "left",
    "lt": "left",
    "left": "left",
    "r": "right",
    "rt": "right",
    "right": "right",
}
_SIDE_WORD = re.compile(
    rf"(?<![^\W_])(?i:{'|'.join(_SIDES)})(?![^\W_])"  # z001_L, femur right 3
    r"|(?<=\d)[LR](?![^\W_])"  # z001L
    r"|(?:Left|Right)(?![a-z])"  # LeftFemur3
)
_EXTENSION = re.compile(rf"({'|'.join(map(re.escape, SHAPE_SUFFIXES))})$", re.IGNORECASE)


@dataclass(frozen=True)
class Identity:
    """A person and, where it is known, the side of their body."""

    person: str
    side: Side | None


def parse_side(text: str) -> Side | None:
    """The side that ``L``, ``Lt``, ``left``, ``R``... names in any case; None for other text."""
    return _SIDES.get(fold(text).rstrip("."))


def identify(shape_id: str) -> Identity:
    """Split an ID such as ``z001_L`` or ``L_Femur_11`` into its side word and the rest.

    An ID that names no side, or both, is the person as it stands.
    """
    shape_id = shape_id.strip()
    sides = {parse_side(word) for word in _SIDE_WORD.findall(shape_id)}
    if len(sides) != 1:
        return Identity(shape_id, None)
    person = re.sub(rf"(?:{_SIDE_WORD.pattern})[\W_]*", "", shape_id).rstrip(" _-.([")
    return Identity(person or shape_id, sides.pop())


def bare_id(cell: str) -> str:
    """The ID in a cell that may hold a file's name or path, or a whole number such as ``7.0``."""
    stem, is_file = _EXTENSION.subn("", cell.strip())
    return re.split(r"[/\\]", stem)[-1] if is_file else re.sub(r"^(\d+)[.,]0+$", r"\1", stem)
