"""Multiple-choice items: the choices in the order that the model sees, and the right one as a letter."""

import hashlib
from typing import Any

from driftwatch.base.text import one_line
from driftwatch.reproduce.items import LETTERS, Item
from driftwatch.reproduce.suites.cells import as_answer, as_structure, as_text
from driftwatch.spec.testset import TestSet


def fill(item: Item, written: list[Any], own: int | None, test_set: TestSet) -> None:
    """`own` is the position of the column that `fields.expected` names, where that is one of the choices."""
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
    order = list(range(len(texts)))
    if test_set.shuffle_choices:
        order.sort(key=lambda position: hashlib.sha256(f"{item.id}\n{position}".encode()).digest())
    item.choices = tuple(texts[position] for position in order)
    if item.expected is not None:
        right = _position(as_answer(item.expected), texts, test_set.expected_is) if own is None else own
        item.expected = LETTERS[order.index(right)]


def _position(expected: str, texts: list[str], kind: str | None) -> int:
    spellings = {
        "letter": list(LETTERS[: len(texts)].casefold()),
        "text": [as_answer(text).casefold() for text in texts],
        "index": [str(position) for position in range(len(texts))],
    }
    if expected in texts:  # Choices may differ only in case.
        spellings["text"] = [text.casefold() if text == expected else "" for text in texts]
    kinds = [kind] if kind else ["letter", "text"]
    found = {spellings[one].index(expected.casefold()) for one in kinds if expected.casefold() in spellings[one]}
    if len(found) == 1:
        return found.pop()
    problem = "names two of its choices" if found else "names none of its choices"
    raise ValueError(
        f"the answer '{one_line(expected, 40)}' {problem}. Mend it, or set test_set.expected_is: letter, index or text."
    )
