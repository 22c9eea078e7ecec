"""Explains, during a check, why a card moved and the rerun did not, for clauses with `explain: auto`."""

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
from driftwatch.store.results import current_explanation, explanations_of
from driftwatch.store.run_records import spent
from driftwatch.store.runs import Run, load_runs
from driftwatch.studies.explain.explain_move import ExplainPlan, require_usable, subject_hash
from driftwatch.verdict.evidence import Evidence, SuiteEvidence, terms_of
from driftwatch.verdict.result import Explanation, HeadlineResult
from driftwatch.verdict.suite.assessment import divergence_test
from driftwatch.verdict.suite.divergence import judge_divergence

MAX_PINNED_TRIALS = 100
"""A check spends no more requests on an explanation than this many trials of the pinned suite would take."""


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
            with catch_into(outcome.problems), _reported_as_unexplained(case):
                outcome.explanation, tried = _stored_explanation(job, case, card, suite)
                if may_spend and not tried and _is_due(case, card, suite):
                    outcome.explanation = _explain(job, case, card, suite, _runs_of_the_check(job, suites), now)
    return outcomes


def _stored_explanation(
    job: Job, case: Case, card: HeadlineResult, suite: SuiteEvidence
) -> tuple[Explanation | None, bool]:
    """Return the stored explanation that still holds, and whether one was already tried for this move of the card."""
    with job.store.read() as session:
        if card.state == "unreadable":
            last = results.last_result(session, case.clause.id)
            return (current_explanation(session, last) if last else None), True
        subject = subject_hash(case, card, suite)
        rows = [row for row in explanations_of(session, case.clause.id) if row.subject == subject]
    known = next((row.explanation for row in rows if row.body), None)
    return (known if known and _still_holds(known, card, suite) else None), bool(rows)


def _still_holds(explanation: Explanation, card: HeadlineResult, suite: SuiteEvidence) -> bool:
    """Whether the pinned score's change still agrees with the change that the explanation put down to the model."""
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
    plan = ExplainPlan(job, case, card, load_suite_runs(job, case, suite.suite))
    cap = _remaining_cap(job)
    max_requests = MAX_PINNED_TRIALS * estimate(job.workspace, plan.suite_runs.plan, case.endpoint, 1).requests
    grid = plan.largest_grid(lambda grid: grid.fits(cap) and grid.forecast.requests <= max_requests, taken)
    grid.require_room(cap)
    try:
        if grid.forecast.requests > max_requests:
            raise Unavailable(f"it takes {grid.forecast}, more than a check spends unasked")
        explanation = plan.conclude(suite.history, require_usable(grid.run(job, cap)), now)
    except Exception:
        plan.store(None, now)  # It may have been paid for, and no later check is to pay again.
        raise
    plan.store(explanation, now)
    return explanation


@contextmanager
def _reported_as_unexplained(case: Case) -> Iterator[None]:
    """Report errors as Unavailable. The settings came from the card, so a refusal is no fault of the user's files."""
    try:
        yield
    except DriftwatchError as error:
        fix = f"`driftwatch explain {case.clause.id}` tries again."
        kind = CapReached if isinstance(error, CapReached) else Unavailable
        raise kind(f"the divergence was not explained: {error}", where=case.clause.id, fix=fix) from None


def _remaining_cap(job: Job) -> float | None:
    if (cap := job.workspace.settings.max_cost.check) is None:
        return None
    with job.store.read() as session:
        return max(cap - spent(session, job=job.id), 0.0)


def _runs_of_the_check(job: Job, suites: Mapping[str, SuitesOutcome]) -> dict[tuple[str, str], Run]:
    """Return this check's runs. Verdicts rest on them, so an explanation may reuse them but add no trial."""
    ids = [suite.measurements[-1].run for outcome in suites.values() for suite in outcome.by_protocol.values()]
    with job.store.read() as session:
        return {(run.endpoint, run.digest): run for run in load_runs(session, ids).values() if run.job == job.id}
