"""Raises the findings that compare the card with the pinned score."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from driftwatch.spec.clause import Headline
from driftwatch.verdict import kinds
from driftwatch.verdict.evidence import SuiteEvidence, move_to_test, terms_of
from driftwatch.verdict.findings import Detection, Ruling
from driftwatch.verdict.result import HeadlineResult
from driftwatch.verdict.rules import AssessedClause
from driftwatch.verdict.rules.card_findings import values_seen
from driftwatch.verdict.rules.score_findings import days_of
from driftwatch.verdict.suite.assessment import Assessment
from driftwatch.verdict.suite.divergence import Divergence
from driftwatch.verdict.suite.look_history import History
from driftwatch.verdict.suite.suite_status import SuiteVerdict, judge_suite

_CORRECTED: kinds.Severity = "warning"


class UnfollowedMove(NamedTuple):
    card: HeadlineResult
    move: float
    test: Divergence
    pinned: SuiteEvidence
    endpoint: str | None


class GapAtPin(NamedTuple):
    printed: float
    """The card's number at the pin, on the card's scale."""
    points: float
    measured: SuiteVerdict
    cuts_passed: bool


def divergence_findings(clause: AssessedClause) -> Iterator[Ruling]:
    topic, card, pinned, test = clause.topic, clause.result.headline, clause.pinned, clause.divergence
    terms = clause.evidence.clause.headline
    if terms is None or clause.evidence.clause.pinned is None:
        return
    if card is None or pinned is None or pinned.result.judge_in_doubt:
        yield from topic.undecided(kinds.HEADLINE_DIVERGENCE, kinds.NOT_REPRODUCED, kinds.PROTOCOL_MISMATCH)
        return
    move = move_to_test(clause.evidence)
    if move and test and test.found:
        facts = UnfollowedMove(card, move, test, pinned.evidence, clause.evidence.release.endpoint)
        # A card that is corrected downward claims no gain, so there is nothing to confirm or to allege.
        days, severity = (days_of(pinned.evidence, test.confirmation), None) if move > 0 else (None, _CORRECTED)
        yield Detection(kinds.HEADLINE_DIVERGENCE, topic, facts, values_seen(card), severity=severity, days=days)
    elif card.value is None or card.flapping or card.unread_sources or (move and (test is None or test.found is None)):
        yield from topic.undecided(kinds.HEADLINE_DIVERGENCE)
    if gap := _gap_at_pin(terms, card, pinned):
        yield Detection(kinds.NOT_REPRODUCED, topic, gap)


def _gap_at_pin(terms: Headline, card: HeadlineResult, pinned: Assessment) -> GapAtPin | None:
    """Return the gap between the card and the baseline. It lasts until the card comes down or the score rises."""
    printed, suite, now = card.at_pin.value, pinned.evidence.suite, pinned.result
    if printed is None or (claimed := terms.points(printed)) is None:
        return None
    baseline = pinned.evidence.history.baseline
    # Our own output limit must never make the card look too high.
    cuts_passed = bool(baseline.cut_results) and not suite.fixed_budget
    at_pin = judge_suite(History(baseline.with_cut("passed") if cuts_passed else baseline), terms_of(suite))
    # A subset says less about the card's whole test set than about its own items.
    interval = at_pin.population_interval if pinned.evidence.subset else at_pin.interval
    reached = max(now.interval[1], interval.high) if now.movement == "up" else interval.high
    if round(claimed + min(card.move or 0, 0) - reached, 9) > now.margin:
        return GapAtPin(printed, claimed, replace(at_pin, interval=interval), cuts_passed)
    return None


RULE = divergence_findings
