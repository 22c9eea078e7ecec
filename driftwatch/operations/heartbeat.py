"""Signals an outside monitor that a check started, succeeded or failed, since a dead job cannot report itself."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Literal, get_args
from urllib.parse import urlsplit

from driftwatch.alerts.channels.posting import secret_url, send_request
from driftwatch.alerts.channels.sender import DeliveryError, with_retries
from driftwatch.base.clock import utc_now
from driftwatch.base.errors import DriftwatchError, Exit
from driftwatch.base.progress import Progress
from driftwatch.base.text import listed
from driftwatch.operations.freshness import round_is_complete
from driftwatch.spec.channels import Heartbeat
from driftwatch.spec.workspace import SETTINGS_FILE, Workspace, read_alert_settings
from driftwatch.verdict.result import Summary

Signal = Literal["start", "success", "fail"]
Scope = Literal["whole", "shard", "clauses"]
"""The part of the workspace that a check covers."""

WHERE = f"{SETTINGS_FILE}: heartbeat"
_SECONDS = 10


def with_heartbeat(root: Path, scope: Scope, progress: Progress, check: Callable[[], Summary]) -> Summary:
    """Run the check between its signals. A check that finds a breach has still succeeded.

    A partial check signals success only if it completes the round. A check of named clauses is mostly typed by hand,
    so it never signals failure.
    """
    if (heartbeat := read_alert_settings(root).heartbeat) is None:
        return check()

    def send(signal: Signal) -> None:
        failure: DeliveryError | str | None
        try:
            url = url_of(heartbeat, signal)
            failure = url and with_retries(partial(send_request, "GET", url, _SECONDS))
        except DriftwatchError as error:
            failure = error.problem
        if failure:
            progress.warn(f"{WHERE}: the '{signal}' signal was not sent: {failure}")

    started, failed = utc_now(), True
    if scope == "whole":
        send("start")
    try:
        summary = check()
        failed = summary.exit not in (Exit.OK, Exit.FINDING)
    finally:
        if failed and scope != "clauses":
            send("fail")
    if not failed and (scope == "whole" or round_is_complete(Workspace.open(root), started)):
        send("success")
    return summary


def url_of(heartbeat: Heartbeat, signal: Signal) -> str | None:
    setting = {"start": heartbeat.start, "success": heartbeat.url, "fail": heartbeat.fail}[signal]
    if setting is True:
        parts = urlsplit(secret_url(heartbeat.url, WHERE))
        return parts._replace(path=f"{parts.path.rstrip('/')}/{signal}").geturl()
    return secret_url(setting, WHERE) if setting else None


def try_heartbeat(heartbeat: Heartbeat) -> str:
    """Validate the settings for `doctor`. Nothing is sent, since the monitor would take a signal for a real check."""
    signals = [signal for signal in get_args(Signal) if url_of(heartbeat, signal)]
    return f"it has a URL for {listed(signals)}; nothing was sent"
