"""The steps of `import`: read other harnesses' logs, and store each result in them as a run."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from driftwatch.base.errors import InputError
from driftwatch.base.record import Record
from driftwatch.interop.importers.logged_run import LoggedRun, record_import
from driftwatch.interop.importers.read_log import read_log
from driftwatch.measure.job import Job, start_job
from driftwatch.spec.workspace import Workspace
from driftwatch.store.jobs import JobKind


class ImportEntry(Record):
    """One result of a log, as `import` lists it. `run`, `score` and `counts` are None if it has no samples."""

    run: str | None
    pinned: bool = False
    tool: str
    model: str
    task: str
    metric: str
    items: int
    score: float | None
    counts: dict[str, int] | None
    reported: float | None
    reported_stderr: float | None
    missing_samples: int
    file: str


@dataclass
class ImportResult:
    runs: list[ImportEntry] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)


def import_logs(workspace: Workspace, files: Sequence[Path], *, by_prompt: bool) -> ImportResult:
    """Import each file. One that cannot be read becomes an error in the result, and does not stop the others."""
    result, entries = ImportResult(), {}
    with start_job(workspace, JobKind.IMPORT) as job:
        for path in files:
            try:
                for logged in read_log(path, result.warnings, by_prompt=by_prompt):
                    entry = _import(job, logged, path)
                    # Two files can give the same result, as lm-evaluation-harness's results and samples do.
                    entries[entry.run, entry.model, entry.task, entry.metric, entry.reported] = entry
            except InputError as error:
                result.errors.append(str(error))
    result.runs += entries.values()
    return result


def _import(job: Job, logged: LoggedRun, path: Path) -> ImportEntry:
    run = record_import(job, logged) if logged.attempts else None
    return ImportEntry(
        run=run.id if run else None,
        tool=logged.tool,
        model=logged.model,
        task=logged.task,
        metric=logged.metric,
        items=len(run.items) if run else 0,
        score=run.score if run else None,
        counts=run.counts.as_dict() if run else None,
        reported=logged.reported,
        reported_stderr=logged.reported_error,
        missing_samples=logged.missing_attempts,
        file=str(path),
    )
