"""Renders the outcome map as one HTML file. Replies are blocks of JSON that are parsed only when an item opens."""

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

from driftwatch.base.secrets import showable
from driftwatch.base.text import as_text, count, one_line
from driftwatch.compare.display_text import question_of, reply_of
from driftwatch.compare.outcome_map import FAILED, PASSED, AttemptStatuses, MapRows, OutcomeMap
from driftwatch.measure.runs.stored_run import StoredAttempt, load_attempts
from driftwatch.reports.page_templates import cut_middle, render_template
from driftwatch.stats.zones import OutcomeZone
from driftwatch.store.runs import Run

REPLY_BUDGET = 24_000_000
"""The most characters of replies in one file, shared equally among the runs."""
_QUESTION_BUDGET = 8_000_000
_LONGEST, _SHORTEST = 20_000, 80
_OPENING = 70
_ITEMS_PER_BLOCK = 50

_ZONES: dict[OutcomeZone | None, tuple[str, str]] = {
    "ceiling_all": ("Ceiling", "every run passes{always}"),
    "ceiling_intermittent": ("Intermittent ceiling", "every run passes, but not on every attempt"),
    "mixed": ("Mixed", "several runs pass, and some never do"),
    "singleton_all": ("Singleton", "one run alone passes{always}"),
    "singleton_intermittent": ("Intermittent singleton", "one run alone passes, on some attempts"),
    "floor": ("Floor", "no attempt passes"),
    None: ("Undecided", "the zone depends on attempts that have no grade"),
}


class ZoneRow(NamedTuple):
    key: str
    title: str
    meaning: str
    items: int


class _DistinctReply(NamedTuple):
    """One distinct reply to an item, as the page's script reads it."""

    attempts: list[int]
    """The numbers of the attempts that gave this reply, counted from 1."""
    status: str
    text: str | None
    detail: str


def zone_rows(outcomes: OutcomeMap) -> list[ZoneRow]:
    """Return the zones to list. Without repeated attempts, the two intermittent zones cannot occur."""
    repeated = any(run.attempts > 1 for run in outcomes.runs)
    rows = []
    for zone, (title, meaning) in _ZONES.items():
        items = outcomes.zones[zone] if zone else outcomes.undecided
        if items or (zone and (repeated or not zone.endswith("intermittent"))):
            meaning = meaning.format(always=", on every attempt" if repeated else "")
            rows.append(ZoneRow(zone or "undecided", title, meaning, len(items)))
    return rows


def verdict(outcomes: OutcomeMap) -> tuple[str, str]:
    size = count(len(outcomes.items), "item")
    always, never = len(outcomes.zones["ceiling_all"]), len(outcomes.zones["floor"])
    if len(outcomes.runs) == 1:
        return f"One run on {size}.", f"It always solves {always:,}, and never solves {never:,}."
    return (
        f"The {len(outcomes.runs)} runs differ on {len(outcomes.separating):,} of {size}.",
        f"Always solved by every run: {always:,}. Never solved by any: {never:,}.",
    )


def as_html(session: Session, rows: MapRows, statuses: AttemptStatuses, outcomes: OutcomeMap, now: datetime) -> bytes:
    order = [item.id for item in outcomes.items]
    columns = {item: column for column, item in enumerate(rows.tasks)}
    places = {item: place for place, item in enumerate(order)}
    replies, shortened = zip(*(_replies(session, run, order, len(rows.runs)) for run in rows.runs), strict=True)
    data = {
        "ids": [showable(item) for item in order],
        "slices": [showable(item.slice or "") for item in outcomes.items],
        "openings": [one_line(showable(question_of(rows.tasks[item])), _OPENING) for item in order],
        "zones": [zone._asdict() for zone in zone_rows(outcomes)],
        "separating": [places[item] for item in outcomes.separating],
        "runs": [
            run.model_dump(mode="json")
            | {"name": showable(run.name), "marks": _encode_statuses(of_run[:, [columns[i] for i in order]])}
            for run, of_run in zip(outcomes.runs, statuses, strict=True)
        ],
        "perBlock": _ITEMS_PER_BLOCK,
    }
    script = render_template("compare/map_picture.js", {}) + render_template("compare/map.js", {})
    values = {
        "found": outcomes,
        "verdict": verdict(outcomes),
        "zones": zone_rows(outcomes),
        "repeated": any(run.attempts > 1 for run in outcomes.runs),
        "shortened": any(shortened),
        "data": _embedded(data),
        "blocks": _blocks(rows, order, replies),
        "script": Markup(script),
        "script_hash": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    }
    return render_template("compare/map.html", {"now": now, **values}).encode()


def _encode_statuses(statuses: NDArray[np.uint8]) -> str:
    """Encode statuses item after item, one character for each attempt: 1 passed, 0 failed, ? no grade."""
    characters = np.select([statuses == PASSED, statuses == FAILED], [ord("1"), ord("0")], ord("?"))
    return characters.T.astype(np.uint8).tobytes().decode()


def _replies(session: Session, run: Run, order: Sequence[str], runs: int) -> tuple[list[list[_DistinctReply]], bool]:
    """Return each item's distinct replies, and whether any were shortened.

    Over the budget, only the first reply of each status is kept, and long ones are cut.
    """
    attempts, budget = load_attempts(session, run), REPLY_BUDGET // runs
    cells = [_distinct_replies(attempts[item]) for item in order]
    sizes = _sizes(cells)
    if sum(sizes) > budget:
        cells = [list({reply.status: reply for reply in reversed(cell)}.values())[::-1] for cell in cells]
    limit = _limit(_sizes(cells), budget)
    kept = [
        [reply._replace(text=reply.text and cut_middle(showable(reply.text), limit)) for reply in cell]
        for cell in cells
    ]
    return kept, sum(sizes) > budget or max(sizes) > limit


def _distinct_replies(attempts: Sequence[StoredAttempt]) -> list[_DistinctReply]:
    found: dict[tuple[str, str | None, str], list[int]] = {}
    for number, attempt in enumerate(attempts, 1):
        prohibited = f"Prohibited: {', '.join(attempt.prohibited)}. " if attempt.prohibited else ""
        detail = prohibited + cut_middle(attempt.outcome.detail or "", 400)
        found.setdefault((attempt.status, reply_of(attempt), detail), []).append(number)
    return [
        _DistinctReply(numbers, status, text, showable(detail)) for (status, text, detail), numbers in found.items()
    ]


def _sizes(cells: Sequence[Sequence[_DistinctReply]]) -> list[int]:
    """Return each reply's size in the page, including the JSON around its text."""
    return [len(reply.text or "") + len(reply.detail) + 24 for cell in cells for reply in cell]


def _limit(sizes: Sequence[int], budget: int) -> int:
    """Return the length to cut texts to, so that all of them fit the budget."""
    limit, lengths = _LONGEST, np.array(sizes)
    while limit > _SHORTEST and np.minimum(lengths, limit).sum() > budget:
        limit = int(limit * 0.9)
    return limit


def _blocks(rows: MapRows, order: Sequence[str], replies: Sequence[Sequence[list[_DistinctReply]]]) -> Iterator[Markup]:
    asked = [(question_of(rows.tasks[item]), as_text(rows.tasks[item].expected)) for item in order]
    limit = _limit([len(text) for texts in asked for text in texts], _QUESTION_BUDGET)
    items = [
        [*(cut_middle(showable(text), limit) for text in texts), cells]
        for texts, *cells in zip(asked, *replies, strict=True)
    ]
    for start in range(0, len(items), _ITEMS_PER_BLOCK):
        yield _embedded(items[start : start + _ITEMS_PER_BLOCK])


def _embedded(value: object) -> Markup:
    """Return JSON that cannot close its HTML element. Make texts `showable` first: the page's filter misses JSON."""
    return Markup(json.dumps(value, separators=(",", ":"), ensure_ascii=False).replace("<", "\\u003c"))
