"""Findings into a position under the contract, and its deadlines into findings."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime

from driftwatch.base.text import count, day, lowered
from driftwatch.contracts.terms.assess import position_of
from driftwatch.contracts.terms.day_counting import local_day
from driftwatch.contracts.terms.due_dates import CLOSE_DAYS, days_to_act, is_near
from driftwatch.contracts.terms.position import Deadline, Position
from driftwatch.contracts.terms.situation import CheckedScore, Consequence, ContractFinding, Situation
from driftwatch.spec.clause import Clause
from driftwatch.spec.decisions import Decisions
from driftwatch.verdict import kinds
from driftwatch.verdict.findings import Judgement, Topic, UndecidedFinding, Withdrawn, reading_order
from driftwatch.verdict.lifecycle import TrackedFinding, advance
from driftwatch.verdict.result import ClauseResult, Finding
from driftwatch.wording.vendor_findings import is_binding, is_own_matter

_OVER = "over"


def is_deadline(tracked: TrackedFinding) -> bool:
    return tracked.finding.is_a(kinds.DEADLINE_NEAR)


def situation_of(
    clause: Clause,
    result: ClauseResult,
    findings: Iterable[TrackedFinding],
    scores: Iterable[tuple[datetime, float, bool]],
    decisions: Decisions | None,
    now: datetime,
) -> Situation:
    """`findings` are all that are known of the clause, resolved ones too."""
    contract, ordered = clause.contract, sorted(findings, key=lambda one: reading_order(one.finding))
    measured = [suite.latest.at or result.checked_at for suite in result.suites if suite.latest.answered]
    checked = min(filter(None, measured), default=None) if clause.suites else result.checked_at
    unfinished = (one.finding for one in ordered if is_deadline(one) and one.finding.state != "resolved")
    if clause.suites and not clause.credited_suite:
        scores = ()
    return Situation(
        clause=clause,
        today=local_day(contract, now),
        notices=decisions.notices_of(clause.id) if decisions else (),
        issues=[_issue(clause, result, one) for one in ordered if not is_deadline(one)],
        scores=[CheckedScore(local_day(contract, at), score, breached) for at, score, breached in scores],
        checked=checked and local_day(contract, checked),
        announced=frozenset(one.id.split("/", 2)[2] for one in unfinished if not one.seen.endswith(_OVER)),
    )


def _issue(clause: Clause, result: ClauseResult, tracked: TrackedFinding) -> ContractFinding:
    contract, finding = clause.contract, tracked.finding
    is_own = is_own_matter(result, finding)
    binding = is_binding(clause, result, finding)
    consequence = kinds.OWN_GATE_FAILED if is_own else finding.traits.consequence
    if finding.is_a(kinds.THRESHOLD_BREACHED) and not binding:
        consequence = Consequence()  # The next check withdraws it, and until then no action calls it a breach.
    return ContractFinding(
        id=finding.id,
        consequence=consequence,
        critical=finding.severity == "critical" and not is_own,
        opened=local_day(contract, tracked.opened_at),
        is_open=finding.state != "resolved",
        acknowledged=finding.state == "acknowledged",
        resolved=tracked.resolved_at and local_day(contract, tracked.resolved_at),
        binding=binding,
        withdrawn=finding.withdrawn,
        closed=finding.closed,
        absent=finding.absent,
        dated=tracked.dated,
        misdated=tracked.misdated_at is not None,
    )


def advance_deadlines(
    situation: Situation, findings: Iterable[TrackedFinding], decisions: Decisions | None, now: datetime
) -> tuple[Position, list[TrackedFinding]]:
    """The position, and the `deadline_near` findings after it. `decisions` is None if their file cannot be read."""
    known = {one.finding.id: one for one in findings if is_deadline(one)}
    position = position_of(situation)
    if decisions is None:
        caveat = "Notices", "decisions.yaml cannot be read, so these deadlines take no notice into account."
        position = only_upcoming(position, situation.today, caveat)
    judgements: list[Judgement] = [] if decisions else [UndecidedFinding(name) for name in known]
    judgements += [*_never_due(situation), *_near(situation, position.deadlines)]
    return position, advance(known, judgements, decisions.acknowledgements if decisions else (), now)


def only_upcoming(position: Position, today: date, caveat: tuple[str, str]) -> Position:
    """The position when a file that it rests on cannot be read. Any deadline may have been met, so none is missed."""
    upcoming = tuple(one for one in position.deadlines if one.state == "upcoming" and one.due >= today)
    return Position(as_of=today, deadlines=upcoming, facts=(caveat,))


def _never_due(situation: Situation) -> Iterator[Withdrawn]:
    """The periods for notice that began on days on which nothing was found that can be a breach."""
    critical = [issue for issue in situation.issues if issue.critical]
    due = {issue.opened for issue in critical if issue.binding and not issue.withdrawn}
    for found in {issue.opened for issue in critical} - due:
        name = Topic(situation.clause.id, f"breach_notice/{found}").id_of(kinds.DEADLINE_NEAR)
        yield Withdrawn(name, f"What was found on {day(found)} is no breach, so no period for notice runs.")


def _near(situation: Situation, deadlines: Sequence[Deadline]) -> Iterator[Finding]:
    """Each is news three times at most: when it comes near, when it is close, and when it is over."""
    today = situation.today
    for one in deadlines:
        if one.term != "term" and is_near(one, today):
            stage = _OVER if one.state != "upcoming" else "close" if days_to_act(one, today) <= CLOSE_DAYS else "near"
            summary = f"{describe_deadline(one, today)} {one.basis}"
            yield Topic(situation.clause.id, one.id).found(kinds.DEADLINE_NEAR, summary, seen=f"{one.due} {stage}")


def describe_deadline(one: Deadline, today: date) -> str:
    days = (one.due - today).days
    if one.state == "missed":
        return f"Missed: {lowered(one.title)}. The last day was {day(one.due)}."
    when = "today" if days == 0 else f"in {count(days, 'day')}" if days > 0 else f"{count(-days, 'day')} ago"
    return f"{one.title}{' by' if one.party == 'buyer' else ':'} {day(one.due)} ({when})."
