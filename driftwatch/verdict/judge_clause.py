"""A clause and its evidence in, its result and findings out."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import get_args

from driftwatch.spec.clause import Clause, Suite
from driftwatch.verdict import kinds
from driftwatch.verdict.evidence import Evidence
from driftwatch.verdict.facet_comparison import compare_facets
from driftwatch.verdict.findings import Judgement, Topic, UndecidedFinding, Withdrawn
from driftwatch.verdict.result import ClauseResult, ClauseStatus, is_in_doubt
from driftwatch.verdict.rules.card_findings import CARD_KINDS, card_findings, successor_seen
from driftwatch.verdict.rules.divergence_findings import divergence, divergence_test, not_reproduced
from driftwatch.verdict.rules.endpoint_findings import endpoint_findings, history_findings
from driftwatch.verdict.rules.part_findings import part_findings
from driftwatch.verdict.rules.score_findings import kinds_of, suite_findings, topic_of
from driftwatch.verdict.suite import Divergence
from driftwatch.verdict.suite.assessment import Assessment, assess_suite


def judge(evidence: Evidence, now: datetime) -> tuple[ClauseResult, list[Judgement]]:
    """The result has no findings yet: their states depend on earlier checks, which `lifecycle.advance` adds."""
    clause, card = evidence.clause, evidence.headline
    suites = {
        name: assess_suite(suite, evidence.judges.get(name), binding=clause.binds(suite.suite))
        for name, suite in evidence.suites.items()
    }
    results = {name: suite.result for name, suite in suites.items()}
    pinned = evidence.suites.get(clause.pinned.protocol) if clause.pinned else None
    if card and pinned and card.value is not None:
        card = card.model_copy(update={"facets": compare_facets(card.methodology, pinned.facets)})
    result = ClauseResult(
        id=clause.id,
        vendor=clause.contract.vendor,
        status=clause_status(clause, {name: suite.status for name, suite in results.items()}),
        checked_at=now,
        cards_only=evidence.cards_only,
        release=evidence.release.since,
        not_run=clause.headline.benchmark if clause.headline and not clause.pinned else None,
        headline=card,
        pinned=results[pinned.suite.protocol] if pinned else None,
        private=tuple(results[suite.protocol] for suite in clause.private if suite.protocol in results),
        explanation=evidence.explanation,
        problems=tuple(dict.fromkeys(evidence.problems)),
    )
    open_by_cut = {name for name, suite in suites.items() if suite.open_by_cut}
    test = divergence_test(evidence, card, pinned) if card and pinned else None
    if pinned and test and test.open_by_cut:
        open_by_cut.add(pinned.suite.protocol)
    return result, [
        *_about_the_card(evidence, result, test, now),
        *_about_the_suites(evidence, suites),
        *endpoint_findings(evidence, {name for name, suite in suites.items() if suite.is_incomplete}, open_by_cut),
        *history_findings(evidence),
    ]


def clause_status(clause: Clause, suites: Mapping[str, ClauseStatus]) -> ClauseStatus:
    """The worst status among the suites that bind the vendor. One without a result is undecided."""
    binding = (suites.get(suite.protocol, "undecided") for suite in clause.binding_suites)
    return min(binding, key=get_args(ClauseStatus).index, default="not_measured")


def _about_the_card(
    evidence: Evidence, result: ClauseResult, test: Divergence | None, now: datetime
) -> Iterator[Judgement]:
    clause, card, topic = evidence.clause, result.headline, Topic(result.id)
    if clause.headline is None:
        return
    if card is None:
        yield from topic.unsettled(*CARD_KINDS, kinds.SOURCE_UNREADABLE)
    if clause.pinned and card and result.pinned and not is_in_doubt(result.pinned.judge):
        pinned = evidence.suites[clause.pinned.protocol]
        yield from divergence(evidence, card, pinned, test)
        yield from not_reproduced(topic, clause.headline, card, pinned, result.pinned)
    elif clause.pinned:
        yield from topic.unsettled(kinds.HEADLINE_DIVERGENCE, kinds.NOT_REPRODUCED, kinds.PROTOCOL_MISMATCH)
    if card:
        yield from card_findings(topic, clause.headline, card)
    if evidence.later_versions:
        yield successor_seen(topic, evidence.later_versions, now.date().isoformat())
    elif evidence.later_versions is None:
        yield from topic.unsettled(kinds.SUCCESSOR_SEEN)


def _about_the_suites(evidence: Evidence, suites: Mapping[str, Assessment]) -> Iterator[Judgement]:
    for suite in evidence.clause.suites:
        name, topic = suite.protocol, topic_of(evidence.clause.id, suite)
        if one := suites.get(name):
            yield from suite_findings(topic, suite, one)
            yield from part_findings(topic, evidence.suites[name], one.parts, average_fell=one.result.fell)
        else:
            yield from topic.unsettled(*kinds_of(suite), kinds.JUDGE_DRIFTED)
            yield from (
                UndecidedFinding(topic.id_of(kind), and_parts=True) for kind in (kinds.GATE_FAILED, kinds_of(suite)[0])
            )
        if reason := _why_never_breached(evidence.clause, suite):
            yield Withdrawn(
                topic.id_of(kinds.THRESHOLD_BREACHED), f"{name} cannot breach the clause, because {reason}."
            )


def _why_never_breached(clause: Clause, suite: Suite) -> str | None:
    if not clause.binds(suite):
        return "the contract does not name it. If it does, give the suite 'binding: true'"
    return "the clause writes no term for its score" if suite.floor is None and suite.max_drop is None else None
