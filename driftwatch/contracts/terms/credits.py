"""Finds the months that missed the target, and what they earn: credits within their cap, and the right to exit."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import partial
from itertools import groupby, takewhile
from statistics import fmean
from typing import Literal

from driftwatch.base.text import count, day, listed
from driftwatch.contracts.terms.day_counting import add_months, month_end, span_around
from driftwatch.contracts.terms.due_dates import End, Start, arrival, deadline, end_of, reminder
from driftwatch.contracts.terms.position import Month
from driftwatch.contracts.terms.situation import (
    RECORD_EXIT,
    ActionCandidate,
    CheckedScore,
    PositionFact,
    PositionPart,
    Situation,
    Urgency,
)
from driftwatch.spec.clause import Clause
from driftwatch.spec.contract import Contract
from driftwatch.spec.periods import Period
from driftwatch.spec.remedies import Misses, cents

_RULES: dict[str, Callable[[list[float]], float]] = {
    "mean": fmean,
    "worst": min,
    "best": max,
    "last": lambda scores: scores[-1],
}

_MONTHS_SHOWN = 12
_UNSUPPORTED = "No confirmed finding supports this miss."
_NOTICE_WORDS = {
    "given": "notice given",
    "late": "notice given too late",
    "due": "notice not yet given",
    "lapsed": "no notice given in time",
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
    """Return the score under which a month is a miss. With None, it is a miss if a confirmed breach rests on it."""
    bounds = [tier.below for tier in clause.contract.credits]
    floors = [] if clause.credited_floor is None else [clause.credited_floor]
    return max([*bounds, *floors], default=None)


def _missed_months(situation: Situation) -> Iterator[Miss]:
    target, rule = target_of(situation.clause), _RULES[situation.contract.month_result]
    for (year, month), group in groupby(situation.scores, key=lambda check: (check.day.year, check.day.month)):
        checks = list(group)
        miss = Miss(date(year, month, 1), round(rule([check.score for check in checks]), 4), checks)
        if miss.confirmed if target is None else miss.score < target:
            yield miss


def _describe_score(situation: Situation, miss: Miss) -> str:
    scores = [f"{round(check.score, 2):g}" for check in miss.checks]
    each = f" ({', '.join(scores)})" if 1 < len(scores) <= 6 else ""
    how = f"the {situation.contract.month_result} of {count(len(scores), 'check')}" if scores[1:] else "the one check"
    return f"{how}{each}{'' if miss.last < situation.today else ' so far'} is {miss.score:g}"


def _window_end(situation: Situation, miss: Miss, period: Period) -> End | None:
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


def _notice_state(situation: Situation, miss: Miss, end: End | None) -> Literal["given", "late", "due", "lapsed"]:
    given = [arrival(situation.contract, notice) for notice in situation.notices_of("claim") if notice.month == miss.id]
    if given:
        return "late" if end and min(given) > end.day else "given"
    return "lapsed" if end and end.day < situation.today else "due"


def _percent(value: Decimal) -> str:
    return f"{float(value):g}%"


def _worth(contract: Contract, percent: Decimal) -> str:
    fee = contract.fee
    return fee.written(fee.monthly * percent / 100) if fee else f"{_percent(percent)} of a month's fee"


def monthly_results(situation: Situation) -> Iterator[PositionPart]:
    """Yield each recent missed month with its credit, the deadlines to claim it, and any right to exit."""
    contract = situation.contract
    if not contract.counts_months:
        return
    misses = list(_missed_months(situation))
    shown_from = add_months(situation.today.replace(day=1), -_MONTHS_SHOWN)
    used: defaultdict[date, Decimal] = defaultdict(Decimal)
    window = contract.claim or contract.miss_notice
    facts: list[PositionFact] = []
    for miss in misses:
        began, months = _cap_span(contract, miss)
        if add_months(began, months + 1) < shown_from:
            continue
        end = _window_end(situation, miss, window) if window else None
        state = _notice_state(situation, miss, end)
        if miss.first < shown_from and state in ("late", "lapsed"):
            continue
        percent, arithmetic = _credit(situation, miss, months, used[began])
        if percent and state in ("given", "due"):
            used[began] += percent
        if miss.first < shown_from:
            continue
        yield Month(
            month=miss.id,
            score=miss.score,
            checks=len(miss.checks),
            final=miss.last < situation.today,
            confirmed=miss.confirmed,
            notice=state,
            percent=None if percent is None else float(percent),
            credit=float(cents(contract.fee.monthly * percent / 100)) if contract.fee and percent is not None else None,
            arithmetic=f"{arithmetic} {_measured(situation, miss)}",
        )
        label = f"Missed{'' if miss.last < situation.today else ' so far'}, {miss.name}"
        facts.append(PositionFact(label, f"{arithmetic} {_NOTICE_WORDS[state].capitalize()}."))
        if state in ("due", "lapsed"):
            yield from _claim(situation, miss, end, percent)
    if contract.misses and situation.scores:
        yield from _right_to_exit(situation, contract.misses, misses)
    yield from reversed(facts)
    if contract.credits and contract.sole_remedy and misses:
        yield PositionFact("Remedy", "Credits offset future bills, and are the sole remedy for a miss.")


def _measured(situation: Situation, miss: Miss) -> str:
    clause, days = situation.clause, listed(dict.fromkeys(day(check.day) for check in miss.checks))
    suite = f"the protocol {clause.pinned.protocol}" if clause.pinned else "the private suite"
    floor = clause.credited_floor
    promised = "" if floor is None else f", where {floor:g} is promised"
    return f"Scores are points out of 100 on {suite}{promised}, measured on {days}."


def _cap_span(contract: Contract, miss: Miss) -> tuple[date, int]:
    """Return the first day, and the length in months, of the span whose credits share a cap."""
    if contract.credit_cap is None or contract.credit_cap.base == "month":
        return miss.first, 1
    months = contract.renews_every.months if contract.credit_cap.base == "term" and contract.renews_every else 12
    return span_around(contract.renews or miss.first.replace(month=1), months, miss.first.replace(day=15))[0], months


def _credit(situation: Situation, miss: Miss, months: int, used: Decimal) -> tuple[Decimal | None, str]:
    """Return the credit and its arithmetic. The credit and `used` are in per cent of one month's fee."""
    contract, fee, cap = situation.contract, situation.contract.fee, situation.contract.credit_cap
    reached = [tier for tier in contract.credits if miss.score < tier.below]
    tier = min(reached, key=lambda tier: tier.below, default=None)
    bound = tier.below if tier else target_of(situation.clause)
    score = _describe_score(situation, miss)
    text = f"{score[0].upper()}{score[1:]}" + ("." if bound is None else f", below {bound:g}.")
    if not miss.confirmed:
        text += f" {_UNSUPPORTED}"
    if tier is None:
        return (Decimal(0), f"{text} It reaches no tier of credit.") if contract.credits else (None, text)

    worth = partial(_worth, contract)
    percent = Decimal(str(tier.credit))
    text += f" Credit: {f'{_percent(percent)} × {worth(Decimal(100))} = ' if fee else ''}{worth(percent)}."
    if cap and percent > (left := max(cap.percent * months - used, Decimal(0))):
        text += f" The cap is {_percent(cap.percent)} × {worth(Decimal(100 * months))} = {worth(cap.percent * months)}"
        text += f" for the {cap.base}" + (f", less {worth(used)} for earlier months" if used else "")
        return left, f"{text}, so the credit is {worth(left)}."
    return percent, text


def _claim(situation: Situation, miss: Miss, end: End | None, percent: Decimal | None) -> Iterator[PositionPart]:
    """Yield the deadlines to give notice of a miss and to claim its credit. One notice serves as both."""
    contract, options = situation.contract, f"--kind claim --month {miss.id} --draft"
    wanted: dict[date | None, tuple[str, str, End | None]] = {}
    if contract.miss_notice:
        notice_end = _window_end(situation, miss, contract.miss_notice)
        title = f"Give notice of the miss in {miss.name}"
        wanted[notice_end.day if notice_end else None] = "miss_notice", title, notice_end
    if percent != 0 and (contract.claim or (contract.credits and not wanted)):
        wanted[end.day if end else None] = "claim", f"Claim the credit for {miss.name}", end
    caveat = "" if miss.confirmed else f" {_UNSUPPORTED}"
    for term, title, last in wanted.values():
        worth = f" ({_worth(contract, percent)})" if percent and term == "claim" else ""
        text = f"{title}{worth}{'' if miss.last < situation.today else ', if the month ends as it stands'}."
        text += caveat
        if last:
            last = last._replace(basis=last.basis + caveat)
            yield from reminder(situation, deadline(situation, f"{term}/{miss.id}", title, last), text, options)
        else:
            yield ActionCandidate(Urgency.LOOK, text, command=situation.notice_command(options))


def _unsupported_among(misses: Sequence[Miss]) -> str:
    names = [miss.name for miss in misses if not miss.confirmed]
    return f" No confirmed finding supports the miss in {listed(names)}." if names else ""


def _right_to_exit(situation: Situation, rule: Misses, misses: Sequence[Miss]) -> Iterator[PositionPart]:
    period = situation.contract.miss_notice
    this_month = situation.today.replace(day=1)
    since = add_months(this_month, -_MONTHS_SHOWN - rule.months)
    recent = [miss for miss in misses if since <= miss.first < this_month]
    states = {
        miss.first: _notice_state(situation, miss, _window_end(situation, miss, period)) if period else "given"
        for miss in recent
    }
    counted = [miss for miss in recent if states[miss.first] == "given"]
    for last in reversed(counted):
        run = [miss for miss in counted if add_months(last.first, -rule.months) < miss.first <= last.first]
        if len(run) >= rule.times:
            text = f"{listed(miss.name for miss in run)} missed the target, and {rule} allow exit."
            text += _unsupported_among(run)
            yield PositionFact("Misses", text)
            if not situation.notices_of("exit"):
                is_fresh = last.first >= add_months(this_month, -rule.months)
                text, command = f"Decide whether to exit. {text}", situation.notice_command(RECORD_EXIT)
                yield ActionCandidate(Urgency.ACT if is_fresh else Urgency.LATER, text, command=command, is_exit=True)
            return
    window = [miss for miss in recent if miss.first >= add_months(this_month, -rule.months)]
    each = ", ".join(f"{miss.name} ({_NOTICE_WORDS[states[miss.first]]})" if period else miss.name for miss in window)
    text = f"{len(window)} in the last {count(rule.months, 'full month')}{f': {each}' if each else ''}."
    text += _unsupported_among(window)
    yield PositionFact("Misses", f"{text} Exit needs {rule}{', each with notice in time' if period else ''}.")
