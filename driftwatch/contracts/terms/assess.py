"""A situation in, the buyer's position out."""

from collections.abc import Iterator, Sequence

from driftwatch.base.text import day, listed, lowered
from driftwatch.contracts.terms.breach import breach, late_notices, notices_about
from driftwatch.contracts.terms.credits import monthly_results
from driftwatch.contracts.terms.day_counting import DAY
from driftwatch.contracts.terms.due_dates import CLOSE_DAYS, days_to_act
from driftwatch.contracts.terms.position import Action, Deadline, Month, Position
from driftwatch.contracts.terms.renewal import renewal
from driftwatch.contracts.terms.situation import (
    DRAFT_NOTICE,
    RECORD_EXIT,
    ActionCandidate,
    PositionFact,
    PositionPart,
    Situation,
    Urgency,
)
from driftwatch.contracts.terms.termination import changes, exiting, retirement
from driftwatch.spec.contract import Contract
from driftwatch.spec.decisions import FROM_THE_VENDOR, Notice

_PAST_DAYS_SHOWN = 30
_NOTICES_SHOWN = 6
_SOONER_SHOWN = 2
BEFORE_RENEWAL = "Settle it before the renewal."
"""Ends the text of an action that has the renewal's deadline for want of its own."""
SHARING = "Sharing"
"""The label of that fact in a position."""


def position_of(situation: Situation) -> Position:
    rules = (renewal, breach, late_notices, changes, exiting, retirement, monthly_results)
    pieces = [piece for rule in (*rules, _follow_ups, _notices, _rights) for piece in rule(situation)]
    deadlines = sorted(
        (piece for piece in pieces if isinstance(piece, Deadline) and _is_current(situation, piece)),
        key=lambda one: (one.due, one.id),
    )
    return Position(
        as_of=situation.today,
        next_action=_next_action(
            situation, [piece for piece in pieces if isinstance(piece, ActionCandidate)], deadlines
        ),
        deadlines=tuple(deadlines),
        misses=tuple(piece for piece in pieces if isinstance(piece, Month)),
        facts=tuple(dict.fromkeys((piece.label, piece.text) for piece in pieces if isinstance(piece, PositionFact))),
    )


def _is_current(situation: Situation, one: Deadline) -> bool:
    if one.party is None:
        return one.state == "upcoming"
    return one.due >= situation.today - _PAST_DAYS_SHOWN * DAY or one.id in situation.announced


def _next_action(situation: Situation, steps: list[ActionCandidate], deadlines: Sequence[Deadline]) -> Action | None:
    def order(step: ActionCandidate) -> tuple[Urgency, int]:
        """A finding is taken up at once, unless a deadline is close."""
        one = step.action.deadline
        if one is None or one.state != "upcoming":
            return step.urgency, CLOSE_DAYS
        days = days_to_act(one, situation.today)
        return step.urgency, min(days, CLOSE_DAYS) if one.term == "breach_notice" else days

    for one in deadlines:
        if one.state == "missed":
            text = f"Ask your counsel what can be done about a missed deadline: {lowered(one.title)}."
            steps.append(ActionCandidate(Urgency.LOOK, Action(text=text, deadline=one)))
    if not steps:
        return None
    first, *rest = sorted(steps, key=order)
    action = first.action
    if not first.is_grave and (grave := next((step.action for step in rest if step.is_grave), None)):
        due = grave.deadline
        when = f", by {day(due.last_day)}" if due and due.state == "upcoming" else ""
        action = action.model_copy(update={"text": f"{action.text} Also{when}: {lowered(grave.text)}"})
    return action if action.deadline else _dated(action, [one for one in deadlines if one.state == "upcoming"])


def _dated(action: Action, upcoming: Sequence[Deadline]) -> Action:
    """For a matter with no period of its own. No date is given to it that hides a nearer one."""
    own = [one for one in upcoming if one.party == "buyer" and "renew" not in one.term]
    is_exit = (action.command or "").endswith(RECORD_EXIT)
    due = next((one for one in own if is_exit and one.term in ("exit_window", "change_window")), None)
    text = action.text
    # It is best settled while the buyer can still decline the next renewal.
    leverage = next((one for one in upcoming if "renew" in one.term or one.term == "term"), None)
    if not due and leverage and leverage.term != "term" and all(one.due >= leverage.due for one in own):
        text, due = f"{text} {BEFORE_RENEWAL}", leverage
    if sooner := [one for one in own if due is None or one.due < due.due][:_SOONER_SHOWN]:
        each = (f"{lowered(one.title)} by {day(one.last_day)}" for one in sooner)
        text += f" {'Before that' if due else 'Also'}, {listed(each)}."
    return action.model_copy(update={"text": text, "deadline": due})


def _follow_ups(situation: Situation) -> Iterator[PositionPart]:
    for issue in situation.issues:
        if issue.is_open and not (issue.critical or issue.acknowledged) and issue.consequence.follow_up:
            text, command = issue.consequence.follow_up, issue.consequence.command
            if issue.consequence.successor_follow_up and situation.clause.release_on(issue.opened).since:
                text, command = issue.consequence.successor_follow_up, None
            text = f"{text} (found on {day(issue.opened)})."
            if command == DRAFT_NOTICE and (told := notices_about(situation, issue)):
                text, command = f"Follow up your notice of {day(told[-1].day)}.", None
            yield ActionCandidate(
                Urgency.LOOK, Action(text=text, command=command and f"driftwatch {command.format(situation.clause.id)}")
            )


def describe_notice(notice: Notice) -> str:
    whose = "The vendor's" if notice.kind in FROM_THE_VENDOR else "Your"
    sent = f"sent by {notice.via}" if notice.via else "sent"
    days = {sent: notice.sent, "received": notice.received, "effective": notice.effective}
    parts = [
        f"{whose} {'' if notice.kind == 'query' else 'notice of '}{notice.kind}"
        + (f" for {notice.month}" if notice.month else ""),
        *(f"{event} on {day(when)}" for event, when in days.items() if when),
    ]
    return ", ".join(parts) + "."


def _notices(situation: Situation) -> Iterator[PositionPart]:
    if situation.notices:
        yield PositionFact("Notices", " ".join(map(describe_notice, situation.notices[-_NOTICES_SHOWN:])))


def sharing_terms(contract: Contract, *, internal: bool) -> str | None:
    """None if the clause does not say. In an `internal` output it must not read as leave to pass that output on."""
    if contract.may_share is False:
        return "These results may not be shown to anyone but the two parties."
    if not (contract.may_share or contract.share_only):
        return None
    condition = f" only {contract.share_only.removeprefix('only ').rstrip('.')}" if contract.share_only else ""
    if internal:
        return f"The contract lets you quote the scores to others{condition}. All else here is internal."
    return f"These results may be shared{condition}."


def _rights(situation: Situation) -> Iterator[PositionPart]:
    contract, year = situation.contract, situation.today.year
    if not contract.may_test:
        yield PositionFact(
            "Testing", "The contract does not allow it. Only the card is watched; the endpoint is never called."
        )
    if terms := sharing_terms(contract, internal=True):
        yield PositionFact(SHARING, terms)
    if contract.audits:
        used, extra = (sum(one.day.year == year for one in situation.notices_of(kind)) for kind in ("audit", "change"))
        earned = f", of which {extra} for a change by the vendor" if extra else ""
        yield PositionFact("Audits", f"{used} used in {year}, out of {contract.audits + extra}{earned}.")
