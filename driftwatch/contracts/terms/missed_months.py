"""Finds the months whose checks missed the target, and the time to give notice of each."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import groupby, takewhile
from statistics import fmean
from typing import Literal

from driftwatch.base.text import count
from driftwatch.contracts.terms.day_counting import month_end
from driftwatch.contracts.terms.due_dates import End, Start, arrival, end_of
from driftwatch.contracts.terms.situation import CheckedScore, Situation
from driftwatch.spec.clause import Clause
from driftwatch.spec.periods import Period

_RULES: dict[str, Callable[[list[float]], float]] = {
    "mean": fmean,
    "worst": min,
    "best": max,
    "last": lambda scores: scores[-1],
}


@dataclass(frozen=True)
class Miss:
    """A month that missed the target, with its checks."""

    first: date
    """The month's first day."""
    score: float
    checks: Sequence[CheckedScore]

    @property
    def id(self) -> str:
        return f"{self.first:%Y-%m}"

    @property
    def name(self) -> str:
        return f"{self.first:%B %Y}"

    @property
    def last(self) -> date:
        return month_end(self.first)

    @property
    def confirmed(self) -> bool:
        return any(check.breached for check in self.checks)


def target_of(clause: Clause) -> float | None:
    """Return the score under which a month is a miss. With None, it is a miss if a check in it found a breach."""
    bounds = [tier.below for tier in clause.contract.credits]
    floors = [] if clause.credited_floor is None else [clause.credited_floor]
    return max([*bounds, *floors], default=None)


def missed_months(situation: Situation) -> Iterator[Miss]:
    target, rule = target_of(situation.clause), _RULES[situation.contract.month_result]
    for (year, month), group in groupby(situation.scores, key=lambda check: (check.day.year, check.day.month)):
        checks = list(group)
        miss = Miss(date(year, month, 1), round(rule([check.score for check in checks]), 4), checks)
        if miss.confirmed if target is None else miss.score < target:
            yield miss


def describe_score(situation: Situation, miss: Miss) -> str:
    scores = [f"{round(check.score, 2):g}" for check in miss.checks]
    each = f" ({', '.join(scores)})" if 1 < len(scores) <= 6 else ""
    how = f"the {situation.contract.month_result} of {count(len(scores), 'check')}" if scores[1:] else "the one check"
    return f"{how}{each}{'' if miss.last < situation.today else ' so far'} is {miss.score:g}"


def window_end(situation: Situation, miss: Miss, period: Period) -> End | None:
    """Return the last day for notice of this miss, or None until the event that starts the period has come."""
    contract = situation.contract
    start: Start | None = Start(miss.last, "the month's end")
    if period.event == "fix":
        start = _fixed(situation, miss)
    elif period.event == "discovery":
        start = Start(_first_seen(situation, miss).day, "discovery")
    elif period.event is None and period.unit == "billing cycle":
        assumption = "To be safe, the cycle of the miss is counted as the first."
        start, period = Start(miss.last, "the month's end", assumption), Period(max(period.length - 1, 0), period.unit)
    elif period.event is None:
        assumption = "The contract names no starting event, so the earliest is taken."
        start = Start(_first_seen(situation, miss).day, "discovery", assumption)
    return end_of(contract, period, start, "buyer") if start else None


def _fails(target: float | None, check: CheckedScore) -> bool:
    return check.breached if target is None else round(check.score, 4) < target


def _first_seen(situation: Situation, miss: Miss) -> CheckedScore:
    target = target_of(situation.clause)
    return next((check for check in miss.checks if _fails(target, check)), miss.checks[0])


def _fixed(situation: Situation, miss: Miss) -> Start | None:
    """Return the day on which the fault behind a miss was fixed, or None while it lasts."""
    target, first = target_of(situation.clause), _first_seen(situation, miss)
    later = situation.scores[situation.scores.index(first) :]
    failing = list(takewhile(lambda check: _fails(target, check), later)) or [first]
    recovered = later[len(failing)].day if len(failing) < len(later) else None
    announced = (notice.effective or notice.day for notice in situation.notices_of("fix"))
    if fixed := min((day for day in announced if first.day <= day <= (recovered or date.max)), default=None):
        return Start(fixed, "the fix that the vendor announced")
    assumption = "The day of the fix is not recorded, so the earliest is taken."
    return Start(failing[-1].day, "the last check that saw the fault", assumption) if recovered else None


def notice_state(situation: Situation, miss: Miss, end: End | None) -> Literal["given", "late", "due", "lapsed"]:
    given = [arrival(situation.contract, notice) for notice in situation.notices_of("claim") if notice.month == miss.id]
    if given:
        return "late" if end and min(given) > end.day else "given"
    return "lapsed" if end and end.day < situation.today else "due"
