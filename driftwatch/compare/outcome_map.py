"""Builds the outcome map: runs by items, with each item's zone, and the items that separate the runs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import compress

import numpy as np
from numpy.typing import NDArray
from sqlmodel import Session

from driftwatch.base.record import Record
from driftwatch.base.text import count
from driftwatch.compare.same_items import Tasks
from driftwatch.measure.runs.stored_run import load_attempts
from driftwatch.reproduce.records import STATUSES
from driftwatch.stats.scores import points
from driftwatch.stats.zones import ZONES, OutcomeZone, separates, trainability, zones_of
from driftwatch.store.runs import Run

PASSED, FAILED = STATUSES.index("passed"), STATUSES.index("failed")
MAX_RUNS = 200

AttemptStatuses = Sequence[NDArray[np.uint8]]
"""For each run, attempts by items, as indexes into STATUSES."""


class MapRun(Record):
    """One run of a map. Its shares count confirmed passes only, and are in points."""

    name: str
    run: str
    protocol: str
    imported: str | None
    at: datetime
    attempts: int
    """R, the attempts at each item: trials times samples."""
    average: float
    at_least_once: float
    every_time: float
    alone: int
    """The number of items that only this run solves."""


class MapItem(Record):
    id: str
    slice: str | None
    zone: OutcomeZone | None
    passes: tuple[int, ...]
    """c, the attempts that passed, for each run."""
    missing: tuple[int, ...]
    solve_rate: float
    """The mean of c/R over the runs, in points."""
    trainability: float
    """c/R × (1 - c/R), over the graded attempts of all the runs."""


class OutcomeMap(Record):
    title: str
    clause: str | None
    runs: tuple[MapRun, ...]
    zones: dict[OutcomeZone, tuple[str, ...]]
    undecided: tuple[str, ...]
    """The items whose zone depends on attempts that are missing."""
    separating: tuple[str, ...]
    """The items that some run passes more often than another, the most trainable first."""
    items: tuple[MapItem, ...]
    """Sorted by zone, then by solve rate."""
    notes: tuple[str, ...]
    files: tuple[str, ...] = ()


@dataclass(frozen=True)
class MapRows:
    """The runs to draw, and the items that they share."""

    runs: Sequence[Run]
    names: Sequence[str]
    tasks: Tasks
    clause: str | None = None
    notes: Sequence[str] = ()


def outcome_map(rows: MapRows, statuses: AttemptStatuses) -> OutcomeMap:
    attempts = np.array([len(each) for each in statuses])
    passes = np.array([(each == PASSED).sum(axis=0) for each in statuses])
    graded = passes + np.array([(each == FAILED).sum(axis=0) for each in statuses])
    missing = attempts[:, None] - graded
    zones, rates = zones_of(passes, missing, attempts), (passes / attempts[:, None]).mean(axis=0)
    trainable = trainability(passes.sum(axis=0), graded.sum(axis=0))
    items = [
        MapItem(
            id=task.id,
            slice=task.slice,
            zone=zones[column],
            passes=passes[:, column].tolist(),
            missing=missing[:, column].tolist(),
            solve_rate=points(rates[column]),
            trainability=round(float(trainable[column]), 9),
        )
        for column, task in enumerate(rows.tasks.values())
    ]
    separating = compress(items, separates(passes, missing, attempts))
    best_first = np.argsort(-passes.mean(axis=1) / attempts, kind="stable").tolist()
    protocols = dict.fromkeys(run.protocol for run in rows.runs)
    return OutcomeMap(
        title=(f"{rows.clause}: " if rows.clause else "") + ", ".join(protocols),
        clause=rows.clause,
        runs=tuple(_map_run(rows, row, int(attempts[row]), items) for row in range(len(rows.runs))),
        zones={zone: tuple(item.id for item in items if item.zone == zone) for zone in ZONES},
        undecided=tuple(item.id for item in items if item.zone is None),
        separating=tuple(item.id for item in sorted(separating, key=lambda item: -item.trainability)),
        items=tuple(sorted(items, key=lambda item: _sort_key(item, best_first))),
        notes=(*rows.notes, *_notes(rows, attempts.tolist(), int(missing.sum()), zones.count(None))),
    )


def attempt_statuses(session: Session, run: Run, items: Tasks) -> NDArray[np.uint8]:
    """Return a run's statuses as attempts by items. With several samples, they have to be read from its records."""
    if run.settings.samples == 1:
        return run.statuses[:, [run.columns[item] for item in items]]
    attempts = load_attempts(session, run)
    return np.array([[STATUSES.index(each.status) for each in attempts[item]] for item in items], np.uint8).T


def _sort_key(item: MapItem, rows: Sequence[int]) -> tuple[object, ...]:
    """Return a sort key that groups the items which the same runs solve, so that a run's strengths show as blocks."""
    zone = ZONES.index(item.zone) if item.zone else len(ZONES)
    return zone, -item.solve_rate, [-item.passes[row] for row in rows]


def _map_run(rows: MapRows, row: int, attempts: int, items: Sequence[MapItem]) -> MapRun:
    run, passes = rows.runs[row], np.array([item.passes[row] for item in items])
    return MapRun(
        name=rows.names[row],
        run=run.id,
        protocol=run.protocol,
        imported=run.settings.imported,
        at=run.at,
        attempts=attempts,
        average=points(passes.mean() / attempts),
        at_least_once=points((passes > 0).mean()),
        every_time=points((passes == attempts).mean()),
        alone=sum(bool(item.passes[row]) for item in items if item.zone and item.zone.startswith("singleton")),
    )


def _notes(rows: MapRows, attempts: Sequence[int], missing: int, undecided: int) -> Iterator[str]:
    if not rows.clause and len({run.digest for run in rows.runs}) > 1:
        yield "The protocols differ, so this is a comparison of configurations, and not of models alone."
    for run, name in zip(rows.runs, rows.names, strict=True):
        if tool := run.settings.imported:
            yield f"The run of {name} was imported from {tool}, so its protocol is unpinned."
    if min(attempts) < max(attempts):
        yield (
            f"The runs have from {min(attempts)} to {max(attempts)} attempts an item. "
            "More attempts make “at least once” easier, and “every time” harder."
        )
    if missing:
        unplaced = f", and the zone of {count(undecided, 'item')} depends on them" if undecided else ""
        yield f"Attempts without a grade: {missing:,}. They are not counted as failures{unplaced}."
    if subset := rows.runs[0].settings.subset:
        yield subset
