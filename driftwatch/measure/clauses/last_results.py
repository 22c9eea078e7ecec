"""Where clauses stand between checks: the last results, under today's date, files and decisions. No request is made."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from driftwatch.base.errors import InputError
from driftwatch.base.text import suggest
from driftwatch.contracts.terms.situation import Situation
from driftwatch.measure.clauses.cases import Case
from driftwatch.measure.clauses.judging import summarise, try_decisions
from driftwatch.measure.clauses.pin_states import UnreadableClause, open_account
from driftwatch.measure.clauses.unchecked_parts import judge_unread, stop_by_the_lock
from driftwatch.measure.problems import problem_from
from driftwatch.spec.decisions import Acknowledgement, Decisions, add_acknowledgements
from driftwatch.spec.workspace import Workspace
from driftwatch.store import results
from driftwatch.store.explanations import current_explanation
from driftwatch.store.register import catch_up
from driftwatch.store.store import Store
from driftwatch.verdict import kinds
from driftwatch.verdict.findings import reading_order
from driftwatch.verdict.lifecycle import TrackedFinding, advance, as_of
from driftwatch.verdict.result import ClauseResult, ClauseStatus, Finding, Summary
from driftwatch.verdict.rules.deadline_findings import advance_deadlines, is_deadline, situation_of
from driftwatch.verdict.rules.endpoint_findings import history_missing
from driftwatch.wording.audience import chat_id


def standing(workspace: Workspace, store: Store, ids: Sequence[str], now: datetime) -> Summary:
    catch_up(workspace.root, store, now)
    account = open_account(workspace, store, ids, now)
    decisions, problems = try_decisions(workspace)
    clauses = [result for result, _ in situations(store, account.cases, decisions, now)]
    return summarise(workspace, store, [*clauses, *unread_standing(store, account.unread, decisions, now)], problems)


def standing_of(workspace: Workspace, store: Store, cases: Sequence[Case], now: datetime) -> list[ClauseResult]:
    return [result for result, _ in situations(store, cases, try_decisions(workspace)[0], now)]


def unread_standing(
    store: Store, unread: Sequence[UnreadableClause], decisions: Decisions | None, now: datetime
) -> Iterator[ClauseResult]:
    for one in (one for one in unread if one.errors):
        result, _ = judge_unread(store, one, decisions, now)
        findings = tuple(finding for finding in result.findings if finding.state != "resolved")
        yield result.model_copy(update={"findings": findings})


def situations(
    store: Store, cases: Sequence[Case], decisions: Decisions | None, now: datetime
) -> Iterator[tuple[ClauseResult, Situation]]:
    """What kept the last check from its work is history here: it shows as `unchecked`, and sets no exit code."""
    acks = decisions.acknowledgements if decisions else ()
    with store.read() as session:
        for case in cases:
            unchecked = ClauseResult(id=case.clause.id, vendor=case.clause.contract.vendor)
            (last,) = results.results_of(session, case.clause.id, last=1) or [unchecked]
            tracked = _findings_today(case, acks, now)
            situation = situation_of(case.clause, last, tracked, case.past.scores_in_order, decisions, now)
            position, deadlines = advance_deadlines(situation, tracked, decisions, now)
            current = [one.finding for one in [*deadlines, *(one for one in tracked if not is_deadline(one))]]
            findings = sorted((one for one in current if one.state != "resolved"), key=reading_order)
            problems = [*case.evidence.problems, *map(problem_from, filter(None, [case.lock_fault]))]
            changes = {
                "status": _status_today(case, last, findings),
                "findings": tuple(findings),
                "position": position,
                "explanation": current_explanation(session, last),
                "problems": tuple(dict.fromkeys(problems)),
                "unchecked": tuple(problem.message for problem in last.problems if problem not in problems),
                "misdated": case.past.misdated(now),
            }
            yield last.model_copy(update=changes), situation


def _findings_today(case: Case, acks: Sequence[Acknowledgement], now: datetime) -> list[TrackedFinding]:
    """The stored findings, and those that the lock and the store show without a check."""
    tracked = {name: one if is_deadline(one) else as_of(one, acks, now) for name, one in case.past.findings.items()}
    found = [stop_by_the_lock(case)] if case.lock_fault and (case.pin.parts or case.past.has_results) else []
    if lost := case.evidence.lost or ["all evidence of this clause"] * _is_elsewhere(case):
        found.append(history_missing(case.clause.id, lost))
    new = [one for one in found if one.id not in tracked or not tracked[one.id].is_open]
    return list((tracked | {one.finding.id: one for one in advance({}, new, acks, now)}).values())


def _is_elsewhere(case: Case) -> bool:
    return bool(case.pin.parts) and not case.past.has_results


def clauses_held_elsewhere(workspace: Workspace, ids: Sequence[str], now: datetime) -> list[str]:
    """Those that are pinned, and of which this store has never heard, as in a fresh clone."""
    with Store.open(workspace) as store:
        catch_up(workspace.root, store, now)
        cases = open_account(workspace, store, ids, now).cases
    return [case.clause.id for case in cases if _is_elsewhere(case) and not case.past.account.lost]


def _status_today(case: Case, last: ClauseResult, findings: Sequence[Finding]) -> ClauseStatus:
    """A last result that is older than lost checks, or rests on a lock in doubt, vouches for nothing."""
    stands = {one.traits for one in findings if not one.absent}
    lost = case.past.account.lost
    if lost and kinds.THRESHOLD_BREACHED in stands:
        return "breached"
    is_outdated = lost and last.checked_at and last.checked_at < lost.until
    return "undecided" if last.status == "met" and (is_outdated or kinds.WATCH_STOPPED in stands) else last.status


def acknowledge(workspace: Workspace, store: Store, names: Sequence[str], note: Acknowledgement) -> list[Finding]:
    """Record `note` for each named finding, or for all of a named clause's that are open."""
    clauses = standing(workspace, store, (), note.at).clauses
    unresolved = sorted((finding for clause in clauses for finding in clause.findings), key=reading_order)
    chosen: dict[str, Finding] = {}
    for name in names:
        matches = [found for found in unresolved if name in (found.id, chat_id(found))] or [
            found for found in unresolved if found.id.startswith(f"{name}/")
        ]
        if not matches:
            fix = suggest(name, [found.id for found in unresolved]) if unresolved else "No finding is open."
            raise InputError(f"there is no open finding '{name}'", fix=fix)
        chosen |= {found.id: found for found in matches}
    add_acknowledgements(
        workspace.root,
        [note.model_copy(update={"finding": one.id, "seen": one.seen, "level": one.level}) for one in chosen.values()],
    )
    return [found.model_copy(update={"state": "acknowledged"}) for found in chosen.values()]
