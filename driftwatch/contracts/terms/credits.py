"""Works out what missed months earn: credits within their cap, and the right to exit."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from decimal import Decimal
from functools import partial

from driftwatch.base.text import count, day, listed
from driftwatch.contracts.terms.day_counting import add_months, span_around
from driftwatch.contracts.terms.due_dates import End, deadline, reminder
from driftwatch.contracts.terms.missed_months import (
    Miss,
    describe_score,
    missed_months,
    notice_state,
    target_of,
    window_end,
)
from driftwatch.contracts.terms.position import Month
from driftwatch.contracts.terms.situation import (
    RECORD_EXIT,
    ActionCandidate,
    PositionFact,
    PositionPart,
    Situation,
    Urgency,
)
from driftwatch.spec.contract import Contract
from driftwatch.spec.remedies import Misses, cents

_MONTHS_SHOWN = 12
_UNCONFIRMED = "No check in the month showed a breach beyond the noise."
_NOTICE_WORDS = {
    "given": "notice given",
    "late": "notice given too late",
    "due": "notice not yet given",
    "lapsed": "no notice given in time",
}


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
    misses = list(missed_months(situation))
    shown_from = add_months(situation.today.replace(day=1), -_MONTHS_SHOWN)
    used: defaultdict[date, Decimal] = defaultdict(Decimal)
    window = contract.claim or contract.miss_notice
    facts: list[PositionFact] = []
    for miss in misses:
        began, months = _cap_span(contract, miss)
        if add_months(began, months + 1) < shown_from:
            continue
        end = window_end(situation, miss, window) if window else None
        state = notice_state(situation, miss, end)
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
    tier = min(
        (tier for tier in contract.credits if miss.score < tier.below), key=lambda tier: tier.below, default=None
    )
    bound = tier.below if tier else target_of(situation.clause)
    score = describe_score(situation, miss)
    text = f"{score[0].upper()}{score[1:]}" + ("." if bound is None else f", below {bound:g}.")
    if not miss.confirmed:
        text += f" {_UNCONFIRMED}"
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
        notice_end = window_end(situation, miss, contract.miss_notice)
        wanted[notice_end.day if notice_end else None] = (
            "miss_notice",
            f"Give notice of the miss in {miss.name}",
            notice_end,
        )
    if percent != 0 and (contract.claim or (contract.credits and not wanted)):
        wanted[end.day if end else None] = "claim", f"Claim the credit for {miss.name}", end
    for term, title, last in wanted.values():
        worth = f" ({_worth(contract, percent)})" if percent and term == "claim" else ""
        text = f"{title}{worth}{'' if miss.last < situation.today else ', if the month ends as it stands'}."
        text += "" if miss.confirmed else f" {_UNCONFIRMED}"
        if last:
            yield from reminder(situation, deadline(situation, f"{term}/{miss.id}", title, last), text, options)
        else:
            yield ActionCandidate(Urgency.LOOK, text, command=situation.notice_command(options))


def _right_to_exit(situation: Situation, rule: Misses, misses: Sequence[Miss]) -> Iterator[PositionPart]:
    period = situation.contract.miss_notice
    this_month = situation.today.replace(day=1)
    recent = [
        miss for miss in misses if add_months(this_month, -_MONTHS_SHOWN - rule.months) <= miss.first < this_month
    ]
    states = {
        miss.first: notice_state(situation, miss, window_end(situation, miss, period)) if period else "given"
        for miss in recent
    }
    counted = [miss for miss in recent if states[miss.first] == "given"]
    for last in reversed(counted):
        run = [miss for miss in counted if add_months(last.first, -rule.months) < miss.first <= last.first]
        if len(run) >= rule.times:
            text = f"{listed(miss.name for miss in run)} missed the target, and {rule} allow exit."
            text += "" if all(miss.confirmed for miss in run) else " Not every miss is beyond the noise."
            yield PositionFact("Misses", text)
            if not situation.notices_of("exit"):
                is_fresh = last.first >= add_months(this_month, -rule.months)
                text, command = f"Decide whether to exit. {text}", situation.notice_command(RECORD_EXIT)
                yield ActionCandidate(Urgency.ACT if is_fresh else Urgency.LATER, text, command=command, is_exit=True)
            return
    window = [miss for miss in recent if miss.first >= add_months(this_month, -rule.months)]
    each = ", ".join(f"{miss.name} ({_NOTICE_WORDS[states[miss.first]]})" if period else miss.name for miss in window)
    text = f"{len(window)} in the last {count(rule.months, 'full month')}{f': {each}' if each else ''}."
    yield PositionFact("Misses", f"{text} Exit needs {rule}{', each with notice in time' if period else ''}.")
