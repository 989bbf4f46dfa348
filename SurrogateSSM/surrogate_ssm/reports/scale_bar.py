"""The length of a picture's scale bar."""

from math import floor, log10


def round_length(most: float) -> float:
    """The largest of 1, 2 or 5 times a power of ten that is no more than this."""
    decade = 10.0 ** floor(log10(most))
    return max(step * decade for step in (1, 2, 5) if step * decade <= most)
