"""A deadline in words."""

from datetime import date

from driftwatch.base.text import count, day, lowered
from driftwatch.contracts.terms.position import Deadline
from driftwatch.reports.blocks import TableCell, Tone, sentence

_URGENT_DAYS = 14
_DEEDS = {
    "renewal_notice": "Decide on the renewal",
    "exit_window": "Decide on exit",
    "change_window": "Decide on exit",
    "claim": "Claim the credit",
}
"""By term. The other deadlines of the buyer's are for a notice."""


def why_then(deadline: Deadline) -> str:
    what = deadline.title if deadline.last_day == deadline.due else f"{deadline.title} by {day(deadline.due)}"
    return f"{what}: {lowered(sentence(deadline.basis))}"


def by_when(deadline: Deadline, *, brief: bool = False) -> str:
    when = day(deadline.last_day)
    if deadline.state != "upcoming":
        return f"{'Missed' if deadline.state == 'missed' else 'Ended'} on {when}"
    if deadline.party == "vendor":
        return f"The vendor has until {when}"
    if deadline.party is None:
        return f"Before {when}"
    if brief:
        return f"By {when}" if deadline.last_day == deadline.due else f"Send notice by {when}"
    return f"{_DEEDS.get(deadline.term, 'Send notice')} by {when}"


def time_left(due: date, today: date) -> str:
    days = (due - today).days
    return "today" if not days else f"in {count(days, 'day')}" if days > 0 else f"{count(-days, 'day')} ago"


def urgency(deadline: Deadline, today: date) -> Tone:
    if deadline.state == "passed":
        return "soft"
    return "bad" if deadline.party != "vendor" and (deadline.last_day - today).days <= _URGENT_DAYS else "plain"


def deadline_cells(deadline: Deadline, today: date, *, basis: bool = True) -> tuple[TableCell, TableCell]:
    when = time_left(deadline.due, today)
    if deadline.state == "missed":
        when = f"missed {when}"
    elif deadline.last_day != deadline.due:
        when = f"send by {day(deadline.last_day)}"
    return (
        TableCell(text=day(deadline.due), style="strong", tone=urgency(deadline, today)),
        TableCell(text=f"{deadline.title} ({when})", note=deadline.basis if basis else ""),
    )
