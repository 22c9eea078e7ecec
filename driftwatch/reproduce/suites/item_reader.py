"""Turns rows into items. Every fault in a row is found here, before any money is spent."""

import functools
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from driftwatch.base.errors import InputError
from driftwatch.base.files import read_bytes
from driftwatch.base.text import one_line, suggest
from driftwatch.reproduce.items import Item, read_confidence
from driftwatch.reproduce.suites import multiple_choice
from driftwatch.reproduce.suites.cells import (
    Conventions,
    DuplicateColumn,
    Row,
    as_answer,
    as_structure,
    as_text,
    as_value,
    column_key,
    is_blank,
)
from driftwatch.reproduce.suites.csv_and_tsv import Layout
from driftwatch.reproduce.suites.rows import MAX_BYTES, read_rows
from driftwatch.spec.testset import RowFilter, TestSet

MAX_ITEMS = 1_000_000
MAX_ID_LENGTH = 200

_ROLES = ("system", "user", "assistant")
_TOOL_KEY = re.compile(r"(?:tool|function)[_-]?(?:call|use|result|response|invocation)|_call$", re.IGNORECASE)


@dataclass(frozen=True)
class RequiredColumns:
    """The columns that the scorer and the templates read from a row."""

    expected: Literal["text", "number", "structure"] | None = "text"
    expected_is_optional: bool = False
    hidden: dict[str, str] = field(default_factory=dict)
    """The columns that the scorer requires, by their role. They fill `Item.hidden`."""
    optional: dict[str, str] = field(default_factory=dict)
    """The columns that the scorer uses if they are there, by their role."""
    answers: frozenset[str] = frozenset()
    """Columns that are not read, but that give the answer away in such sets. Templates may not use them."""
    choices: bool = False
    """Whether a column `choices` is read without being named in the protocol."""
    shown: frozenset[str] = frozenset()
    input: bool = True
    context: dict[str, bool] = field(default_factory=dict)
    """Columns that must exist but may be blank, each with whether it holds numbers."""


class _ColumnUse(NamedTuple):
    """Why a column is required: a `key` of the protocol names it, or a `reader` such as the scorer needs it."""

    key: str | None = None
    reader: str | None = None


class ItemReader:
    def __init__(self, test_set: TestSet, needs: RequiredColumns) -> None:
        self.test_set, self.needs = test_set, needs
        fields = test_set.fields
        self.column = {role: column_key(name) for role, name in fields if isinstance(name, str)}
        self.choices = tuple(map(column_key, fields.choices))
        self.hidden = {role: column_key(name) for role, name in (needs.hidden | needs.optional).items()}
        self.filters = {column_key(name): wanted for name, wanted in test_set.where.items()}
        roles = ["input"] * needs.input + ["expected"] * bool(needs.expected and not needs.expected_is_optional)
        optional = ("id", "slice", "follow_ups", "confidence")  # These are required once the protocol renames them.
        roles += [role for role in optional if getattr(fields, role) not in (role, None)]
        self.required = {self.column[role]: _ColumnUse(key=f"test_set.fields.{role}") for role in roles}
        self.required |= dict.fromkeys(self.choices, _ColumnUse(key="test_set.fields.choices"))
        self.required |= dict.fromkeys(self.filters, _ColumnUse(key="test_set.where"))
        self.required |= {self.hidden[role]: _ColumnUse(reader="scorer") for role in needs.hidden}
        self.required |= {column_key(name): _ColumnUse(reader="template") for name in sorted(needs.shown)}
        self.required |= dict.fromkeys(needs.context, _ColumnUse(reader="protocol"))

    @property
    def layout(self) -> Layout:
        wanted = frozenset((*self.required, *self.column.values()))
        return Layout(wanted, self.test_set.columns, self.test_set.sheet, frozenset(self.required))

    def read(
        self, rows: Callable[[], Iterable[Row]], part: str | None, *, filtered: bool = True
    ) -> Iterator[tuple[Row, Item | None]]:
        """Yield each row with its item, or None if `test_set.where` drops it. Each call of `rows` rereads the file."""
        conventions = Conventions(rows)
        taken: dict[str, tuple[int, int]] = {}
        unseen, has_ids, first = list(self.required), False, None
        for row in rows():
            if first is None:
                first, has_ids = row, self.column["id"] in row.cells
            if unseen:
                unseen = [name for name in unseen if name not in row.cells]
            if row.index >= MAX_ITEMS:
                raise row.error(f"is past the limit of {MAX_ITEMS:,} items", "Split the suite.")
            try:
                is_kept = not (filtered and self.filters) or self._is_kept(row, conventions)
                item = self._item(row, self._id(row, has_ids), part, conventions) if is_kept else None
            except ValueError as error:
                raise row.error(str(error)) from None
            if item is not None:
                if item.id in taken:
                    earlier = Row(row.file, *taken[item.id], {}).place
                    raise row.error(f"duplicate id '{item.id}': {earlier} has it too", "Give each item its own id.")
                taken[item.id] = row.number, row.index
            yield row, item
        if first and unseen:
            raise self._no_column(first, unseen[0])

    def _no_column(self, row: Row, name: str) -> InputError:
        known = [one_line(key, 40) for key in list(row.cells)[:20]]
        key, reader = self.required.get(name, _ColumnUse())
        fix = suggest(name, known) + (f" Name the right one in {key}." if key else "")
        return row.error(f"there is no column '{name}'" + (f", which the {reader} needs" if reader else ""), fix)

    def _cell(self, row: Row, name: str, *, needed: bool = False) -> Any:
        cell = row.cells.get(name)
        if cell is DuplicateColumn:
            raise row.error(f"there are two columns '{name}'", "Rename one.")
        if needed and (is_blank(cell) or cell != cell):  # Data frames write NaN for a blank.
            if name not in row.cells:
                raise self._no_column(row, name)
            raise row.error(f"'{name}' is blank", "Fill it in, or remove the row.")
        return cell if cell == cell else None

    def _is_kept(self, row: Row, conventions: Conventions) -> bool:
        for name, wanted in self.filters.items():
            text = as_answer(self._cell(row, name))
            if wanted.one_of and text not in wanted.one_of:
                return False
            has_bounds = wanted.at_least is not None or wanted.at_most is not None
            if has_bounds and not (text and _is_within(conventions.number(row, name), wanted)):
                return False
        return True

    def _id(self, row: Row, has_ids: bool) -> str:
        if not has_ids:
            if self.column["id"] in row.cells:
                raise ValueError("has an id, but the first row has none. Give every row an id.")
            return str(row.index)
        text = as_text(self._cell(row, self.column["id"], needed=True)).strip()
        if len(text) > MAX_ID_LENGTH or one_line(text).split() != text.split() or "\n" in text:
            raise ValueError(f"its id is not one line of at most {MAX_ID_LENGTH} characters. Shorten it.")
        return text

    def _item(self, row: Row, item_id: str, part: str | None, conventions: Conventions) -> Item:
        needs, column = self.needs, self.column
        item = Item(f"{part}/{item_id}" if part else item_id, "", part=part)
        label = self._cell(row, column["slice"])
        item.slice = part if is_blank(label) else sys.intern(as_answer(label))
        input_cell = self._cell(row, column["input"], needed=needs.input)
        _set_input(item, input_cell, self._cell(row, column["follow_ups"]))
        if needs.expected:
            expected = self._cell(row, column["expected"], needed=not needs.expected_is_optional)
            is_text_list = isinstance(expected, list) and all(isinstance(entry, str) for entry in expected)
            if is_text_list and needs.expected != "structure":
                raise ValueError("its answer is a list. Write one text, or use `exact` with 'any_of: true'.")
            if not is_blank(expected):
                is_number = needs.expected == "number"
                item.expected = conventions.number(row, column["expected"]) if is_number else self._answer(expected)
        if names := self.choices or ("choices",) * (needs.choices and "choices" in row.cells):
            self._fill_choices(item, row, names, conventions)
        if needs.shown:
            item.shown = {name: as_value(self._cell(row, column_key(name))) for name in needs.shown}
        if self.hidden:
            found = {role: self._cell(row, name, needed=role in needs.hidden) for role, name in self.hidden.items()}
            item.hidden = {role: as_structure(cell) for role, cell in found.items() if not is_blank(cell)}
        if needs.context:
            found = {name: cell for name in needs.context if not is_blank(cell := self._cell(row, name))}
            item.context = {
                name: conventions.number(row, name) if needs.context[name] else as_structure(cell)
                for name, cell in found.items()
            }
        if column.get("confidence") in row.cells:
            item.confidence = _confidence(as_answer(self._cell(row, column["confidence"])))
        return item

    def _answer(self, cell: Any) -> Any:
        value = as_structure(cell) if self.needs.expected == "structure" else as_text(cell)
        return as_answer(value) if isinstance(value, str) else value

    def _fill_choices(self, item: Item, row: Row, names: tuple[str, ...], conventions: Conventions) -> None:
        answers = self.column["expected"]

        def convention_of(other: Row) -> str | None:
            answer, *written = (self._cell(other, name) for name in (answers, *names))
            return multiple_choice.convention_of(answer, written)

        right = names.index(answers) if answers in names else None
        written = [self._cell(row, name) for name in names]
        file_conventions = functools.partial(conventions.observed, "right choice", convention_of)
        multiple_choice.set_choices(item, written, right, self.test_set, file_conventions)


def _confidence(text: str) -> float | None:
    """Parse a confidence cell. A word such as "high" is ignored, but a wrong number is an error."""
    if (chance := read_confidence(text)) is None and any(map(str.isdigit, text)):
        fix = "Write 0.8 or 80%, or leave the column out with 'confidence: null' under test_set.fields."
        raise ValueError(f"its confidence '{one_line(text, 40)}' is no chance from 0 to 1. {fix}")
    return chance


def _is_within(text: str, wanted: RowFilter) -> bool:
    try:
        number = float(text)
    except ValueError:
        return False
    too_low = wanted.at_least is not None and number < wanted.at_least
    return not too_low and (wanted.at_most is None or number <= wanted.at_most)


def items_in(path: Path) -> list[Item]:
    """Read a suite's file without a protocol, using the default column names."""
    reader = ItemReader(TestSet(source=path.name), RequiredColumns(expected_is_optional=True))
    rows = functools.partial(read_rows, read_bytes(path, MAX_BYTES), str(path), reader.layout)
    return [item for _, item in reader.read(rows, None) if item]


def _set_input(item: Item, cell: Any, follow_ups: Any) -> None:
    """Set the item's input, history and follow-ups. `cell` is a text, a list of turns, or a list of messages."""
    parsed = as_structure(cell) if isinstance(cell, str) and cell.startswith("[") else cell
    if _has_tool_calls(parsed):
        fix = "Write them into the messages' text, or end the conversation before the first call."
        raise ValueError(f"its conversation holds tool calls or their results, which cannot be sent. {fix}")
    if _are_messages(parsed):
        _fill_from_messages(item, [(str(message["role"]).lower(), _turn(message["content"])) for message in parsed])
    elif isinstance(cell, list) and cell and all(isinstance(turn, str) for turn in cell):
        item.input, item.follow_ups = _turn(cell[0]), tuple(map(_turn, cell[1:]))
    else:
        item.input = as_text(cell)
    if not is_blank(follow_ups):
        later = as_structure(follow_ups)
        item.follow_ups += tuple(map(_turn, later if isinstance(later, list) else [later]))


def _are_messages(value: Any) -> bool:
    if not value or not isinstance(value, list):
        return False
    return all(isinstance(message, dict) and {"role", "content"} <= message.keys() for message in value)


def _has_tool_calls(value: Any) -> bool:
    messages = [entry for entry in value if isinstance(entry, dict)] if isinstance(value, list) else []
    if not any(str(message.get("role")).lower() == "user" for message in messages):
        return False
    bodies = [message.get(key) for message in messages for key in ("content", "parts")]
    lists = [body for body in bodies if isinstance(body, list)]
    return any(map(_is_tool_part, [*messages, *(part for parts in lists for part in parts if isinstance(part, dict))]))


def _is_tool_part(part: dict[str, Any]) -> bool:
    """Return whether a message, or a part of one, is a tool call or a tool's result in any API's format."""
    names = [str(part.get("type")), *(key for key, value in part.items() if value)]
    return str(part.get("role")).lower() in ("tool", "function") or any(map(_TOOL_KEY.search, names))


def _turn(content: Any) -> str:
    if is_blank(content) or isinstance(content, list | dict):
        raise ValueError("one of its messages is blank or is not text. Give each message a text.")
    return as_text(content)


def _fill_from_messages(item: Item, messages: list[tuple[str, str]]) -> None:
    roles = [role for role, _ in messages]
    if unknown := [role for role in roles if role not in _ROLES]:
        raise ValueError(f"a message has the role '{unknown[0]}'. Use one of: {', '.join(_ROLES)}.")
    if roles[-1] != "user":
        raise ValueError("its conversation does not end with the user. Move the last reply to 'expected'.")
    if "system" in roles[1:]:
        raise ValueError("a system message stands inside its conversation. Put it first.")
    # The user's messages after the last written reply are each answered by the model.
    start = max((position for position, role in enumerate(roles, 1) if role != "user"), default=0)
    item.history, item.input = tuple(messages[:start]), messages[start][1]
    item.follow_ups = tuple(text for _, text in messages[start + 1 :])
