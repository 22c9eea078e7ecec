"""All that a position rests on, and the pieces that each rule adds to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from enum import IntEnum
from typing import NamedTuple

from driftwatch.contracts.terms.position import Action, Deadline, Month
from driftwatch.spec.clause import Clause
from driftwatch.spec.contract import Contract
from driftwatch.spec.decisions import Notice, NoticeKind

RECORD_EXIT = "--kind exit --sent DATE"
DRAFT_NOTICE = "notice {} --draft"


@dataclass(frozen=True)
class Consequence:
    """What a kind of finding means under the contract. verdict/kinds.py gives each kind its own."""

    follow_up: str = ""
    """The buyer's next step, for a finding that is not critical."""
    command: str | None = None
    """The command that helps with that step, with {} for the clause's id."""
    successor_follow_up: str = ""
    """The next step instead, once a successor has taken over."""
    subject: str = ""
    """What a notice or a query calls a critical finding."""
    breach: bool = False
    retirement: bool = False


@dataclass(frozen=True)
class ContractFinding:
    """A finding, as far as the contract cares."""

    id: str
    consequence: Consequence
    critical: bool
    opened: date
    is_open: bool = True
    acknowledged: bool = False
    resolved: date | None = None
    """When it last resolved, which may be before it opened again."""
    binding: bool = True
    """It concerns something that the contract promises. If not, it is only grounds to ask and to renegotiate."""
    withdrawn: bool = False
    closed: bool = False
    """A decision of the buyer's ended it, so the vendor did not cure it."""
    absent: bool = False
    """It comes and goes, and the last check did not find it."""
    dated: bool = True
    """False where `opened` is only the earliest day on which it can have been found."""
    misdated: bool = False
    """A wrong clock dated it, and `opened` is the day of the check before."""

    @property
    def is_breach(self) -> bool:
        return self.binding and self.consequence.breach


class CheckedScore(NamedTuple):
    """What one check measured on the suite that the contract's credits are about."""

    day: date
    score: float
    """With every item that went missing counted as passed, so that an outage is never a miss."""
    breached: bool


@dataclass(frozen=True)
class Situation:
    clause: Clause
    today: date
    notices: Sequence[Notice] = ()
    """Oldest first."""
    issues: Sequence[ContractFinding] = ()
    """In the order in which a reader should meet them."""
    scores: Sequence[CheckedScore] = ()
    """Oldest first."""
    checked: date | None = None
    """The day of the evidence behind the issues."""
    announced: frozenset[str] = frozenset()
    """The deadlines that people last heard of as upcoming. However long ago they passed, that must be said."""

    @property
    def contract(self) -> Contract:
        return self.clause.contract

    def notices_of(self, *kinds: NoticeKind) -> list[Notice]:
        return [notice for notice in self.notices if notice.kind in kinds and notice.day <= self.today]

    def recording(self, options: str) -> str:
        return f"driftwatch notice {self.clause.id} {options}"


class Urgency(IntEnum):
    ACT = 0
    WAIT = 1
    LOOK = 2
    LATER = 3


class ActionCandidate(NamedTuple):
    """A candidate for the next action."""

    urgency: Urgency
    action: Action
    is_grave: bool = False
    """It is about a breach, so it is named even where a nearer deadline comes first."""


class PositionFact(NamedTuple):
    label: str
    text: str


PositionPart = Deadline | ActionCandidate | PositionFact | Month
