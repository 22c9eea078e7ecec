"""`explain: auto`: a check explains the divergence that it finds. Any explanation is carried while the card stays."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime

from driftwatch.base.errors import CapReached, DriftwatchError, Unavailable
from driftwatch.measure.clauses.cases import Case
from driftwatch.measure.clauses.step_outcomes import CardOutcome, ExplainOutcome, SuitesOutcome
from driftwatch.measure.job import Job
from driftwatch.measure.problems import catch_into
from driftwatch.measure.runs.estimates import estimate
from driftwatch.measure.suites.suite_runs import load_suite_runs
from driftwatch.store import results
from driftwatch.store.explanations import current_explanation, explanations_of
from driftwatch.store.run_records import spent
from driftwatch.store.runs import Run, load_runs
from driftwatch.studies.explain.explain_move import ExplainPlan, subject_of, usable
from driftwatch.verdict.evidence import Evidence, SuiteEvidence, terms_of
from driftwatch.verdict.result import Explanation, HeadlineResult
from driftwatch.verdict.suite import judge_divergence
from driftwatch.verdict.suite.assessment import divergence_test

MOST_PASSES = 100
"""The vendor writes the card, so what it can make a check send is bounded: this many pinned trials' worth."""


def explain_divergences(
    job: Job,
    cases: Sequence[Case],
    cards: Mapping[str, CardOutcome],
    suites: Mapping[str, SuitesOutcome],
    now: datetime,
    *,
    may_spend: bool,
) -> dict[str, ExplainOutcome]:
    """Return, by clause id, the explanation that still holds or a new one. After a failure the alert still goes out."""
    outcomes = {}
    for case in cases:
        card, pinned = cards[case.id].headline if case.id in cards else None, case.clause.pinned
        if card and pinned and (suite := suites[case.id].by_protocol.get(pinned.protocol)):
            outcome = outcomes[case.id] = ExplainOutcome()
            with catch_into(outcome.problems), _told_as_unexplained(case):
                outcome.explanation, tried = _recall(job, case, card, suite)
                if may_spend and not tried and _is_due(case, card, suite):
                    outcome.explanation = _explain(job, case, card, suite, _runs_of_the_check(job, suites), now)
    return outcomes


def _recall(job: Job, case: Case, card: HeadlineResult, suite: SuiteEvidence) -> tuple[Explanation | None, bool]:
    """The explanation that still holds, and whether this move of the card has had its turn."""
    with job.store.read() as session:
        if card.state == "unreadable":
            last = results.results_of(session, case.clause.id, last=1)
            return (current_explanation(session, last[0]) if last else None), True
        subject = subject_of(case, card, suite)
        rows = [row for row in explanations_of(session, case.clause.id) if row.subject == subject]
    known = next((row.explanation for row in rows if row.body), None)
    return (known if known and _still_holds(known, card, suite) else None), bool(rows)


def _still_holds(explanation: Explanation, card: HeadlineResult, suite: SuiteEvidence) -> bool:
    """Not once the pinned score has clearly left the model's part."""
    if card.since is None:
        return True
    now = judge_divergence(suite.history, terms_of(suite.suite), card.move or 0.0, card.since).interval
    low, high = next(part.interval for part in explanation.parts if part.facet == "model")
    return now.low <= high and low <= now.high


def _is_due(case: Case, card: HeadlineResult, suite: SuiteEvidence) -> bool:
    if case.clause.explain != "auto" or suite.failure:
        return False
    evidence = Evidence(case.clause, case.release, headline=card)
    test = divergence_test(evidence, card, suite)
    return bool(test and test.found)


def _explain(
    job: Job, case: Case, card: HeadlineResult, suite: SuiteEvidence, taken: dict[tuple[str, str], Run], now: datetime
) -> Explanation:
    inquiry = ExplainPlan(job, case, card, load_suite_runs(job, case, suite.suite))
    cap = _left_of_the_cap(job)
    most = MOST_PASSES * estimate(job.workspace, inquiry.series.plan, inquiry.endpoint, 1).requests
    grid = inquiry.largest_grid(lambda grid: grid.fits(cap) and grid.forecast.requests <= most, taken)
    grid.require_room(cap)
    try:
        if grid.forecast.requests > most:
            raise Unavailable(f"it takes {grid.forecast}, more than a check spends unasked")
        explanation = inquiry.conclude(suite.history, usable(grid.run(job, cap)), now)
    except Exception:
        inquiry.keep(None, now)  # It may have been paid for, and no later check is to pay again.
        raise
    inquiry.keep(explanation, now)
    return explanation


@contextmanager
def _told_as_unexplained(case: Case) -> Iterator[None]:
    """The settings came from the card, so a refusal of them is no fault of the user's files."""
    try:
        yield
    except DriftwatchError as error:
        fix = f"`driftwatch explain {case.clause.id}` tries again."
        kind = CapReached if isinstance(error, CapReached) else Unavailable
        raise kind(f"the divergence was not explained: {error}", where=case.clause.id, fix=fix) from None


def _left_of_the_cap(job: Job) -> float | None:
    if (cap := job.workspace.settings.max_cost.check) is None:
        return None
    with job.store.read() as session:
        return max(cap - spent(session, job=job.id), 0.0)


def _runs_of_the_check(job: Job, suites: Mapping[str, SuitesOutcome]) -> dict[tuple[str, str], Run]:
    """Verdicts rest on these, so the grid must use them as they are, and add no trial to them."""
    ids = [suite.tallies[-1].run for outcome in suites.values() for suite in outcome.by_protocol.values()]
    with job.store.read() as session:
        return {(run.endpoint, run.digest): run for run in load_runs(session, ids).values() if run.job == job.id}
