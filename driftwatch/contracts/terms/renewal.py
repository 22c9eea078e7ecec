"""Works out the next renewal, and the deadline for the notice that prevents it."""

from collections.abc import Iterator
from datetime import date

from driftwatch.base.text import day
from driftwatch.contracts.terms.day_counting import DAY, add_months, day_off, shift
from driftwatch.contracts.terms.due_dates import End, arrival, deadline, reminder
from driftwatch.contracts.terms.situation import PositionFact, PositionPart, Situation
from driftwatch.contracts.terms.termination import exit_day
from driftwatch.spec.contract import Contract
from driftwatch.spec.decisions import Notice

RENEWAL = "Renewal"
"""The label of this module's facts."""


def renewal(situation: Situation) -> Iterator[PositionPart]:
    contract, today = situation.contract, situation.today
    end = exit_day(situation)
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
        notice = _notice_for(situation, began, renews)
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
        yield PositionFact(
            RENEWAL, f"The term ended on {day(renews)}. Give the next date, or 'renews_every', in the clause."
        )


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


def _notice_for(situation: Situation, began: date, renews: date) -> Notice | None:
    """Return the last notice of renewal or non-renewal in the term that ends at `renews`."""
    given = [notice for notice in situation.notices_of("non-renewal", "renewal") if began <= notice.day < renews]
    return given[-1] if given else None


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
