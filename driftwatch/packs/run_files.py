"""Packs runs, as their scores and a public run's records, and grades packed records again."""

import io
import json
import threading
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlmodel import Session

from driftwatch.base.clock import utc_now
from driftwatch.base.progress import Progress
from driftwatch.base.secrets import redact
from driftwatch.measure.suites.suite_runs import SuiteRuns
from driftwatch.packs.masks import CallMasks
from driftwatch.packs.pack_format import LabelledScore, PackedLook, PackedSuite
from driftwatch.reproduce.plan import Plan
from driftwatch.reproduce.records import STATUSES, Execution, Key, Outcome, RunRecord
from driftwatch.reproduce.runner.run_loop import Runner, RunSetup
from driftwatch.reproduce.runner.stored_replies import StoredReplies, resume
from driftwatch.reproduce.scorers import Scorer
from driftwatch.reproduce.tally import Tally
from driftwatch.spec.endpoint import Endpoint
from driftwatch.spec.protocol import Attempts
from driftwatch.store.adjudications import adjudications_of
from driftwatch.store.run_records import pack_record, read_records, unpack_record
from driftwatch.store.runs import Run
from driftwatch.verdict.suite.look_history import Look

_GRADED = ("passed", "failed")


def records_of(session: Session, run: Run, *, bodies: bool) -> Iterator[RunRecord]:
    """Yield a run's records, and first, for a regrade, the calls of the run that holds its replies."""
    if run.regraded_from:
        replies = read_records(session, run.regraded_from, bodies=bodies)
        yield from (record for record in replies if isinstance(record, Execution))
    yield from read_records(session, run.id, bodies=bodies)


def run_lines(session: Session, run: Run, endpoints: Iterable[Endpoint]) -> Iterator[bytes]:
    masked = CallMasks(run, endpoints)
    lines = (json.dumps(pack_record(masked(record))) + "\n" for record in records_of(session, run, bodies=True))
    return (redact(line).encode() for line in lines)


def records_in(data: bytes) -> Iterator[RunRecord]:
    """Yield a packed run's records. Each pass parses them again, since parsed they take several times the space."""
    return (unpack_record(json.loads(line)) for line in io.BytesIO(data))


def runs_in(suite_runs: SuiteRuns) -> list[Run | None]:
    """Return the run of each look, the baseline first. It is None if the store lacks it."""
    return [suite_runs.baseline, *(run for _, run in suite_runs.looks)]


def scores_of(session: Session, suite_runs: SuiteRuns) -> PackedSuite:
    """Return a suite's scores, with the items' real ids and without any of their text."""
    history = suite_runs.history()
    looks = (history.baseline, *history.later)
    column = {item: n for n, item in enumerate(dict.fromkeys(item for look in looks for item in look.items))}
    packed = []
    for look, run in zip(looks, runs_in(suite_runs), strict=True):
        is_baseline = look is history.baseline
        scores = tuple(tuple(None if np.isnan(score) else score for score in row) for row in look.scores.tolist())
        packed.append(
            PackedLook(
                run=run.id if run else suite_runs.pin.run,
                at=look.at,
                model=run.model if run else None,
                served_models=tuple(run.served_models) if run else suite_runs.pin.served_models,
                sandbox=run.sandbox if run else None,
                counts=suite_runs.pin.counts if is_baseline or not run else run.counts.as_dict(),
                columns=None if look.items == tuple(column) else tuple(column[item] for item in look.items),
                scores=scores,
                cut=tuple((*cell, float(look.cut[cell])) for cell in _cells(look.cut) if look.cut is not None),
                repeated=_cells(look.repeated),
                labels=tuple(_labels(session, run, look)) if run and run.adjudicated else (),
            )
        )
    return PackedSuite(
        protocol=suite_runs.suite.protocol,
        digest=suite_runs.plan.digest,
        items=tuple(column),
        looks=tuple(packed),
        successor_from=suite_runs.successor_from,
    )


def _cells(flags: NDArray[Any] | None) -> tuple[tuple[int, int], ...]:
    return () if flags is None else tuple((trial, column) for trial, column in np.argwhere(flags).tolist())


def _labels(session: Session, run: Run, look: Look) -> Iterator[LabelledScore]:
    column = {item: number for number, item in enumerate(look.items)}
    for label in adjudications_of(session, [run.id]):
        if label.trial < len(look.scores):
            yield LabelledScore(trial=label.trial, column=column[label.item], at=label.at)


def follows_from_grades(look: PackedLook, items: Sequence[str], attempts: Attempts, data: bytes) -> bool:
    """Return whether the packed grades add up to the look's stated scores."""
    tally = Tally(attempts, items, range(len(look.scores)))
    resume(records_in(data), tally, StoredReplies())
    trials = tally.trials.values()
    passed = sum(int((trial.statuses == STATUSES.index("passed")).sum()) for trial in trials)
    if not look.labels and passed != look.counts["passed"]:
        return False
    uncut = look.model_copy(update={"scores": look.as_look(tuple(items)).with_cut("passed").scores})
    scores, gains = np.array([trial.scores for trial in trials]), np.array([trial.cut for trial in trials])
    return look.agrees_with(scores) and uncut.agrees_with(scores + gains)


def regrade(
    plan: Plan, scorer: Scorer, items: Sequence[str], trials: int, data: bytes, progress: Progress
) -> list[tuple[Outcome, Outcome]]:
    """Grade the packed replies again, and return the old and new outcome wherever they differ. Nothing is sent."""
    stated = _outcomes(records_in(data))
    made: list[RunRecord] = []
    by_id = {item.id: item for item in plan.items}
    setup = RunSetup(plan, [by_id[item] for item in items], scorer, utc_now, threading.Event())
    tally = Tally(plan.protocol.attempts, items, range(trials))
    with progress.task(f"Grading {plan.protocol.id} again", len(tally.pending())) as advance:
        Runner(setup, tally, StoredReplies.of(records_in(data)), made.extend).run(advance)
    return [
        (old, new)
        for key, new in _outcomes(made).items()
        if (old := stated.get(key)) and old.status in _GRADED and _grade(old) != _grade(new)
    ]


def _outcomes(records: Iterable[RunRecord]) -> dict[Key, Outcome]:
    return {record.key: record for record in records if isinstance(record, Outcome)}


def _grade(outcome: Outcome) -> tuple[str, float]:
    return outcome.status, round(outcome.score, 6)
