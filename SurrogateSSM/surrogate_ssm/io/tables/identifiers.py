"""Columns that say who someone is or when they came, and so belong in no model."""

import re
from collections.abc import Sequence
from hashlib import sha256

from surrogate_ssm.io.tables.cells import fold
from surrogate_ssm.model.quantities import title_words

_PERSONAL = re.compile(
    r"\b(mrn|ssn|nhs|uid|dob|birthday|birthdate|born|date|accession|surname|initials|address|postcode"
    r"|zip|(tele)?phone|e ?mail|geburtsdatum|(patient|first|last|full|family) (s )?name)\b"
)
_NUMBERING = re.compile(r"\b(id|identifier|no|nr|num|number|code|record|chart)$")
_AMOUNT = re.compile(r"volume|\bvol\b|area|count|voxels|\bmm\b")
_MONTH = (
    r"(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?"
    r"|oct(ober)?|(nov|dec)(ember)?)\.?"
)
_DATE = re.compile(
    rf"(\d{{1,4}}([-/.]) ?\d\d?\2 ?\d{{1,4}}|(\d\d?\.?[ -]?)?{_MONTH}[ -]?(\d\d?,? )?\d{{2,4}}"
    r"|\d\d?/\d{4}|(19|20)\d\d-\d\d)([ t,]+\d\d?:\d\d.*)?"
)
_DAY_COUNT = re.compile(r"[34]\d{4}(\.0)?")  # a spreadsheet's date, from 1982 to 2036
_SERIAL = re.compile(r"[a-z]*-?(\d{6,}(\.0)?|\d{2,4}([ -]\d{2,4}){2,})")
_RECORD_OR_NAME = re.compile(r"\d{5}|\d[ -]\d+[ -]\d|[^\W\d_]{2}[ ,^]+[^\W\d_]{2}")


def identifies(name: str, unit: str, entries: Sequence[str]) -> bool:
    """By the column's title, or by its filled cells, of which ``entries`` has one for each person.

    A number with a unit is a measurement, and a site's number is shared by many people.
    """
    title, cells = " ".join(title_words(name)), [*map(fold, entries)]

    def mostly(pattern: re.Pattern[str]) -> bool:
        return 2 * sum(bool(pattern.fullmatch(cell)) for cell in cells) > len(cells)

    if _PERSONAL.search(title) or mostly(_DATE):
        return True
    if unit or _AMOUNT.search(title):
        return False
    if mostly(_SERIAL) or all(map(_DAY_COUNT.fullmatch, cells)):
        return True
    is_own = len(set(cells)) > 0.75 * len(cells)
    return is_own and bool(_NUMBERING.search(title))


def pseudonym(person: str, shape_id: str) -> str:
    """A code in place of a record number or full name that the shape's own ID does not show.

    One of them always gives one code, so that the person's shapes in two models still meet.
    """
    if fold(person) in fold(shape_id) or not _RECORD_OR_NAME.search(person):
        return person
    return f"person-{sha256(fold(person).encode()).hexdigest()[:10]}"
