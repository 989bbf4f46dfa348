"""What the text of one table cell means: a blank, a number, or words."""

import math
import re
import unicodedata

_BLANKS = {"", "-", "--", "–", "\N{EM DASH}", ".", "?", "na", "n/a", "n.a.", "#n/a", "<na>", "nan"}
_BLANKS |= {"null", "missing", "unknown", "unk", "n/k", "n.k.", "n.d.", "unbekannt", "k.a."}
_BLANKS |= {f"not {word}" for word in ("known", "recorded", "available", "stated", "measured")}

_GROUPS = {".": "[, '\N{RIGHT SINGLE QUOTATION MARK}]", ",": "[. '\N{RIGHT SINGLE QUOTATION MARK}]"}
_NUMBERS = {
    mark: re.compile(rf"[+-]?(\d+|[1-9]\d{{0,2}}({group}\d{{3}})+)?([{mark}]\d*)?(e[+-]?\d+)?")
    for mark, group in _GROUPS.items()
}


def fold(text: str) -> str:
    """The text in one letter case and Unicode form, with single spaces between its words."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def words(text: str) -> tuple[str, ...]:
    """The runs of letters and digits in the folded text."""
    return tuple(re.findall(r"[^\W_]+", fold(text)))


def is_blank(text: str) -> bool:
    """Whether the text is empty or a marker for a missing value, such as ``NA`` or ``-``."""
    return fold(text) in _BLANKS


def readings(text: str) -> dict[str, float]:
    """The finite number that the text spells under each decimal mark, "." and ",", that fits it.

    ``1,5`` has one reading, ``15`` two equal ones, ``1,500`` two different ones, a word none.
    """
    text = fold(text).replace("−", "-")
    found = {}
    for mark, pattern in _NUMBERS.items():
        if pattern.fullmatch(text) and re.match(r"[+-]?[.,]?\d", text):
            value = float(re.sub(_GROUPS[mark], "", text).replace(",", "."))
            if math.isfinite(value):
                found[mark] = value
    return found
