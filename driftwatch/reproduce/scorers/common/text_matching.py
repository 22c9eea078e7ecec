"""Helpers of the scorers that compare text: `exact`, `contains` and `regex`."""

from typing import Any

from driftwatch.reproduce.scorers.common.scorer import Grade, pass_or_fail
from driftwatch.reproduce.suites.cells import as_answer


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
