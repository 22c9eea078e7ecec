"""Multiple-choice items: the choices in the order that the model sees, and the right one as a letter."""

import hashlib
from collections.abc import Callable, Collection
from typing import Any

from driftwatch.base.text import one_line
from driftwatch.reproduce.items import LETTERS, Item
from driftwatch.reproduce.suites.cells import as_answer, as_structure, as_text
from driftwatch.spec.testset import TestSet


def _texts(written: list[Any]) -> list[str]:
    if len(written) == 1:
        written = as_structure(written[0])
        if isinstance(written, dict) and "".join(written).upper() == LETTERS[: len(written)]:
            written = list(written.values())
        if not isinstance(written, list):
            raise ValueError('its choices are no list. Write them as ["first", "second"], or one to a column.')
    texts = [as_text(choice).strip() for choice in written]
    while texts and not texts[-1]:
        texts.pop()
    if not (all(texts) and 2 <= len(texts) <= len(LETTERS)):
        raise ValueError(f"it needs 2 to {len(LETTERS)} choices, with no blank among them. Fill them in.")
    return texts


def fill(
    item: Item, written: list[Any], own: int | None, test_set: TestSet, others: Callable[[], Collection[str]]
) -> None:
    """`own` is the position of the column that `fields.expected` names, where that is one of the choices.

    `others` gives the ways in which the file's other rows name their right choice.
    """
    texts = _texts(written)
    order = list(range(len(texts)))
    if test_set.shuffle_choices:
        order.sort(key=lambda position: hashlib.sha256(f"{item.id}\n{position}".encode()).digest())
    item.choices = tuple(texts[position] for position in order)
    if item.expected is not None:
        right = _position(as_answer(item.expected), texts, test_set.expected_is, others) if own is None else own
        item.expected = LETTERS[order.index(right)]


def convention_of(expected: Any, written: list[Any]) -> str | None:
    """`letter` or `text`, where the answer names a choice in only that way."""
    try:
        ways = _readings(as_answer(expected), _texts(written)).keys() - {"index"}
    except ValueError:
        return None
    return ways.pop() if len(ways) == 1 else None


def _readings(expected: str, texts: list[str]) -> dict[str, int]:
    spellings = {
        "letter": list(LETTERS[: len(texts)].casefold()),
        "text": [as_answer(text).casefold() for text in texts],
        "index": [str(position) for position in range(len(texts))],
    }
    if expected in texts:  # Choices may differ only in case.
        spellings["text"] = [text.casefold() if text == expected else "" for text in texts]
    return {way: names.index(expected.casefold()) for way, names in spellings.items() if expected.casefold() in names}


def _position(expected: str, texts: list[str], kind: str | None, others: Callable[[], Collection[str]]) -> int:
    readings = _readings(expected, texts)
    found = {readings[way] for way in ([kind] if kind else ["letter", "text"]) if way in readings}
    if len(found) > 1:
        found = {readings[way] for way in others()} or found
    if len(found) == 1:
        return found.pop()
    problem = "names two of its choices" if found else "names none of its choices"
    raise ValueError(
        f"the answer '{one_line(expected, 40)}' {problem}. Mend it, or set test_set.expected_is: letter, index or text."
    )
