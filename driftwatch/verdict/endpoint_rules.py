"""The findings about the endpoint and the evidence itself, each raised once for all of a clause's suites."""

from collections.abc import Iterator, Set

from driftwatch.base.text import day, listed
from driftwatch.verdict.evidence import Evidence, SuiteEvidence, move_to_test
from driftwatch.verdict.findings import Judgement, Topic
from driftwatch.verdict.phrases import describe_cut, describe_repeats, raise_budget


def endpoint_findings(evidence: Evidence, incomplete: Set[str], open_by_cut: Set[str]) -> Iterator[Judgement]:
    """The two sets name the suites whose verdict is left open: for any reason, and by cut replies."""
    topic, suites = Topic(evidence.clause.id), list(evidence.suites.values())
    endpoint = evidence.release.endpoint
    if len(suites) < len(evidence.clause.suites):
        yield from topic.unsettled("model_changed", "model_retired", "evidence_incomplete")
    if any(not suite.tallies[-1].answered for suite in suites):
        yield from topic.unsettled("model_changed", "model_retired")
    if retired := next((suite for suite in suites if suite.retired), None):
        yield topic.found("model_retired", f"The endpoint '{endpoint}' says that the model is gone: {retired.failure}")
    known = [suite for suite in suites if suite.served_before]
    if others := sorted({name for suite in known for name in suite.served if name not in suite.served_before}):
        before = sorted({name for suite in known for name in suite.served_before})
        summary = f"The endpoint '{endpoint}' reports {listed(others)}, where it reported {listed(before)}."
        yield topic.found("model_changed", summary, seen=", ".join(others))
    gaps = [f"{name} could not be run: {reason}" for name, reason in evidence.refusals.items()]
    for name, suite in evidence.suites.items():
        latest = suite.tallies[-1]
        if name in incomplete and (latest.missing or latest.repeated or name not in open_by_cut):
            gaps.append(describe_gap(suite))
        if name in open_by_cut:
            cut = next(tally for tally in reversed(suite.tallies) if tally.cut)
            when = "" if cut is latest or cut.at is None else f"on {day(cut.at)}, "
            hides = " A fall since then can hide behind that." if cut is suite.tallies[0] is not latest else ""
            gaps.append(f"{name}: {when}{describe_cut(cut, suite.limit)}{hides} {raise_budget(name, suite.limit)}")
    gaps += _recordings_older_than_the_card(evidence)
    if gaps:
        reasons = " ".join(f"{gap.rstrip('.')}." for gap in gaps)
        # A cut or a cache does not pass by itself, so it is news also to those who know of an outage.
        causes = ["cut"] * bool(open_by_cut) + ["cache"] * any(
            evidence.suites[n].tallies[-1].repeated for n in incomplete
        )
        summary = f"{reasons} What is {'missing or cut' if open_by_cut else 'missing'} is not held against the vendor."
        yield topic.found("evidence_incomplete", summary, seen=", ".join(causes))


def _recordings_older_than_the_card(evidence: Evidence) -> Iterator[str]:
    """Replies from before the card moved cannot say whether the model followed it."""
    card, terms = evidence.headline, evidence.clause.pinned
    pinned = evidence.suites.get(terms.protocol) if terms else None
    since = card.since if card and move_to_test(evidence) else None
    if since and pinned and pinned.recorded and pinned.history.latest.at < since:
        yield f"{pinned.suite.protocol}: the card moved after its replies were recorded. Record them again"


def describe_gap(suite: SuiteEvidence) -> str:
    latest, name = suite.tallies[-1], suite.suite.protocol
    if latest.repeated > latest.missing:
        return f"{name}: {describe_repeats(latest)} Turn off the cache between driftwatch and the model"
    gap = f"{name}: {latest.missing:,} of {latest.counts['scheduled']:,} items have no result"
    return f"{gap} ({suite.failure.rstrip('.')})" if suite.failure else gap


def history_findings(evidence: Evidence) -> Iterator[Judgement]:
    topic = Topic(evidence.clause.id)
    if evidence.problems:
        yield from topic.unsettled("history_missing")
    if evidence.lost:
        summary = (
            f"The store lacks {listed(evidence.lost)}. Verdicts rest on the lock and on the checks made here. "
            "Restore the store from a backup, or acknowledge this."
        )
        yield topic.found("history_missing", summary)
