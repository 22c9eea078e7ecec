"""A clause and its evidence in, its result and findings out."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import get_args

from driftwatch.verdict.card_rules import CARD_KINDS, card_findings, successor_seen
from driftwatch.verdict.divergence import divergence, not_reproduced
from driftwatch.verdict.endpoint_rules import endpoint_findings, history_findings
from driftwatch.verdict.evidence import Evidence, terms_of
from driftwatch.verdict.facets import compare_facets
from driftwatch.verdict.findings import Judgement, Topic, Unsettled
from driftwatch.verdict.measured_rules import kinds_of, suite_findings, suite_result, topic_of
from driftwatch.verdict.result import ClauseResult, Status, SuiteResult, is_in_doubt
from driftwatch.verdict.suite import SuiteVerdict, judge_suite
from driftwatch.verdict.suite_parts import Parts, judge_parts, part_findings


def judge(evidence: Evidence, now: datetime) -> tuple[ClauseResult, list[Judgement]]:
    """The result has no findings yet: their states depend on earlier checks, which `lifecycle.advance` adds."""
    clause, card = evidence.clause, evidence.headline
    verdicts = {name: judge_suite(suite.history, terms_of(suite.suite)) for name, suite in evidence.suites.items()}
    parts = {name: judge_parts(suite, evidence.judges.get(name)) for name, suite in evidence.suites.items()}
    results = {name: suite_result(suite, verdicts[name], parts[name]) for name, suite in evidence.suites.items()}
    pinned = evidence.suites.get(clause.pinned.protocol) if clause.pinned else None
    if card and pinned and card.value is not None:
        card = card.model_copy(update={"facets": compare_facets(card.methodology, pinned.facets)})
    result = ClauseResult(
        id=clause.id,
        vendor=clause.contract.vendor,
        status=_status(evidence, results),
        checked_at=now,
        cards_only=evidence.cards_only,
        release=evidence.release.since,
        headline=card,
        pinned=results[pinned.suite.protocol] if pinned else None,
        private=tuple(results[suite.protocol] for suite in clause.private if suite.protocol in results),
        explanation=evidence.explanation,
        problems=tuple(dict.fromkeys(evidence.problems)),
    )
    return result, [
        *_about_the_card(evidence, result, now),
        *_about_the_suites(evidence, results, verdicts, parts),
        *endpoint_findings(evidence, verdicts),
        *history_findings(evidence),
    ]


def _status(evidence: Evidence, results: Mapping[str, SuiteResult]) -> Status:
    parts: list[Status] = [
        results[suite.protocol].status if suite.protocol in results else "undecided" for suite in evidence.clause.suites
    ]
    return min(parts or ["not_measured"], key=get_args(Status).index)


def _about_the_card(evidence: Evidence, result: ClauseResult, now: datetime) -> Iterator[Judgement]:
    clause, card, topic = evidence.clause, result.headline, Topic(result.id)
    if clause.headline is None:
        return
    if card is None:
        yield from topic.unsettled(*CARD_KINDS, "source_unreadable")
    if clause.pinned and card and result.pinned and not is_in_doubt(result.pinned.judge):
        pinned = evidence.suites[clause.pinned.protocol]
        yield from divergence(evidence, card, pinned)
        yield from not_reproduced(topic, clause.headline, card, pinned, result.pinned)
    elif clause.pinned:
        yield from topic.unsettled("headline_divergence", "not_reproduced", "protocol_mismatch")
    if card:
        yield from card_findings(topic, clause.headline, card)
    if evidence.later_versions:
        yield successor_seen(topic, evidence.later_versions, now.date().isoformat())
    elif evidence.later_versions is None:
        yield from topic.unsettled("successor_seen")


def _about_the_suites(
    evidence: Evidence,
    results: Mapping[str, SuiteResult],
    verdicts: Mapping[str, SuiteVerdict],
    parts: Mapping[str, Parts],
) -> Iterator[Judgement]:
    for suite in evidence.clause.suites:
        name, topic = suite.protocol, topic_of(evidence.clause.id, suite)
        if result := results.get(name):
            yield from suite_findings(topic, suite, result, verdicts[name])
            yield from part_findings(topic, evidence.suites[name], parts[name], average_fell=result.movement == "down")
        else:
            yield from topic.unsettled(*kinds_of(suite), "judge_drifted")
            yield from (Unsettled(topic.id_of(kind), and_parts=True) for kind in ("gate_failed", kinds_of(suite)[0]))
