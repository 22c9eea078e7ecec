"""Stores what another harness measured as a run. Its grades are that harness's own, and it has no pinned protocol."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from datetime import datetime

from sqlmodel import Session

from driftwatch import __version__
from driftwatch.base.files import canonical_json, sha256
from driftwatch.base.text import one_line
from driftwatch.measure.job import Job
from driftwatch.reproduce.items import Item
from driftwatch.reproduce.messages import Reply
from driftwatch.reproduce.records import AttemptStatus, Execution, Key, Outcome, RunRecord
from driftwatch.reproduce.tally import GradedAttempt, Tally
from driftwatch.spec.protocol import Attempts
from driftwatch.store import blobs
from driftwatch.store.run_records import Journal
from driftwatch.store.run_tasks import STORED_FIELDS, put_tasks
from driftwatch.store.runs import Run, RunRow, load_runs, save_trials

_RECORDS_AT_ONCE = 1024


@dataclass(frozen=True)
class LoggedAttempt:
    """One sample as a log gives it."""

    item: str
    trial: int = 0
    score: float | None = None
    """The score from 0 to 1, or None if the harness gave no grade."""
    reply: Reply | None = None
    answer: str | None = None
    detail: str | None = None
    latency: float = 0.0
    cost: float | None = None

    @property
    def status(self) -> AttemptStatus:
        if self.score is None:
            return "grader_error" if self.reply else "system_error"
        return "passed" if self.score > 0.5 else "failed"


@dataclass
class LoggedRun:
    """One model's results on one task by one metric, as a log gives them.

    Its fields and those of `LoggedAttempt` are hashed into the run's id. If one changed, a log that an earlier release
    imported would be imported again.
    """

    tool: str
    model: str
    task: str
    metric: str
    at: datetime | None = None
    tasks: dict[str, Item] = field(default_factory=dict)
    attempts: list[LoggedAttempt] = field(default_factory=list)
    reported: float | None = None
    """The score that the log states, in points."""
    reported_error: float | None = None
    reported_attempts: int | None = None
    """The number of attempts that the stated score rests on."""
    whole_set: int | None = None
    """The size of the test set, of which the harness may have run a part."""

    @property
    def missing_attempts(self) -> int:
        return max(0, (self.reported_attempts or 0) - len(self.attempts))

    def subset(self) -> str | None:
        whole = max(self.whole_set or 0, len(self.tasks) + self.missing_attempts if self.trials == 1 else 0)
        return f"A subset of {self.task}: {len(self.tasks):,} of {whole:,} items." if whole > len(self.tasks) else None

    @property
    def trials(self) -> int:
        return 1 + max((attempt.trial for attempt in self.attempts), default=0)


def record_import(job: Job, logged: LoggedRun) -> Run:
    """Store a logged run. Its id is a hash of its content, so a log that is imported twice is one run."""
    tasks = {name: {key: getattr(item, key) for key in STORED_FIELDS} for name, item in logged.tasks.items()}
    run_id = sha256(json.dumps(asdict(logged) | {"tasks": tasks}, default=str).encode())[:16]
    with job.store.write() as session:
        if session.get(RunRow, run_id) is None:
            session.add(_new_row(session, job, run_id, logged))
            session.flush()
        if (run := load_runs(session, [run_id])[run_id]).trials:
            return run
    tally, journal = Tally(Attempts(), run.items, range(logged.trials)), Journal(job.store, run.id)
    records = list(_records(logged, tally, run.at))
    for start in range(0, len(records), _RECORDS_AT_ONCE):
        journal.append(records[start : start + _RECORDS_AT_ONCE])
    journal.seal()
    with job.store.write() as session:
        save_trials(session, run.id, tally.trials, None, None)
        return load_runs(session, [run_id])[run_id]


def _new_row(session: Session, job: Job, run_id: str, logged: LoggedRun) -> RunRow:
    manifest = canonical_json({"imported": logged.tool, "task": logged.task, "metric": logged.metric})
    settings = {"api": "import", "imported": logged.tool, "samples": 1, "subset": logged.subset()}
    return RunRow(
        id=run_id,
        job=job.id,
        endpoint=one_line(logged.model, 200),
        model=one_line(logged.model, 200),
        protocol=one_line(f"{logged.task} ({logged.metric})", 200),
        digest=sha256(manifest),
        at=logged.at or job.clock(),
        items=blobs.put(session, canonical_json(list(logged.tasks))),
        tasks=put_tasks(session, logged.tasks.values()),
        manifest=blobs.put(session, manifest),
        settings=json.dumps(settings | {"provider_defaults": [], "driftwatch": __version__}),
        cost=0.0 if any(attempt.cost is not None for attempt in logged.attempts) else None,
    )


def _records(logged: LoggedRun, tally: Tally, at: datetime) -> Iterator[RunRecord]:
    given = {(attempt.trial, attempt.item): attempt for attempt in logged.attempts}
    for trial in range(logged.trials):
        for item, task in logged.tasks.items():
            key, attempt = Key(trial, item, 0), given.get((trial, item))
            if attempt:
                error = None if attempt.reply else attempt.detail
                called = (key, 0, "", at.timestamp(), attempt.latency, task.input)
                yield Execution(*called, reply=attempt.reply, error=error, cost=attempt.cost)
            attempt = attempt or LoggedAttempt(item, trial, detail="the log lacks this sample")
            outcome = Outcome(key, attempt.status, attempt.score or 0.0, attempt.answer, attempt.detail)
            tally.add(GradedAttempt(outcome, attempt.reply))
            yield outcome
