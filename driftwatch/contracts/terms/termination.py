"""Works out how a contract or its model ends: by non-renewal, by a change of the vendor's, by exit or by retirement."""

from collections.abc import Iterator
from datetime import date

from driftwatch.base.text import day
from driftwatch.contracts.terms.day_counting import DAY, add_months, day_off, shift, span_around
from driftwatch.contracts.terms.due_dates import End, arrival, deadline, end_of, reminder, start_of
from driftwatch.contracts.terms.situation import RECORD_EXIT, PositionFact, PositionPart, Situation
from driftwatch.spec.contract import Contract
from driftwatch.spec.decisions import Notice

RENEWAL = "Renewal"
"""The label of the facts about renewal."""

_MOVE = "Move to a successor, and name it under 'successors' in the clause."


def renewal(situation: Situation) -> Iterator[PositionPart]:
    contract, today = situation.contract, situation.today
    end = _exit_day(situation)
    if contract.renews is None or (end and end.day < today):
        return
    step, months = contract.renews_every.months if contract.renews_every else 0, 0
    while True:
        renews = add_months(contract.renews, months)
        if end and end.day < renews:
            return
        last = _last_day(contract, renews, months)
        began = add_months(renews, -(step or 12))
        if 0 < step < 12:  # The time for notice may be as long as the term, so it opens when the one before closes.
            began = min(began, _last_day(contract, began, months - step).day + DAY)
        latest_first = reversed(situation.notices_of("non-renewal", "renewal"))
        notice = next((given for given in latest_first if began <= given.day < renews), None)
        if notice and notice.kind == "non-renewal" and arrival(contract, notice) <= last.day:
            basis = f"You gave notice of non-renewal on {day(notice.day)}."
            yield deadline(situation, f"ends/{renews}", "The contract ends", End(renews, basis), None)
            yield PositionFact(RENEWAL, f"{basis} The contract does not renew on {day(renews)}.")
            return
        yield from _one_renewal(situation, renews, last, notice)
        # With short terms or a long notice, the next renewal that can still be stopped is not the next one.
        if not step or (last.day >= today and not notice):
            break
        months += step
    if renews < today:
        text = f"The term ended on {day(renews)}. Give the next date, or 'renews_every', in the clause."
        yield PositionFact(RENEWAL, text)


def _last_day(contract: Contract, renews: date, months: int) -> End:
    """Return the last day for notice of non-renewal. `months` counts from the clause's own renewal date."""
    term = contract.renewal_notice
    if term is None:
        return End(renews, "The clause gives no notice period, so the last day for notice may be earlier.")
    if isinstance(term, date):
        last, basis = add_months(term, months), f"The day that the contract states, for the renewal on {day(renews)}."
    elif term.event == "end of term":
        last = shift(contract, renews - DAY, term, -1)
        basis = f"{term.span} before the term ends on {day(renews - DAY)}."
    else:
        last, basis = shift(contract, renews, term, -1), f"{term.span} before the renewal on {day(renews)}."
    if off := day_off(contract, last):
        basis += f" That is {off}; to be safe, it is not taken to run on."
    return End(last, basis)


def _one_renewal(situation: Situation, renews: date, last: End, notice: Notice | None) -> Iterator[PositionPart]:
    decided = notice is not None and notice.kind == "renewal"
    if notice and renews >= situation.today:
        late = f"Your notice of {day(notice.day)} counts as given after the last day, {day(last.day)}."
        yield PositionFact(RENEWAL, f"You chose on {day(notice.day)} to renew on {day(renews)}." if decided else late)
    text, options = "Decide whether to renew. If not, give notice of non-renewal.", "--kind non-renewal --sent DATE"
    if decided or situation.contract.renewal_notice:
        yield deadline(situation, f"term/{renews}", "The contract renews", End(renews, "The next term begins."), None)
    if decided:
        return
    if situation.contract.renewal_notice:
        due = deadline(situation, f"renewal_notice/{renews}", "Give notice of non-renewal", last)
    else:
        due = deadline(situation, f"renews/{renews}", "The contract renews", last, None)
    yield from reminder(situation, due, text, options)


def changes(situation: Situation) -> Iterator[PositionPart]:
    """Yield the deadline to exit over each change that the vendor announced."""
    contract, period = situation.contract, situation.contract.change_window
    for notice in situation.notices_of("change"):
        if period and not any(given.day >= notice.day for given in situation.notices_of("exit")):
            end = end_of(contract, period, start_of(contract, notice, period, late=False), "buyer")
            due = deadline(situation, f"change_window/{notice.day}", "Give notice of exit over the change", end)
            text = f"Decide whether to exit over the change that the vendor announced on {day(notice.day)}."
            yield from reminder(situation, due, text, RECORD_EXIT)


def _exit_day(situation: Situation) -> End | None:
    """Return the contract's last day, if the buyer has given notice of exit."""
    contract, period = situation.contract, situation.contract.exit_notice
    if not (given := situation.notices_of("exit")):
        return None
    if period is None:
        return End(arrival(contract, given[-1]), "Your notice of exit. The clause gives no notice period for it.")
    return end_of(contract, period, start_of(contract, given[-1], period, late=True), None)


def exiting(situation: Situation) -> Iterator[PositionPart]:
    contract, end = situation.contract, _exit_day(situation)
    if end is None:
        return
    yield deadline(situation, "exit_notice", "The contract ends", end, None)
    yield PositionFact("Exit", f"The contract's last day is {day(end.day)}. {end.basis}")
    if contract.refund and contract.fee and contract.renews and contract.renews_every:
        months = contract.renews_every.months
        began, renews = span_around(contract.renews, months, end.day)
        left, whole, fees = (renews - end.day) // DAY - 1, (renews - began) // DAY, contract.fee.monthly * months
        refund = contract.fee.written(fees * left / whole)
        text = f"{contract.fee.written(fees)} for the term × {left} of its {whole} days = {refund}."
        yield PositionFact("Refund", text)


def retirement(situation: Situation) -> Iterator[PositionPart]:
    contract = situation.contract
    moved = situation.clause.release_on(situation.today).since or date.min
    notice = next((given for given in reversed(situation.notices_of("retirement")) if given.day > moved), None)
    ends = [End(contract.retires, "The day that the clause gives.")] if contract.retires else []
    if situation.shutdown:
        ends.append(End(situation.shutdown, "The day that the vendor's API gives."))
    is_gone = any(finding.consequence.retirement and finding.is_open for finding in situation.findings)
    if notice and notice.effective:
        ends.append(End(notice.effective, f"The day that the vendor's notice of {day(notice.day)} gives."))
    if notice and (period := contract.retirement_notice):
        earliest = end_of(contract, period, start_of(contract, notice, period, late=False), None)
        if ends and min(ends).day < earliest.day:
            text = f"The vendor's notice of {day(notice.day)} is short: it retires the model on {day(min(ends).day)}"
            text += f", and the contract allows no day before {day(earliest.day)}. {earliest.basis}"
            yield PositionFact("Retirement", text)
        ends = ends or [End(earliest.day, f"{earliest.basis} The notice gives no day, so this is the earliest.")]
    elif contract.retirement_notice and is_gone:
        owed = contract.retirement_notice.span
        text = f"The model is gone and no notice of that is recorded. The vendor owed {owed}."
        yield PositionFact("Retirement", text)
    if ends:
        yield from reminder(situation, deadline(situation, "retires", "The model is retired", min(ends), None), _MOVE)
    elif notice:
        yield PositionFact("Retirement", f"Announced on {day(notice.day)}, with no day. Ask the vendor for it.")
