"""Points in Slicer's .fcsv."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from surrogate_ssm.errors import InputError
from surrogate_ssm.io.cells import readings
from surrogate_ssm.io.placed_point import PlacedPoint, stated_system, to_lps
from surrogate_ssm.io.text import read_text

_LABEL, _DESCRIPTION, _STATUS = 11, 12, 14


def read_fcsv_points(path: Path) -> Iterator[PlacedPoint]:
    """The placed points. Slicer 3 wrote ``label,x,y,z,sel,vis`` in RAS, with no such label."""
    text = read_text(path)
    # Slicer can leave a carriage return in the middle of a row.
    lines = text.replace("\r", "").split("\n") if "\n" in text else text.split("\r")
    stated = stated_system(text)
    rows = [(n, line) for n, line in enumerate(lines, 1) if re.match(r'[\s",]*[^\s",#]', line)]
    if not rows and "columns" not in text:
        raise InputError(f"{path} is not a Slicer point list. Save the points again.")
    for number, (line_number, line) in enumerate(rows, 1):
        cells = next(csv.reader([line[: csv.field_size_limit()]]))
        if len(cells) > _STATUS and cells[_STATUS].strip() in ("0", "1", "3"):
            continue
        legacy = len(cells) <= 6 and not stated
        values = [readings(cell).get(".") for cell in cells[1:4]]
        if len(values) != 3 or None in values or not (legacy or len(cells) > _LABEL):
            raise InputError(
                f"{path}, line {line_number}: {line[:60]!r} is not a whole row of a point list. "
                "Save the points from Slicer again."
            )
        system = stated or ("RAS" if legacy else "LPS")
        name = cells[0 if legacy else _LABEL].strip() or str(number)
        description = cells[_DESCRIPTION].strip() if len(cells) > _DESCRIPTION else ""
        yield PlacedPoint(name, to_lps(path, system, np.array(values)), description=description)
