"""Which of an endpoint's values are secrets. Replies are masked before they are graded, so no ordinary word may be."""

import os
import re

from driftwatch.base import secrets

_SECRET_NAME = re.compile("auth|key|token|secret|cookie|passw|signature", re.IGNORECASE)
# What people give to a local server that wants some key, but checks none.
_PLACEHOLDERS = ("anything", "something", "whatever", "placeholder")
_LONGEST_WORD = 15
_JSON_ESCAPES = (("/", r"\/"), ("+", r"\u002B"), ("=", r"\u003d"))


def names_a_secret(name: str) -> bool:
    return bool(_SECRET_NAME.search(name))


def is_a_word(value: str) -> bool:
    return value.isalpha() and len(value) <= _LONGEST_WORD


def mask(value: str) -> None:
    """Mask it from now on: also without a scheme such as "Bearer", and as some servers' JSON spells it."""
    token = value.rpartition(" ")[2]
    if token not in _PLACEHOLDERS:
        for spelling in (value, token, *(token.replace(*escape) for escape in _JSON_ESCAPES)):
            secrets.remember(spelling)


def mask_environment() -> None:
    """A command inherits the user's keys, and may print them in a traceback."""
    for name, value in os.environ.items():
        if names_a_secret(name) and not (is_a_word(value) or value.startswith("/") or " " in value):
            mask(value)
