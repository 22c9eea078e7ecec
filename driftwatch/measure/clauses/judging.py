"""Judges each clause of a job on the evidence that was gathered, and sums the job up."""

import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from sqlmodel import select

from driftwatch.base.errors import InputError
from driftwatch.base.text import suggest
from driftwatch.measure.clauses.cases import Case
from driftwatch.measure.clauses.corrections import Corrections, corrections_for
from driftwatch.measure.clauses.pin_states import UnreadableClause
from driftwatch.measure.clauses.unchecked_parts import dropped_parts, judge_unread, report_dropped, stop_of
from driftwatch.measure.job import Job
from driftwatch.measure.problems import problem_from
from driftwatch.spec.clause import Pinned
from driftwatch.spec.decisions import DECISIONS_FILE, Decisions, read_decisions
from driftwatch.spec.lock import HEADLINE
from driftwatch.spec.protocol_files import load_protocol
from driftwatch.spec.workspace import Workspace
from driftwatch.store import alert_queue, results
from driftwatch.store import check_scores as scores
from driftwatch.store.check_scores import CorrectionRow, ScoreRow
from driftwatch.store.last_checks import ClauseAccount
from driftwatch.store.runs import RunRow
from driftwatch.store.store import Store
from driftwatch.verdict import kinds
from driftwatch.verdict.facet_comparison import compare_facets
from driftwatch.verdict.findings import Judgement, UndecidedFinding, Withdrawn, reading_order
from driftwatch.verdict.judge_clause import judge
from driftwatch.verdict.lifecycle import News, TrackedFinding, advance, still_resolved
from driftwatch.verdict.result import ClauseResult, Finding, Problem, Summary
from driftwatch.verdict.rules.deadline_findings import advance_deadlines, is_deadline, situation_of
from driftwatch.verdict.rules.watch_findings import (
    basis_of,
    renamed_suites,
    unchecked_parts,
    under_new_names,
    unless_found,
)


@dataclass(frozen=True)
class JobResults:
    problems: list[Problem]
    results: list[ClauseResult] = field(default_factory=list)
    findings: list[TrackedFinding] = field(default_factory=list)
    still_resolved: list[TrackedFinding] = field(default_factory=list)
    scores: list[ScoreRow | CorrectionRow] = field(default_factory=list)
    accounts: dict[str, ClauseAccount] = field(default_factory=dict)
    """For each clause whose result is to be stored."""

    @property
    def news(self) -> dict[str, News]:
        return {tracked.finding.id: tracked.news for tracked in self.findings if tracked.news}


def judge_clauses(job: Job, cases: Sequence[Case], unread: Sequence[UnreadableClause], now: datetime) -> JobResults:
    decisions, problems = try_decisions(job.workspace)
    judged = JobResults(problems)
    for case in cases:
        _judge_case(job, case, decisions, judged, now)
    for one in unread:
        result, after = judge_unread(job.store, one, decisions, now)
        is_recorded = bool(one.pinning.parts) or one.is_gone
        result = result.model_copy(update={"checked_at": now if is_recorded else None})
        if is_recorded:
            parts = {part: one.past.account.parts.get(part) for part in one.pinning.parts}
            judged.accounts[one.id] = one.past.account.model_copy(update={"parts": parts})
        judged.results.append(result)
        judged.findings.extend(after)
    return judged


def _judge_case(job: Job, case: Case, decisions: Decisions | None, judged: JobResults, now: datetime) -> None:
    clause = case.clause
    before = {**under_new_names(case.evidence, case.pin, case.past.findings), **case.past.findings}
    others = {name: one for name, one in before.items() if not is_deadline(one)}
    result, judgements = _judge_alone(job, case, others, now)
    corrections = Corrections()
    with case.alone():
        corrections = corrections_for(job, case, list(others.values()))
    result, months = corrections.noted_in(case, result), corrections.applied_to(case.past.scores)
    unchecked = unchecked_parts(case.evidence, case.pin, [suite.protocol for suite in case.barred])
    # Of several judgements of one finding the last holds. A rule that withdraws one itself has the exact reason.
    judgements = [
        *unless_found(case.evidence, case.pin, (one for one in others.values() if one.is_open), unchecked),
        *judgements,
        *corrections.withdrawn,
        *(one for one in judgements if isinstance(one, Withdrawn)),
        *stop_of(case, unchecked, decisions, now, timedelta(days=job.workspace.settings.overdue_after_days)),
    ]
    after = advance(others, judgements, decisions.acknowledgements if decisions else (), now)
    found = {one.id for one in judgements if isinstance(one, Finding)}
    after = [_grounded(case, one, now) if one.finding.id in found else one for one in after]
    judged.still_resolved.extend(still_resolved(others.values(), after))
    judged.scores.extend(corrections.rows)
    score = clause.scored_suite and scores.check_score(result, clause.scored_suite.protocol)
    if score and score.at == now and not result.cards_only:
        judged.scores.append(ScoreRow(job=job.id, clause=clause.id, **score._asdict()))
        months.append(score)
    every = [*(before | {one.finding.id: one for one in after}).values()]
    position = None
    with case.alone():
        situation = situation_of(clause, result, every, sorted(months, key=lambda one: one.at), decisions, now)
        position, deadlines = advance_deadlines(situation, every, decisions, now)
        after += deadlines
    report_dropped(case)
    changes = {
        "findings": tuple(sorted((tracked.finding for tracked in after), key=reading_order)),
        "position": position,
        "dropped": dropped_parts(case),
        "problems": tuple(dict.fromkeys(case.evidence.problems)),
        "misdated": case.past.misdated(now),
    }
    judged.results.append(result.model_copy(update=changes))
    judged.findings.extend(_held_back(after) if any(not one.dated for one in after) else after)
    judged.accounts[clause.id] = _account_after(case, result, unchecked, now)


def _grounded(case: Case, tracked: TrackedFinding, now: datetime) -> TrackedFinding:
    """Note what a finding rests on. The first look in a store that lacks the history cannot tell when it began."""
    basis = basis_of(tracked.finding, case.clause, case.pin)
    unseen = [at for part, at in basis.pins.items() if at != now and not case.past.account.parts.get(part)]
    since = min(basis.pins.values()) if unseen and case.evidence.lost else case.past.account.unsure_since
    if (before := case.past.findings.get(tracked.finding.id)) and before.finding.closed and case.evidence.lost:
        since = before.opened_at  # Only the lost checks could show that it had recovered in between.
    if tracked.opened_at == now and since and basis.pins and now not in basis.pins.values():
        tracked = tracked.model_copy(update={"opened_at": min(now, case.past.safe(since)), "dated": False})
    return tracked.model_copy(update={"basis": basis})


def _held_back(after: list[TrackedFinding]) -> list[TrackedFinding]:
    """What a clone finds may be known already. Its first alert tells of the missing evidence, and counts the rest."""
    if not any(one.finding.is_a(kinds.HISTORY_MISSING) and one.news == "opened" for one in after):
        return after
    waits = [one.news == "opened" and (not one.dated or is_deadline(one)) for one in after]
    return [one.model_copy(update={"news": None}) if wait else one for one, wait in zip(after, waits, strict=True)]


def _account_after(case: Case, result: ClauseResult, unchecked: Sequence[str], now: datetime) -> ClauseAccount:
    # A recording that has not changed was read in this check, although its replies are older.
    checked = {
        suite.protocol: now if suite.recorded and not result.cards_only else suite.latest.at
        for suite in result.suites
        if suite.latest.answered
    }
    checked |= {suite.protocol: now for suite in case.barred}
    checked |= {HEADLINE: now} if result.headline and result.headline.state != "unreadable" else {}
    renamed, before = renamed_suites(case.evidence, case.pin), case.past.account
    parts = {
        part: before.parts.get(part)
        if part in unchecked
        else checked.get(renamed.get(part, part), before.parts.get(part))
        for part in case.pin.parts
    }
    unsure_since = None if set(parts.values()) == {now} else before.unsure_since
    contract = case.clause.contract
    changes = {"vendor": contract.vendor, "counts_months": bool(contract.counts_months), "unsure_since": unsure_since}
    return before.model_copy(update=changes | {"parts": parts})


def _judge_alone(
    job: Job, case: Case, known: dict[str, TrackedFinding], now: datetime
) -> tuple[ClauseResult, Sequence[Judgement]]:
    with case.alone():
        _compare_with_barred_protocol(job, case)
    with case.alone():
        result, judgements = judge(case.evidence, now)
        # That testing has stopped is no evidence that what it found is gone.
        stale = (name for name, one in known.items() if case.barred and one.finding.traits.needs_testing)
        return result, [*judgements, *map(UndecidedFinding, stale)]
    result = ClauseResult(id=case.clause.id, vendor=case.clause.contract.vendor, checked_at=now)
    return result, [UndecidedFinding(name) for name in known]


def _compare_with_barred_protocol(job: Job, case: Case) -> None:
    """The card's method can be held against the agreed protocol without running it."""
    card = case.evidence.headline
    if card and card.value is not None and case.barred and isinstance(case.barred[0], Pinned):
        agreed = load_protocol(job.workspace.root, case.barred[0].protocol).facets()
        case.evidence.headline = card.model_copy(update={"facets": compare_facets(card.methodology, agreed)})


def try_decisions(workspace: Workspace) -> tuple[Decisions | None, list[Problem]]:
    """A broken decisions.yaml must not stop a check. Until it is mended, nothing counts as acknowledged."""
    try:
        return read_decisions(workspace.root), []
    except Exception as error:
        return None, [problem_from(error)]


def summarise_job(job: Job, clauses: Sequence[ClauseResult], problems: Sequence[Problem]) -> Summary:
    with job.store.read() as session:
        spent = session.exec(select(RunRow.requests, RunRow.cost, RunRow.settings).where(RunRow.job == job.id)).all()
    costs = [cost for _, cost, _ in spent if cost is not None]
    totals = {
        "requests": sum(requests for requests, _, _ in spent),
        "cost": round(sum(costs), 9) if costs else None,
        "list_price": any(json.loads(settings).get("list_priced") for _, _, settings in spent),
    }
    return summarise(job.workspace, job.store, clauses, problems).model_copy(update=totals)


def summarise(
    workspace: Workspace, store: Store, clauses: Sequence[ClauseResult], problems: Sequence[Problem]
) -> Summary:
    """The problems of the workspace's own file join in, unless a clause or channel has told them already."""
    told = {problem for clause in clauses for problem in clause.problems}
    with store.read() as session:
        owed, checked = len(alert_queue.owed(session)), results.last_jobs(session)
    errors = [*workspace.broken.values(), *_stray_notices(workspace, checked)]
    general = dict.fromkeys([*problems, *map(problem_from, errors)])
    return Summary(
        alerts_owed=owed,
        clauses=tuple(sorted(clauses, key=lambda clause: clause.id)),
        problems=tuple(problem for problem in general if problem not in told),
    )


def _stray_notices(workspace: Workspace, checked: Collection[str]) -> Iterator[InputError]:
    """A notice under a mistyped id starts no period. Those of a clause that was once checked here may stay."""
    decisions, known = try_decisions(workspace)[0], [*checked, *(file.id for file in workspace.clause_files())]
    for name in dict.fromkeys(
        one.clause for one in (decisions.notices if decisions else ()) if not any(map(one.is_about, known))
    ):
        problem = f"has a notice for '{name}', which is no clause here, so it starts no period"
        yield InputError(problem, where=DECISIONS_FILE, fix=suggest(name, known))
