from collections.abc import Iterator
from functools import partial
from pathlib import Path

import click

from driftwatch.alerts.routing import gaps
from driftwatch.alerts.senders import try_channel
from driftwatch.base.errors import Exit, worst_exit
from driftwatch.base.text import count
from driftwatch.cli.output import json_option, print_json, say
from driftwatch.cli.progress import stderr_progress
from driftwatch.measure.clauses.judging import try_decisions
from driftwatch.measure.clauses.pin_states import open_account
from driftwatch.measure.job import Job, start_job
from driftwatch.measure.problems import problem_from
from driftwatch.operations.heartbeat import try_heartbeat
from driftwatch.spec.workspace import Workspace
from driftwatch.store.jobs import JobKind
from driftwatch.workflows.doctor import Diagnosis, attempt, examine


@click.command("doctor")
@click.argument("clauses", nargs=-1, metavar="[CLAUSE]...")
@json_option
def doctor_command(clauses: tuple[str, ...], as_json: bool) -> Exit:
    """Try the files, keys, sources, sandbox and channels.

    It sends each protocol's endpoint one item, or twelve where the output budget may be too small. If a setting is
    rejected or replies are cut, it prints the protocol that runs there. Nobody is alerted.

    \b
    Example, in the bare environment that cron gives:
      env -i PATH="$PATH" HOME="$HOME" driftwatch doctor
    """
    found = []
    with start_job(Workspace.open(Path()), JobKind.DOCTOR, progress=stderr_progress()) as job:
        for one in _diagnoses(job, clauses):
            found.append(one)
            if not as_json:
                say(f"{'FAILED' if one.exit else 'ok':<7}{one.name}: {one.detail}")
    problems = [f"{one.name}: {one.detail}" for one in found if one.exit]
    if as_json:
        checks = [{"name": one.name, "ok": not one.exit, "detail": one.detail} for one in found]
        print_json({"ok": not problems, "problems": problems, "checks": checks})
    return worst_exit(one.exit for one in found)


def _diagnoses(job: Job, ids: tuple[str, ...]) -> Iterator[Diagnosis]:
    workspace = job.workspace
    account = open_account(workspace, job.store, ids, job.clock())
    cases = account.cases
    errors = [*(error for one in account.unread for error in one.errors), *(case.lock_fault for case in cases)]
    problems = dict.fromkeys([*map(problem_from, filter(None, errors)), *try_decisions(workspace)[1]])
    yield from (Diagnosis("files", problem.message, problem.exit) for problem in problems)
    yield from (Diagnosis("files", str(error), error.exit) for error in workspace.broken.values())
    yield Diagnosis("files", f"{count(len(cases), 'clause')} read, and the store opens")
    yield from examine(job, cases)
    for name in workspace.settings.alerts:
        yield attempt(f"channel {name}", partial(try_channel, workspace, name))
    if heartbeat := workspace.settings.heartbeat:
        yield attempt("heartbeat", partial(try_heartbeat, heartbeat))
    for gap in gaps(workspace):
        job.progress.warn(gap)
