"""The model that was last opened or saved, which Slicer's settings keep between runs."""

from __future__ import annotations

from pathlib import Path

import slicer

_KEY = "SurrogateSSM/LastModel"


def remember(path: Path) -> None:
    """Have the panel open this model's file whenever it finds a scene without a model."""
    slicer.app.userSettings().setValue(_KEY, str(path.absolute()))


def last_model() -> Path | None:
    """The file that was last remembered, whether or not it is still there."""
    text = slicer.app.userSettings().value(_KEY)
    return Path(text) if text else None
