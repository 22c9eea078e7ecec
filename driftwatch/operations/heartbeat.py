"""Telling an outside monitor that a check started, succeeded or failed, since a dead job cannot report itself."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal, get_args
from urllib.parse import urlsplit

from driftwatch.alerts.channels.envelope import DeliveryError
from driftwatch.alerts.channels.posting import call, secret_url
from driftwatch.alerts.retry_policy import with_retries
from driftwatch.base.clock import utc_now
from driftwatch.base.errors import DriftwatchError, Exit
from driftwatch.base.progress import Progress
from driftwatch.base.text import listed
from driftwatch.operations.freshness import round_is_whole
from driftwatch.spec.channels import Heartbeat
from driftwatch.spec.salvage import salvage_settings
from driftwatch.spec.workspace import SETTINGS_FILE, Workspace
from driftwatch.verdict.result import Summary

Signal = Literal["start", "success", "fail"]
Scope = Literal["whole", "shard", "clauses"]
"""How much of the workspace a check covers."""

WHERE = f"{SETTINGS_FILE}: heartbeat"
_SECONDS = 10


def monitored(root: Path, scope: Scope, progress: Progress, check: Callable[[], Summary]) -> Summary:
    """Run the check between its signals. An open finding is a job well done, and no failure.

    A part of the workspace succeeds only if it completes the round. Named clauses are mostly typed by hand, so they
    never fail the job.
    """
    if (heartbeat := salvage_settings(root).heartbeat) is None:
        return check()

    def tell(signal: Signal) -> None:
        try:
            ping(heartbeat, signal)
        except (DeliveryError, DriftwatchError) as error:
            reason = error.problem if isinstance(error, DriftwatchError) else error
            progress.warn(f"{WHERE}: the '{signal}' signal was not sent: {reason}")

    started, failed = utc_now(), True
    if scope == "whole":
        tell("start")
    try:
        summary = check()
        failed = summary.exit not in (Exit.OK, Exit.FINDING)
    finally:
        if failed and scope != "clauses":
            tell("fail")
    if not failed and (scope == "whole" or round_is_whole(Workspace.open(root), started)):
        tell("success")
    return summary


def ping(heartbeat: Heartbeat, signal: Signal) -> None:
    def attempt() -> DeliveryError | None:
        try:
            if url := url_of(heartbeat, signal):
                call("GET", url, _SECONDS)
        except DeliveryError as error:
            return error
        return None

    if failure := with_retries(attempt):
        raise failure


def url_of(heartbeat: Heartbeat, signal: Signal) -> str | None:
    own = {"start": heartbeat.start, "success": heartbeat.url, "fail": heartbeat.fail}[signal]
    if own is True:
        parts = urlsplit(secret_url(heartbeat.url, WHERE))
        return parts._replace(path=f"{parts.path.rstrip('/')}/{signal}").geturl()
    return secret_url(own, WHERE) if own else None


def try_heartbeat(heartbeat: Heartbeat) -> str:
    """A signal would tell the monitor of a check that never ran, so this reads the settings alone."""
    signals = [signal for signal in get_args(Signal) if url_of(heartbeat, signal)]
    return f"it has a URL for {listed(signals)}; nothing was sent"
