"""Loads a suite's sampled looks, and turns their runs into scores."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from sqlmodel import Session

from driftwatch.measure.suites.baselines import run_look
from driftwatch.reproduce.records import Failure
from driftwatch.reproduce.reply_marks import repeated_replies
from driftwatch.store.runs import Run, load_runs
from driftwatch.store.samples import SampleRow, samples_of
from driftwatch.verdict.sampled_look import SampledLook
from driftwatch.verdict.suite.look_history import Look

SampleRuns = tuple[SampleRow, Run, Run | None]
"""A sample's row, its run, and the run in which its failed items were asked again."""


@dataclass(frozen=True, eq=False)
class StoredSample:
    row: SampleRow
    run: Run
    again: Run | None
    look: Look
    """The scores of `run`, and under them those of `again`. A reply that a cache repeated is missing."""
    repeated: int

    @property
    def failure(self) -> Failure | None:
        return self.run.failure or (self.again.failure if self.again else None)

    @property
    def record(self) -> SampledLook:
        missing, stopped = int(np.isnan(self.run.scores[0]).sum()), self.failure is not None
        counts = {"items": len(self.run.items), "missing": missing, "repeated": self.repeated, "stopped": stopped}
        of_row = {"run": self.row.run, "share": self.row.share, "trigger": self.row.trigger}
        return SampledLook.model_validate({"at": self.look.at, **of_row, **counts})


def load_samples(session: Session, clause: str, baseline: str) -> list[SampleRuns]:
    rows = samples_of(session, clause, baseline)
    runs = load_runs(session, [name for row in rows for name in (row.run, row.again) if name])
    return [(row, runs[row.run], runs.get(row.again or "")) for row in rows]


def scored_samples(
    taken: Sequence[SampleRuns], safe_date: Callable[[datetime], datetime], full: Sequence[Run]
) -> list[StoredSample]:
    """Return the samples with their scores. `full` has the runs of the full looks, whose replies a cache may repeat."""
    own = [run for _, first, again in taken for run in (first, again) if run]
    in_order = sorted({run.id: run for run in (*own, *full)}.values(), key=lambda run: run.at) if own else []
    repeated = repeated_replies([(run.items, run.marks) for run in in_order])
    flags, samples = {run.id: each for run, each in zip(in_order, repeated, strict=True)}, []
    for row, run, again in taken:
        at = safe_date(row.at)
        scores = [run_look(run, at, flags[run.id]).fresh]
        scores += [run_look(again, at, flags[again.id]).aligned(run.items)] if again else []
        samples.append(
            StoredSample(row, run, again, Look(at, run.items, np.vstack(scores)), int(flags[run.id][0].sum()))
        )
    return samples
