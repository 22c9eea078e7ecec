"""Writes CSV: a row for each attempt of some runs, or for each part of each clause in each check."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from driftwatch.base.text import as_cell, as_text
from driftwatch.measure.runs.stored_run import StoredRun
from driftwatch.verdict.result import ClauseResult

_ATTEMPT_COLUMNS = (
    "run protocol endpoint item slice trial sample status score answer detail latency cost output input expected"
)
_CHECK_COLUMNS = (
    "at clause vendor status part name value low high change movement trials items confirmed days baseline_days"
)


def runs_as_csv(runs: Sequence[StoredRun]) -> Iterator[bytes]:
    return _csv(_ATTEMPT_COLUMNS.split(), (row for stored in runs for row in _attempt_rows(stored)))


def _attempt_rows(stored: StoredRun) -> Iterator[list[object]]:
    for item in stored.items():
        run, task = stored.run, stored.tasks[item.id]
        for attempt in item.attempts:
            yield [
                *(run.id, run.protocol, run.endpoint, task.id, task.slice, attempt.key.trial, attempt.key.sample),
                *(attempt.status, attempt.score, attempt.outcome.answer, attempt.outcome.detail),
                *(attempt.latency, attempt.cost, attempt.output, task.input, as_text(task.expected)),
            ]


def checks_as_csv(results: Iterable[ClauseResult]) -> Iterator[bytes]:
    return _csv(_CHECK_COLUMNS.split(), (row for result in results for row in _check_rows(result)))


def _check_rows(result: ClauseResult) -> Iterator[list[object]]:
    start = [result.checked_at and result.checked_at.isoformat(), result.id, result.vendor, result.status]
    if card := result.headline:
        yield [*start, "headline", card.benchmark, card.value, None, None, card.change, *[None] * 6]
    for suite in () if result.cards_only else result.suites:
        is_recalled = suite.latest.at not in (None, result.checked_at) and not (suite.recorded or suite.is_baseline)
        if is_recalled:
            continue
        figures = [suite.score, *suite.interval, suite.change] if suite.latest.answered else [None] * 4
        part = "pinned" if suite is result.pinned else "private"
        days = [suite.confirmed, suite.days, suite.baseline_days]
        yield [*start, part, suite.protocol, *figures, suite.movement, suite.trials, suite.items, *days]


def _csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[bytes]:
    for row in chain([header], rows):
        out = io.StringIO()
        csv.writer(out).writerow([as_cell(cell) if isinstance(cell, str) else cell for cell in row])
        yield out.getvalue().encode(errors="replace")
