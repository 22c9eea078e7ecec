"""Raises the findings that rest on a suite's scores: a fall, a breach, and a change of behaviour."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from driftwatch.spec.clause import Private, Suite
from driftwatch.stats.confirmation import ConfirmationTest
from driftwatch.verdict import kinds
from driftwatch.verdict.evidence import SuiteEvidence
from driftwatch.verdict.findings import DaysOfEvidence, Detection, Ending, Ruling, Topic, UndecidedFinding
from driftwatch.verdict.kinds import Kind
from driftwatch.verdict.result import SliceResult
from driftwatch.verdict.rules import AssessedClause
from driftwatch.verdict.suite.assessment import Assessment
from driftwatch.verdict.suite.suite_status import SuiteVerdict


class SliceFall(NamedTuple):
    protocol: str
    result: SliceResult
    regressed: Sequence[str]


def score_kinds(suite: Suite) -> tuple[Kind, Kind, Kind]:
    """Return the kinds for the suite's regression, breach and change of behaviour."""
    regression = kinds.PRIVATE_REGRESSION if isinstance(suite, Private) else kinds.PINNED_REGRESSION
    return regression, kinds.THRESHOLD_BREACHED, kinds.BEHAVIOUR_CHANGED


def score_findings(clause: AssessedClause) -> Iterator[Ruling]:
    for topic, suite, assessment in clause.each_suite():
        regression, breach, _ = score_kinds(suite)
        if assessment is None:
            yield from topic.undecided(*score_kinds(suite))
            yield UndecidedFinding(topic.id_of(regression), and_parts=True)
        else:
            yield from _suite_findings(topic, suite, assessment)
            yield from _slice_findings(topic, suite, assessment) if isinstance(suite, Private) else ()
        if not clause.evidence.clause.binds(suite):
            yield Ending(topic.id_of(breach), "not_binding", suite.protocol)
        elif suite.floor is None and suite.max_drop is None:
            yield Ending(topic.id_of(breach), "no_term", suite.protocol)


def _suite_findings(topic: Topic, suite: Suite, assessment: Assessment) -> Iterator[Ruling]:
    (regression, breach, behaviour), result, verdict = score_kinds(suite), assessment.result, assessment.verdict
    if result.judge_in_doubt or not verdict.complete:
        yield from topic.undecided(regression, breach, behaviour)
    if result.judge_in_doubt:
        return
    # Only a further fall beyond both the margin and the noise deserves another alert.
    slack = max(suite.margin, result.interval[1] - result.interval[0])
    level = result.score if result.best_score is None else result.best_score
    missed = verdict.of_terms if result.latest.answered else None
    falls = [one.moved for one in (verdict, assessment.successor) if one and one.movement == "down" and result.fell]
    # Where a suite cannot be breached, a fall past the buyer's own limit is a regression, however small.
    falls += [missed] if not result.binding and result.change_interval[1] < 0 else []
    if fall := min(filter(None, falls), key=lambda test: test.days_to_go, default=None):
        yield Detection(
            regression, topic, assessment, level=level, slack=slack, days=days_of(assessment.evidence, fall)
        )
    else:
        doubts = [one for one in (verdict, assessment.successor) if one and _may_have_fallen(one, suite.margin)]
        yield from (_kept_open(topic, regression, one) for one in doubts)
    if missed and result.binding:
        days = days_of(assessment.evidence, missed)
        yield Detection(breach, topic, assessment, level=level, slack=slack, since=verdict.since, days=days)
    elif verdict.status != "met" and assessment.evidence.terms.seem_breached(result.score, result.change):
        yield _kept_open(topic, breach if result.binding else regression, verdict)
    if verdict.flipped and result.latest.answered:
        yield Detection(behaviour, topic, assessment)


def days_of(suite: SuiteEvidence, test: ConfirmationTest) -> DaysOfEvidence:
    return DaysOfEvidence(test, suite.history.latest.at, suite.recorded)


def _may_have_fallen(verdict: SuiteVerdict, margin: float) -> bool:
    return not verdict.complete or (verdict.movement == "undecided" and verdict.change < -margin / 2)


def _kept_open(topic: Topic, kind: Kind, verdict: SuiteVerdict) -> UndecidedFinding:
    return UndecidedFinding(topic.id_of(kind), unless_unconfirmed=verdict.complete and not verdict.hinted)


def _slice_findings(suite_topic: Topic, suite: Suite, assessment: Assessment) -> Iterator[Ruling]:
    """Yield the falls that the average hides. Where the whole suite fell, its own finding names the slices."""
    for result, verdict in assessment.slices:
        topic = suite_topic.within(result.name, private=True)
        if result.movement == "down" and verdict.moved and not assessment.result.fell:
            slack = max(suite.margin, result.interval[1] - result.interval[0], 200 / result.items)
            level, slack = (result.score, slack) if result.best_score is None else (result.best_score, 100.0)
            facts, days = (
                SliceFall(suite.protocol, result, verdict.regressed),
                days_of(assessment.evidence, verdict.moved),
            )
            yield Detection(kinds.PRIVATE_REGRESSION, topic, facts, level=level, slack=slack, days=days)
        elif not verdict.complete or (result.movement != "steady" and result.change < -suite.margin / 2):
            yield _kept_open(topic, kinds.PRIVATE_REGRESSION, verdict)


RULE = score_findings
