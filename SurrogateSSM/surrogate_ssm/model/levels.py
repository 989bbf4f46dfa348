"""The spellings of one level of a category, in a table or as a user gives it."""

import re
import unicodedata
from collections.abc import Iterable

_MALE = ("male", "man", "männlich", "m")
_FEMALE = ("female", "woman", "weiblich", "f", "w")
_SYNONYMS = (
    _MALE,
    _FEMALE,
    ("yes", "true", "ja", "y"),
    ("no", "false", "nein", "n"),
    ("left", "lt", "l"),
    ("right", "rt", "r"),
    ("positive", "pos", "+"),
    ("negative", "neg", "-"),
)
_MEANINGS = {word: group[0] for group in _SYNONYMS for word in group}
_BETWEEN_WORDS = re.compile(r"(?<=[^\W\d_])[\s_-]+(?=[^\W_])")


def spelling(text: str) -> str:
    """Without letter case, a final full stop, or the spaces and hyphens after a word."""
    words = unicodedata.normalize("NFKC", text).casefold().split()
    return _BETWEEN_WORDS.sub("", " ".join(words)).removesuffix(".")


def meaning(text: str) -> str | None:
    """``yes`` for ``Y`` or ``TRUE``, and so for a sex, a side or a test's result."""
    return _MEANINGS.get(spelling(text))


def level_keys(texts: Iterable[str]) -> dict[str, str]:
    """For each text, a key that the spellings of one level share.

    A single letter is short for a word only beside such a word: ``W`` and ``F`` may be weekdays.
    """
    spellings = {text: spelling(text) for text in texts}
    spelled_out = {meaning(each) for each in spellings.values() if len(each) > 1}
    return {
        text: word if (word := meaning(each)) and word in spelled_out else each
        for text, each in spellings.items()
    }
