"""The manual's pages, and the code blocks, commands, headings and links in them."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

_FENCE = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Block:
    language: str
    line: int
    """Of the opening fence, from 1."""
    code: str


@dataclass(frozen=True)
class Page:
    name: str
    """Its path from the top of the repository."""
    text: str

    @property
    def path(self):
        return ROOT / self.name

    @property
    def blocks(self):
        return [
            Block(
                found[2],
                self.text.count("\n", 0, found.start()) + 1,
                re.sub(f"(?m)^{found[1]}", "", found[3]),
            )
            for found in _FENCE.finditer(self.text)
        ]

    @property
    def prose(self):
        return _FENCE.sub("", self.text)

    @property
    def spans(self):
        """The code inside its sentences and tables."""
        return [" ".join(each.split()) for each in re.findall(r"`([^`]+)`", self.prose)]

    @property
    def anchors(self):
        """As GitHub makes them of the headings."""
        headings = re.findall(r"(?m)^#+ (.*)", self.prose)
        return [re.sub(r"[^\w\- ]", "", each.lower()).replace(" ", "-") for each in headings]

    @property
    def links(self):
        """The path and the anchor of each link or picture that stays in the repository."""
        return [
            ((self.path.parent / path).resolve() if path else self.path, anchor)
            for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", self.prose)
        ]


def commands(code):
    """The words of each command in some lines of shell, less any folder before the program."""
    for line in code.replace("\\\n", "").splitlines():
        for command in line.split("&&"):
            if words := shlex.split(command, comments=True):
                yield [Path(words[0]).name, *words[1:]]


PAGES = {
    name: Page(name, (ROOT / name).read_text(encoding="utf-8"))
    for name in [
        "README.md",
        *sorted(path.relative_to(ROOT).as_posix() for path in ROOT.glob("docs/**/*.md")),
    ]
}
