"""CSV: a row for each attempt of some runs, or for each clause's figures in each check."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from driftwatch.base.text import as_cell
from driftwatch.interop.exporters.exported_run import Exported
from driftwatch.interop.loose_json import as_text
from driftwatch.verdict.result import ClauseResult

_OF_ATTEMPT = ("trial", "sample", "status", "score", "answer", "detail", "latency", "cost", "output")
_OF_CHECK = "at clause vendor status part name value low high change movement trials items".split()  # noqa: SIM905


def runs_as_csv(runs: Sequence[Exported]) -> Iterator[bytes]:
    header = ("run", "protocol", "endpoint", "item", "slice", *_OF_ATTEMPT, "input", "expected")
    rows = (
        [
            *(one.run.id, one.run.protocol, one.run.endpoint, task.id, task.slice),
            *(attempt[name] for name in _OF_ATTEMPT),
            *(task.input, as_text(task.expected)),
        ]
        for one in runs
        for task, item in one.items()
        for attempt in item["attempts"]
    )
    return _csv(header, rows)


def checks_as_csv(results: Iterable[ClauseResult]) -> Iterator[bytes]:
    return _csv(_OF_CHECK, (row for result in results for row in _figures(result)))


def _figures(result: ClauseResult) -> Iterator[list[object]]:
    start = [result.checked_at and result.checked_at.isoformat(), result.id, result.vendor, result.status]
    if card := result.headline:
        yield [*start, "headline", card.benchmark, card.value, None, None, card.change, None, None, None]
    for suite in () if result.cards_only else result.suites:
        figures = [suite.score, *suite.interval, suite.change] if suite.latest.answered else [None] * 4
        part = "pinned" if suite is result.pinned else "private"
        yield [*start, part, suite.protocol, *figures, suite.movement, suite.trials, suite.items]


def _csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[bytes]:
    for row in chain([header], rows):
        out = io.StringIO()
        csv.writer(out).writerow([as_cell(cell) if isinstance(cell, str) else cell for cell in row])
        yield out.getvalue().encode(errors="replace")
