"""Turns a period and its start into a deadline. Where the contract is silent, the buyer's safe day is taken."""

from datetime import date
from typing import Literal, NamedTuple

from driftwatch.base.text import day
from driftwatch.contracts.terms.day_counting import DAY, day_off, last_day_to_send, receipt_days, shift
from driftwatch.contracts.terms.position import Deadline
from driftwatch.contracts.terms.situation import ActionCandidate, Situation, Urgency
from driftwatch.spec.contract import ANY_WAY, Contract
from driftwatch.spec.decisions import Notice
from driftwatch.spec.periods import Period

Party = Literal["buyer", "vendor"] | None

_NEAR_DAYS, _RENEWAL_NEAR_DAYS = 30, 45
CLOSE_DAYS = 10


class Start(NamedTuple):
    """The day on which a period begins, and the event on that day."""

    day: date
    event: str
    assumption: str = ""
    """A sentence that says what was assumed."""
    known: bool = True
    """False if the event may have come later."""


class End(NamedTuple):
    """The last day of a period, and how it was counted, in words."""

    day: date
    basis: str


def start_of(contract: Contract, notice: Notice, period: Period, *, late: bool) -> Start:
    """Return the start of a period that a notice sets off. In doubt, take the latest day if `late`, else the first."""
    sent, received = notice.sent, notice.received
    if sent is None:
        return Start(notice.day, "receipt of the notice")
    if period.event == "notice" or (period.event is None and not late):
        return Start(sent, "the notice")
    deemed = receipt_days(contract, sent, notice.via)
    assumption = "" if period.event else "The contract names no starting event, so receipt is taken."
    if received and (late or not deemed or received <= deemed[0]):
        return Start(received, "receipt of the notice", assumption)
    if not deemed:
        return Start(sent, "the notice", "Its receipt is not recorded, so the period may end later.", known=False)
    if len(deemed) > 1:
        assumption = f"The way of sending is not recorded, so the {'slowest' if late else 'fastest'} is taken."
    how = f"by {notice.via} " if notice.via else ""
    return Start(deemed[-1 if late else 0], f"deemed receipt of the notice (sent {how}on {day(sent)})", assumption)


def arrival(contract: Contract, notice: Notice) -> date:
    """Return the day on which the buyer's notice counts as given."""
    return start_of(contract, notice, Period(0, "day", "receipt"), late=True).day


def end_of(contract: Contract, period: Period, start: Start, party: Party) -> End:
    """Return the end of a period in which `party` must act, extended past a day off where that applies."""
    due = shift(contract, start.day, period)
    length = f"{period.span} from" if period.length else "At once, on"
    basis = [f"{length} {start.event} on {day(start.day)}.", start.assumption]
    if party and period.length and (off := day_off(contract, due)):
        agreed = contract.next_business_day
        if agreed or (agreed is None and party == "vendor"):
            why = "so it runs on" if agreed else "and the vendor may count it as running on"
            basis.append(f"That ends on {off}, {day(due)}, {why} to the next business day.")
            due = shift(contract, due, Period(1, "business day"))
        elif agreed is None:
            basis.append(f"That is {off}; to be safe, it is not taken to run on.")
    return End(due, " ".join(filter(None, basis)))


def deadline(situation: Situation, name: str, title: str, end: End, party: Party = "buyer") -> Deadline:
    """Build a Deadline with today's state, and for the buyer with the last day to send the notice."""
    contract, basis, send_by = situation.contract, end.basis, None
    state: Literal["upcoming", "missed", "passed"] = "upcoming"
    if end.day < situation.today:
        state = "missed" if party == "buyer" else "passed"
    elif party == "buyer":
        ways = {way: last for way in contract.receipt if (last := last_day_to_send(contract, end.day, way)) < end.day}
        if ways:
            send_by = min(ways.values())
            each = (day(last) + ("" if way == ANY_WAY else f" by {way}") for way, last in ways.items())
            basis += f" To count as received in time, send it no later than {', or '.join(each)}."
    return Deadline(id=name, title=title, due=end.day, basis=basis, party=party, send_by=send_by, state=state)


def days_to_act(due: Deadline, today: date) -> int:
    return ((due.send_by or due.due) - today) // DAY


def is_near(due: Deadline, today: date) -> bool:
    """Return whether to warn of a deadline: earliest for a renewal, and latest for a deadline of the vendor's."""
    lead = CLOSE_DAYS if due.party == "vendor" else _RENEWAL_NEAR_DAYS if due.is_renewal else _NEAR_DAYS
    return days_to_act(due, today) <= lead


def reminder(
    situation: Situation, due: Deadline, text: str, options: str | None = None
) -> list[Deadline | ActionCandidate]:
    """Return the deadline and, while it can be met, its action. `options` are for the command that records that."""
    if due.state != "upcoming":
        return [due]
    command = options and situation.notice_command(options)
    return [due, ActionCandidate(Urgency.ACT if is_near(due, situation.today) else Urgency.LATER, text, due, command)]
