"""Where the buyer stands under a contract on one day."""

from datetime import date
from typing import Literal

from driftwatch.base.record import Record


class Deadline(Record):
    id: str
    title: str
    """What must be done, or what ends, as in "Give notice of non-renewal"."""
    due: date
    """The last day of the period."""
    basis: str
    """The period and its starting event, in words."""
    party: Literal["buyer", "vendor"] | None = "buyer"
    """Who must act by then. Null for a day on which something simply happens."""
    send_by: date | None = None
    """Where a notice takes time to count as received: the last day to send it by the slowest way."""
    state: Literal["upcoming", "missed", "passed"] = "upcoming"
    """Only a deadline of the buyer's is `missed`."""

    @property
    def term(self) -> str:
        """The key of the contract from which it comes."""
        return self.id.partition("/")[0]

    @property
    def last_day(self) -> date:
        """For the buyer to act: a notice may have to leave before the day on which it is due."""
        return self.send_by if self.send_by and self.state == "upcoming" else self.due


class Action(Record):
    text: str
    deadline: Deadline | None = None
    command: str | None = None
    """The command that helps with it."""


class Month(Record):
    """A month that missed the target."""

    month: str
    """As in 2027-01."""
    score: float
    checks: int
    final: bool
    """False while the month lasts."""
    confirmed: bool
    """A check in it found a breach beyond the noise."""
    notice: Literal["given", "late", "due", "lapsed"]
    percent: float | None = None
    """Of the month's fee, after the cap."""
    credit: float | None = None
    """In the fee's currency."""
    arithmetic: str


class Position(Record):
    as_of: date | None = None
    """In the contract's time zone."""
    next_action: Action | None = None
    deadlines: tuple[Deadline, ...] = ()
    """Soonest first."""
    misses: tuple[Month, ...] = ()
    facts: tuple[tuple[str, str], ...] = ()
    """For a reader, each with a label: misses and their notices, credits with their arithmetic, the right to share."""
