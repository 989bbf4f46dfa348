"""The command's messages in the words of Slicer."""

import re
from collections.abc import Mapping
from typing import Any

from SurrogateSSMLib.scene.vocabulary import for_slicer

_FLAGS = {
    "--side": "the side",
    "a --surface": "a partial surface",
    "--points": "points",
    "with --points": "in a point list",
    "`build --images`": "training images",
    "Use its measurements.csv, or the": "Use the results that it came with, or the",
}


def reworded(text: str, names: Mapping[str, str] | None = None) -> str:
    """A message of the command's, without its flags, with RAS, and with nodes' names for files'."""
    text = for_slicer(text)
    text = re.sub(
        r"LPS \((-?\d+), (-?\d+),", lambda at: f"RAS ({-int(at[1])}, {-int(at[2])},", text
    )
    words = {**_FLAGS, **(names or {})}
    pattern = "|".join(map(re.escape, sorted(words, key=len, reverse=True)))
    return re.sub(pattern, lambda found: words[found[0]], text)


def reworded_summary(
    summary: Mapping[str, Any], names: Mapping[str, str] | None = None
) -> dict[str, Any]:
    """With its reasons and warnings `reworded`."""
    texts = {
        key: [reworded(each, names) for each in summary[key]] for key in ("reasons", "warnings")
    }
    return {**summary, **texts}
