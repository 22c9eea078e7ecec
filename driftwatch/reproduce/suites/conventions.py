"""What a cell means where it can be read in two ways: the other cells of its column decide."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from driftwatch.reproduce.suites.cells import Row, SheetNumber, as_answer, as_number_text

_EITHER_WAY = re.compile(r"(\D*+)(?<![.,])([1-9]\d{0,2}[.,]\d{3})(\D*+)")
_POINT_GROUPS = re.compile(r"[-+]?[1-9]\d{0,2}(?:\.\d{3}){2,}")
_DECIMAL_MARKS = {
    ",": re.compile(rf"\D*+(?:(?:\d+|\d{{1,3}}(?:[. \u00a0\u202f]\d{{3}})+),\d+|{_POINT_GROUPS.pattern})\D*+"),
    ".": re.compile(r"\D*+(?:(?:\d+|\d{1,3}(?:,\d{3})+)\.\d+|\d{1,3}(?:,\d{3}){2,})\D*+"),
}


class Conventions:
    """Those of one file. It is read once more for each column in which a doubt comes up."""

    def __init__(self, rows: Callable[[], Iterable[Row]]) -> None:
        self._rows = rows
        self._shown: dict[str, dict[str, str]] = {}

    def shown(self, topic: str, convention_of: Callable[[Row], str | None]) -> dict[str, str]:
        """Each convention that some row follows beyond doubt, with the place of the first such row."""
        if topic not in self._shown:
            found = self._shown[topic] = {}
            for row in self._rows():
                if (convention := convention_of(row)) and convention not in found:
                    found[convention] = row.place
        return self._shown[topic]

    def number(self, row: Row, column: str) -> str:
        """The cell with a decimal point. By itself, `1,250` is 1250 and `1.250` is 1.25."""
        cell = row.cells.get(column)
        if _POINT_GROUPS.fullmatch(text := _typed(cell)):
            return as_number_text(text.replace(".", ""))
        if not (unclear := _EITHER_WAY.fullmatch(text)):
            return as_number_text(cell)
        marks = self.shown(f"decimal mark of {column}", lambda other: _decimal_mark(other.cells.get(column)))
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


def _typed(cell: Any) -> str:
    """Empty for a cell that the file holds as a number."""
    return as_answer(cell) if isinstance(cell, str) and not isinstance(cell, SheetNumber) else ""


def _decimal_mark(cell: Any) -> str | None:
    if _EITHER_WAY.fullmatch(text := _typed(cell)):
        return None
    return next((mark for mark, form in _DECIMAL_MARKS.items() if form.fullmatch(text)), None)
