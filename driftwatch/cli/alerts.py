from collections.abc import Sequence
from functools import partial
from pathlib import Path

import click

from driftwatch.alerts import alert_log, routing
from driftwatch.alerts.delivery import Dispatcher
from driftwatch.alerts.senders import send_test
from driftwatch.base.clock import utc_now
from driftwatch.base.errors import Exit, InputError, worst_exit
from driftwatch.base.text import count, suggest
from driftwatch.cli.completion import complete_channel
from driftwatch.cli.output import json_option, print_json, say, say_table, warn
from driftwatch.cli.progress import stderr_progress
from driftwatch.cli.summary import tell_problems
from driftwatch.spec.workspace import SETTINGS_FILE, Workspace
from driftwatch.store import alert_queue
from driftwatch.store.store import Store
from driftwatch.verdict.result import Problem
from driftwatch.wording.audience import Audience
from driftwatch.workflows.doctor import attempt

_channels = click.argument("channels", nargs=-1, metavar="[CHANNEL]...", shell_complete=complete_channel)


@click.group("alerts")
def alerts_command() -> None:
    """Test the channels; list, retry and give up alerts.

    \b
    Example:
      driftwatch alerts test
    """


@alerts_command.command("test")
@_channels
@json_option
def try_out(channels: tuple[str, ...], as_json: bool) -> Exit:
    """Send a test message to these channels, or to all. PagerDuty's is resolved at once.

    \b
    Example:
      driftwatch alerts test buyers
    """
    workspace = Workspace.open(Path())
    _require_known(channels, workspace.channel_names)
    if not workspace.channel_names:
        raise InputError("has no channel", where=f"{SETTINGS_FILE}: alerts", fix="Add one; see docs/operations.md.")
    names = dict.fromkeys(channels or workspace.channel_names)
    tried = [attempt(name, partial(send_test, workspace, name, utc_now())) for name in names]
    if as_json:
        results = [{"name": one.name, "ok": not one.exit, "detail": one.detail} for one in tried]
        print_json({"ok": not any(one.exit for one in tried), "channels": results})
    else:
        for one in tried:
            say(f"{'FAILED' if one.exit else 'ok':<7}{one.name}: {one.detail}")
    for gap in routing.gaps(workspace):
        warn(f"warning: {gap}")
    return worst_exit(one.exit for one in tried)


@alerts_command.command("list")
@click.option("--last", type=click.IntRange(0, 10**6), default=20, show_default=True, metavar="N", help="How many.")
@json_option
def list_alerts(last: int, as_json: bool) -> Exit:
    """List the last alerts, and all that are owed.

    \b
    Example, for only what is owed:
      driftwatch alerts list --last 0
    """
    with Store.open(Workspace.open(Path())) as store, store.read() as session:
        return _show(alert_log.recent(session, last), (), as_json, "There is no alert to list.")


@alerts_command.command("retry")
@_channels
@json_option
def retry(channels: tuple[str, ...], as_json: bool) -> Exit:
    """Send what these channels, or all, are owed, without waiting for the next check.

    \b
    Example:
      driftwatch alerts retry buyers
    """
    workspace = Workspace.open(Path())
    with Store.open(workspace) as store:
        with store.read() as session:
            owed = alert_queue.owed(session)
        _require_known(channels, [*workspace.channel_names, *(alert.channel for alert in owed)])
        report_of = partial(_report_of, workspace)
        problems = Dispatcher(workspace, store, report_of, utc_now, stderr_progress()).deliver(channels)
        with store.read() as session:
            tried = alert_log.as_they_stand(session, [one for one in owed if not channels or one.channel in channels])
    return _show(tried, problems, as_json, "Nothing is owed.")


@alerts_command.command("drop")
@click.argument("names", nargs=-1, required=True, metavar="ALERT|CHANNEL...", shell_complete=complete_channel)
@json_option
def drop(names: tuple[str, ...], as_json: bool) -> Exit:
    """Give up owed alerts that can never be delivered, by id or by channel. They stay on record.

    \b
    Example, for a channel that was removed:
      driftwatch alerts drop old-hook
    """
    with Store.open(Workspace.open(Path())) as store, store.write() as session:
        dropped = alert_log.drop(session, names, utc_now())
    return _show(dropped, (), as_json, "")


def _report_of(workspace: Workspace, clauses: Sequence[str], audience: Audience) -> bytes:
    from driftwatch.reports import report_as_pdf

    return report_as_pdf(workspace, clauses, utc_now(), audience)


def _require_known(names: Sequence[str], known: Sequence[str]) -> None:
    for name in names:
        if name not in known:
            raise InputError(f"has no entry '{name}'", where=f"{SETTINGS_FILE}: alerts", fix=suggest(name, set(known)))


def _show(entries: Sequence[alert_log.LoggedAlert], problems: Sequence[Problem], as_json: bool, if_none: str) -> Exit:
    if as_json:
        lists = {"alerts": entries, "problems": problems}
        print_json({key: [one.model_dump(mode="json") for one in records] for key, records in lists.items()})
    elif entries:
        rows = ((f"{one.at:%Y-%m-%d}", one.channel, one.state, one.id, one.subject) for one in entries)
        say_table(("checked", "channel", "state", "id", "subject"), rows, widest=100)
        for one in entries:
            if one.state == "owed" and one.error and not problems:
                say(f"{one.id}, after {count(one.attempts, 'attempt')}: {one.error}")
    else:
        say(if_none)
    return tell_problems(problems)
