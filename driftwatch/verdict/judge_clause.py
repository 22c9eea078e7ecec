"""Judges a clause, today or in hindsight: assesses each suite, then applies the rule of every kind of finding."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import get_args

from driftwatch.spec.clause import Clause, Pinned, Suite
from driftwatch.verdict import kinds
from driftwatch.verdict.evidence import Evidence
from driftwatch.verdict.findings import Detection, Ending, Ruling, Topic
from driftwatch.verdict.headline import compare_facets
from driftwatch.verdict.lifecycle import TrackedFinding
from driftwatch.verdict.result import ClauseResult, ClauseStatus
from driftwatch.verdict.rules import AssessedClause, apply_rules
from driftwatch.verdict.rules.score_findings import score_kinds
from driftwatch.verdict.suite.assessment import assess_suite, divergence_test


def judge(evidence: Evidence, now: datetime) -> tuple[AssessedClause, list[Ruling]]:
    """Return the clause's figures and the rulings on its findings. `wording.worded_verdict` adds the sentences."""
    clause, card = evidence.clause, evidence.headline
    suites = {
        name: assess_suite(suite, evidence.judges.get(name), binding=clause.binds(suite.suite))
        for name, suite in evidence.suites.items()
    }
    pinned = suites.get(clause.pinned.protocol) if clause.pinned else None
    if card and pinned and card.value is not None:
        card = card.model_copy(
            update={"facets": compare_facets(card.methodology, pinned.evidence.facets, card.inferred)}
        )
    divergence = divergence_test(evidence, card, pinned.evidence) if card and pinned else None
    if pinned and divergence and divergence.confirming:
        pinned = replace(pinned, result=pinned.result.model_copy(update={"confirming": True}))
        suites[pinned.result.protocol] = pinned
    result = ClauseResult(
        id=clause.id,
        vendor=clause.contract.vendor,
        status=clause_status(clause, {name: suite.result.status for name, suite in suites.items()}),
        checked_at=now,
        cards_only=evidence.cards_only or bool(suites and evidence.recalled >= suites.keys()),
        release=evidence.release.since,
        not_run=clause.headline.benchmark if clause.headline and not clause.pinned else None,
        headline=card,
        pinned=pinned.result if pinned else None,
        private=tuple(suites[suite.protocol].result for suite in clause.private if suite.protocol in suites),
        served=divergence.served(card.move) if card and card.move and divergence and divergence.trials else None,
        explanation=evidence.explanation,
        retirement=evidence.retirement,
        problems=tuple(dict.fromkeys(evidence.problems)),
    )
    assessed = AssessedClause(evidence, result, suites, pinned, divergence, now)
    return assessed, apply_rules(assessed)


def clause_status(clause: Clause, suites: Mapping[str, ClauseStatus]) -> ClauseStatus:
    """Return the worst status among the suites that bind the vendor. A suite without a result is undecided."""
    binding = (suites.get(suite.protocol, "undecided") for suite in clause.binding_suites)
    return min(binding, key=get_args(ClauseStatus).index, default="not_measured")


@dataclass(frozen=True)
class PastCheck:
    result: ClauseResult
    found: frozenset[str]
    """The ids of its findings."""


def past_checks(evidence: Evidence, protocol: str) -> list[PastCheck]:
    """Judge one suite again once its replies are regraded: as of the pin, and then as of each look."""
    suite, checks = evidence.suites[protocol], []
    for looks, measurement in enumerate(suite.measurements):
        assert measurement.at
        assessed, rulings = judge(replace(evidence, suites={protocol: suite.up_to(looks)}, judges={}), measurement.at)
        checks.append(PastCheck(assessed.result, frozenset(one.id for one in rulings if isinstance(one, Detection))))
    return checks


def withdrawals(
    evidence: Evidence, protocol: str, checks: Sequence[PastCheck], known: Iterable[TrackedFinding]
) -> Iterator[Ending]:
    """Withdraw each finding about the suite's scores that, after a regrade, no check since it opened would raise."""
    suite = evidence.suites[protocol]
    about_scores = set(_ids_about_scores(evidence.clause.id, suite.suite, suite.slices))
    for tracked in known:
        name, opened = tracked.finding.id, tracked.opened_at
        since = (one for one in checks if one is checks[-1] or (one.result.checked_at or opened) >= opened)
        if name in about_scores and not any(name in one.found for one in since):
            yield Ending(name, "regraded")


def _ids_about_scores(clause: str, suite: Suite, slices: Iterable[str]) -> Iterator[str]:
    topic = Topic.of_suite(clause, suite)
    yield from map(topic.id_of, score_kinds(suite))
    yield from (topic.within(name).id_of(kinds.PRIVATE_REGRESSION) for name in slices)
    yield from (topic.within(f"slices.{name}").id_of(kinds.GATE_FAILED) for name in suite.gates.slices)
    if isinstance(suite, Pinned):
        yield from (topic.id_of(kinds.HEADLINE_DIVERGENCE), topic.id_of(kinds.NOT_REPRODUCED))
