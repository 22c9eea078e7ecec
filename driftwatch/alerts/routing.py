"""Decides which findings go to which channel, and when a reminder or a summary is due. It does no I/O."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from typing import get_args

from driftwatch.alerts.channels.sender import place_of
from driftwatch.alerts.message import AlertClause, AlertFinding, AlertMessage
from driftwatch.base.errors import InputError
from driftwatch.base.text import listed, suggest
from driftwatch.spec.channels import MessageRoute, Route, matches
from driftwatch.spec.workspace import SETTINGS_FILE, Workspace
from driftwatch.verdict.findings import reading_order
from driftwatch.verdict.result import ClauseStatus
from driftwatch.verdict.wrong_clock import LEEWAY

LastNotified = Mapping[str, datetime]
"""The time at which a channel was last notified of each open finding, and given each clause's summary."""

_SUMMARY_DAYS = 7
_EARLY_START = timedelta(hours=12)
"""A job that starts a little earlier than last time must not put a reminder off until the next job."""


def alert_for(route: Route, notified: LastNotified, full: AlertMessage, *, remind: bool = True) -> AlertMessage | None:
    """Return the part of the `full` message that is new or due for this channel, or None if there is none."""
    sections = []
    for section in full.clauses:
        current = []
        for finding in section.findings:
            if _concerns(route, notified, section, finding):
                is_due = remind and _reminder_due(route, notified, finding, full.at)
                current.append(finding.model_copy(update={"news": "reminder"}) if is_due else finding)
        if changed := tuple(finding for finding in current if finding.news):
            still_open = sum(finding.needs_action for finding in current if not finding.news)
            sections.append(section.model_copy(update={"findings": changed, "still_open": still_open}))
    return full.model_copy(update={"clauses": _worst_first(sections)}) if sections else None


def _concerns(route: Route, notified: LastNotified, section: AlertClause, finding: AlertFinding) -> bool:
    """Whether the route takes the finding. Once notified, a channel gets its updates whatever its route becomes."""
    if finding.traits.every_channel:
        routed = route.covers(section.id, section.vendor) or (section.vendor is None and bool(route.vendors))
    else:
        routed = route.covers(section.id, section.vendor) and route.accepts(finding.severity)
    return routed or (finding.id in notified and finding.news is not None)


def _reminder_due(route: Route, notified: LastNotified, finding: AlertFinding, now: datetime) -> bool:
    """Whether to repeat an open finding. A channel that was never notified of it, such as a new one, gets it now."""
    if finding.news or finding.state != "open":
        return False
    if finding.id not in notified:
        return True
    is_grave = finding.severity == "critical" or finding.confirmed is False
    is_reminded = is_grave or (finding.traits.hides_others and not finding.flapping)
    return is_reminded and bool(route.remind_after_days) and _passed(route.remind_after_days, notified[finding.id], now)


def _passed(days: float, since: datetime, now: datetime) -> bool:
    """Whether the days have passed. A time in the future comes from a wrong clock, and must not delay anything."""
    period = timedelta(days=days)
    return now - since >= period - min(_EARLY_START, period / 10) or since > now + LEEWAY


def summary_for(route: Route, notified: LastNotified, full: AlertMessage) -> AlertMessage | None:
    """Return the weekly summary, if the channel wants one and it is due."""
    if not isinstance(route, MessageRoute) or not route.weekly_summary:
        return None
    sections = [section for section in full.clauses if route.covers(section.id, section.vendor)]
    if not any(one.id not in notified or _passed(_SUMMARY_DAYS, notified[one.id], full.at) for one in sections):
        return None
    unresolved = []
    for section in sections:
        findings = [one.model_copy(update={"news": None}) for one in section.findings if one.state != "resolved"]
        unresolved.append(section.model_copy(update={"findings": tuple(findings)}))
    return full.model_copy(update={"kind": "summary", "clauses": _worst_first(unresolved)})


def _worst_first(sections: Sequence[AlertClause]) -> tuple[AlertClause, ...]:
    with_findings = sorted((one for one in sections if one.findings), key=lambda one: reading_order(one.findings[0]))
    others = [one for status in get_args(ClauseStatus) for one in sections if one.status == status and not one.findings]
    return (*with_findings, *others)


def routing_gaps(workspace: Workspace) -> Iterator[str]:
    """Yield a warning if there is no channel, if a clause has none, and for each filter that matches nothing."""
    routes, files = workspace.settings.alerts, workspace.clause_files()
    if not workspace.channel_names:
        yield f"{SETTINGS_FILE} has no channel under 'alerts', so nobody will be notified of a finding."
    vendors = {one.id: one.clause.contract.vendor for one in files if not isinstance(one.clause, InputError)}
    if not routes or len(routes) < len(workspace.channel_names) or len(vendors) < len(files):
        return  # A file is invalid, which is reported elsewhere, so the routes are not fully known.
    if unrouted := [name for name in vendors if not any(one.covers(name, vendors[name]) for one in routes.values())]:
        yield f"no channel covers {listed(unrouted)}. Widen a channel's 'vendors' or 'clauses', or add a channel."
    for name, route in routes.items():
        for key, patterns, known in (("clauses", route.clauses, vendors), ("vendors", route.vendors, vendors.values())):
            for pattern in patterns:
                if not any(matches(one, pattern) for one in known):
                    yield f"{place_of(name)}.{key}: '{pattern}' matches no clause. {suggest(pattern, set(known))}"
