"""Collects a clause's figures over time, grouped by the scale that they share."""

from collections.abc import Iterator
from datetime import datetime

from pydantic import AwareDatetime

from driftwatch.base.record import Interval, Record
from driftwatch.reports.blocks import SeriesRole, Shown
from driftwatch.reports.clause.clause_record import ClauseRecord
from driftwatch.verdict.result import CheckMeasurement, SuiteResult
from driftwatch.wording.number_text import figure


class TrendPoint(Record):
    at: AwareDatetime
    value: float | None
    """Null where that check could not tell."""
    interval: Interval | None = None
    edited: bool = False


class TrendLine(Record):
    label: str
    role: SeriesRole
    name: Shown
    """The benchmark or protocol."""
    points: tuple[TrendPoint, ...]
    now: float | None
    """The figure that the verdict gives, which for a score rests on more than the last point."""


class Panel(Record):
    """Lines that share a scale, and the levels that the contract names on it."""

    title: Shown
    lines: tuple[TrendLine, ...]
    levels: tuple[tuple[str, float], ...]


def panels_of(record: ClauseRecord) -> list[Panel]:
    """Return the benchmark's panels, then one for each private suite, worst first. Those with no value are left out."""
    panels = [*_benchmark(record), *(_private(record, suite) for suite in record.private_worst_first)]
    return [one for one in panels if any(point.value is not None for line in one.lines for point in line.points)]


def _benchmark(record: ClauseRecord) -> Iterator[Panel]:
    terms, card, pinned = record.clause and record.clause.headline, record.result.headline, record.result.pinned
    lines: list[TrendLine] = []
    levels: dict[float, str] = {}
    if terms and card:
        level = f"{'cited' if record.cites else 'pin'} {figure(card.cited)}"
        lines, levels = [_card_line(record, card.benchmark, card.value)], {card.cited: level}
        if not pinned or (terms.scale, terms.better) != ((0, 100), "higher"):
            title = f"{card.benchmark} on the card{', lower is better' if record.lower_is_better else ''}"
            yield Panel(title=title, lines=tuple(lines), levels=_named(levels))
            lines, levels = [], {}
    if pinned:
        if pinned.at_least is not None:
            levels[pinned.at_least] = f"floor {figure(pinned.at_least)}"
        title = f"{card.benchmark}: card and rerun" if card and lines else f"Pinned rerun: {pinned.protocol}"
        yield Panel(title=title, lines=(*lines, _suite_line(record, pinned)), levels=_named(levels))


def _named(levels: dict[float, str]) -> tuple[tuple[str, float], ...]:
    return tuple((name, level) for level, name in levels.items())


def _private(record: ClauseRecord, suite: SuiteResult) -> Panel:
    floor = max(round(suite.baseline - suite.margin, 1), suite.at_least or 0)
    is_term = suite.binding and (suite.drop_is_term or floor == suite.at_least)
    levels = ((f"{'floor' if is_term else 'alert'} {figure(floor)}", floor),)
    return Panel(title=f"Private suite: {suite.protocol}", lines=(_suite_line(record, suite),), levels=levels)


def _card_line(record: ClauseRecord, name: str, now: float | None) -> TrendLine:
    points = [
        TrendPoint(at=one.checked_at, value=one.headline.value, edited=one.headline.edited)
        for one in record.in_period
        if one.checked_at and one.headline
    ]
    return TrendLine(label="Card", role="headline", name=name, points=tuple(points), now=now)


def _point(at: datetime, look: CheckMeasurement, interval: Interval | None) -> TrendPoint:
    if look.missing or not look.answered:
        return TrendPoint(at=at, value=None)
    return TrendPoint(at=at, value=look.score, interval=interval)


def _suite_line(record: ClauseRecord, suite: SuiteResult) -> TrendLine:
    """Plot each look's own score, with the interval as it was judged then. Looks with another digest are left out."""
    points: dict[str, TrendPoint] = {}
    for one in record.past:
        for then in one.suites:
            if one.checked_at and then.digest == suite.digest and then.protocol == suite.protocol:
                for look in then.regraded[:-1]:
                    points.setdefault(look.run, _point(look.at or one.checked_at, look, None))
                points.setdefault(then.latest.run, _point(one.checked_at, then.latest, then.interval))
    role = record.role(suite)
    return TrendLine(
        label="Rerun" if role == "pinned" else "Private",
        role=role,
        name=suite.protocol,
        points=tuple(point for point in points.values() if record.period.holds(point.at)),
        now=suite.score if suite.latest.answered and suite.best_score is None else None,
    )
