"""Finds out when the vendor shuts a clause's model down. What cannot be read stays as it was last read."""

from driftwatch.base.errors import DriftwatchError
from driftwatch.measure.clauses.cases import Case
from driftwatch.measure.job import Job
from driftwatch.measure.runs.take_run import shared_endpoint
from driftwatch.reproduce.endpoints.client import RetirementDays
from driftwatch.store import results
from driftwatch.store.jobs import JobKind
from driftwatch.verdict.service_result import Retirement


def retirement_of(job: Job, case: Case) -> Retirement | None:
    """Return what the API says of the model in force, or None if that has never been read.

    A job asks each endpoint once, and not at all for `--cards-only` or under `may_test: false`.
    """
    if not case.endpoint:
        return None
    with job.store.read() as session:
        last = results.last_result(session, case.id)
    before, endpoint = last.retirement if last else None, job.workspace.settings.endpoints.get(case.endpoint)
    if endpoint is None:
        return before
    may_ask = job.kind is not JobKind.CARDS_CHECK and case.clause.contract.may_test and not case.lock_fault
    days = job.once(("retirement", case.endpoint), lambda: _ask(job, case.endpoint)) if may_ask else {}
    if not (days or before):
        return None
    if before and before.source and (before.endpoint, before.model) == (case.endpoint, endpoint.model):
        days = {before.source: before.day, **days}  # Only the source that gave a day can take it back.
    day, source = min(((day, source) for source, day in days.items() if day), default=(None, None))
    return Retirement(endpoint=case.endpoint, model=endpoint.model, day=day, source=source)


def _ask(job: Job, name: str) -> RetirementDays:
    try:
        if not job.workspace.endpoint(name).is_http:
            return {}
        shared = shared_endpoint(job, name)
        with shared.in_use():
            return {} if shared.closed or shared.was_dead else shared.client.retirement_days()
    except DriftwatchError:  # A missing key is reported by the suites that need it.
        return {}
