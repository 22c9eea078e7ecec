"""Judging cases, and recording each result with its findings."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from sqlmodel import Session, select

from driftwatch.measure.cases import Case
from driftwatch.measure.corrections import Corrections, corrections_for
from driftwatch.measure.dropped import dropped_parts
from driftwatch.measure.job import Job
from driftwatch.measure.problems import problem_from
from driftwatch.spec.clause import Pinned
from driftwatch.spec.decisions import Acknowledgement, Decisions, read_decisions
from driftwatch.spec.protocol import load_protocol
from driftwatch.spec.workspace import Workspace
from driftwatch.store import findings, jobs, outbox, results, scores
from driftwatch.store.runs import RunRow
from driftwatch.store.scores import CorrectionRow, ScoreRow
from driftwatch.store.store import Store
from driftwatch.verdict.clause import judge
from driftwatch.verdict.deadlines import advance_deadlines, is_deadline, situation_of
from driftwatch.verdict.facets import compare_facets
from driftwatch.verdict.findings import Judgement, Unsettled, Withdrawn, reading_order
from driftwatch.verdict.lifecycle import News, Tracked, advance
from driftwatch.verdict.observations import ABOUT_A_SUITE
from driftwatch.verdict.result import ClauseResult, Problem, Summary

_NEED_A_TEST = ("headline_divergence", *ABOUT_A_SUITE)


@dataclass(frozen=True)
class Judged:
    results: list[ClauseResult]
    findings: list[Tracked]
    problems: list[Problem]
    scores: list[ScoreRow | CorrectionRow] = field(default_factory=list)

    @property
    def news(self) -> dict[str, News]:
        return {tracked.finding.id: tracked.news for tracked in self.findings if tracked.news}


def judge_cases(job: Job, cases: Sequence[Case], now: datetime) -> Judged:
    decisions, problems = try_decisions(job.workspace)
    acks = decisions.acknowledgements if decisions else ()
    judged = Judged([], [], problems)
    with job.store.read() as session:
        known = findings.findings_by_clause(session)
        history = scores.scores_by_clause(session, counting_months(cases))
    for case in cases:
        clause, before = case.clause, known[case.clause.id]
        others = {name: one for name, one in before.items() if not is_deadline(one)}
        result, judgements = _judge_alone(job, case, others, now)
        corrections = Corrections()
        with case.alone():
            corrections = corrections_for(job, case, list(others.values()))
        result, months = corrections.noted_in(case, result), corrections.applied_to(history[clause.id])
        # A rule that withdraws a finding itself has the more exact reason.
        exact = [one for one in judgements if isinstance(one, Withdrawn)]
        after = advance(others, [*judgements, *corrections.withdrawn, *exact], acks, now)
        judged.scores.extend(corrections.rows)
        score = clause.scored_suite and scores.check_score(result, clause.scored_suite.protocol)
        if score and score.at == now and not result.cards_only:
            judged.scores.append(ScoreRow(job=job.id, clause=clause.id, **score._asdict()))
            months.append(score)
        every = [*(before | {one.finding.id: one for one in after}).values()]
        position = None
        with case.alone():
            situation = situation_of(clause, result, every, months, decisions, now)
            position, deadlines = advance_deadlines(situation, every, decisions, now)
            after += deadlines
        changes = {
            "findings": tuple(sorted((tracked.finding for tracked in after), key=reading_order)),
            "position": position,
            "dropped": dropped_parts(case),
            "problems": tuple(dict.fromkeys(case.evidence.problems)),
        }
        judged.results.append(result.model_copy(update=changes))
        judged.findings.extend(after)
    return judged


def counting_months(cases: Sequence[Case]) -> list[str]:
    return [case.clause.id for case in cases if case.clause.contract.counts_months]


def _judge_alone(
    job: Job, case: Case, known: dict[str, Tracked], now: datetime
) -> tuple[ClauseResult, Sequence[Judgement]]:
    with case.alone():
        _compare_with_barred_protocol(job, case)
    with case.alone():
        result, judgements = judge(case.evidence, now)
        # That testing has stopped is no evidence that what it found is gone.
        stale = (name for name, one in known.items() if case.barred and one.finding.kind in _NEED_A_TEST)
        return result, [*judgements, *map(Unsettled, stale)]
    result = ClauseResult(id=case.clause.id, vendor=case.clause.contract.vendor, checked_at=now)
    return result, [Unsettled(name) for name in known]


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


def read_acknowledgements(workspace: Workspace) -> tuple[Sequence[Acknowledgement], list[Problem]]:
    decisions, problems = try_decisions(workspace)
    return decisions.acknowledgements if decisions else (), problems


def record(session: Session, job: Job, judged: Judged, now: datetime, *, announced: bool) -> None:
    """This also finishes the job, so that a kill after it cannot make the same look count twice.

    News that is not `announced` waits for the next check.
    """
    for result in judged.results:
        results.add_result(session, job.id, now, result)
    session.add_all(judged.scores)
    findings.save_findings(session, (tracked.announced() if announced else tracked for tracked in judged.findings))
    jobs.finish(session, job.id, job.clock())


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
    general = dict.fromkeys([*problems, *map(problem_from, workspace.broken.values())])
    with store.read() as session:
        owed = len(outbox.owed(session))
    return Summary(
        alerts_owed=owed,
        clauses=tuple(sorted(clauses, key=lambda clause: clause.id)),
        problems=tuple(problem for problem in general if problem not in told),
    )
