"""Owing alerts: what a check's transaction stores for each channel."""

from collections.abc import Callable, Sequence
from datetime import datetime

from sqlmodel import Session

from driftwatch.alerts import routing
from driftwatch.alerts.alert_log import note_told, put_message
from driftwatch.alerts.channels.envelope import place_of
from driftwatch.alerts.delivery import Dispatcher
from driftwatch.alerts.message import AlertMessage, item_of, section_of
from driftwatch.base.errors import InputError
from driftwatch.base.files import sha256
from driftwatch.measure.clauses.judging import JobResults
from driftwatch.measure.job import Job
from driftwatch.measure.problems import problem_from
from driftwatch.spec.secret import commands_in, reveal
from driftwatch.spec.variables import expand
from driftwatch.store import alert_queue, last_checks
from driftwatch.store.alert_queue import AlertRow
from driftwatch.verdict.result import ClauseResult, Problem
from driftwatch.wording.audience import Audience


def announce(
    session: Session, job: Job, judged: JobResults, now: datetime, chain_head: str | None, *, full_check: bool
) -> None:
    """Call this in the transaction that stores the findings."""
    if full_check:
        last_checks.note_checks(
            session, now, {result.id: not result.problems for result in judged.results if result.checked_at}
        )
    if not job.workspace.channel_names:
        return
    everything = _everything(job, judged, now, chain_head)
    for name in job.workspace.channel_names:
        if (route := job.workspace.settings.alerts.get(name)) is None:
            if judged.news:
                _owe(session, job, name, everything, routed=False)
            continue
        heard = alert_queue.heard_by(session, name)
        summary = routing.summary_for(route, heard, everything) if full_check else None
        # What waited for the channel to be mended is not yet noted as heard, and would be told twice.
        news = routing.news_for(
            route, heard, everything, remind=all(one.routed for one in alert_queue.owed(session, name))
        )
        for message in filter(None, (news, summary)):
            _owe(session, job, name, message, routed=True)
            note_told(session, name, message)


def _everything(job: Job, judged: JobResults, now: datetime, chain_head: str | None) -> AlertMessage:
    tracked = {one.finding.id: one for one in judged.findings}
    ours = {result.id for result in judged.results}
    unreadable = [
        ClauseResult(id=file.id, problems=(problem_from(file.clause),))
        for file in job.workspace.clause_files()
        if isinstance(file.clause, InputError) and file.id not in ours
    ]
    sections = [
        section_of(result, [item_of(one, tracked[one.id].news, tracked[one.id].opened_at) for one in result.findings])
        for result in (*judged.results, *unreadable)
    ]
    return AlertMessage(at=now, clauses=tuple(sections), chain_head=chain_head)


def _owe(session: Session, job: Job, channel: str, message: AlertMessage, *, routed: bool) -> None:
    alert_id = "msg_" + sha256(f"{job.id}\n{channel}\n{message.kind}".encode())[:32]
    body = put_message(session, message)
    session.add(AlertRow(id=alert_id, job=job.id, channel=channel, message=body, thread=message.thread, routed=routed))


def deliver(job: Job, report_of: Callable[[Sequence[str], Audience], bytes]) -> list[Problem]:
    """Send all that is owed, and return what could not be sent."""
    for gap in routing.gaps(job.workspace):
        job.progress.warn(gap)
    problems = Dispatcher(job.workspace, job.store, report_of, job.clock, job.progress).deliver()
    _warn_of_missing_secrets(job)
    return problems


def _warn_of_missing_secrets(job: Job) -> None:
    """Cron lacks the shell's variables. The first quiet week is the time to learn that, and not the first alert."""
    with job.store.read() as session:
        failed_already = {alert.channel for alert in alert_queue.owed(session)}
    for name, channel in job.workspace.settings.alerts.items():
        try:
            if name not in failed_already:
                expand(channel.model_dump_json(), where=place_of(name))
                for command in commands_in(channel):
                    reveal(command, place_of(name))
        except InputError as error:
            job.progress.warn(f"{error.where}: no alert could be sent, as {error.problem}. {error.fix}")
