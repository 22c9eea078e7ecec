"""Judges one suite, pinned or private, from its history of looks. docs/checks.md gives the method."""

from driftwatch.verdict.suite.divergence import Divergence, judge_divergence
from driftwatch.verdict.suite.escalation import more_trials
from driftwatch.verdict.suite.look_history import History, Look, SuiteTerms
from driftwatch.verdict.suite.suite_status import FlippedItems, SuiteStatus, SuiteVerdict, judge_suite

__all__ = [
    "Divergence",
    "FlippedItems",
    "History",
    "Look",
    "SuiteStatus",
    "SuiteTerms",
    "SuiteVerdict",
    "judge_divergence",
    "judge_suite",
    "more_trials",
]
