"""Pinning: the card's claim and each suite's baseline go into the lock. Nothing moves a baseline silently."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from driftwatch.alerts.routing import gaps
from driftwatch.base.clock import Clock, utc_now
from driftwatch.base.errors import InputError
from driftwatch.base.progress import Progress
from driftwatch.measure.clauses.cases import Case, by_endpoint
from driftwatch.measure.clauses.judging import judge_clauses, summarise_job, try_decisions
from driftwatch.measure.clauses.last_results import standing_of, unread_standing
from driftwatch.measure.clauses.pin_states import UnreadableClause, open_account, read_pinnings
from driftwatch.measure.clauses.save_results import recording
from driftwatch.measure.job import Job, start_job
from driftwatch.measure.snapshots.headline_claims import ClauseCards, gather_headline, take_headline_pin, watch_cards
from driftwatch.measure.snapshots.scales import with_implied_scale
from driftwatch.measure.suites.baselines import pin_run
from driftwatch.measure.suites.looks import hand_in
from driftwatch.measure.suites.regrading import regraded_pin
from driftwatch.measure.suites.suite_runs import load_series
from driftwatch.spec.lock import HEADLINE, ClausePin, HeadlinePin, Lock, SuitePin, Superseded, read_lock, write_lock
from driftwatch.spec.workspace import Workspace
from driftwatch.store.jobs import JobKind
from driftwatch.verdict.result import Summary
from driftwatch.workflows.pin_plan import PinOptions, PinPlan, corrects_answers, plan_work, take_baseline


@dataclass
class _Taken:
    """One clause's new pins. They enter the lock together or not at all."""

    work: PinPlan
    headline: HeadlinePin | None = None
    suites: dict[str, SuitePin] = field(default_factory=dict)


def pin(
    workspace: Workspace,
    ids: Sequence[str] = (),
    options: PinOptions | None = None,
    *,
    clock: Clock = utc_now,
    progress: Progress | None = None,
) -> Summary:
    """Pin what is not pinned yet, or, given a reason, pin again. Its findings are announced by the next check."""
    options = options or PinOptions()
    with start_job(workspace, JobKind.PIN, clock=clock, progress=progress) as job:
        now, lock = clock(), read_lock(workspace.root)
        account = open_account(workspace, job.store, ids, now)
        cases, ended = account.cases, _end_gone(job, account.unread, ids, options, now)
        options.require_known_parts(cases)
        if options.reason and not options.only and corrects_answers(job, cases):
            options = replace(options, correcting=True)
            job.progress.note("Answers were corrected, so what is not edited keeps its baseline.")
        taken = {}
        for case in cases:
            with case.alone():
                if case.lock_fault and not options.again:
                    raise case.lock_fault
                if work := plan_work(job, case, options):
                    taken[case.clause.id] = _Taken(work)
        cards = watch_cards(job, [case for case in cases if case.clause.id in taken])
        _take_headlines(job, cards, taken, options, now)
        _take_baselines(job, cases, taken, options, now)

        pinned = [case for case in cases if case.clause.id in taken and not case.evidence.problems]
        for case in pinned:
            case.pin, case.lock_fault = _replaced(case, taken[case.clause.id], options, now), None
            case.evidence.clause = with_implied_scale(case.clause, case.pin)
        if changed := ended | {case.clause.id: case.pin for case in pinned}:
            write_lock(workspace.root, Lock(clauses=lock.clauses | changed))
        _gather(job, pinned, cards, now)
        with job.store.read() as session:
            pinnings = read_pinnings(workspace, session) if changed else account.pinnings
        closed = [replace(one, pinning=pinnings[one.id], errors=()) for one in account.unread if one.id in ended]
        judged = judge_clauses(job, pinned, closed, now)
        with recording(job, judged, pinnings, now, announced=False):
            pass  # Unlike a check, a pin adds neither looks nor alerts to the transaction.
        unread = [one for one in account.unread if one.id not in ended]
        others = standing_of(workspace, job.store, [case for case in cases if case not in pinned], now)
        others += unread_standing(job.store, unread, try_decisions(workspace)[0], now)
        for gap in gaps(workspace):
            job.progress.warn(gap)
        return summarise_job(job, [*judged.results, *others], judged.problems)


def _end_gone(
    job: Job, unread: Sequence[UnreadableClause], ids: Sequence[str], options: PinOptions, now: datetime
) -> dict[str, ClausePin]:
    """The pins of the named clauses whose files are gone, moved to the record."""
    ended = {}
    for one in unread:
        if one.id in ids and one.is_gone and one.errors and options.reason and not options.only:
            for file in job.workspace.clause_files():
                if isinstance(file.clause, InputError):
                    raise file.clause  # It may be that clause's file.
            old = one.pinning.pin
            gone = Superseded(at=now, reason=options.reason, headline=old.headline, suites=old.suites)
            ended[one.id] = ClausePin(superseded=(*old.superseded, gone))
            job.progress.note(f"{one.id} is no longer pinned. Its baselines stay on record in the lock.")
    return ended


def _take_headlines(
    job: Job, cards: Sequence[ClauseCards], taken: dict[str, _Taken], options: PinOptions, now: datetime
) -> None:
    for watched in cards:
        new = taken[watched.case.clause.id]
        if new.work.headline:
            with watched.case.alone():
                new.headline = take_headline_pin(job, watched, options.reason, now)


def _take_baselines(
    job: Job, cases: Sequence[Case], taken: dict[str, _Taken], options: PinOptions, now: datetime
) -> None:
    def measure_endpoint(group: list[Case]) -> None:
        for case in group:
            new = taken[case.clause.id]
            with case.alone():
                for suite in case.clause.suites:
                    if plan := new.work.measure.get(suite.protocol):
                        run = take_baseline(job, case, suite, plan, options)
                        new.suites[suite.protocol] = pin_run(case, plan, run, options.reason, now)
                for name, (plan, old) in new.work.regrade.items():
                    new.suites[name] = regraded_pin(job, case, plan, old, may_spend=True)

    # Nothing is spent on a clause whose card gave no claim.
    by_endpoint(
        job, [case for case in cases if case.clause.id in taken and not case.evidence.problems], measure_endpoint
    )


def _replaced(case: Case, new: _Taken, options: PinOptions, now: datetime) -> ClausePin:
    old, suites = case.pin, new.work.keep | new.suites
    headline = None if HEADLINE in new.work.end else new.headline or old.headline
    gone = Superseded(
        at=now,
        reason=options.reason or "The scorer was upgraded.",
        headline=None if headline is old.headline else old.headline,
        suites={name: pin for name, pin in old.suites.items() if pin not in suites.values()},
    )
    superseded = (*old.superseded, gone) if gone.headline or gone.suites else old.superseded
    return ClausePin(headline=headline, suites=suites, superseded=superseded)


def _gather(job: Job, pinned: Sequence[Case], cards: Sequence[ClauseCards], now: datetime) -> None:
    for watched in cards:
        if watched.case in pinned:
            with watched.case.alone():
                gather_headline(job, watched, now)
    for case in pinned:
        for suite in case.clause.suites:
            with case.alone():
                hand_in(job, load_series(job, case, suite, may_spend=True))
