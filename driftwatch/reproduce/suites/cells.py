"""Normalizes rows and cells, so that every file format gives the same items. Digests rest on this: never change it."""

import functools
import json
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from driftwatch.base.errors import InputError

MAX_DEPTH = 40

_SEPARATORS = re.compile(r"[\s_\-\ufeff\u200b]+")
_POINT_NUMBER = re.compile(r"[-+]?(\d+|[1-9]\d{0,2}(,\d{3})+)(\.\d+)?")
_COMMA_NUMBER = re.compile(r"[-+]?(\d+|[1-9]\d{0,2}([. \u00a0\u202f]\d{3})+),\d+")

_AMBIGUOUS = re.compile(r"(\D*+)(?<![.,])([1-9]\d{0,2}[.,]\d{3})(\D*+)")
_POINT_GROUPS = re.compile(r"[-+]?[1-9]\d{0,2}(?:\.\d{3}){2,}")
_DECIMAL_MARKS = {
    ",": re.compile(rf"\D*+(?:(?:\d+|\d{{1,3}}(?:[. \u00a0\u202f]\d{{3}})+),\d+|{_POINT_GROUPS.pattern})\D*+"),
    ".": re.compile(r"\D*+(?:(?:\d+|\d{1,3}(?:,\d{3})+)\.\d+|\d{1,3}(?:,\d{3}){2,})\D*+"),
}


class SpelledFloat(float):
    """A JSON number that remembers how it was written: the answer `3.10` is not `3.1`."""

    __slots__ = ("spelling",)

    def __init__(self, spelling: str) -> None:
        self.spelling = spelling


class SheetNumber(str):
    """A worksheet's number as text. Its point is always a decimal point, whatever the column's text cells use."""

    __slots__ = ()


@dataclass(slots=True)
class Row:
    file: str
    number: int
    """The row's number, as an editor or a spreadsheet shows it."""
    index: int
    """The position among the rows that hold data, from 0."""
    cells: dict[str, Any]
    """The cells, by `column_key`."""
    has_semicolons: bool = False
    """Whether the row comes from a CSV file that is separated by semicolons."""

    def error(self, problem: str, fix: str | None = None) -> InputError:
        return InputError(problem, where=f"{self.file}: {self.place}", fix=fix)

    @property
    def place(self) -> str:
        return f"row {self.number}" + ("" if self.number == self.index + 1 else f" (data row {self.index + 1})")


class DuplicateColumn:
    """The placeholder for a cell whose column name occurs twice. That is an error only if the column is used."""


@functools.lru_cache(maxsize=4096)
def column_key(name: str) -> str:
    """Normalize a column name: `Best Answer`, ` best answer ` and `best_answer` are one column."""
    return _SEPARATORS.sub("_", name).strip("_").casefold()


def is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def as_text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell.replace("\r\n", "\n") if "\r" in cell else str(cell)
    if isinstance(cell, SpelledFloat):
        return cell.spelling
    return "" if cell is None else json.dumps(as_data(cell), ensure_ascii=False)


def as_answer(cell: Any) -> str:
    """Return the cell as trimmed text, with `TRUE` (spreadsheets) and `True` (Python) as `true`."""
    text = as_text(cell).strip()
    return text.lower() if len(text) in (4, 5) and text.lower() in ("true", "false") else text


def as_number_text(cell: Any) -> str:
    """Normalize a number: `1,250.50` and `1.250,5` become `1250.5`. Any other text stays as it is."""
    text = as_answer(cell)
    if _POINT_NUMBER.fullmatch(text):
        text = text.replace(",", "")
    elif _COMMA_NUMBER.fullmatch(text):
        text = re.sub(r"[. \u00a0\u202f]", "", text).replace(",", ".")
    else:
        return text
    return (text.rstrip("0").rstrip(".") if "." in text else text).lstrip("+")


def as_value(cell: Any) -> Any:
    """Return a list or an object as plain data, and anything else as text."""
    if isinstance(cell, list | dict):
        return as_data(cell)
    text = as_text(cell)
    return text.lower() if len(text) in (4, 5) and text.lower() in ("true", "false") else text


def as_structure(cell: Any) -> Any:
    """Return the cell like `as_value`, but parse text that holds a JSON list or object."""
    if isinstance(cell, str) and cell.lstrip()[:1] in ("[", "{"):
        try:
            cell = json.loads(cell)
        except (ValueError, RecursionError):
            return as_text(cell)
    return as_value(cell)


def as_data(value: Any, depth: int = 0) -> Any:
    if depth > MAX_DEPTH:
        raise ValueError(f"it is nested deeper than the limit of {MAX_DEPTH} levels. Flatten it.")
    if isinstance(value, list):
        return [as_data(inner, depth + 1) for inner in value]
    if isinstance(value, dict):
        return {key: as_data(inner, depth + 1) for key, inner in value.items()}
    return float(value) if isinstance(value, float) else value


class Conventions:
    """A resolver of ambiguous cells, such as `1,250`, by the convention that the rest of their column follows.

    The file is read once more for each column that has such a cell.
    """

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
