"""Compares a reply with what was expected, as text or as JSON."""

import json
from typing import Any

from driftwatch.reproduce.scorers import Grade, pass_or_fail
from driftwatch.reproduce.scorers.common.typography import normalize_text
from driftwatch.reproduce.suites.cells import as_answer
from driftwatch.spec.digest import normalize_json


def expected_texts(expected: Any) -> list[str]:
    texts = [as_answer(entry) for entry in (expected if isinstance(expected, list) else [expected])]
    if not texts or not all(texts):
        raise ValueError("its list of answers is empty or has a blank. Fill it in.")
    return texts


def grade_absence(text: str, found: list[str]) -> Grade:
    if not text.strip():
        return pass_or_fail(False, detail="the reply is empty")
    return pass_or_fail(not found, majority_vote(text, found))


def majority_vote(text: str, found: list[str]) -> str | None:
    """Return the reply's answer for a majority vote. A miss votes too, or one hit among many misses would win."""
    return " | ".join(found) or ("absent" if text.strip() else None)


def json_matches(expected: Any, found: Any, subset: bool) -> bool:
    """Compare as JSON does: 1 equals 1.0, but not true. With `subset`, `found` may have further keys."""
    if isinstance(expected, dict) and isinstance(found, dict):
        has_keys = expected.keys() <= found.keys() if subset else expected.keys() == found.keys()
        return has_keys and all(json_matches(value, found[key], subset) for key, value in expected.items())
    if isinstance(expected, list) and isinstance(found, list | tuple):
        pairs = zip(expected, found, strict=False)
        return len(expected) == len(found) and all(json_matches(*pair, subset) for pair in pairs)
    if isinstance(expected, str) and isinstance(found, str):
        return normalize_text(expected) == normalize_text(found)
    return isinstance(expected, bool) == isinstance(found, bool) and bool(expected == found)


def canonical_text(value: Any) -> str:
    return json.dumps(normalize_json(value), sort_keys=True, ensure_ascii=False)
