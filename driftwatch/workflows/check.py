"""The weekly pass: watch, measure, judge, record, alert."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from driftwatch.alerts import outbox
from driftwatch.alerts.alarm import raise_alarm
from driftwatch.base.clock import Clock, utc_now
from driftwatch.base.errors import DriftwatchError, Unavailable
from driftwatch.base.progress import Progress
from driftwatch.measure.clauses.cases import require_clauses
from driftwatch.measure.clauses.judging import JobResults, judge_clauses, summarise_job
from driftwatch.measure.clauses.pin_states import LoadedClauses, open_account
from driftwatch.measure.clauses.save_results import recording
from driftwatch.measure.job import Job, start_job
from driftwatch.measure.shards import Shard
from driftwatch.measure.snapshots.headline_claims import gather_headline, watch_cards
from driftwatch.measure.suites.judge_checks import check_judges
from driftwatch.measure.suites.looks import measure_suites, recall_suites
from driftwatch.reports import report_as_pdf
from driftwatch.spec.workspace import Workspace
from driftwatch.store import chain, jobs
from driftwatch.store.jobs import JobKind
from driftwatch.store.locks import Busy
from driftwatch.store.register import catch_up
from driftwatch.store.results import LookRow
from driftwatch.studies.explain.auto_explain import explain_divergences
from driftwatch.verdict.result import Problem, Summary
from driftwatch.wording.audience import Audience
from driftwatch.wording.phrases import describe_misdated


def check(
    workspace: Workspace | Path,
    ids: Sequence[str] = (),
    *,
    cards_only: bool = False,
    alerts: bool = True,
    shard: Shard | None = None,
    clock: Clock = utc_now,
    progress: Progress | None = None,
) -> Summary:
    """Check these clauses, or all of them. A clause, source, endpoint or channel that is broken fails alone.

    With `cards_only` no endpoint is called, and each suite keeps its last verdict. Without `alerts` nothing is sent,
    and what is owed stays owed. Given a folder, it also tells the channels of a driftwatch.yaml that cannot be read.
    """
    root = workspace.resolve() if isinstance(workspace, Path) else workspace.root
    progress, judged = progress or Progress(), None

    def alarm(error: Exception, *, only_overdue: bool) -> None:
        if alerts:
            raise_alarm(root, error, ids, clock(), progress, only_overdue=only_overdue)

    def report_of(clauses: Sequence[str], audience: Audience) -> bytes:
        return report_as_pdf(opened, clauses, clock(), audience)

    def deliver(job: Job) -> list[Problem]:
        return outbox.deliver(job, report_of) if alerts else []

    try:
        opened = Workspace.open(root) if isinstance(workspace, Path) else workspace
        kind = JobKind.CARDS_CHECK if cards_only else JobKind.CHECK
        with start_job(opened, kind, shard=shard, clock=clock, progress=progress) as job:
            try:
                _tell_of_killed_checks(job, alarm)
                judged = _look(job, ids, cards_only)
            except DriftwatchError:
                with suppress(DriftwatchError):  # What earlier checks owe does not wait for this to be mended.
                    deliver(job)
                raise
            undelivered = deliver(job)
            if not judged.results:
                require_clauses(opened)
            return summarise_job(job, judged.results, [*judged.problems, *undelivered])
    except Exception as error:
        if judged is None:
            alarm(error, only_overdue=isinstance(error, Busy))
        raise


def _tell_of_killed_checks(job: Job, alarm: Callable[..., None]) -> None:
    """What killed the last check, such as a limit of memory or time, may kill this one too before it can speak."""
    with job.store.read() as session:
        was_killed = jobs.follows_a_kill(session, job.id)
    if was_killed:
        alarm(Unavailable("the last check was killed before its end"), only_overdue=True)
        catch_up(job.workspace.root, job.store, job.clock())


def _look(job: Job, ids: Sequence[str], cards_only: bool) -> JobResults:
    now = job.clock()
    account = open_account(job.workspace, job.store, ids, now).of_shard(job.shard)
    looks = _gather(job, account, now, cards_only)
    judged = judge_clauses(job, account.cases, account.unread, now)
    for result in judged.results:
        if any(time > now for time in result.misdated):
            job.progress.warn(f"{result.id}: {describe_misdated(result.misdated)}.")

    # One transaction, so that no finding is ever stored without the alert that it is owed.
    with recording(job, judged, account.pinnings, now, announced=True) as session:
        session.add_all(looks)
        outbox.announce(session, job, judged, now, chain.seal(session, job.id, now), full_check=not cards_only)
    return judged


def _gather(job: Job, account: LoadedClauses, now: datetime, cards_only: bool) -> list[LookRow]:
    """Add the evidence to each case whose pin can be trusted. Returns the new looks."""
    for case in account.cases:
        if case.lock_fault:
            case.report(case.lock_fault)
    cases = [case for case in account.cases if not case.lock_fault]
    for watched in watch_cards(job, cases):
        with watched.case.alone():
            gather_headline(job, watched, now)
    if cards_only:
        recall_suites(job, cases)
        looks = []
    else:
        looks = measure_suites(job, cases, now)
        check_judges(job, cases)
    explain_divergences(job, cases, now, may_spend=not cards_only)
    return looks
