"""The findings about the endpoint and the evidence itself, each raised once for all of a clause's suites."""

from collections.abc import Iterator, Sequence, Set

from driftwatch.base.text import day, listed
from driftwatch.verdict import kinds
from driftwatch.verdict.evidence import Evidence, SuiteEvidence, move_to_test
from driftwatch.verdict.findings import Judgement, Topic
from driftwatch.verdict.result import Finding
from driftwatch.wording.phrases import describe_cut, describe_repeats, raise_budget

_CAUSES = {
    "auth": "the endpoint refused the credentials",
    "quota": "the endpoint's quota or credit is used up",
    kinds.MODEL_RETIRED: "the model is gone",
    "dead": "the endpoint is down or out of reach",
    "rejected": "the endpoint rejected the requests",
    "setting": "the endpoint rejected a pinned setting",
    "grader": "the replies could not be graded",
}
"""By the kind of a run's failure, for readers who may not see the endpoint's own words."""


def endpoint_findings(evidence: Evidence, incomplete: Set[str], open_by_cut: Set[str]) -> Iterator[Judgement]:
    """The two sets name the suites whose verdict is left open: for any reason, and by cut replies."""
    topic, suites = Topic(evidence.clause.id), list(evidence.suites.values())
    endpoint = evidence.release.endpoint
    if len(suites) < len(evidence.clause.suites):
        yield from topic.unsettled(kinds.MODEL_CHANGED, kinds.MODEL_RETIRED, kinds.EVIDENCE_INCOMPLETE)
    if any(not suite.tallies[-1].answered for suite in suites):
        yield from topic.unsettled(kinds.MODEL_CHANGED, kinds.MODEL_RETIRED)
    if retired := next((suite for suite in suites if suite.retired), None):
        summary = f"The endpoint '{endpoint}' says that the model is gone"
        yield topic.found(kinds.MODEL_RETIRED, f"{summary}.", for_buyer=f"{summary}: {retired.failure}")
    known = [suite for suite in suites if suite.served_before]
    if others := sorted({name for suite in known for name in suite.served if name not in suite.served_before}):
        before = sorted({name for suite in known for name in suite.served_before})
        summary = f"The endpoint '{endpoint}' reports {listed(others)}, where it reported {listed(before)}."
        yield topic.found(kinds.MODEL_CHANGED, summary, seen=", ".join(others))
    summary, whole = (_gaps(evidence, incomplete, open_by_cut, with_errors=flag) for flag in (False, True))
    if summary:
        # A cut or a cache does not pass by itself, so it is news also to those who know of an outage.
        causes = ["cut"] * bool(open_by_cut) + ["cache"] * any(
            evidence.suites[n].tallies[-1].repeated for n in incomplete
        )
        summary += "" if summary == whole else " `driftwatch status` shows the error."
        yield topic.found(kinds.EVIDENCE_INCOMPLETE, summary, for_buyer=whole, seen=", ".join(causes))


def _gaps(evidence: Evidence, incomplete: Set[str], open_by_cut: Set[str], *, with_errors: bool) -> str:
    """Empty if there are none. An error can quote a private item, so only the buyer's text has it."""
    gaps = [f"{name} could not be run" + f": {reason}" * with_errors for name, reason in evidence.refusals.items()]
    for name, suite in evidence.suites.items():
        latest = suite.tallies[-1]
        if name in incomplete and (latest.missing or latest.repeated or name not in open_by_cut):
            gaps.append(describe_gap(suite, with_error=with_errors))
        if name in open_by_cut:
            cut = next(tally for tally in reversed(suite.tallies) if tally.cut)
            when = "" if cut is latest or cut.at is None else f"on {day(cut.at)}, "
            hides = " A fall since then can hide behind that." if cut is suite.tallies[0] is not latest else ""
            gaps.append(f"{name}: {when}{describe_cut(cut, suite.limit)}{hides} {raise_budget(name, suite.limit)}")
    gaps += _recordings_older_than_the_card(evidence)
    reasons = " ".join(f"{gap.rstrip('.')}." for gap in gaps)
    lacking = "missing or cut" if open_by_cut else "missing"
    return reasons and f"{reasons} What is {lacking} is not held against the vendor."


def _recordings_older_than_the_card(evidence: Evidence) -> Iterator[str]:
    """Replies from before the card moved cannot say whether the model followed it."""
    card, terms = evidence.headline, evidence.clause.pinned
    pinned = evidence.suites.get(terms.protocol) if terms else None
    since = card.since if card and move_to_test(evidence) else None
    if since and pinned and pinned.recorded and pinned.history.latest.at < since:
        yield f"{pinned.suite.protocol}: the card moved after its replies were recorded. Record them again"


def describe_gap(suite: SuiteEvidence, *, with_error: bool = True) -> str:
    latest, name = suite.tallies[-1], suite.suite.protocol
    if latest.repeated > latest.missing:
        return f"{name}: {describe_repeats(latest)} Turn off the cache between driftwatch and the model"
    gap = f"{name}: {latest.missing:,} of {latest.counts['scheduled']:,} items have no result"
    cause = suite.failure if with_error or suite.capped else _CAUSES.get(suite.failure_kind or "")
    return f"{gap} ({cause.rstrip('.')})" if cause else gap


def history_findings(evidence: Evidence) -> Iterator[Judgement]:
    topic = Topic(evidence.clause.id)
    if evidence.problems:
        yield from topic.unsettled(kinds.HISTORY_MISSING)
    if evidence.lost:
        yield history_missing(evidence.clause.id, evidence.lost)


def history_missing(clause: str, lost: Sequence[str]) -> Finding:
    summary = (
        f"This store lacks {listed(lost)}. That evidence is elsewhere, or lost. To get it, run "
        "`driftwatch store backup FILE` where the checks run, or take a backup, and `driftwatch store restore FILE "
        "--force` here. Until then verdicts rest on the lock and the checks made here. "
        "`driftwatch check --no-alerts` judges without telling anybody."
    )
    return Topic(clause).found(kinds.HISTORY_MISSING, summary)
