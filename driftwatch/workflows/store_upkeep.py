"""`store rebuild-lock` and `store prune`."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from sqlalchemy.exc import DBAPIError
from sqlmodel import Session, col, select

from driftwatch.base.clock import Clock, utc_now
from driftwatch.base.errors import InputError
from driftwatch.base.text import listed
from driftwatch.measure.clauses.pin_states import compare_with_store
from driftwatch.measure.job import start_job
from driftwatch.spec.lock import LOCK_FILE, Lock, read_lock, write_lock
from driftwatch.spec.workspace import Workspace
from driftwatch.store import blobs, coverage, pins, pruning, results
from driftwatch.store.chain import SealedRow
from driftwatch.store.engines import is_sqlite, store_folder
from driftwatch.store.jobs import JobKind, JobRow, is_kind
from driftwatch.store.results import ExplanationRow, LookRow, ResultRow
from driftwatch.store.run_records import BatchRow
from driftwatch.store.runs import RunRow
from driftwatch.store.store import Store


@dataclass(frozen=True)
class RebuildResult:
    clauses: list[str]
    replaced: Path | None
    """The copy of the old lock."""


def rebuild_lock(workspace: Workspace, now: datetime) -> RebuildResult:
    """Write the store's pins to the lock where the two disagree. A clause that only the lock has stays as it is."""
    root = workspace.root
    try:
        lock, is_damaged = read_lock(root), False
    except InputError:
        lock, is_damaged = Lock(), True
    with start_job(workspace, JobKind.REBUILD_LOCK) as job:
        with job.store.read() as session:
            states, recorded = compare_with_store(session, lock), pins.latest_digests(session)
        wrong = {
            name: state.pin
            for name, state in states.items()
            if state.fault or (name in recorded and name not in lock.clauses)
        }
        lacking = [name for name in wrong if name not in recorded]
        if lacking or (not wrong and (is_damaged or not lock.clauses)):
            problem = f"the store has no copy of {f'the pin of {listed(lacking)}' if lacking else 'any pin'}"
            raise InputError(problem, where=LOCK_FILE, fix="Restore the lock from git.")
        backup = None
        if wrong and (root / LOCK_FILE).exists():
            backup = store_folder(root) / f"replaced-{now:%Y%m%d-%H%M%S-%f}.lock.json"
            shutil.copy(root / LOCK_FILE, backup)
        if wrong:
            write_lock(root, Lock(clauses=lock.clauses | wrong))
    return RebuildResult(list(wrong), backup)


@dataclass(frozen=True)
class PruneResult:
    runs: list[str]
    kept: int
    """The number of runs that are old enough, but cited."""
    size: int


def prune(workspace: Workspace, days: int, *, dry_run: bool = False, clock: Clock = utc_now) -> PruneResult:
    """Drop the raw replies of the runs that are older than `days` and that nothing cites."""
    before, lock = clock() - timedelta(days=days), read_lock(workspace.root)
    if dry_run:
        with Store.open(workspace) as store, store.frozen() as session:
            return _plan(session, lock, before)
    with start_job(workspace, JobKind.PRUNE, clock=clock) as job:
        with job.store.read() as session:
            plan = _plan(session, lock, before)
        # Small transactions, since a disk that needs pruning has little room for a log.
        for some in blobs.per_query(plan.runs):
            with job.store.write() as session:
                pruning.drop_raw(session, job.id, some)
        if plan.runs and is_sqlite(job.store.engine):
            # Without room for this, the file keeps its size and reuses the space.
            with suppress(DBAPIError), job.store.engine.connect() as connection:
                connection.exec_driver_sql("VACUUM")
    return plan


def _plan(session: Session, lock: Lock, before: datetime) -> PruneResult:
    sealed = select(SealedRow.key).where(SealedRow.kind == "run")
    with_raw = select(BatchRow.run).where(col(BatchRow.raw).is_not(None))
    query = select(RunRow.id).join(JobRow).where(JobRow.started_at < before)
    old = set(session.exec(query.where(col(RunRow.id).in_(sealed), col(RunRow.id).in_(with_raw))))
    cited = {*_baselines(session, lock), *_behind_findings(session), *_otherwise_cited(session)}
    regraded = session.exec(select(RunRow.id, RunRow.regraded_from).where(col(RunRow.regraded_from).is_not(None)))
    cited |= {str(source) for run, source in regraded if run in cited}
    runs = sorted(old - cited)
    return PruneResult(runs, len(old & cited), pruning.raw_bytes(session, runs))


def _baselines(session: Session, lock: Lock) -> Iterator[str]:
    for clause in lock.clauses.values():
        for suites in (clause.suites, *(earlier.suites for earlier in clause.superseded)):
            yield from (run for pin in suites.values() for run in pin.runs)
    yield from session.exec(select(LookRow.baseline).distinct())
    yield from session.exec(select(RunRow.id).join(JobRow).where(is_kind(JobKind.PIN)))


def _behind_findings(session: Session) -> Iterator[str]:
    """Yield the runs that findings cite. One about a level cites every look up to it; others cite only their own."""
    for clause in session.exec(select(ResultRow.clause).distinct()).all():
        last = None
        for result in results.results_of(session, clause):
            kinds = {finding.traits for finding in result.findings if finding.state != "resolved"}
            if any(kind.rests_on_replies for kind in kinds):
                yield from (suite.latest.run for suite in result.suites)
            if any(kind.rests_on_history for kind in kinds):
                last = result.checked_at
        if last:
            yield from session.exec(select(LookRow.run).where(LookRow.clause == clause, LookRow.at <= last))


def _otherwise_cited(session: Session) -> Iterator[str]:
    """Yield the runs that an explanation, a label or any other table points at."""
    for row in session.exec(select(ExplanationRow)).all():
        yield from row.explanation.runs if row.explanation else ()
    for table in coverage.evidence_tables():
        if table.name not in ("run", *coverage.PARTS_OF_A_RUN):
            for key in table.foreign_keys:
                if key.target_fullname == "run.id":
                    yield from session.exec(select(key.parent).distinct())
