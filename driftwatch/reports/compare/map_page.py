"""The outcome map as one HTML file. Replies lie in blocks of JSON that are parsed only when an item is opened."""

import base64
import hashlib
import json
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

import numpy as np
from markupsafe import Markup
from numpy.typing import NDArray
from sqlmodel import Session

from driftwatch.base.secrets import redact
from driftwatch.base.text import as_text, count, one_line, printable
from driftwatch.compare.outcome_map import FAILED, PASSED, MapRows, OutcomeCodes, OutcomeMap
from driftwatch.compare.run_items import question_of, reply_of
from driftwatch.measure.runs.stored_run import StoredAttempt, load_attempts
from driftwatch.reports.compare.html_frame import cut, draw_page, filled
from driftwatch.stats.zones import OutcomeZone
from driftwatch.store.runs import Run

REPLY_BUDGET = 24_000_000
"""Characters of replies in one file, shared equally among the runs."""
_QUESTION_BUDGET = 8_000_000
_LONGEST, _SHORTEST = 20_000, 80
_OPENING = 70
_ITEMS_PER_BLOCK = 50

_ZONES: dict[OutcomeZone | None, tuple[str, str]] = {
    "ceiling_all": ("Ceiling", "every run passes, on every attempt"),
    "ceiling_intermittent": ("Intermittent ceiling", "every run passes, but not on every attempt"),
    "mixed": ("Mixed", "several runs pass, and some never do"),
    "singleton_all": ("Singleton", "one run alone passes, on every attempt"),
    "singleton_intermittent": ("Intermittent singleton", "one run alone passes, on some attempts"),
    "floor": ("Floor", "no attempt passes"),
    None: ("Undecided", "the zone depends on attempts that have no grade"),
}


class ZoneRow(NamedTuple):
    key: str
    title: str
    meaning: str
    items: int


class _Said(NamedTuple):
    attempts: list[int]
    """Those that gave this same reply, counted from 1."""
    status: str
    text: str | None
    detail: str


def zone_rows(found: OutcomeMap) -> list[ZoneRow]:
    """Single attempts leave four zones."""
    repeated = any(run.attempts > 1 for run in found.runs)
    rows = []
    for zone, (title, meaning) in _ZONES.items():
        items = found.zones[zone] if zone else found.undecided
        if items or (zone and (repeated or not zone.endswith("intermittent"))):
            meaning = meaning if repeated else meaning.removesuffix(", on every attempt")
            rows.append(ZoneRow(zone or "undecided", title, meaning, len(items)))
    return rows


def verdict(found: OutcomeMap) -> tuple[str, str]:
    size, always, never = count(len(found.items), "item"), len(found.zones["ceiling_all"]), len(found.zones["floor"])
    if len(found.runs) == 1:
        return f"One run on {size}.", f"It always solves {always:,}, and never solves {never:,}."
    return (
        f"The {len(found.runs)} runs differ on {len(found.separating):,} of {size}.",
        f"Always solved by every run: {always:,}. Never solved by any: {never:,}.",
    )


def as_html(session: Session, rows: MapRows, marks: OutcomeCodes, found: OutcomeMap, now: datetime) -> bytes:
    order = [item.id for item in found.items]
    columns = {item: column for column, item in enumerate(rows.tasks)}
    places = {item: place for place, item in enumerate(order)}
    replies, shortened = zip(*(_replies(session, run, order, len(rows.runs)) for run in rows.runs), strict=True)
    data = {
        "ids": [_safe(item) for item in order],
        "slices": [_safe(item.slice or "") for item in found.items],
        "openings": [one_line(_safe(question_of(rows.tasks[item])), _OPENING) for item in order],
        "zones": [zone._asdict() for zone in zone_rows(found)],
        "separating": [places[item] for item in found.separating],
        "runs": [
            run.model_dump(mode="json")
            | {"name": _safe(run.name), "marks": _spelt(own[:, [columns[i] for i in order]])}
            for run, own in zip(found.runs, marks, strict=True)
        ],
        "perBlock": _ITEMS_PER_BLOCK,
    }
    script = filled("map_picture.js", {}) + filled("map.js", {})
    values = {
        "found": found,
        "verdict": verdict(found),
        "zones": zone_rows(found),
        "repeated": any(run.attempts > 1 for run in found.runs),
        "shortened": any(shortened),
        "data": _embedded(data),
        "blocks": _blocks(rows, order, replies),
        "script": Markup(script),
        "script_hash": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    }
    return draw_page("map.html", now, values)


def _spelt(statuses: NDArray[np.uint8]) -> str:
    """One character an attempt, item after item: 1 passed, 0 failed, and ? without a grade."""
    characters = np.select([statuses == PASSED, statuses == FAILED], [ord("1"), ord("0")], ord("?"))
    return characters.T.astype(np.uint8).tobytes().decode()


def _replies(session: Session, run: Run, order: Sequence[str], runs: int) -> tuple[list[list[_Said]], bool]:
    """Each item's different replies. Past the budget the first of each status stays, and long ones are cut."""
    attempts, budget = load_attempts(session, run), REPLY_BUDGET // runs
    cells = [_different(attempts[item]) for item in order]
    sizes = _sizes(cells)
    if sum(sizes) > budget:
        cells = [list({said.status: said for said in reversed(cell)}.values())[::-1] for cell in cells]
    limit = _limit(_sizes(cells), budget)
    kept = [[said._replace(text=said.text and cut(_safe(said.text), limit)) for said in cell] for cell in cells]
    return kept, sum(sizes) > budget or max(sizes) > limit


def _different(attempts: Sequence[StoredAttempt]) -> list[_Said]:
    found: dict[tuple[str, str | None, str], list[int]] = {}
    for number, attempt in enumerate(attempts, 1):
        prohibited = f"Prohibited: {', '.join(attempt.prohibited)}. " if attempt.prohibited else ""
        detail = prohibited + cut(attempt.outcome.detail or "", 400)
        found.setdefault((attempt.status, reply_of(attempt), detail), []).append(number)
    return [_Said(numbers, status, text, _safe(detail)) for (status, text, detail), numbers in found.items()]


def _sizes(cells: Sequence[Sequence[_Said]]) -> list[int]:
    """With what each reply takes beside its text."""
    return [len(said.text or "") + len(said.detail) + 24 for cell in cells for said in cell]


def _limit(sizes: Sequence[int], budget: int) -> int:
    """The longest that a text may stay, for all of them to fit."""
    limit, lengths = _LONGEST, np.array(sizes)
    while limit > _SHORTEST and np.minimum(lengths, limit).sum() > budget:
        limit = int(limit * 0.9)
    return limit


def _blocks(rows: MapRows, order: Sequence[str], replies: Sequence[Sequence[list[_Said]]]) -> Iterator[Markup]:
    asked = [(question_of(rows.tasks[item]), as_text(rows.tasks[item].expected)) for item in order]
    limit = _limit([len(text) for texts in asked for text in texts], _QUESTION_BUDGET)
    items = [
        [*(cut(_safe(text), limit) for text in texts), cells] for texts, *cells in zip(asked, *replies, strict=True)
    ]
    for start in range(0, len(items), _ITEMS_PER_BLOCK):
        yield _embedded(items[start : start + _ITEMS_PER_BLOCK])


def _safe(text: str) -> str:
    """Once it is JSON, the page's own filter would no longer know a secret or a control character."""
    return printable(redact(text))


def _embedded(value: object) -> Markup:
    """JSON that cannot end the element which holds it."""
    return Markup(json.dumps(value, separators=(",", ":"), ensure_ascii=False).replace("<", "\\u003c"))
