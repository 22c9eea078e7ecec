"""The chain of a breach: discovery, notice, cure, exit. Detection alone starts no cure period."""

from collections.abc import Iterator, Sequence
from datetime import date

from driftwatch.base.text import day
from driftwatch.contracts.terms.due_dates import (
    End,
    Party,
    Start,
    arrival,
    deadline,
    end_of,
    is_near,
    reminder,
    start_of,
)
from driftwatch.contracts.terms.position import Action, Deadline
from driftwatch.contracts.terms.situation import (
    RECORD_EXIT,
    ActionCandidate,
    ContractFinding,
    PositionFact,
    PositionPart,
    Situation,
    Urgency,
)
from driftwatch.spec.decisions import Notice
from driftwatch.spec.periods import Period


def covers(notice: Notice, issue: ContractFinding) -> bool:
    """Whether this notice is about the issue as it now stands, and not about an earlier episode."""
    if notice.kind == "query" and issue.is_breach:
        return False
    if not notice.findings:
        return issue.opened <= notice.day
    return issue.id in notice.findings and not (issue.resolved and notice.day <= issue.resolved <= issue.opened)


def notices_about(situation: Situation, issue: ContractFinding) -> list[Notice]:
    return [notice for notice in situation.notices_of("breach", "query") if covers(notice, issue)]


def breach(situation: Situation) -> Iterator[PositionPart]:
    notices = situation.notices_of("breach")
    grave = [issue for issue in situation.issues if issue.is_open and issue.critical]
    untold = [issue for issue in grave if not notices_about(situation, issue)]
    for found in sorted({issue.opened for issue in untold if issue.binding}):
        yield from _give_notice(situation, found, [one for one in untold if one.binding and one.opened == found])
    if to_ask := [issue for issue in untold if not (issue.binding or issue.acknowledged)]:
        yield _ask(situation, to_ask)
    for told in (notices_about(situation, issue) for issue in grave if not issue.acknowledged):
        if told and all(notice.kind == "query" for notice in told):
            yield ActionCandidate(Urgency.WAIT, Action(text=f"Follow up your query of {day(told[-1].day)}."))
    under_notice: set[ContractFinding] = set()
    for notice in notices:
        about = [one for one in situation.issues if (one.id in notice.findings if notice.findings else one.critical)]
        # A notice that names no finding is about what the contract promises, if there was any such finding.
        about = [one for one in about if notice.findings or one.binding or one.withdrawn] or about
        grounds = {issue for issue in about if issue.is_open and covers(notice, issue)}
        gone = {issue: issue.resolved for issue in about if issue.resolved and issue.resolved >= notice.day}
        if gone and not grounds:
            yield _gone(notice, max(gone.values()), list(gone))
        elif not grounds or grounds - under_notice:  # A reminder starts no second period.
            yield from _after_notice(situation, notice, still_found=any(not issue.absent for issue in grounds))
        under_notice |= grounds


def _gone(notice: Notice, on: date, issues: Sequence[ContractFinding]) -> PositionFact:
    if any(issue.closed for issue in issues):
        text = f"The finding behind your notice of {day(notice.day)} was closed on {day(on)}"
        return PositionFact("Notice", f"{text} by a new pin or an edit of yours. That is no cure by the vendor.")
    if all(issue.withdrawn for issue in issues):
        text = f"The finding behind your notice of {day(notice.day)} was withdrawn on {day(on)}."
        return PositionFact("Notice", f"{text} Ask your counsel whether to take the notice back.")
    return PositionFact("Cure", f"What your notice of {day(notice.day)} was about was gone on {day(on)}.")


def discovery_deadline(situation: Situation, period: Period, found: date) -> End:
    issues = [issue for issue in situation.issues if issue.opened == found]
    doubt = ""
    if not all(issue.dated for issue in issues):
        doubt = "An earlier sighting may be missing from this store, so the earliest day is taken."
    elif any(issue.misdated for issue in issues):
        doubt = "A wrong clock dated that check, so the day of the one before is taken."
    return end_of(situation.contract, period, Start(found, "discovery", doubt), "buyer")


def _found_on(found: date, issues: Sequence[ContractFinding]) -> str:
    return f"found on {day(found)}" + " at the earliest" * any(one.misdated or not one.dated for one in issues)


def _subjects(issues: Sequence[ContractFinding]) -> list[str]:
    """Return what a notice calls these findings, those that can be a breach first."""
    consequences = sorted((issue.consequence for issue in issues), key=lambda one: not one.breach)
    return list(dict.fromkeys(one.subject for one in consequences if one.subject)) or ["the finding"]


def _ask(situation: Situation, issues: Sequence[ContractFinding]) -> ActionCandidate:
    """No period for notice runs on what cannot be a breach."""
    subjects = _subjects(issues)
    found = min(issue.opened for issue in issues)
    text = (
        f"Ask the vendor to explain {', and '.join(subjects)}. This was {_found_on(found, issues)}. "
        "It is no breach, but it is grounds to renegotiate."
    )
    return ActionCandidate(
        Urgency.ACT, Action(text=text, command=situation.recording("--kind query --draft")), is_grave=True
    )


def _give_notice(situation: Situation, found: date, issues: Sequence[ContractFinding]) -> Iterator[PositionPart]:
    contract, due = situation.contract, None
    subject = _subjects(issues)[0]
    text = f"Give the vendor written notice of {subject}, {_found_on(found, issues)}."
    if contract.breach_notice:
        end = discovery_deadline(situation, contract.breach_notice, found)
        if end.day < situation.today and not any(issue.dated for issue in issues):
            text += " The time for it may have run out: this store cannot tell the day of discovery."
        else:
            yield (due := deadline(situation, f"breach_notice/{found}", f"Give notice of {subject}", end))
    if due and due.state == "missed":
        text += " The time for it has run out, so ask your counsel what it still preserves."
    elif contract.cure and any(issue.is_breach for issue in issues):
        text += " No cure period runs until you do."
    action = Action(text=text, deadline=due, command=situation.recording("--draft"))
    if not all(issue.acknowledged for issue in issues):
        yield ActionCandidate(Urgency.ACT, action, is_grave=True)
    elif due and due.state == "upcoming":
        yield ActionCandidate(Urgency.ACT if is_near(due, situation.today) else Urgency.LATER, action)


def _after_notice(situation: Situation, notice: Notice, *, still_found: bool) -> Iterator[PositionPart]:
    contract, period = situation.contract, notice.cure or situation.contract.cure
    if period is None:
        if still_found:
            text = f"Follow up your notice of {day(notice.day)}. The clause gives no cure period to count."
            yield ActionCandidate(Urgency.WAIT, Action(text=text))
        return
    start = start_of(contract, notice, period, late=True)
    end = end_of(contract, period, start, "vendor")
    title = "The vendor's time to cure ends" + ("" if start.known else ", at the earliest")
    yield (cure := deadline(situation, f"cure/{notice.day}", title, end, "vendor"))
    if any(given.day >= notice.day for given in situation.notices_of("exit")):
        return
    window = _exit_window(situation, notice, period) if cure.state == "passed" else None
    if window:
        yield window
    if not start.known and (still_found or cure.state == "upcoming"):
        text = f"Find out when the vendor received your notice of {day(notice.day)}: the cure period runs from then."
        yield ActionCandidate(
            Urgency.ACT, Action(text=text, deadline=cure, command=situation.recording("--received DATE"))
        )
    elif cure.state == "upcoming":
        yield ActionCandidate(
            Urgency.WAIT, Action(text="Wait for the vendor to cure, and keep checking.", deadline=cure)
        )
    elif still_found:
        yield _not_cured(situation, cure, window)
    elif window:
        yield from reminder(situation, window, "If the vendor has not cured, decide whether to exit.")[1:]


def _exit_window(situation: Situation, notice: Notice, cure: Period) -> Deadline | None:
    """It runs from the earliest day on which the cure period can be said to have ended."""
    contract = situation.contract
    if contract.exit_window is None:
        return None
    party: Party = "buyer" if contract.next_business_day else None
    ended = end_of(contract, cure, start_of(contract, notice, cure, late=False), party).day
    latest = end_of(contract, cure, start_of(contract, notice, cure, late=True), "vendor").day
    doubt = "To be safe, that is the earliest day on which it can be said to have ended." if ended < latest else ""
    end = end_of(contract, contract.exit_window, Start(ended, "the end of the cure period", doubt), "buyer")
    return deadline(situation, f"exit_window/{notice.day}", "Give notice of exit over the breach", end)


def _not_cured(situation: Situation, cure: Deadline, window: Deadline | None) -> ActionCandidate:
    ended = f"The cure period ended on {day(cure.due)}"
    if situation.checked is None or situation.checked <= cure.due:
        text, command = f"{ended}. Check again, to see whether the vendor cured.", "driftwatch check"
        return ActionCandidate(
            Urgency.ACT, Action(text=text, deadline=window, command=f"{command} {situation.clause.id}")
        )
    text = f"{ended}, and on {day(situation.checked)} the finding still stood."
    if window and window.state == "missed":
        text += " The time to exit over it has run out, so ask your counsel what remedy is left."
    else:
        text += f" Decide on a remedy{'' if situation.contract.sole_remedy else ', such as exit'}."
    return ActionCandidate(
        Urgency.ACT, Action(text=text, deadline=window, command=situation.recording(RECORD_EXIT)), is_grave=True
    )


def late_notices(situation: Situation) -> Iterator[PositionPart]:
    period = situation.contract.breach_notice
    for issue in situation.issues if period else ():
        given = [arrival(situation.contract, one) for one in notices_about(situation, issue)]
        if period and issue.is_open and issue.critical and issue.binding and issue.dated and given:
            due = discovery_deadline(situation, period, issue.opened).day
            if min(given) > due:
                yield PositionFact(
                    "Notice", f"It counts as given on {day(min(given))}, after the last day, {day(due)}."
                )
