"""Stands in for `slicer.i18n`, and can mark what passes through it."""

import re
from contextlib import contextmanager

_seen = set()
_marks = ["", ""]


def tr(text):
    _seen.add(text)
    return text.join(_marks)


def translate(_context, text):
    return tr(text)


@contextmanager
def marking():
    _marks[:] = "⟦⟧"
    try:
        yield
    finally:
        _marks[:] = "", ""


def unmarked(text):
    return re.sub("[⟦⟧]", "", text)


def is_translated(text):
    """Whether it has no word outside the marks. Text translated on import has none, but is seen."""
    rest, count = text, 1
    while count:
        rest, count = re.subn("⟦[^⟦⟧]*⟧|<[^<>]*>", "", rest)
    return text in _seen or not re.search(r"[^\W\d_]{3}", rest)
