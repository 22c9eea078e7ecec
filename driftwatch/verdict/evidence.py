"""All that a clause is judged on."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from driftwatch.cards.claim import FacetValue
from driftwatch.spec.clause import Clause, Private, Release, Suite
from driftwatch.verdict.explanation import Explanation
from driftwatch.verdict.gate_rules import Observed
from driftwatch.verdict.judges import JudgeCheck
from driftwatch.verdict.result import HeadlineResult, Measured, Problem
from driftwatch.verdict.slices import Slices
from driftwatch.verdict.suite import History, Terms


@dataclass(frozen=True)
class SuiteEvidence:
    suite: Suite
    digest: str
    history: History
    tallies: tuple[Measured, ...]
    """One for the baseline, then one for each later look."""
    served: tuple[str, ...] = ()
    """The models that answered in the latest look."""
    served_before: tuple[str, ...] = ()
    """Those that answered at the pin, or when the successor in force took over."""
    failure: str | None = None
    """Why the latest look stopped short."""
    retired: bool = False
    facets: Mapping[str, FacetValue] = field(default_factory=dict)
    earlier_baseline: float | None = None
    subset: str | None = None
    provider_defaults: tuple[str, ...] = ()
    sandboxes: tuple[str | None, str | None] = (None, None)
    """That of the pin, and that of the latest look."""
    slices: Slices = field(default_factory=dict)
    observed: Observed | None = None
    """The latest look, for the gates. None if the store lacks it."""
    judged_prohibited: tuple[str, ...] = ()
    """The prohibited outcomes that a judge finds, and no rule."""
    facts: Mapping[str, object] = field(default_factory=dict)


@dataclass
class Evidence:
    """A part that is absent here was not checked, and `problems` says why."""

    clause: Clause
    release: Release
    cards_only: bool = False
    headline: HeadlineResult | None = None
    later_versions: list[tuple[str, str]] | None = None
    """Names of later versions of the model, each with its page. None if a page could not be read."""
    suites: dict[str, SuiteEvidence] = field(default_factory=dict)
    judges: dict[str, JudgeCheck] = field(default_factory=dict)
    """By protocol, for the suites that a judge scores."""
    explanation: Explanation | None = None
    refusals: dict[str, str] = field(default_factory=dict)
    """By protocol, why a suite that is rightly pinned could not be run at all."""
    lost: list[str] = field(default_factory=list)
    """What the lock cites and the store lacks."""
    problems: list[Problem] = field(default_factory=list)


def terms_of(suite: Suite) -> Terms:
    return Terms(
        margin=suite.margin, at_least=suite.floor, max_drop=suite.max_drop if isinstance(suite, Private) else None
    )


def move_to_test(evidence: Evidence) -> float | None:
    """The card's move since the pin, if it is large enough to be a divergence."""
    terms, card = evidence.clause.headline, evidence.headline
    return card.move if terms and card and card.move and abs(card.move) >= terms.tolerance else None
