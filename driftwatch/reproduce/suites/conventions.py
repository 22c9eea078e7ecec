"""Resolves an ambiguous cell, such as `1,250`, from the convention that the rest of its column follows."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from driftwatch.reproduce.suites.cells import Row, SheetNumber, as_answer, as_number_text

_AMBIGUOUS = re.compile(r"(\D*+)(?<![.,])([1-9]\d{0,2}[.,]\d{3})(\D*+)")
_POINT_GROUPS = re.compile(r"[-+]?[1-9]\d{0,2}(?:\.\d{3}){2,}")
_DECIMAL_MARKS = {
    ",": re.compile(rf"\D*+(?:(?:\d+|\d{{1,3}}(?:[. \u00a0\u202f]\d{{3}})+),\d+|{_POINT_GROUPS.pattern})\D*+"),
    ".": re.compile(r"\D*+(?:(?:\d+|\d{1,3}(?:,\d{3})+)\.\d+|\d{1,3}(?:,\d{3}){2,})\D*+"),
}


class Conventions:
    """The conventions of one file. The file is read once more for each column that has an ambiguous cell."""

    def __init__(self, rows: Callable[[], Iterable[Row]]) -> None:
        self._rows = rows
        self._observed: dict[str, dict[str, str]] = {}

    def observed(self, topic: str, convention_of: Callable[[Row], str | None]) -> dict[str, str]:
        """Return each convention that some row clearly follows, with the place of the first such row."""
        if topic not in self._observed:
            found = self._observed[topic] = {}
            for row in self._rows():
                if (convention := convention_of(row)) and convention not in found:
                    found[convention] = row.place
        return self._observed[topic]

    def number(self, row: Row, column: str) -> str:
        """Return the cell's number with a decimal point. By default, `1,250` is 1250 and `1.250` is 1.25."""
        cell = row.cells.get(column)
        if _POINT_GROUPS.fullmatch(text := _typed_text(cell)):
            return as_number_text(text.replace(".", ""))
        if not (unclear := _AMBIGUOUS.fullmatch(text)):
            return as_number_text(cell)
        marks = self.observed(f"decimal mark of {column}", lambda other: _decimal_mark(other.cells.get(column)))
        before, amount, after = unclear.groups()
        if marks.keys() == {","}:
            return as_number_text(before + amount.replace(".", "").replace(",", ".") + after)
        if len(marks) > 1:
            reason = f"{marks[',']} has a decimal comma and {marks['.']} a decimal point"
        elif not marks and row.has_semicolons:
            reason = "files with semicolons often have decimal commas"
        else:
            return as_number_text(cell)
        readings = f"{re.sub('[.,]', '', amount)} or {amount.replace(',', '.')}0"
        raise ValueError(f"its {column} '{text}' can be read in two ways, since {reason}. Write {readings}.")


def _typed_text(cell: Any) -> str:
    """Return the cell's text, or nothing for a cell that the file stores as a number."""
    return as_answer(cell) if isinstance(cell, str) and not isinstance(cell, SheetNumber) else ""


def _decimal_mark(cell: Any) -> str | None:
    if _AMBIGUOUS.fullmatch(text := _typed_text(cell)):
        return None
    return next((mark for mark, form in _DECIMAL_MARKS.items() if form.fullmatch(text)), None)
