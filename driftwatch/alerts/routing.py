"""Which channel is told what, and when a reminder or a summary is due. Pure."""

from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta

from driftwatch.alerts.channels.envelope import place_of
from driftwatch.alerts.message import AlertClause, AlertFinding, AlertMessage, worst_first
from driftwatch.base.errors import InputError
from driftwatch.base.text import listed, suggest
from driftwatch.spec.channels import MessageRoute, Route, matches
from driftwatch.spec.workspace import SETTINGS_FILE, Workspace
from driftwatch.verdict.wrong_clock import LEEWAY

Heard = Mapping[str, datetime]
"""When the channel was last told of each open finding, and given each clause's summary."""

_SUMMARY_DAYS = 7
_LEEWAY = timedelta(hours=12)
"""A job that starts a little earlier than last time must not put a reminder off by a whole week."""


def news_for(route: Route, heard: Heard, everything: AlertMessage, *, remind: bool = True) -> AlertMessage | None:
    """`everything` has all of the check's clauses and findings."""
    sections = []
    for section in everything.clauses:
        mine = [item for item in section.findings if _concerns(route, heard, section, item)]
        told = [_reminding(one) if remind and _reminder_due(route, heard, one, everything.at) else one for one in mine]
        if news := tuple(item for item in told if item.news):
            still_open = sum(item.needs_action for item in told if not item.news)
            sections.append(section.model_copy(update={"findings": news, "still_open": still_open}))
    return everything.model_copy(update={"clauses": worst_first(sections)}) if sections else None


def _concerns(route: Route, heard: Heard, section: AlertClause, item: AlertFinding) -> bool:
    """Who heard of a finding hears how it goes on, whatever its severity or the route has become."""
    if item.traits.every_channel:
        routed = route.covers(section.id, section.vendor) or (section.vendor is None and bool(route.vendors))
    else:
        routed = route.covers(section.id, section.vendor) and route.accepts(item.severity)
    return routed or (item.id in heard and item.news is not None)


def _reminder_due(route: Route, heard: Heard, item: AlertFinding, now: datetime) -> bool:
    """A channel that never heard of an open finding, as a new one, hears of it at once."""
    if item.news or item.state != "open":
        return False
    if item.id not in heard:
        return True
    lasts = item.severity == "critical" or (item.traits.blinds and not item.flapping)
    return lasts and bool(route.remind_after_days) and _passed(route.remind_after_days, heard[item.id], now)


def _reminding(item: AlertFinding) -> AlertFinding:
    return item.model_copy(update={"news": "reminder"})


def _passed(days: float, since: datetime, now: datetime) -> bool:
    """A time in the future comes from a wrong clock, and must not put anything off."""
    period = timedelta(days=days)
    return now - since >= period - min(_LEEWAY, period / 10) or since > now + LEEWAY


def summary_for(route: Route, heard: Heard, everything: AlertMessage) -> AlertMessage | None:
    if not isinstance(route, MessageRoute) or not route.weekly_summary:
        return None
    sections = [section for section in everything.clauses if route.covers(section.id, section.vendor)]
    if not any(one.id not in heard or _passed(_SUMMARY_DAYS, heard[one.id], everything.at) for one in sections):
        return None
    return everything.model_copy(update={"kind": "summary", "clauses": worst_first(list(map(_unresolved, sections)))})


def _unresolved(section: AlertClause) -> AlertClause:
    findings = (item.model_copy(update={"news": None}) for item in section.findings if item.state != "resolved")
    return section.model_copy(update={"findings": tuple(findings)})


def gaps(workspace: Workspace) -> Iterator[str]:
    """Warnings of a workspace without channels, of clauses that no channel hears, and of filters that match nothing."""
    routes, files = workspace.settings.alerts, workspace.clause_files()
    if not workspace.channel_names:
        yield f"{SETTINGS_FILE} has no channel under 'alerts', so nobody will be told of a finding."
    vendors = {one.id: one.clause.contract.vendor for one in files if not isinstance(one.clause, InputError)}
    if not routes or len(routes) < len(workspace.channel_names) or len(vendors) < len(files):
        return  # A file is wrong, which is told already, and what it would route is not known.
    if unheard := [name for name in vendors if not any(one.covers(name, vendors[name]) for one in routes.values())]:
        yield f"no channel hears {listed(unheard)}. Widen a channel's 'vendors' or 'clauses', or add a channel."
    for name, route in routes.items():
        for key, patterns, known in (("clauses", route.clauses, vendors), ("vendors", route.vendors, vendors.values())):
            for pattern in patterns:
                if not any(matches(one, pattern) for one in known):
                    yield f"{place_of(name)}.{key}: '{pattern}' matches no clause. {suggest(pattern, set(known))}"
