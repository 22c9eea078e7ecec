"""Works out what a clause's earlier checks would have concluded, now that their replies are graded again."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from driftwatch.spec.clause import Pinned, Suite
from driftwatch.verdict import kinds
from driftwatch.verdict.evidence import Evidence
from driftwatch.verdict.findings import Detection, Ending, Topic
from driftwatch.verdict.judge_clause import judge
from driftwatch.verdict.lifecycle import TrackedFinding
from driftwatch.verdict.result import ClauseResult
from driftwatch.verdict.rules.score_findings import score_kinds


@dataclass(frozen=True)
class PastCheck:
    result: ClauseResult
    found: frozenset[str]
    """The ids of its findings."""


def past_checks(evidence: Evidence, protocol: str) -> list[PastCheck]:
    """Judge one suite again, as of the pin and then as of each look."""
    suite, checks = evidence.suites[protocol], []
    for looks, measurement in enumerate(suite.measurements):
        assert measurement.at
        assessed, rulings = judge(replace(evidence, suites={protocol: suite.up_to(looks)}, judges={}), measurement.at)
        checks.append(PastCheck(assessed.result, frozenset(one.id for one in rulings if isinstance(one, Detection))))
    return checks


def withdrawals(
    evidence: Evidence, protocol: str, checks: Sequence[PastCheck], known: Iterable[TrackedFinding]
) -> Iterator[Ending]:
    """Withdraw the open findings that rest on the suite's scores, and that no check since they opened now gives."""
    suite = evidence.suites[protocol]
    about_scores = set(_ids_about_scores(evidence.clause.id, suite.suite, suite.slices))
    for tracked in known:
        name = tracked.finding.id
        since = (
            one
            for one in checks
            if one is checks[-1] or (one.result.checked_at or tracked.opened_at) >= tracked.opened_at
        )
        if name in about_scores and not any(name in one.found for one in since):
            yield Ending(name, "regraded")


def _ids_about_scores(clause: str, suite: Suite, slices: Iterable[str]) -> Iterator[str]:
    topic = Topic.of_suite(clause, suite)
    yield from map(topic.id_of, score_kinds(suite))
    yield from (topic.within(name).id_of(kinds.PRIVATE_REGRESSION) for name in slices)
    yield from (topic.within(f"slices.{name}").id_of(kinds.GATE_FAILED) for name in suite.gates.slices)
    if isinstance(suite, Pinned):
        yield from (topic.id_of(kinds.HEADLINE_DIVERGENCE), topic.id_of(kinds.NOT_REPRODUCED))
