"""Draws a panel as a self-contained SVG for HTML and PDF. It holds numbers and our own words, never a card's text."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import groupby

from driftwatch.base.templates import render
from driftwatch.base.text import day
from driftwatch.reports.blocks import PictureBlock
from driftwatch.reports.clause.trends import Panel, TrendLine, TrendPoint
from driftwatch.reports.palette import COLOURS

FRAME = {"width": 440, "height": 158, "left": 36, "right": 352, "top": 18, "bottom": 136}
_LABEL_HEIGHT = 13
_DATE_WIDTH = 90
_MAX_DOTS = 30

Scale = Callable[[float], float]


@dataclass(frozen=True)
class ChartSeries:
    role: str
    path: str
    band: str
    dots: list[tuple[float, float, str]]


def chart_of(panel: Panel, moments: Sequence[datetime], edits: Sequence[datetime]) -> PictureBlock:
    """Draw a panel. `moments` are the checks of all the clause's panels, and `edits` those that saw the card edited."""
    points = [point for line in panel.lines for point in line.points if point.value is not None]
    values = [end for point in points for end in (point.value, *(point.interval or ())) if end is not None]
    ticks = _ticks([*values, *dict(panel.levels).values()])
    x, y = _time_axis(moments), _scale(ticks[0], ticks[-1], FRAME["bottom"], FRAME["top"])
    ends = [(line, known[-1]) for line in panel.lines if (known := _values(line))]
    labels = [(y(value), f"{line.label} {_short(line.now)}".strip(), line.role) for line, value in ends]
    drawing = {
        "lines": [_series(line, x, y) for line in panel.lines],
        "y_ticks": [(y(tick), f"{tick:g}") for tick in ticks],
        "x_ticks": _date_ticks(moments, x),
        "levels": [y(level) for _, level in panel.levels],
        "key": "each check, with its range" if any(len(set(point.interval or ())) > 1 for point in points) else "",
        "edits": [x[moment] for moment in edits],
        "labels": _spread([*labels, *((y(level), text, "soft") for text, level in panel.levels)]),
    }
    moves = "; ".join(f"{line.label.lower()} {_course(_values(line))}" for line, _ in ends)
    edited = f" The card was last edited on {day(edits[-1])}." if edits else ""
    return PictureBlock(
        description=f"Single checks from {day(moments[0])} to {day(moments[-1])}: {moves}.{edited}",
        svg=render("driftwatch.reports", "chart.svg", FRAME | drawing | {"colours": COLOURS}),
    )


def _course(values: Sequence[float]) -> str:
    """Describe a line in words, naming any dip between its ends."""
    first, last, lowest = map(_short, (values[0], values[-1], min(values)))
    if len(set(values)) == 1:
        return f"at {first} throughout"
    return f"from {first} to {last}" + ("" if lowest in (first, last) else f", with a low of {lowest}")


def _short(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:.1f}" if abs(value) >= 10 or round(value, 1) == value else f"{value:.3g}"


def _values(line: TrendLine) -> list[float]:
    return [point.value for point in line.points if point.value is not None]


def _scale(low: float, high: float, start: float, end: float) -> Scale:
    return lambda value: round(start + (end - start) * ((value - low) / (high - low) if high > low else 0.5), 1)


def _time_axis(moments: Sequence[datetime]) -> dict[datetime, float]:
    position = _scale(moments[0].timestamp(), moments[-1].timestamp(), FRAME["left"] + 8, FRAME["right"] - 6)
    return {moment: position(moment.timestamp()) for moment in moments}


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


def _date_ticks(moments: Sequence[datetime], x: dict[datetime, float]) -> list[tuple[float, str]]:
    same_day = moments[-1] - moments[0] < timedelta(days=1)
    ticks: list[tuple[float, str]] = []
    for moment in reversed(moments):
        if not ticks or ticks[-1][0] - x[moment] >= _DATE_WIDTH:
            ticks.append((x[moment], f"{moment:%H:%M} UTC" if same_day and ticks else day(moment)))
    return ticks


def _stretches(line: TrendLine) -> Iterator[list[TrendPoint]]:
    """Split a line where a check gave no value, which leaves a gap."""
    return (list(points) for known, points in groupby(line.points, lambda point: point.value is not None) if known)


def _series(line: TrendLine, x: dict[datetime, float], y: Scale) -> ChartSeries:
    path, band, dots = "", "", []
    for stretch in _stretches(line):
        spots = [(x[point.at], y(point.value), point) for point in stretch if point.value is not None]
        # A card's number stands until it is edited, so it is drawn in steps.
        segment = "H{} V{} " if line.role == "headline" else "L{} {} "
        path += f"M{spots[0][0]} {spots[0][1]} " + "".join(segment.format(*spot[:2]) for spot in spots[1:])
        edges = [(x[point.at], *map(y, point.interval)) for point in stretch if point.interval]
        outline = [(at, low) for at, low, _ in edges] + [(at, high) for at, _, high in reversed(edges)]
        band += "M" + " L".join(f"{at} {height}" for at, height in outline) + " Z " if outline else ""
        shown = spots if len(line.points) <= _MAX_DOTS else spots[-1:]
        dots += [(at, height, f"{day(point.at)}: {point.value:g}") for at, height, point in shown]
    return ChartSeries(line.role, path.strip(), band.strip(), dots)


def _spread(labels: list[tuple[float, str, str]]) -> list[tuple[float, str, str]]:
    """Move the labels apart just enough not to overlap."""
    spread: list[tuple[float, str, str]] = []
    for height, text, role in sorted(labels):
        spread.append((max(height, spread[-1][0] + _LABEL_HEIGHT) if spread else height, text, role))
    below = max(0, spread[-1][0] - FRAME["bottom"]) if spread else 0
    return [(round(height - below, 1), text, role) for height, text, role in spread]
