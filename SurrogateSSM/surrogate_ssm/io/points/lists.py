"""Point names that Slicer makes of a list's name and a number, where several lists were merged.

A list is often named after its specimen, so ``skull3_LM-5`` and ``skull7_LM-5`` are one landmark.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher

_IN_A_LIST = re.compile(r"(.+)[-_]0*(\d+)")
_WORD = re.compile(r"[^\W_]+")


def as_listed_in(names: Sequence[str], usual: Sequence[str]) -> list[str]:
    """The names, with each list that the ``usual`` names lack called as its counterpart there.

    That is a list of the same numbers which these lack: the most alike in name, or else the first.
    """
    ours, theirs = _lists(names), _lists(usual)
    pairs = [
        (own, other)
        for own in ours
        for other in theirs
        if own not in theirs and other not in ours and ours[own].keys() == theirs[other].keys()
    ]
    renamed, taken = dict[str, str](), set[tuple[str, int]]()
    for own, other in sorted(pairs, key=lambda pair: -_likeness(*pair)):
        if taken.isdisjoint(both := {(own, 0), (other, 1)}):
            taken |= both
            renamed |= {name: theirs[other][number] for number, name in ours[own].items()}
    return [renamed.get(name, name) for name in names]


def without_the_specimen(names: Sequence[str], everyones: Sequence[Iterable[str]]) -> list[str]:
    """The names, with only those words of each list's name that most specimens have in theirs."""
    uses = Counter(word for each in everyones for word in {*_WORD.findall(" ".join(_lists(each)))})
    lists, renamed, titles = _lists(names), dict[str, str](), set[str]()
    for place, (title, points) in enumerate(lists.items(), 1):
        words = _WORD.findall(title)
        shared = [word for word in words if 2 * uses[word] > len(everyones)]
        if shared != words:
            new = "_".join(shared)
            new = f"{new}_list{place}".lstrip("_") if not new or new in {*titles, *lists} else new
            titles.add(new)
            renamed |= {name: f"{new}-{number}" for number, name in points.items()}
    return [renamed.get(name, name) for name in names]


def _lists(names: Iterable[str]) -> dict[str, dict[str, str]]:
    """By the name of each list of several points, their names by their numbers."""
    lists = defaultdict[str, dict[str, str]](dict)
    for name in names:
        if found := _IN_A_LIST.fullmatch(name):
            lists[found[1]][found[2]] = name
    return {title: points for title, points in lists.items() if len(points) > 1}


def _likeness(first: str, second: str) -> float:
    """Of two lists' names. Their digits are the specimen's."""
    return SequenceMatcher(a=re.sub(r"\d", "", first), b=re.sub(r"\d", "", second)).ratio()
