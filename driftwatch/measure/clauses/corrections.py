"""Corrects earlier checks after a clause's replies were graded again, or another of its suites became binding."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from driftwatch.measure.job import Job
from driftwatch.store import check_scores, results
from driftwatch.store.check_scores import CheckScore, CorrectionRow, check_score
from driftwatch.verdict.evidence import Evidence
from driftwatch.verdict.findings import Ending
from driftwatch.verdict.judge_clause import PastCheck, past_checks, withdrawals
from driftwatch.verdict.lifecycle import TrackedFinding
from driftwatch.verdict.result import ClauseResult, SuiteResult


@dataclass
class Corrections:
    """What changes in earlier checks after replies were graded again, or another suite became binding."""

    protocols: list[str] = field(default_factory=list)
    """The suites whose baseline was graded again since the clause's last result."""
    withdrawn: list[Ending] = field(default_factory=list)
    rows: list[CorrectionRow] = field(default_factory=list)

    def applied_to_scores(self, history: Mapping[int, CheckScore]) -> list[CheckScore]:
        fixes = {row.corrects: row for row in self.rows}
        pairs = ((old, fixes.get(number, old)) for number, old in history.items())
        return [CheckScore(old.at, new.score, new.breached) for old, new in pairs if new.score is not None]

    def applied_to_result(self, evidence: Evidence, result: ClauseResult) -> ClauseResult:
        """Add the earlier checks' new scores to the result. The report's charts then show these in place of the old."""

        def corrected(suite: SuiteResult) -> SuiteResult:
            measurements = evidence.suites[suite.protocol].measurements if suite.protocol in self.protocols else ()
            return suite.model_copy(update={"regraded": measurements})

        pinned = result.pinned and corrected(result.pinned)
        return result.model_copy(update={"pinned": pinned, "private": tuple(map(corrected, result.private))})


def corrections_for(job: Job, evidence: Evidence, known: Sequence[TrackedFinding]) -> Corrections:
    found, clause = Corrections(), evidence.clause
    may_switch = not clause.pinned and len(clause.private) > 1
    if not (may_switch or any(suite.regraded for suite in evidence.suites.values())):
        return found
    with job.store.read() as session:
        result = results.last_result(session, clause.id)
    last = result.suites if result else ()
    baselines = {suite.at_pin.run for suite in last if suite.at_pin}
    scored_before = next((suite.protocol for suite in sorted(last, key=lambda suite: not suite.binding)), None)
    for name, suite in evidence.suites.items():
        is_regraded = suite.regraded and suite.measurements[0].run not in baselines
        is_scored = suite.suite is clause.scored_suite
        if is_regraded or (is_scored and may_switch and name != scored_before):
            checks = past_checks(evidence, name)
            found.rows += _score_corrections(job, clause.id, name, checks) if is_scored else []
        if is_regraded:
            found.protocols.append(name)
            found.withdrawn += withdrawals(evidence, name, checks, known)
    return found


def _score_corrections(job: Job, clause: str, protocol: str, checks: Sequence[PastCheck]) -> list[CorrectionRow]:
    with job.store.read() as session:
        stored = check_scores.scores_by_clause(session, [clause])[clause]
    pinned_at = checks[0].result.checked_at
    recomputed = {score.at: score for check in checks if (score := check_score(check.result, protocol))}
    return [
        CorrectionRow(
            job=job.id, corrects=number, score=new.score if new else None, breached=bool(new and new.breached)
        )
        for number, old in stored.items()
        if pinned_at and old.at > pinned_at and (new := recomputed.get(old.at)) != old
    ]
