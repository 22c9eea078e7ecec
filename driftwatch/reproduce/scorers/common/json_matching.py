"""Compares JSON values, for the scorers of structured results and the rules on prohibited outcomes."""

import json
from typing import Any

from driftwatch.reproduce.scorers.parsing.typography import normalize_text
from driftwatch.spec.digest import normalize_json


def json_matches(expected: Any, found: Any, subset: bool) -> bool:
    """Compare as JSON does: 1 equals 1.0, but not true. With `subset`, `found` may have further keys."""
    if isinstance(expected, dict) and isinstance(found, dict):
        has_keys = expected.keys() <= found.keys() if subset else expected.keys() == found.keys()
        return has_keys and all(json_matches(value, found[key], subset) for key, value in expected.items())
    if isinstance(expected, list) and isinstance(found, list | tuple):
        return len(expected) == len(found) and all(
            json_matches(*pair, subset) for pair in zip(expected, found, strict=True)
        )
    if isinstance(expected, str) and isinstance(found, str):
        return normalize_text(expected) == normalize_text(found)
    return isinstance(expected, bool) == isinstance(found, bool) and bool(expected == found)


def canonical_text(value: Any) -> str:
    return json.dumps(normalize_json(value), sort_keys=True, ensure_ascii=False)
