"""The saving step: store results, findings, pins, and the time at which each part was checked."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from sqlmodel import Session

from driftwatch.measure.clauses.judging import JudgedClause
from driftwatch.measure.clauses.pin_states import PinState
from driftwatch.measure.job import Job
from driftwatch.store import jobs, last_checks, pins, results
from driftwatch.store.jobs import JobKind


def save_results(
    session: Session, job: Job, judged: Sequence[JudgedClause], pin_states: Mapping[str, PinState], now: datetime
) -> None:
    """Save the results and finish the job in the caller's transaction, so that a killed job saves both or neither.

    A check marks its findings as announced, so it must queue their alerts in that transaction. The findings of a pin
    wait for the next check. Call `update_register` once the transaction is committed.
    """
    for clause in judged:
        name = clause.result.id
        if clause.watch:
            results.add_result(session, job.id, now, clause.result)
            last_checks.save_watch_state(session, name, clause.watch)
            if (state := pin_states.get(name)) and not state.is_recorded:
                pins.add_pin(session, job.id, name, pins.as_json(state.pin))
        session.add_all(clause.scores)
    findings = [tracked for clause in judged for tracked in clause.findings]
    results.save_findings(session, [tracked for clause in judged for tracked in clause.still_resolved])
    results.save_findings(session, findings if job.kind is JobKind.PIN else (one.announced() for one in findings))
    if job.kind is JobKind.CHECK:
        last_checks.record_checks(session, now, {one.result.id: not one.result.problems for one in judged if one.watch})
    jobs.finish(session, job.id, job.clock())
