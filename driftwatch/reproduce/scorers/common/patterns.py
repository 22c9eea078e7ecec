"""Runs regular expressions from protocols and models, with a time limit."""

import functools
import re
import unicodedata
from collections.abc import Sequence
from typing import Any

from driftwatch.reproduce.scorers.common.typography import normalize_text

SECONDS = 2.0

_CODE_POINTS = re.compile(r"\\[xuUN]| -~|(?i:ascii)")  # Such a pattern is about the characters themselves.


class PatternTimeout(Exception):
    def __str__(self) -> str:
        return f"a pattern took more than {SECONDS:g} s on this reply; simplify its repeats"


@functools.lru_cache(maxsize=1024)
def _compiled(pattern: str, ignore_case: bool) -> Any:
    import regex  # Unlike `re`, it can be given a time-out.

    return regex.compile(pattern, regex.VERSION0 | (regex.IGNORECASE if ignore_case else 0))


def find_all(pattern: str, text: str, *, ignore_case: bool = False) -> list[Any]:
    """Return the matches in the text as it is, or if there are none, in the text after `normalize_text`."""
    if (found := _matches(pattern, text, ignore_case)) or _CODE_POINTS.search(pattern):
        return found
    normalized = unicodedata.normalize("NFC", pattern), normalize_text(text)
    return [] if normalized == (pattern, text) else _matches(*normalized, ignore_case)


def _matches(pattern: str, text: str, ignore_case: bool) -> list[Any]:
    try:
        return list(_compiled(pattern, ignore_case).finditer(text, timeout=SECONDS, concurrent=True))
    except (TimeoutError, MemoryError):
        raise PatternTimeout from None


def extract(patterns: Sequence[str], text: str) -> str | None:
    """Return the first group of the last match of the first pattern that matches; without patterns, the whole text."""
    for pattern in patterns:
        if matches := find_all(pattern, text):
            # An empty match at the very end, as `(.*)` makes, is not the answer.
            last = next((match for match in reversed(matches) if match[0]), matches[-1])
            return str(next((group for group in last.groups() if group is not None), "" if last.groups() else last[0]))
    return None if patterns else text
