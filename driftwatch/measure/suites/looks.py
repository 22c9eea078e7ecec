"""The measuring step: take this check's look at each suite, with more trials where the verdict needs them."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime

from driftwatch.base.errors import CapReached, DriftwatchError, Unavailable
from driftwatch.base.files import canonical_json
from driftwatch.measure.clauses.cases import Case, by_endpoint
from driftwatch.measure.clauses.step_outcomes import CardOutcome, SuitesOutcome
from driftwatch.measure.job import Job
from driftwatch.measure.problems import catch_into, problem_from
from driftwatch.measure.runs.take_run import measure, recording_of
from driftwatch.measure.suites.baselines import item_marks
from driftwatch.measure.suites.suite_runs import SuiteRuns, regraded, require_comparable, stored_suite_runs
from driftwatch.spec.clause import Pinned, Suite
from driftwatch.store import blobs
from driftwatch.store.results import LookRow
from driftwatch.verdict.evidence import Evidence, move_to_test, terms_of
from driftwatch.verdict.result import HeadlineResult
from driftwatch.verdict.suite.escalation import more_trials
from driftwatch.wording.suite_text import describe_gap


def measure_suites(
    job: Job, cases: Sequence[Case], cards: Mapping[str, CardOutcome], now: datetime
) -> dict[str, SuitesOutcome]:
    """Run every suite, the endpoints in parallel. A card that has moved can call for more trials."""
    return by_endpoint(job, cases, lambda group: _measure_endpoint(job, group, cards, now))


def _measure_endpoint(
    job: Job, cases: Sequence[Case], cards: Mapping[str, CardOutcome], now: datetime
) -> dict[str, SuitesOutcome]:
    outcomes, measured = {case.id: SuitesOutcome() for case in cases}, []
    for case in cases:
        outcome, card = outcomes[case.id], cards[case.id].headline if case.id in cards else None
        for suite in case.clause.suites:
            with catch_into(outcome.problems):
                # A refusal (a suite that cannot run) raises a finding. An invalid file of the user's is no refusal.
                with _record_refusal_on(outcome, suite, Unavailable):
                    runs = regraded(job, _load(job, case, suite, outcome), may_spend=True)
                with _record_refusal_on(outcome, suite, DriftwatchError):
                    if _replays_same_recording(job, runs):
                        _add_evidence(job, runs, outcome)
                        continue
                    _take_look(job, runs, now)
                measured.append(runs)
                _take_more_trials(job, runs, card)
    # Clauses share a run, and a later clause may have added trials to the run of an earlier one.
    longest = {runs.looks[-1][1].id: runs.looks[-1][1] for runs in measured}
    for runs in measured:
        row, run = runs.looks.pop()
        runs.add([(row, longest[run.id])])
        _add_evidence(job, runs, outcomes[runs.case.id])
        outcomes[runs.case.id].looks.append(row)
    return outcomes


def recall_suites(job: Job, case: Case) -> SuitesOutcome:
    """Return the suites' evidence as the last check left it, for `--cards-only`. No endpoint is called."""
    outcome = SuitesOutcome(cards_only=True)
    for suite in case.clause.suites:
        with catch_into(outcome.problems):
            runs = _load(job, case, suite, outcome)
            try:
                runs = regraded(job, runs, may_spend=False)
            except Unavailable:
                # The regrade can wait for a full check, as long as all the stored grades come from one scorer.
                if runs.locked.earlier_runs or any(run.digest == runs.plan.digest for _, run in runs.looks):
                    raise
            outcome.by_protocol[suite.protocol] = runs.evidence(job)
    return outcome


def suites_at_pin(job: Job, case: Case) -> SuitesOutcome:
    """Return the suites' evidence right after a pin, without a new look."""
    outcome = SuitesOutcome()
    for suite in case.clause.suites:
        with catch_into(outcome.problems):
            _add_evidence(job, regraded(job, _load(job, case, suite, outcome), may_spend=True), outcome)
    return outcome


def _load(job: Job, case: Case, suite: Suite, outcome: SuitesOutcome) -> SuiteRuns:
    runs = stored_suite_runs(job, case, suite)
    if runs.baseline is None:
        outcome.lost.append(f"the baseline run of {suite.protocol}")
    require_comparable(job, runs)
    return runs


@contextmanager
def _record_refusal_on(outcome: SuitesOutcome, suite: Suite, kind: type[DriftwatchError]) -> Iterator[None]:
    try:
        yield
    except kind as error:
        outcome.refusals[suite.protocol] = str(error)
        raise


def _add_evidence(job: Job, runs: SuiteRuns, outcome: SuitesOutcome) -> None:
    evidence = outcome.by_protocol[runs.suite.protocol] = runs.evidence(job)
    if evidence.measurements[-1].missing or evidence.failure:
        kind = CapReached if evidence.capped else Unavailable
        outcome.problems.append(problem_from(kind(describe_gap(evidence), where=runs.case.id)))


def _replays_same_recording(job: Job, runs: SuiteRuns) -> bool:
    """Whether the endpoint would replay the recording that was last read and fully graded."""
    last, plan = runs.newest, runs.plan
    if last is None or not last.recording or last.failure or last.counts.unknown:
        return False
    return set(last.items) == plan.item_digests.keys() and last.recording == recording_of(job, plan, runs.case.endpoint)


def _take_look(job: Job, runs: SuiteRuns, now: datetime) -> None:
    """Run the usual number of trials, and append the look to `runs`."""
    case, plan = runs.case, runs.plan
    run = measure(job, plan, case.endpoint, case.clause.trials.check)
    row = LookRow(clause=case.id, baseline=runs.locked.run, run=run.id, at=now, release=case.release.since)
    if plan.grows:
        with job.store.write() as session:
            row.items = blobs.put(session, canonical_json(item_marks(plan)))
    runs.looks.append((row, run))


def _take_more_trials(job: Job, runs: SuiteRuns, card: HeadlineResult | None) -> None:
    """Add trials to the latest look for as long as the verdict needs them and the endpoint gives them."""
    row, run = runs.looks[-1]
    while not run.failure and (more := _trials_needed(runs, card)):
        had = len(run.scores)
        run = measure(job, runs.plan, runs.case.endpoint, had + more)
        runs.looks[-1] = row, run
        if len(run.scores) == had:
            break


def _trials_needed(runs: SuiteRuns, card: HeadlineResult | None) -> int:
    case, history = runs.case, runs.history()
    # The card's edit may have been seen by a check that only read the cards, or in a week when the endpoint was down.
    measured = [look.at for look in history.looks if look is not history.latest]
    edited = card and card.edited_at and (card.edited or card.edited_at > max(measured, default=card.edited_at))
    move = move_to_test(Evidence(case.clause, case.release, headline=card))
    return more_trials(
        history,
        terms_of(runs.suite),
        max_trials=case.clause.trials.max,
        move=move if isinstance(runs.suite, Pinned) else None,
        since=card.since if card else None,
        card_changed=bool(card and edited and not card.flapping),
    )
