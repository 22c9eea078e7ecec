"""Judges one clause on its evidence: assesses each suite, then applies the rule of every kind of finding."""

from collections.abc import Mapping
from datetime import datetime
from typing import get_args

from driftwatch.spec.clause import Clause
from driftwatch.verdict.evidence import Evidence
from driftwatch.verdict.facet_comparison import compare_facets
from driftwatch.verdict.findings import Ruling
from driftwatch.verdict.result import ClauseResult, ClauseStatus
from driftwatch.verdict.rules import AssessedClause, apply_rules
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
        card = card.model_copy(update={"facets": compare_facets(card.methodology, pinned.evidence.facets)})
    result = ClauseResult(
        id=clause.id,
        vendor=clause.contract.vendor,
        status=clause_status(clause, {name: suite.result.status for name, suite in suites.items()}),
        checked_at=now,
        cards_only=evidence.cards_only,
        release=evidence.release.since,
        not_run=clause.headline.benchmark if clause.headline and not clause.pinned else None,
        headline=card,
        pinned=pinned.result if pinned else None,
        private=tuple(suites[suite.protocol].result for suite in clause.private if suite.protocol in suites),
        explanation=evidence.explanation,
        problems=tuple(dict.fromkeys(evidence.problems)),
    )
    divergence = divergence_test(evidence, card, pinned.evidence) if card and pinned else None
    assessed = AssessedClause(evidence, result, suites, pinned, divergence, now)
    return assessed, apply_rules(assessed)


def clause_status(clause: Clause, suites: Mapping[str, ClauseStatus]) -> ClauseStatus:
    """Return the worst status among the suites that bind the vendor. A suite without a result is undecided."""
    binding = (suites.get(suite.protocol, "undecided") for suite in clause.binding_suites)
    return min(binding, key=get_args(ClauseStatus).index, default="not_measured")
