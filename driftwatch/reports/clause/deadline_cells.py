"""Shows a deadline in a table, coloured by its urgency."""

from datetime import date

from driftwatch.base.text import day
from driftwatch.contracts.terms.position import Deadline
from driftwatch.reports.blocks import TableCell, Tone
from driftwatch.wording.deadline_text import time_left

_URGENT_DAYS = 14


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
