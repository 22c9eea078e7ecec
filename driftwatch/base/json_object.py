"""Helpers for JSON whose shape has not been checked."""

import json
from typing import Any

Json = dict[str, Any]


def json_or_none(text: str | bytes, **options: Any) -> Any:
    """Parse JSON with the options of `json.loads`. Return None if it is invalid or nested too deeply."""
    try:
        return json.loads(text, **options)
    except (ValueError, RecursionError):
        return None


def dig(value: Any, *path: str) -> Any:
    """Return the value at a path of keys, or None where a step is absent."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value
