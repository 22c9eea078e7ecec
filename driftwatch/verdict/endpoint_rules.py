"""The findings about the endpoint and the evidence itself, each raised once for all of a clause's suites."""

from collections.abc import Iterator, Mapping

from driftwatch.base.text import listed
from driftwatch.verdict.evidence import Evidence, SuiteEvidence
from driftwatch.verdict.findings import Judgement, Topic
from driftwatch.verdict.suite import SuiteVerdict


def endpoint_findings(evidence: Evidence, verdicts: Mapping[str, SuiteVerdict]) -> Iterator[Judgement]:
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
    gaps += [describe_gap(suite) for name, suite in evidence.suites.items() if not verdicts[name].complete]
    if gaps:
        reasons = " ".join(f"{gap.rstrip('.')}." for gap in gaps)
        yield topic.found("evidence_incomplete", f"{reasons} What is missing is not held against the vendor.")


def describe_gap(suite: SuiteEvidence) -> str:
    latest = suite.tallies[-1]
    gap = f"{suite.suite.protocol}: {latest.missing:,} of {latest.counts['scheduled']:,} items have no result"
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
