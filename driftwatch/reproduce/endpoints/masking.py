"""Decides which of an endpoint's values are secrets, and masks them.

Replies are masked before they are graded, so an ordinary word must never be taken for a secret.
"""

import os
import re
from collections.abc import Iterator, Mapping
from typing import Any

from driftwatch.base import secrets

_SECRET_NAME = re.compile("auth|key|token|secret|cookie|passw|signature", re.IGNORECASE)
# What people give to a local server that wants some key, but checks none.
_PLACEHOLDERS = ("anything", "something", "whatever", "placeholder")
_LONGEST_WORD = 15
_JSON_ESCAPES = (("/", r"\/"), ("+", r"\u002B"), ("=", r"\u003d"))
_TOKEN = re.compile(r"(\w+ )?[\w.+/=~:-]+")
_HARMLESS_FIELDS = re.compile(
    "(temperature|top_?[pk]|min_p|typical_p|seed|n|candidateCount|(frequency|presence|repetition|repeat|length)_?penalty"
    "|(max|min)_?(completion_|output_?|new_)?tokens|n_predict|n_probs|top_logprobs|budget_tokens|thinking_?(budget|level)"
    "|(reasoning_)?effort|reasoning_format|verbosity|stop|stop_?sequences|stop_token_ids|type|model|service_tier|speed"
    "|truncation|safety_?settings|order|only|ignore|sort|quantizations|data_collection|transforms)",
    re.IGNORECASE,
)
"""The request fields that say how a reply is made or routed. Their values may be shown to the vendor."""


def hidden_fields(extra: Mapping[str, Any], path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Yield the path and value of each field of an `extra_body` that is not known to be harmless."""
    for name, value in extra.items():
        if isinstance(value, dict):
            yield from hidden_fields(value, (*path, name))
        elif not (value is None or isinstance(value, bool) or _HARMLESS_FIELDS.fullmatch(name)):
            yield (*path, name), value


def is_a_credential(key: str, value: str) -> bool:
    """Whether a literal in `extra_body` must be masked in all text. `eos_token: </s>` must not be."""
    return key.endswith("api_key") or (names_a_secret(key) and bool(_TOKEN.fullmatch(value)) and not is_a_word(value))


def names_a_secret(name: str) -> bool:
    return bool(_SECRET_NAME.search(name))


def is_a_word(value: str) -> bool:
    return value.isalpha() and len(value) <= _LONGEST_WORD


def mask(value: str) -> None:
    """Mask a value from now on, also without a scheme such as "Bearer" and as some servers escape it in JSON."""
    token = value.rpartition(" ")[2]
    if token not in _PLACEHOLDERS:
        for spelling in (value, token, *(token.replace(*escape) for escape in _JSON_ESCAPES)):
            secrets.remember(spelling)


def mask_environment() -> None:
    """Mask the secrets in the environment, since a command inherits them and may print them in a traceback."""
    for name, value in os.environ.items():
        if names_a_secret(name) and not (is_a_word(value) or value.startswith("/") or " " in value):
            mask(value)
