"""Which channel is told what, and when a reminder or a summary is due. Pure."""

from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta

from driftwatch.alerts.channel import place_of
from driftwatch.alerts.message import Item, Message, Section, worst_first
from driftwatch.base.errors import InputError
from driftwatch.base.text import listed, suggest
from driftwatch.spec.channels import Readable, Route, matches
from driftwatch.spec.workspace import Workspace

Heard = Mapping[str, datetime]
"""When the channel was last told of each open finding, and given each clause's summary."""

_SUMMARY_DAYS = 7
_LEEWAY = timedelta(hours=12)
"""A job that starts a little earlier than last time must not put a reminder off by a whole week."""


def news_for(route: Route, heard: Heard, everything: Message) -> Message | None:
    """`everything` has all of the check's clauses and findings."""
    sections = []
    for section in everything.clauses:
        mine = [item for item in section.findings if _concerns(route, heard, section, item)]
        told = [_reminding(item) if _reminder_due(route, heard, item, everything.at) else item for item in mine]
        if news := tuple(item for item in told if item.news):
            still_open = sum(item.needs_action for item in told if not item.news)
            sections.append(section.model_copy(update={"findings": news, "still_open": still_open}))
    return everything.model_copy(update={"clauses": worst_first(sections)}) if sections else None


def _concerns(route: Route, heard: Heard, section: Section, item: Item) -> bool:
    """Who heard of a finding hears how it goes on, whatever its severity or the route has become."""
    routed = route.covers(section.id, section.vendor) and route.hears(item.severity)
    return routed or (item.id in heard and item.news is not None)


def _reminder_due(route: Route, heard: Heard, item: Item, now: datetime) -> bool:
    if item.news or item.severity != "critical" or not item.needs_action or not route.remind_after_days:
        return False
    return _passed(route.remind_after_days, max(filter(None, (heard.get(item.id), item.opened_at))), now)


def _reminding(item: Item) -> Item:
    return item.model_copy(update={"news": "reminder"})


def _passed(days: float, since: datetime, now: datetime) -> bool:
    period = timedelta(days=days)
    return now - since >= period - min(_LEEWAY, period / 10)


def summary_for(route: Route, heard: Heard, everything: Message) -> Message | None:
    if not isinstance(route, Readable) or not route.weekly_summary:
        return None
    sections = [section for section in everything.clauses if route.covers(section.id, section.vendor)]
    if not any(one.id not in heard or _passed(_SUMMARY_DAYS, heard[one.id], everything.at) for one in sections):
        return None
    return everything.model_copy(update={"kind": "summary", "clauses": worst_first(list(map(_unresolved, sections)))})


def _unresolved(section: Section) -> Section:
    findings = (item.model_copy(update={"news": None}) for item in section.findings if item.state != "resolved")
    return section.model_copy(update={"findings": tuple(findings)})


def gaps(workspace: Workspace) -> Iterator[str]:
    """Warnings of clauses that no channel hears, and of filters that match nothing."""
    routes, files = workspace.settings.alerts, workspace.clause_files()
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
