"""One task of a test set, the same whichever form its file has."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from string import ascii_uppercase
from typing import Any

LETTERS = ascii_uppercase


@dataclass(slots=True)
class Item:
    id: str
    input: str
    expected: Any = None
    """Text; a letter where there are choices; plain data for the scorers that compare structures."""
    slice: str | None = None
    choices: tuple[str, ...] = ()
    history: tuple[tuple[str, str], ...] = ()
    """The role and text of the messages that come before `input`."""
    follow_ups: tuple[str, ...] = ()
    shown: Mapping[str, Any] | None = None
    """The other columns that the templates use."""
    hidden: Mapping[str, Any] | None = None
    """The other columns that the scorer uses."""
    part: str | None = None
    """Its file, in a set of several. It takes its worked examples from the same part."""
    context: Mapping[str, Any] | None = None
    """The columns that a judge, a rule or a scaffold reads, by `column_key`. Blank ones are left out."""
    confidence: float | None = None
    """It reaches neither the model nor the scorer, so no digest covers it."""


def lettered(choices: Sequence[str]) -> str:
    return "\n".join(map("{}. {}".format, LETTERS, choices))
