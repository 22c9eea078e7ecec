"""Sends `watch_stopped` straight to the channels when a check fails as a whole, and so can store no alert.

It needs neither the store nor the lock. The register remembers who was told, which spaces the reminders and lets the
next good check tell them of the end.
"""

import secrets
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

from driftwatch.alerts import routing, senders
from driftwatch.alerts.channels.envelope import DeliveryError, Envelope, place_of
from driftwatch.alerts.message import AlertClause, AlertMessage, item_of, section_of
from driftwatch.alerts.retry_policy import with_retries
from driftwatch.base.errors import InputError
from driftwatch.base.progress import Progress
from driftwatch.base.secrets import redact
from driftwatch.measure.problems import problem_from
from driftwatch.spec.channels import Channel
from driftwatch.spec.lock import read_lock
from driftwatch.spec.salvage import salvage_settings
from driftwatch.spec.workspace import Settings, Workspace
from driftwatch.store.last_checks import ClauseAccount
from driftwatch.store.register import Alarm, Registration, read_register, write_registration
from driftwatch.verdict import kinds
from driftwatch.verdict.lifecycle import TrackedFinding
from driftwatch.verdict.result import ClauseResult
from driftwatch.verdict.rules.watch_findings import watch_stopped


def raise_alarm(
    root: Path, error: Exception, ids: Sequence[str], now: datetime, progress: Progress, *, only_overdue: bool = False
) -> None:
    """Tell of these pinned clauses, or of all. It raises nothing of its own, so that `error` is what the user sees.

    A failure that may be a person's slip, such as a mistyped id, tells only of the clauses that are overdue.
    """
    workspace = Workspace(root, salvage_settings(root), {})
    pinned = _pinned(workspace)
    only_overdue |= not pinned.keys() >= set(ids)
    since = now - timedelta(days=workspace.settings.overdue_after_days)
    stopped = [
        one
        for name, one in pinned.items()
        if (name in ids or not ids) and not (only_overdue and _was_checked(one.account, since))
    ]
    alarms = {one.clause: one.alarm or _alarm(one, error, now) for one in stopped}
    for name, channel in workspace.settings.alerts.items():
        everything = AlertMessage(
            at=now, clauses=tuple(_section(one, alarms[one.clause], name, error) for one in stopped)
        )
        heard = {alarm.tracked.finding.id: alarm.heard[name] for alarm in alarms.values() if name in alarm.heard}
        if (message := routing.news_for(channel, heard, everything)) is None:
            continue
        if failure := with_retries(partial(_attempt, name, channel, message, f"msg_{secrets.token_hex(16)}", [])):
            progress.warn(f"{place_of(name)}: it could not be told that the watch has stopped: {failure}")
        else:
            alarms |= {one.id: _heard(alarms[one.id], name, now) for one in message.clauses}
    for one in stopped:
        write_registration(root, one.model_copy(update={"alarm": alarms[one.clause]}))


def stopped_clauses(root: Path, error: Exception, now: datetime) -> list[ClauseResult]:
    """What `status` can say without the store or the settings: that the watch has stopped, and what was open."""
    return [
        ClauseResult(
            id=one.clause,
            vendor=one.account.vendor,
            status="undecided",
            checked_at=one.at,
            findings=(
                _alarm(one, error, now).tracked.finding,
                *(each.finding for each in one.findings if each.is_open and not each.finding.is_a(kinds.WATCH_STOPPED)),
            ),
        )
        for one in _pinned(Workspace(root, Settings(), {})).values()
    ]


def _pinned(workspace: Workspace) -> Mapping[str, Registration]:
    """By the register and the lock. Where the lock cannot be read, any clause may be pinned."""
    register, files = read_register(workspace.root), workspace.clause_files()
    vendors = {file.id: file.clause.contract.vendor for file in files if not isinstance(file.clause, InputError)}
    try:
        locked = {name: list(pin.parts) for name, pin in read_lock(workspace.root).clauses.items() if pin.parts}
    except InputError:
        locked = {file.id: [] for file in files}
    pinned = {name: one for name, one in register.items() if one.account.parts or one.alarm}
    for name, parts in locked.items():
        account = ClauseAccount(vendor=vendors.get(name), parts=dict.fromkeys(parts))
        pinned.setdefault(name, register.get(name, Registration(clause=name)).model_copy(update={"account": account}))
    return pinned


def _was_checked(account: ClauseAccount, since: datetime) -> bool:
    return all(at > since for at in account.parts.values() if at)


def _alarm(one: Registration, error: Exception, now: datetime) -> Alarm:
    place = f" at {place}" if (place := problem_from(error).place) else ""
    cause = f"The whole check fails{place}, so deadlines are not followed either. `driftwatch check` names the fix."
    finding = watch_stopped(one.clause, one.account.parts, cause)
    return Alarm(tracked=TrackedFinding(finding=finding.model_copy(update={"state": "open"}), opened_at=now))


def _heard(alarm: Alarm, channel: str, now: datetime) -> Alarm:
    return Alarm(tracked=alarm.tracked.announced(), heard=alarm.heard | {channel: now})


def _section(one: Registration, alarm: Alarm, channel: str, error: Exception) -> AlertClause:
    result = ClauseResult(id=one.clause, vendor=one.account.vendor, status="undecided", problems=(problem_from(error),))
    tracked = alarm.tracked if channel in alarm.heard else alarm.tracked.having("new", news="opened")
    return section_of(result, [item_of(tracked.finding, tracked.news, tracked.opened_at)])


def _attempt(
    name: str, channel: Channel, message: AlertMessage, alert_id: str, reached: list[str]
) -> DeliveryError | None:
    try:
        masked = AlertMessage.model_validate_json(redact(message.model_dump_json()))
        senders.send(channel, Envelope(alert_id, masked, place_of(name), tuple(reached)))
    except DeliveryError as error:
        reached.extend(error.reached)
        return error
    except Exception as error:  # One channel's wrong setting must not keep the others from hearing.
        return DeliveryError(problem_from(error).message)
    return None
