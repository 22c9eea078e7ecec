"""`history`: every version of a clause's claim, from the stored snapshots, and what its suites' items took."""

from dataclasses import dataclass
from datetime import date
from itertools import chain
from pathlib import Path

from driftwatch.base.errors import InputError
from driftwatch.base.progress import Progress
from driftwatch.measure.job import start_job
from driftwatch.measure.snapshots.backfill import BackfillResult, backfill
from driftwatch.measure.snapshots.card_cache import CardCache
from driftwatch.measure.snapshots.source_readings import read_sources
from driftwatch.measure.snapshots.timeline import Timeline, releases, timelines
from driftwatch.spec.clause import Headline
from driftwatch.spec.workspace import Workspace
from driftwatch.store import results
from driftwatch.store.jobs import JobKind
from driftwatch.store.store import Store
from driftwatch.verdict.claim_versions import Disagreement, disagreements
from driftwatch.verdict.service_history import service_points
from driftwatch.verdict.service_result import ServicePoint


@dataclass(frozen=True)
class ClaimHistory:
    clause: str
    headline: Headline | None
    timelines: list[Timeline]
    disagreements: list[Disagreement]
    """The periods in which two sources gave different numbers for one model."""
    imports: list[BackfillResult]
    service: dict[str, list[ServicePoint]]
    """Tokens, cost and latency at each look, by protocol."""


def claim_history(
    workspace: Workspace, name: str, progress: Progress, *, importing: bool, since: date | None, clone: Path | None
) -> ClaimHistory:
    """Read the claim's versions. With `importing` or a `clone`, first import the sources' archived versions."""
    clause, imports = workspace.clause(name), []
    if not (headline := clause.headline) and (importing or clone):
        raise InputError("watches no card, so it has no history to import", where=clause.id, fix="Add a 'headline'.")
    if importing or clone:
        groups = [release.sources for release in releases(clause)]
        with start_job(workspace, JobKind.HISTORY, progress=progress) as job:
            # Fetch today's version too, which the archives may lack.
            for reading in chain.from_iterable(read_sources(job, groups).values()):
                if reading.error:
                    progress.warn(str(reading.error))
            imports = backfill(job, [source for group in groups for source in group], since, clone)
    elif since:
        raise InputError("--since limits a backfill", fix="Add --backfill.")
    with Store.open(workspace) as store:
        found = timelines(CardCache(workspace, store), clause, headline) if headline else []
        with store.read() as session:
            past = results.results_of(session, clause.id)
    suites = {suite.protocol: suite for result in past for suite in result.suites if suite.service}
    service = {name: service_points(past, suite) for name, suite in suites.items()}
    periods = [
        period
        for model in dict.fromkeys(timeline.model for timeline in found)
        for period in disagreements({one.source: one.versions for one in found if one.model == model})
    ]
    return ClaimHistory(clause.id, headline, found, periods, imports, service)
