"""Works out how a contract or its model ends: by a change of the vendor's, by exit or by retirement."""

from collections.abc import Iterator
from datetime import date

from driftwatch.base.text import day
from driftwatch.contracts.terms.day_counting import DAY, span_around
from driftwatch.contracts.terms.due_dates import End, arrival, deadline, end_of, reminder, start_of
from driftwatch.contracts.terms.situation import RECORD_EXIT, PositionFact, PositionPart, Situation
from driftwatch.spec.contract import Contract
from driftwatch.spec.decisions import Notice

_MOVE = "Move to a successor, and name it under 'successors' in the clause."


def changes(situation: Situation) -> Iterator[PositionPart]:
    """Yield the deadline to exit over each change that the vendor announced."""
    contract, period = situation.contract, situation.contract.change_window
    for notice in situation.notices_of("change"):
        if period and not any(given.day >= notice.day for given in situation.notices_of("exit")):
            end = end_of(contract, period, start_of(contract, notice, period, late=False), "buyer")
            due = deadline(situation, f"change_window/{notice.day}", "Give notice of exit over the change", end)
            text = f"Decide whether to exit over the change that the vendor announced on {day(notice.day)}."
            yield from reminder(situation, due, text, RECORD_EXIT)


def exit_day(situation: Situation) -> End | None:
    """Return the contract's last day, if the buyer has given notice of exit."""
    contract, period = situation.contract, situation.contract.exit_notice
    if not (given := situation.notices_of("exit")):
        return None
    if period is None:
        return End(arrival(contract, given[-1]), "Your notice of exit. The clause gives no notice period for it.")
    return end_of(contract, period, start_of(contract, given[-1], period, late=True), None)


def exiting(situation: Situation) -> Iterator[PositionPart]:
    if end := exit_day(situation):
        yield deadline(situation, "exit_notice", "The contract ends", end, None)
        yield PositionFact("Exit", f"The contract's last day is {day(end.day)}. {end.basis}")
        yield from _refund(situation.contract, end.day)


def _refund(contract: Contract, last: date) -> Iterator[PositionFact]:
    if contract.refund and contract.fee and contract.renews and contract.renews_every:
        months = contract.renews_every.months
        began, renews = span_around(contract.renews, months, last)
        left, whole, fees = (renews - last) // DAY - 1, (renews - began) // DAY, contract.fee.monthly * months
        refund = contract.fee.written(fees * left / whole)
        yield PositionFact(
            "Refund", f"{contract.fee.written(fees)} for the term × {left} of its {whole} days = {refund}."
        )


def retirement(situation: Situation) -> Iterator[PositionPart]:
    contract = situation.contract
    moved = situation.clause.release_on(situation.today).since or date.min
    notice = next((given for given in reversed(situation.notices_of("retirement")) if given.day > moved), None)
    ends = [End(contract.retires, "The day that the clause gives.")] if contract.retires else []
    is_gone = any(finding.consequence.retirement and finding.is_open for finding in situation.findings)
    if notice and notice.effective:
        ends.append(End(notice.effective, f"The day that the vendor's notice of {day(notice.day)} gives."))
    if notice and contract.retirement_notice:
        period = contract.retirement_notice
        earliest = end_of(contract, period, start_of(contract, notice, period, late=False), None)
        if ends and min(ends).day < earliest.day:
            yield _short_warning(notice, min(ends).day, earliest)
        ends = ends or [End(earliest.day, f"{earliest.basis} The notice gives no day, so this is the earliest.")]
    elif contract.retirement_notice and is_gone:
        owed = contract.retirement_notice.span
        yield PositionFact(
            "Retirement", f"The model is gone and no notice of that is recorded. The vendor owed {owed}."
        )
    if ends:
        yield from reminder(situation, deadline(situation, "retires", "The model is retired", min(ends), None), _MOVE)
    elif notice:
        yield PositionFact("Retirement", f"Announced on {day(notice.day)}, with no day. Ask the vendor for it.")


def _short_warning(notice: Notice, retires: date, earliest: End) -> PositionFact:
    return PositionFact(
        "Retirement",
        f"The vendor's notice of {day(notice.day)} is short: it retires the model on {day(retires)}, and the contract "
        f"allows no day before {day(earliest.day)}. {earliest.basis}",
    )
