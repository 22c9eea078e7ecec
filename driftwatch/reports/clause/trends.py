"""Collects a clause's figures over time into panels that share a scale, and draws each as a chart."""

import math
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta
from itertools import groupby

from pydantic import AwareDatetime

from driftwatch.base.record import Interval, Record
from driftwatch.base.text import day
from driftwatch.reports.blocks import PictureBlock, SeriesRole, Shown
from driftwatch.reports.clause.clause_record import ClauseRecord
from driftwatch.reports.page_templates import Scale, render_template, scale
from driftwatch.verdict.result import CheckMeasurement, SuiteResult
from driftwatch.wording.number_text import figure
from driftwatch.wording.service_text import amount

FRAME = {"width": 440, "height": 158, "left": 36, "right": 352, "top": 18, "bottom": 136}
_LABEL_HEIGHT = 13
_DATE_WIDTH = 90
_MAX_DOTS = 30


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
    from_zero: bool = False
    """Whether it shows an amount, whose axis starts at 0, and not a score."""


def panels_of(record: ClauseRecord) -> list[Panel]:
    """Return the benchmark's panels, then one for each private suite, worst first. Those with no value are left out."""
    panels = [*_benchmark(record), *(_private(record, suite) for suite in record.private_worst_first)]
    return [one for one in panels if any(point.value is not None for line in one.lines for point in line.points)]


def _benchmark(record: ClauseRecord) -> Iterator[Panel]:
    terms, card, pinned = record.headline_terms, record.result.headline, record.result.pinned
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


def chart_of(panel: Panel, moments: Sequence[datetime], edits: Sequence[datetime]) -> PictureBlock:
    """Draw a panel as a self-contained SVG, which holds numbers and our own words, and never a card's text.

    `moments` are the checks of all the clause's panels, and `edits` those that saw the card edited.
    """
    points = [point for line in panel.lines for point in line.points if point.value is not None]
    values = [end for point in points for end in (point.value, *(point.interval or ())) if end is not None]
    ticks = (_ticks_from_zero if panel.from_zero else _ticks)([*values, *dict(panel.levels).values()])
    short = amount if panel.from_zero else _short
    across = scale(moments[0].timestamp(), moments[-1].timestamp(), FRAME["left"] + 8, FRAME["right"] - 6)
    x = {moment: across(moment.timestamp()) for moment in moments}
    y = scale(ticks[0], ticks[-1], FRAME["bottom"], FRAME["top"])
    ends = [(line, known[-1]) for line in panel.lines if (known := _values(line))]
    labels = [
        (y(value), line.label + ("" if line.now is None else f" {short(line.now)}"), line.role) for line, value in ends
    ]
    drawing = {
        "lines": [_series(line, x, y) for line in panel.lines],
        "y_ticks": [
            (y(tick), f"{tick / 1000:g}k" if panel.from_zero and tick >= 1000 else f"{tick:g}") for tick in ticks
        ],
        "x_ticks": _date_ticks(moments, x),
        "levels": [y(level) for _, level in panel.levels],
        "key": "each check, with its range" if any(len(set(point.interval or ())) > 1 for point in points) else "",
        "edits": [x[moment] for moment in edits],
        "labels": _spread([*labels, *((y(level), text, "soft") for text, level in panel.levels)]),
    }
    moves = "; ".join(f"{line.label.lower()} {_course(_values(line), short)}" for line, _ in ends)
    edited = f" The card was last edited on {day(edits[-1])}." if edits else ""
    description = f"Single checks from {day(moments[0])} to {day(moments[-1])}: {moves}.{edited}"
    return PictureBlock(description=description, svg=render_template("chart.svg", FRAME | drawing))


def _course(values: Sequence[float], short: Callable[[float], str]) -> str:
    """Describe a line in words, naming any dip between its ends."""
    first, last, lowest = map(short, (values[0], values[-1], min(values)))
    if len(set(values)) == 1:
        return f"at {first} throughout"
    return f"from {first} to {last}" + ("" if lowest in (first, last) else f", with a low of {lowest}")


def _short(value: float) -> str:
    return f"{value:.1f}" if abs(value) >= 10 or round(value, 1) == value else f"{value:.3g}"


def _values(line: TrendLine) -> list[float]:
    return [point.value for point in line.points if point.value is not None]


def _ticks(values: Sequence[float]) -> list[float]:
    """Return round numbers around the values, spanning enough that noise does not look like a trend."""
    low, high = min(values), max(values)
    reach = max(high - low, abs(high) / 20, 0.01)
    unit = 10 ** math.floor(math.log10(reach / 4))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor * 4 >= reach)
    middle = (low + high) / 2
    first, last = math.floor((middle - reach * 0.55) / step), math.ceil((middle + reach * 0.55) / step)
    ticks = [round(number * step, 9) for number in range(first, last + 1)]
    return [tick for tick in ticks if (tick >= 0 or low < 0) and (tick <= 100 or high > 100)]


def _ticks_from_zero(values: Sequence[float]) -> list[float]:
    high = max(values) or 1
    unit = 10 ** math.floor(math.log10(high / 4))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor * 4 >= high)
    return [round(number * step, 9) for number in range(math.ceil(high / step) + 1)]


def _date_ticks(moments: Sequence[datetime], x: dict[datetime, float]) -> list[tuple[float, str]]:
    same_day = moments[-1] - moments[0] < timedelta(days=1)
    ticks: list[tuple[float, str]] = []
    for moment in reversed(moments):
        if not ticks or ticks[-1][0] - x[moment] >= _DATE_WIDTH:
            ticks.append((x[moment], f"{moment:%H:%M} UTC" if same_day and ticks else day(moment)))
    return ticks


def _series(line: TrendLine, x: dict[datetime, float], y: Scale) -> dict[str, object]:
    """Return a line's path, band and dots for the template. A check that gave no value leaves a gap."""
    path, band, dots = "", "", []
    stretches = [list(points) for known, points in groupby(line.points, lambda point: point.value is not None) if known]
    for stretch in stretches:
        spots = [(x[point.at], y(point.value), point) for point in stretch if point.value is not None]
        # A card's number stands until it is edited, so it is drawn in steps.
        segment = "H{} V{} " if line.role == "headline" else "L{} {} "
        path += f"M{spots[0][0]} {spots[0][1]} " + "".join(segment.format(*spot[:2]) for spot in spots[1:])
        edges = [(x[point.at], *map(y, point.interval)) for point in stretch if point.interval]
        outline = [(at, low) for at, low, _ in edges] + [(at, high) for at, _, high in reversed(edges)]
        band += "M" + " L".join(f"{at} {height}" for at, height in outline) + " Z " if outline else ""
        shown = spots if len(line.points) <= _MAX_DOTS else spots[-1:]
        dots += [(at, height, f"{day(point.at)}: {point.value:g}") for at, height, point in shown]
    return {"role": line.role, "path": path.strip(), "band": band.strip(), "dots": dots}


def _spread(labels: list[tuple[float, str, str]]) -> list[tuple[float, str, str]]:
    """Move the labels apart just enough not to overlap."""
    spread: list[tuple[float, str, str]] = []
    for height, text, role in sorted(labels):
        spread.append((max(height, spread[-1][0] + _LABEL_HEIGHT) if spread else height, text, role))
    below = max(0, spread[-1][0] - FRAME["bottom"]) if spread else 0
    return [(round(height - below, 1), text, role) for height, text, role in spread]
