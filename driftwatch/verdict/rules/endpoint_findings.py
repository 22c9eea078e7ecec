"""Raises the findings about the endpoint and its replies, each once for all of a clause's suites."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from driftwatch.verdict import kinds
from driftwatch.verdict.evidence import SuiteEvidence, move_to_test
from driftwatch.verdict.findings import Detection, Ruling
from driftwatch.verdict.rules import AssessedClause


class ServedModels(NamedTuple):
    endpoint: str | None
    new: Sequence[str]
    before: Sequence[str]
    by_new: int
    """The number of the latest replies that name a new model."""
    replies: int
    """The number that name any model."""


class SuiteGap(NamedTuple):
    suite: SuiteEvidence
    lacks_results: bool
    open_by_cut: bool


class EvidenceGaps(NamedTuple):
    refusals: Mapping[str, str]
    suites: Sequence[SuiteGap]
    outdated_recording: str | None
    """The pinned protocol, if its replies were recorded before the card moved."""


def endpoint_findings(clause: AssessedClause) -> Iterator[Ruling]:
    evidence, topic = clause.evidence, clause.topic
    suites, endpoint = evidence.suites.values(), evidence.release.endpoint
    if len(suites) < len(evidence.clause.suites):
        yield from topic.undecided(kinds.MODEL_CHANGED, kinds.MODEL_RETIRED, kinds.EVIDENCE_INCOMPLETE)
    if any(suite.sample_failed or not suite.measurements[-1].answered for suite in suites):
        yield from topic.undecided(kinds.MODEL_CHANGED, kinds.MODEL_RETIRED)
    if any(suite.retired for suite in suites):
        yield Detection(kinds.MODEL_RETIRED, topic, clause)
    known = [suite for suite in suites if suite.served_before]
    if new := sorted({name for suite in known for name in suite.served if name not in suite.served_before}):
        before = sorted({name for suite in known for name in suite.served_before})
        by_new = sum(suite.by_other_models for suite in known)
        replies = sum(sum(suite.replies_by_model.values()) for suite in known)
        facts = ServedModels(endpoint, new, before, by_new, replies)
        yield Detection(kinds.MODEL_CHANGED, topic, facts, seen=", ".join(new))
    if (retirement := evidence.retirement) and retirement.day:
        yield Detection(kinds.MODEL_RETIRING, topic, retirement, seen=str(retirement.day))
    elif endpoint and not retirement:
        yield from topic.undecided(kinds.MODEL_RETIRING)
    gaps = EvidenceGaps(evidence.refusals, list(_suite_gaps(clause)), _outdated_recording(clause))
    if any(gaps):
        # A cut or a cache does not pass by itself, so it deserves an alert even after one about an outage.
        causes = ["cut"] if any(gap.open_by_cut for gap in gaps.suites) else []
        if any(
            gap.lacks_results and (gap.suite.only_sample or gap.suite.measurements[-1]).repeated for gap in gaps.suites
        ):
            causes.append("cache")
        yield Detection(kinds.EVIDENCE_INCOMPLETE, topic, gaps, seen=", ".join(causes))


def _suite_gaps(clause: AssessedClause) -> Iterator[SuiteGap]:
    for assessment in clause.suites.values():
        latest, test = assessment.result.latest, clause.divergence if assessment is clause.pinned else None
        open_by_cut = assessment.open_by_cut or bool(test and test.open_by_cut)
        lacks_results = assessment.is_incomplete and bool(latest.missing or latest.repeated or not open_by_cut)
        lacks_results |= assessment.evidence.sample_failed
        if lacks_results or open_by_cut:
            yield SuiteGap(assessment.evidence, lacks_results, open_by_cut)


def _outdated_recording(clause: AssessedClause) -> str | None:
    """Return the pinned protocol if its recording predates the card's move, and so cannot show whether it followed."""
    card, pinned = clause.result.headline, clause.pinned and clause.pinned.evidence
    since = card.since if card and move_to_test(clause.evidence) else None
    return pinned.suite.protocol if since and pinned and pinned.recorded and pinned.history.latest.at < since else None


RULE = endpoint_findings
