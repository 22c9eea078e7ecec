"""This check's look at each suite: its history so far, one trial more, and more still where that is needed."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime

from driftwatch.base.errors import CapReached, DriftwatchError, Unavailable
from driftwatch.base.files import canonical_json
from driftwatch.measure.clauses.cases import Case, by_endpoint
from driftwatch.measure.job import Job
from driftwatch.measure.runs.take_run import measure, recording_of
from driftwatch.measure.suites.baselines import item_marks
from driftwatch.measure.suites.suite_runs import SuiteRuns, load_series, regraded, stored_series
from driftwatch.spec.clause import Pinned, Suite
from driftwatch.store import blobs, results
from driftwatch.store.results import LookRow
from driftwatch.verdict.evidence import move_to_test, terms_of
from driftwatch.verdict.rules.endpoint_findings import describe_gap
from driftwatch.verdict.suite import more_trials


def measure_suites(job: Job, cases: Sequence[Case], now: datetime) -> list[LookRow]:
    """Add each suite's evidence to its case. Returns the new looks, for the check to record with its verdicts."""
    taken: list[LookRow] = []

    def measure_endpoint(group: list[Case]) -> None:
        measured = []
        for case in group:
            for suite in case.clause.suites:
                # A file that we edited is for the engineer to hear of; all else that stops a suite is a finding too.
                with case.alone():
                    with _refusal(case, suite, Unavailable):
                        series = load_series(job, case, suite, may_spend=True)
                    with _refusal(case, suite, DriftwatchError):
                        if _has_nothing_new(job, series):
                            hand_in(job, series)
                        else:
                            measured.append(_look(job, series, now))
        # Clauses share a run, and one may have bought more trials after another had its fill.
        longest = {series.looks[-1][1].id: series.looks[-1][1] for series in measured}
        for series in measured:
            row, run = series.looks.pop()
            series.add([(row, longest[run.id])])
            hand_in(job, series)
            taken.append(row)

    by_endpoint(job, cases, measure_endpoint)
    return taken


def recall_suites(job: Job, cases: Sequence[Case]) -> None:
    """Add each suite's evidence as the last check left it. There are no new looks."""
    for case in cases:
        case.evidence.cards_only = True
        if case.clause.suites:
            with job.store.read() as session:
                last = results.results_of(session, case.clause.id, last=1)
            case.evidence.judges = {one.protocol: one.judge for past in last for one in past.suites if one.judge}
        for suite in case.clause.suites:
            with case.alone():
                case.evidence.suites[suite.protocol] = _recalled(job, stored_series(job, case, suite)).evidence(job)


def _recalled(job: Job, series: SuiteRuns) -> SuiteRuns:
    """A regrade that cannot be made now waits for a full check, as long as all the grades are of one scorer."""
    try:
        return regraded(job, series, may_spend=False)
    except Unavailable:
        if series.locked.earlier_runs or any(run.digest == series.plan.digest for _, run in series.looks):
            raise
        return series


@contextmanager
def _refusal(case: Case, suite: Suite, kind: type[DriftwatchError]) -> Iterator[None]:
    try:
        yield
    except kind as error:
        case.evidence.refusals[suite.protocol] = str(error)
        raise


def hand_in(job: Job, series: SuiteRuns) -> None:
    evidence = series.case.evidence.suites[series.suite.protocol] = series.evidence(job)
    if evidence.tallies[-1].missing or evidence.failure:
        kind = CapReached if evidence.capped else Unavailable
        series.case.report(kind(describe_gap(evidence), where=series.case.clause.id))


def _has_nothing_new(job: Job, series: SuiteRuns) -> bool:
    """Whether the endpoint would replay the recording that was last read, and graded in full."""
    last, plan = series.newest, series.plan
    if last is None or not last.recording or last.failure or last.counts.unknown:
        return False
    endpoint = series.case.evidence.release.endpoint or ""
    return set(last.items) == plan.item_digests.keys() and last.recording == recording_of(job, plan, endpoint)


def _look(job: Job, series: SuiteRuns, now: datetime) -> SuiteRuns:
    evidence, plan = series.case.evidence, series.plan
    endpoint = evidence.release.endpoint or ""
    run = measure(job, plan, endpoint, evidence.clause.trials.check)
    row = LookRow(
        clause=evidence.clause.id, baseline=series.locked.run, run=run.id, at=now, release=evidence.release.since
    )
    if plan.grows:
        with job.store.write() as session:
            row.items = blobs.put(session, canonical_json(item_marks(plan)))
    series.looks.append((row, run))
    with series.case.alone():
        while not run.failure and (more := _more_trials(series)):
            had = len(run.scores)
            run = measure(job, plan, endpoint, had + more)
            series.looks[-1] = row, run
            if len(run.scores) == had:
                break
    return series


def _more_trials(series: SuiteRuns) -> int:
    evidence = series.case.evidence
    card, history = evidence.headline, series.history()
    # An edit may have been seen by a check that only read the cards, or in a week when the endpoint was down.
    measured = [look.at for look in history.looks if look is not history.latest]
    edited = card and card.edited_at and (card.edited or card.edited_at > max(measured, default=card.edited_at))
    return more_trials(
        history,
        terms_of(series.suite),
        most=evidence.clause.trials.max,
        move=move_to_test(evidence) if isinstance(series.suite, Pinned) else None,
        since=card.since if card else None,
        card_changed=bool(card and edited and not card.flapping),
    )
