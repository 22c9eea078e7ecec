"""Follows a breach through discovery, notice, cure and exit. Detection alone starts no cure period."""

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
from driftwatch.contracts.terms.position import Deadline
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


def covers(notice: Notice, finding: ContractFinding) -> bool:
    """Return whether the notice is about the finding as it now stands, and not about an earlier episode."""
    if notice.kind == "query" and finding.is_breach:
        return False
    if not notice.findings:
        return finding.opened <= notice.day
    return finding.id in notice.findings and not (finding.resolved and notice.day <= finding.resolved <= finding.opened)


def notices_about(situation: Situation, finding: ContractFinding) -> list[Notice]:
    return [notice for notice in situation.notices_of("breach", "query") if covers(notice, finding)]


def breach(situation: Situation) -> Iterator[PositionPart]:
    """Yield the deadlines and actions for critical findings, before and after notice of them is given."""
    notices = situation.notices_of("breach")
    critical = [finding for finding in situation.findings if finding.is_open and finding.critical]
    without_notice = [finding for finding in critical if not notices_about(situation, finding)]
    binding = [finding for finding in without_notice if finding.binding]
    for found in sorted({finding.opened for finding in binding}):
        yield from _give_notice(situation, found, [finding for finding in binding if finding.opened == found])
    if to_ask := [finding for finding in without_notice if not (finding.binding or finding.acknowledged)]:
        yield _ask_vendor(situation, to_ask)
    for given in (notices_about(situation, finding) for finding in critical if not finding.acknowledged):
        if given and all(notice.kind == "query" for notice in given):
            yield ActionCandidate(Urgency.WAIT, f"Follow up your query of {day(given[-1].day)}.")
    under_notice: set[ContractFinding] = set()
    for notice in notices:
        named = [finding for finding in situation.findings if finding.id in notice.findings]
        about = named if notice.findings else [finding for finding in situation.findings if finding.critical]
        # A notice that names no finding is about what the contract promises, if there was any such finding.
        about = [finding for finding in about if notice.findings or finding.binding or finding.withdrawn] or about
        grounds = {finding for finding in about if finding.is_open and covers(notice, finding)}
        gone = {finding: finding.resolved for finding in about if finding.resolved and finding.resolved >= notice.day}
        if gone and not grounds:
            yield _how_it_ended(notice, max(gone.values()), list(gone))
        elif not grounds or grounds - under_notice:  # A reminder starts no second period.
            yield from _after_notice(situation, notice, still_found=any(not finding.absent for finding in grounds))
        under_notice |= grounds


def _how_it_ended(notice: Notice, on: date, findings: Sequence[ContractFinding]) -> PositionFact:
    """Describe how the findings behind a notice ended: closed, withdrawn or cured."""
    if any(finding.closed for finding in findings):
        text = f"The finding behind your notice of {day(notice.day)} was closed on {day(on)}"
        return PositionFact("Notice", f"{text} by a new pin or an edit of yours. That is no cure by the vendor.")
    if all(finding.withdrawn for finding in findings):
        text = f"The finding behind your notice of {day(notice.day)} was withdrawn on {day(on)}."
        return PositionFact("Notice", f"{text} Ask your counsel whether to take the notice back.")
    return PositionFact("Cure", f"What your notice of {day(notice.day)} was about was gone on {day(on)}.")


def discovery_deadline(situation: Situation, period: Period, found: date) -> End:
    findings = [finding for finding in situation.findings if finding.opened == found]
    assumption = ""
    if not all(finding.dated for finding in findings):
        assumption = "An earlier sighting may be missing from this store, so the earliest day is taken."
    elif any(finding.misdated for finding in findings):
        assumption = "A wrong clock dated that check, so the day of the one before is taken."
    return end_of(situation.contract, period, Start(found, "discovery", assumption), "buyer")


def _found_on(found: date, findings: Sequence[ContractFinding]) -> str:
    is_unsure = any(finding.misdated or not finding.dated for finding in findings)
    return f"found on {day(found)}" + " at the earliest" * is_unsure


def _subjects(findings: Sequence[ContractFinding]) -> list[str]:
    """Return what a notice calls these findings, those that can be a breach first."""
    consequences = sorted((finding.consequence for finding in findings), key=lambda consequence: not consequence.breach)
    subjects = [consequence.subject for consequence in consequences if consequence.subject]
    return list(dict.fromkeys(subjects)) or ["the finding"]


def _ask_vendor(situation: Situation, findings: Sequence[ContractFinding]) -> ActionCandidate:
    """Propose a query about findings that cannot be a breach. No period for notice runs on those."""
    subjects = _subjects(findings)
    found = min(finding.opened for finding in findings)
    text = (
        f"Ask the vendor to explain {', and '.join(subjects)}. This was {_found_on(found, findings)}. "
        "It is no breach, but it is grounds to renegotiate."
    )
    command = situation.notice_command("--kind query --draft")
    return ActionCandidate(Urgency.ACT, text, command=command, is_critical=True)


def _give_notice(situation: Situation, found: date, findings: Sequence[ContractFinding]) -> Iterator[PositionPart]:
    contract, due = situation.contract, None
    subject = _subjects(findings)[0]
    text = f"Give the vendor written notice of {subject}, {_found_on(found, findings)}."
    if contract.breach_notice:
        end = discovery_deadline(situation, contract.breach_notice, found)
        if end.day < situation.today and not any(finding.dated for finding in findings):
            text += " The time for it may have run out: this store cannot tell the day of discovery."
        else:
            yield (due := deadline(situation, f"breach_notice/{found}", f"Give notice of {subject}", end))
    if due and due.state == "missed":
        text += " The time for it has run out, so ask your counsel what it still preserves."
    elif contract.cure and any(finding.is_breach for finding in findings):
        text += " No cure period runs until you do."
    command = situation.notice_command("--draft")
    if not all(finding.acknowledged for finding in findings):
        yield ActionCandidate(Urgency.ACT, text, due, command, is_critical=True)
    elif due and due.state == "upcoming":
        yield ActionCandidate(Urgency.ACT if is_near(due, situation.today) else Urgency.LATER, text, due, command)


def _after_notice(situation: Situation, notice: Notice, *, still_found: bool) -> Iterator[PositionPart]:
    contract, period = situation.contract, notice.cure or situation.contract.cure
    if period is None:
        if still_found:
            text = f"Follow up your notice of {day(notice.day)}. The clause gives no cure period to count."
            yield ActionCandidate(Urgency.WAIT, text)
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
        yield ActionCandidate(Urgency.ACT, text, cure, command=situation.notice_command("--received DATE"))
    elif cure.state == "upcoming":
        yield ActionCandidate(Urgency.WAIT, "Wait for the vendor to cure, and keep checking.", cure)
    elif still_found:
        yield _not_cured(situation, cure, window)
    elif window:
        yield from reminder(situation, window, "If the vendor has not cured, decide whether to exit.")[1:]


def _exit_window(situation: Situation, notice: Notice, cure: Period) -> Deadline | None:
    """Return the deadline for exit, counted from the earliest day on which the cure period may have ended."""
    contract = situation.contract
    if contract.exit_window is None:
        return None
    party: Party = "buyer" if contract.next_business_day else None
    ended = end_of(contract, cure, start_of(contract, notice, cure, late=False), party).day
    latest = end_of(contract, cure, start_of(contract, notice, cure, late=True), "vendor").day
    assumption = "To be safe, that is the earliest day on which it can be said to have ended." if ended < latest else ""
    end = end_of(contract, contract.exit_window, Start(ended, "the end of the cure period", assumption), "buyer")
    return deadline(situation, f"exit_window/{notice.day}", "Give notice of exit over the breach", end)


def _not_cured(situation: Situation, cure: Deadline, window: Deadline | None) -> ActionCandidate:
    ended = f"The cure period ended on {day(cure.due)}"
    if situation.checked is None or situation.checked <= cure.due:
        text = f"{ended}. Check again, to see whether the vendor cured."
        return ActionCandidate(Urgency.ACT, text, window, command=f"driftwatch check {situation.clause.id}")
    text = f"{ended}, and on {day(situation.checked)} the finding still stood."
    if window and window.state == "missed":
        text += " The time to exit over it has run out, so ask your counsel what remedy is left."
    else:
        text += f" Decide on a remedy{'' if situation.contract.sole_remedy else ', such as exit'}."
    command = situation.notice_command(RECORD_EXIT)
    return ActionCandidate(Urgency.ACT, text, window, command, is_critical=True, is_exit=True)


def late_notices(situation: Situation) -> Iterator[PositionPart]:
    """Yield a fact for each breach of which notice was given too late."""
    period = situation.contract.breach_notice
    for finding in situation.findings if period else ():
        given = [arrival(situation.contract, notice) for notice in notices_about(situation, finding)]
        if period and finding.is_open and finding.critical and finding.binding and finding.dated and given:
            arrived, due = min(given), discovery_deadline(situation, period, finding.opened).day
            if arrived > due:
                yield PositionFact("Notice", f"It counts as given on {day(arrived)}, after the last day, {day(due)}.")
