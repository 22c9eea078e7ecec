"""Reads a multiple-choice item: the choices in the order that the model sees, and the right one as a letter."""

import hashlib
from collections.abc import Callable, Collection
from typing import Any

from driftwatch.base.text import one_line
from driftwatch.reproduce.items import LETTERS, Item
from driftwatch.reproduce.suites.cells import as_answer, as_structure, as_text
from driftwatch.spec.testset import TestSet

_FileConventions = Callable[[], Collection[str]]
"""A function that returns the ways in which the file's rows name their right choice."""


def _texts(cells: list[Any]) -> list[str]:
    if len(cells) == 1:
        cells = as_structure(cells[0])
        if isinstance(cells, dict) and "".join(cells).upper() == LETTERS[: len(cells)]:
            cells = list(cells.values())
        if not isinstance(cells, list):
            raise ValueError('its choices are not a list. Write them as ["first", "second"], or one to a column.')
    texts = [as_text(choice).strip() for choice in cells]
    while texts and not texts[-1]:
        texts.pop()
    if not (all(texts) and 2 <= len(texts) <= len(LETTERS)):
        raise ValueError(f"it needs 2 to {len(LETTERS)} choices, with no blank among them. Fill them in.")
    return texts


def set_choices(
    item: Item, cells: list[Any], right: int | None, test_set: TestSet, file_conventions: _FileConventions
) -> None:
    """Set the item's choices and answer. `right` is its position, if `fields.expected` is one choice's column."""
    texts = _texts(cells)
    order = list(range(len(texts)))
    if test_set.shuffle_choices:
        order.sort(key=lambda position: hashlib.sha256(f"{item.id}\n{position}".encode()).digest())
    item.choices = tuple(texts[position] for position in order)
    if item.expected is not None:
        if right is None:
            right = _position(as_answer(item.expected), texts, test_set.expected_is, file_conventions)
        item.expected = LETTERS[order.index(right)]


def convention_of(expected: Any, cells: list[Any]) -> str | None:
    """Return `letter` or `text` if the answer names a choice in only that way, or else None."""
    try:
        conventions = _readings(as_answer(expected), _texts(cells)).keys() - {"index"}
    except ValueError:
        return None
    return conventions.pop() if len(conventions) == 1 else None


def _readings(expected: str, texts: list[str]) -> dict[str, int]:
    spellings = {
        "letter": list(LETTERS[: len(texts)].casefold()),
        "text": [as_answer(text).casefold() for text in texts],
        "index": [str(position) for position in range(len(texts))],
    }
    if expected in texts:  # Choices may differ only in case.
        spellings["text"] = [text.casefold() if text == expected else "" for text in texts]
    answer = expected.casefold()
    return {convention: names.index(answer) for convention, names in spellings.items() if answer in names}


def _position(expected: str, texts: list[str], kind: str | None, file_conventions: _FileConventions) -> int:
    readings = _readings(expected, texts)
    found = {readings[convention] for convention in ([kind] if kind else ["letter", "text"]) if convention in readings}
    if len(found) > 1:
        found = {readings[convention] for convention in file_conventions()} or found
    if len(found) == 1:
        return found.pop()
    problem = "names two of its choices" if found else "names none of its choices"
    fix = "Correct it, or set test_set.expected_is: letter, index or text."
    raise ValueError(f"the answer '{one_line(expected, 40)}' {problem}. {fix}")
