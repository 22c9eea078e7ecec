"""What each step of a check returns for one clause, and the `Evidence` that is built from it."""

from dataclasses import dataclass, field

from driftwatch.measure.clauses.cases import Case
from driftwatch.measure.problems import problem_from
from driftwatch.store.results import LookRow
from driftwatch.store.samples import SampleRow
from driftwatch.verdict.evidence import Evidence, SuiteEvidence
from driftwatch.verdict.result import Explanation, HeadlineResult, JudgeCheck, Problem


@dataclass
class StepOutcome:
    problems: list[Problem] = field(default_factory=list)
    """The errors of this clause in this step. They stop no other clause and no later step."""


@dataclass
class CardOutcome(StepOutcome):
    headline: HeadlineResult | None = None
    later_versions: list[tuple[str, str]] | None = None
    lost: list[str] = field(default_factory=list)


@dataclass
class SuitesOutcome(StepOutcome):
    by_protocol: dict[str, SuiteEvidence] = field(default_factory=dict)
    refusals: dict[str, str] = field(default_factory=dict)
    lost: list[str] = field(default_factory=list)
    cards_only: bool = False
    recalled: set[str] = field(default_factory=set)
    looks: list[LookRow | SampleRow] = field(default_factory=list)
    """The new looks. They are saved together with the verdict."""


@dataclass
class JudgesOutcome(StepOutcome):
    by_protocol: dict[str, JudgeCheck] = field(default_factory=dict)


@dataclass
class ExplainOutcome(StepOutcome):
    explanation: Explanation | None = None


def build_evidence(
    case: Case,
    card: CardOutcome | None,
    suites: SuitesOutcome | None,
    judges: JudgesOutcome | None = None,
    explained: ExplainOutcome | None = None,
) -> Evidence:
    """Combine the steps' outcomes for one clause. None stands for a step that had nothing to do for it."""
    card, suites = card or CardOutcome(), suites or SuitesOutcome()
    judges, explained = judges or JudgesOutcome(), explained or ExplainOutcome()
    lock_problems = [problem_from(case.lock_fault)] if case.lock_fault else []
    return Evidence(
        case.clause,
        case.release,
        cards_only=suites.cards_only,
        recalled=suites.recalled,
        headline=card.headline,
        later_versions=card.later_versions,
        suites=suites.by_protocol,
        judges=judges.by_protocol,
        explanation=explained.explanation,
        refusals=suites.refusals,
        lost=[*case.past.lost, *card.lost, *suites.lost],
        problems=[*lock_problems, *card.problems, *suites.problems, *judges.problems, *explained.problems],
    )
