"""Scorers: from an item and a reply to a grade."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from driftwatch.reproduce.scorers.grade import Grade, Scorer
from driftwatch.spec.protocol import Protocol

if TYPE_CHECKING:
    from driftwatch.reproduce.plan import Plan

__all__ = ["Grade", "Scorer", "open_scorer", "scorer_for"]

# Each type's module and class. A module is imported only for a protocol that uses it.
_SCORERS = {
    "exact": "text:ExactScorer",
    "contains": "text:ContainsScorer",
    "regex": "text:RegexScorer",
    "number": "number:NumberScorer",
    "choice": "choice:ChoiceScorer",
    "math": "mathematics:MathScorer",
    "json_schema": "structures:JsonSchemaScorer",
    "tool_calls": "structures:ToolCallsScorer",
    "effects": "structures:EffectsScorer",
    "ifeval": "ifeval:IFEvalScorer",
    "refusal": "refusal:RefusalScorer",
    "python_tests": "programs:PythonTestsScorer",
    "evalplus": "evalplus:EvalPlusScorer",
    "rubric": "rubric:RubricScorer",
}


def scorer_for(protocol: Protocol) -> Scorer:
    """A scorer that can tell its needs and check items, but has not been started."""
    scorer: Scorer = resolve_name(f"{__name__}.{_SCORERS[protocol.scorer.type]}")(protocol)
    return scorer


def open_scorer(plan: "Plan", note: Callable[[str], None] = lambda text: None, sandbox: str | None = None) -> Scorer:
    """A scorer that is ready to grade, with code in a pin's `sandbox`. Raises `Unavailable` if no sandbox works."""
    scorer = scorer_for(plan.protocol)
    scorer.pinned_sandbox = sandbox
    scorer.start(note)
    return scorer
