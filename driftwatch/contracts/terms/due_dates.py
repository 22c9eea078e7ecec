"""From a period and its starting event to a deadline. Where the contract is silent, the buyer's safe day is taken."""

from datetime import date
from typing import Literal, NamedTuple

from driftwatch.base.text import day
from driftwatch.contracts.terms.day_counting import DAY, day_off, last_day_to_send, receipt_days, shift
from driftwatch.contracts.terms.position import Action, Deadline
from driftwatch.contracts.terms.situation import ActionCandidate, Situation, Urgency
from driftwatch.spec.contract import ANY_WAY, Contract
from driftwatch.spec.decisions import Notice
from driftwatch.spec.periods import Period

Party = Literal["buyer", "vendor"] | None

_NEAR_DAYS, _RENEWAL_NEAR_DAYS = 30, 45
CLOSE_DAYS = 10


class Start(NamedTuple):
    day: date
    event: str
    doubt: str = ""
    """What was assumed, as a sentence."""
    known: bool = True
    """False if the event may have come later."""


class End(NamedTuple):
    day: date
    basis: str


def start_of(contract: Contract, notice: Notice, period: Period, *, late: bool) -> Start:
    """When a period that a notice starts begins to run. In doubt, as `late` as can be shown, or else as early."""
    sent, received = notice.sent, notice.received
    if sent is None:
        return Start(notice.day, "receipt of the notice")
    if period.event == "notice" or (period.event is None and not late):
        return Start(sent, "the notice")
    deemed = receipt_days(contract, sent, notice.via)
    doubt = "" if period.event else "The contract names no starting event, so receipt is taken."
    if received and (late or not deemed or received <= deemed[0]):
        return Start(received, "receipt of the notice", doubt)
    if not deemed:
        return Start(sent, "the notice", "Its receipt is not recorded, so the period may end later.", known=False)
    if len(deemed) > 1:
        doubt = f"The way of sending is not recorded, so the {'slowest' if late else 'fastest'} is taken."
    how = f"by {notice.via} " if notice.via else ""
    return Start(deemed[-1 if late else 0], f"deemed receipt of the notice (sent {how}on {day(sent)})", doubt)


def arrival(contract: Contract, notice: Notice) -> date:
    """The day on which the buyer's notice counts as given."""
    return start_of(contract, notice, Period(0, "day", "receipt"), late=True).day


def end_of(contract: Contract, period: Period, start: Start, party: Party) -> End:
    due = shift(contract, start.day, period)
    length = f"{period.span} from" if period.length else "At once, on"
    basis = [f"{length} {start.event} on {day(start.day)}.", start.doubt]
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


def days_to_act(one: Deadline, today: date) -> int:
    return ((one.send_by or one.due) - today) // DAY


def is_near(one: Deadline, today: date) -> bool:
    """A decision on renewal takes longest. The vendor's deadlines ask nothing of the buyer until they end."""
    lead = CLOSE_DAYS if one.party == "vendor" else _RENEWAL_NEAR_DAYS if "renew" in one.term else _NEAR_DAYS
    return days_to_act(one, today) <= lead


def reminder(
    situation: Situation, one: Deadline, text: str, options: str | None = None
) -> list[Deadline | ActionCandidate]:
    """A deadline, and while it can be met, the step that meets it. `options` are those that record that step."""
    if one.state != "upcoming":
        return [one]
    action = Action(text=text, deadline=one, command=options and situation.recording(options))
    return [one, ActionCandidate(Urgency.ACT if is_near(one, situation.today) else Urgency.LATER, action)]
