"""A page with numbered figures and tables. All that is given to it is text, and is escaped."""

from base64 import b64encode
from collections.abc import Iterable, Mapping, Sequence
from html import escape

_STYLE = """
@page { margin: 15mm }
body { font: 10.5pt/1.45 system-ui, sans-serif; color: #1b1b1b; background: #fff; margin: 0 auto;
  max-width: 200mm; overflow-wrap: break-word; print-color-adjust: exact }
@media screen { body { padding: 10mm 6mm } .wide { overflow-x: auto } }
h1 { font-size: 19pt; margin: 0 } p, ul { margin: 2mm 0 }
h2 { font-size: 13pt; margin: 9mm 0 2mm; border-bottom: .3mm solid #ccc; break-after: avoid }
nav { font-size: 9pt; margin: 3mm 0 } nav a { margin-right: 3mm; color: #0b57d0 }
.box { border-left: 1mm solid #0072b2; background: #f2f7fb; padding: 1mm 4mm; margin: 3mm 0 }
.alarm { border-color: #b3261e; background: #fdf3f2 }
figure { margin: 5mm 0; break-inside: avoid } img { display: block; width: 100% }
figcaption { font-size: 9pt; color: #333; margin: 1.5mm 0 }
table { border-collapse: collapse; width: 100%; font-size: 8.5pt; border-block: .4mm solid #222;
  font-variant-numeric: tabular-nums }
thead { border-bottom: .2mm solid #222 } tbody tr:nth-child(even) { background: #f5f5f5 }
th, td { padding: .6mm 1.6mm; text-align: right } td + td { white-space: nowrap }
td:first-child, th:first-child { text-align: left; max-width: 55mm }
th[colspan] { text-align: center;
  background: linear-gradient(#888, #888) bottom / 90% 1px no-repeat }
"""


class Page:
    """An HTML page that is written from top to bottom. ``figures`` are SVG files, by name."""

    def __init__(self, title: str, figures: Mapping[str, bytes]) -> None:
        self._title, self._figures = escape(title), figures
        self._parts: list[str] = []
        self._headings: list[str] = []
        self._counts = {"Figure": 0, "Table": 0}

    def heading(self, text: str) -> None:
        """Start a section."""
        self._headings.append(escape(text))
        self._parts.append(f'<h2 id="part-{len(self._headings)}">{escape(text)}</h2>')

    def say(self, *sentences: str) -> None:
        """Add a paragraph."""
        self._parts.append(f"<p>{escape(' '.join(filter(None, sentences)))}</p>")

    def box(self, title: str, items: Sequence[str], *, alarm: bool = False) -> None:
        """Add a list that stands out, unless it is empty."""
        if items:
            lines = "".join(f"<li>{escape(each)}</li>" for each in items)
            style = "box alarm" if alarm else "box"
            self._parts.append(
                f'<div class="{style}"><p><b>{escape(title)}</b></p><ul>{lines}</ul></div>'
            )

    def figure(self, name: str, title: str, legend: str) -> None:
        """Add a numbered figure, if it was drawn."""
        if name in self._figures:
            source = f"data:image/svg+xml;base64,{b64encode(self._figures[name]).decode()}"
            image = f'<img alt="{escape(title)}" src="{source}">'
            self._parts.append(f"<figure>{image}{self._caption('Figure', title, legend)}</figure>")

    def table(
        self,
        title: str,
        legend: str,
        header: Sequence[str],
        rows: Iterable[Sequence[str]],
        spans: Sequence[tuple[str, int]] = (),
    ) -> None:
        """Add a numbered table, if it has rows. ``spans`` are headings over several columns."""
        if not (body := "".join(_row("td", cells) for cells in rows)):
            return
        over = "".join(
            f'<th colspan="{count}">{escape(text)}</th>' if text else "<th></th>" * count
            for text, count in spans
        )
        self._parts.append(
            f'<figure>{self._caption("Table", title, legend)}<div class="wide"><table><thead>'
            f"{over and f'<tr>{over}</tr>'}{_row('th', header)}</thead><tbody>{body}</tbody>"
            "</table></div></figure>"
        )

    def html(self) -> str:
        """Give the whole page as HTML."""
        links = (f'<a href="#part-{n}">{text}</a>' for n, text in enumerate(self._headings, 1))
        return (
            f'<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8"><title>{self._title}'
            '</title><meta name="viewport" content="width=device-width, initial-scale=1">'
            f"<style>{_STYLE}</style></head><body><h1>{self._title}</h1>"
            f"<nav>{' '.join(links)}</nav><main>\n"
            + "\n".join(self._parts)
            + "\n</main></body></html>\n"
        )

    def _caption(self, kind: str, title: str, legend: str) -> str:
        self._counts[kind] += 1
        name = f"{kind} {self._counts[kind]}. {escape(title)}."
        return f"<figcaption><b>{name}</b> {escape(legend)}</figcaption>"


def _row(tag: str, cells: Sequence[str]) -> str:
    return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"
