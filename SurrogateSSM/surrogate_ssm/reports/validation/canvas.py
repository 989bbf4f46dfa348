"""Figures in one style, as wide as a journal's page. Matplotlib is imported only to draw."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from io import BytesIO
from typing import TYPE_CHECKING, Any, Literal, get_args

from surrogate_ssm.errors import InputError
from surrogate_ssm.wording import listed

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FigureFormat = Literal["svg", "png"]

WIDTH = 7.0  # inches
BLUE, ORANGE, GREEN, RED, GREY = "#0072b2", "#e69f00", "#009e73", "#d55e00", "#666666"

_STYLE: dict[str, Any] = {
    "font.size": 8,
    "font.sans-serif": ["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans"],
    "axes.titlesize": 9,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "legend.frameon": False,
    "lines.markersize": 4,
    "svg.fonttype": "none",
    "svg.hashsalt": "SurrogateSSM",
    "text.parse_math": False,  # a user's $...$ is not a formula
}


def check_drawing(kind: FigureFormat) -> None:
    """Refuse an unknown format or a missing matplotlib before the long work starts."""
    if kind not in get_args(FigureFormat):
        raise InputError(f"Figures cannot be '{kind}', only {listed(get_args(FigureFormat))}.")
    if not find_spec("matplotlib"):
        raise InputError("Figures need the Python package matplotlib. Install it with pip.")


@contextmanager
def styled() -> Iterator[None]:
    """Apply the report's style to the figures made within, whatever the user's settings."""
    from matplotlib import style

    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def new_figure(height: float, *, arranged: bool = True) -> Figure:
    """Make an empty figure as wide as the page, and ``height`` inches tall."""
    from matplotlib.figure import Figure

    return Figure(figsize=(WIDTH, height), layout="constrained" if arranged else None)


def saved(figure: Figure, kind: str) -> bytes:
    """Encode a figure at 300 dpi. In SVG, text and plots stay vectors."""
    file = BytesIO()
    figure.savefig(file, format=kind, dpi=300, metadata={"Date": None} if kind == "svg" else None)
    return file.getvalue()


def label(text: str, most: int = 34) -> str:
    """Shorten a user's words to one line, without the characters that XML forbids."""
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-((most - 1) // 2) :]}"
