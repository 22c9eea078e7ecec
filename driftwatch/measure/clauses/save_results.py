"""Stores what a job concluded: results, findings, pins, and when each part was checked."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime

from sqlmodel import Session

from driftwatch.measure.clauses.judging import JobResults
from driftwatch.measure.clauses.pin_states import PinState
from driftwatch.measure.job import Job
from driftwatch.store import finding_states, jobs, last_checks, pins, results
from driftwatch.store.register import update_register


@contextmanager
def recording(
    job: Job, judged: JobResults, pinnings: Mapping[str, PinState], now: datetime, *, announced: bool
) -> Iterator[Session]:
    """One transaction, which the caller may add to. It finishes the job, so that no look can count twice after a kill.

    News that is not `announced` waits for the next check.
    """
    with job.store.write() as session:
        for result in judged.results:
            if result.id in judged.accounts:
                results.add_result(session, job.id, now, result)
        for clause, account in judged.accounts.items():
            last_checks.save_account(session, clause, account)
            if (pinning := pinnings.get(clause)) and not pinning.is_recorded:
                pins.add_pin(session, job.id, clause, pins.as_json(pinning.pin))
        session.add_all(judged.scores)
        finding_states.save_findings(session, judged.still_resolved)
        finding_states.save_findings(session, (one.announced() if announced else one for one in judged.findings))
        jobs.finish(session, job.id, job.clock())
        yield session
    update_register(job.workspace.root, job.store, judged.accounts)
