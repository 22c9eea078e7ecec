"""One page of answers, sections and charts. The terminal shows the same, without the charts and the appendix."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from driftwatch.base.record import Interval
from driftwatch.base.text import one_line
from driftwatch.reports.blocks import BulletsBlock, PictureBlock, Section, Tone
from driftwatch.reports.page_templates import Scale, render_template, scale
from driftwatch.wording.number_text import signed

_ROW, _LABEL_HEIGHT = 22, 13
_MIN_RANGE = 10


@dataclass(frozen=True)
class AnswerSheet:
    title: str
    byline: str
    tone: Tone
    answers: dict[str, str]
    """The answer to each of the page's questions."""
    sections: Sequence[Section]
    appendix: Sequence[Section]
    glossary: str

    def as_html(self) -> bytes:
        return render_template("studies.html", {"sheet": self}).encode()


def bullet_section(title: str, lines: Sequence[str]) -> list[Section]:
    """Return a section of bullets, or none if there are no lines."""
    return [Section(title=title, blocks=(BulletsBlock(items=tuple(lines)),))] if lines else []


class EffectBar(NamedTuple):
    label: str
    effect: float
    interval: Interval
    tone: Tone


class Curve(NamedTuple):
    label: str
    colour: str
    points: Sequence[tuple[float, float]]


def _axis(
    low: float, high: float, start: float, end: float, min_step: float = 0
) -> tuple[list[tuple[float, str]], Scale]:
    """Return the places and labels of round ticks that enclose the range, and a function that places a value."""
    extent = max(high - low, 1.0)
    unit = 10.0 ** math.floor(math.log10(extent / 6))
    step = max(next(unit * factor for factor in (1, 2, 5, 10) if unit * factor * 6 >= extent), min_step)
    first = math.floor(low / step)
    ticks = [round(number * step, 9) + 0.0 for number in range(first, max(math.ceil(high / step), first + 1) + 1)]
    place = scale(ticks[0], ticks[-1], start, end)
    return [(place(tick), f"{tick:g}") for tick in ticks], place


def effects_chart(bars: Sequence[EffectBar], margin: float) -> PictureBlock:
    """Draw each effect with its interval, over a shaded band for the margin."""
    width, left, right = 900, 360, 835
    ends = [-margin, margin, *(end for bar in bars for end in bar.interval)]
    ticks, x = _axis(min(ends), max(ends), left, right)
    rows = [
        {"label": one_line(bar.label, 56), "y": _ROW * (number + 0.5), "x": x(bar.effect), "tone": bar.tone}
        | {"low": x(bar.interval[0]), "high": x(bar.interval[1]), "figure": signed(bar.effect)}
        for number, bar in enumerate(bars)
    ]
    values = {"rows": rows, "ticks": ticks, "band": (x(-margin), x(margin))}
    frame = {"width": width, "left": left, "bottom": _ROW * len(bars)}
    description = "; ".join(f"{bar.label}: {signed(bar.effect)}" for bar in bars)
    return PictureBlock(description=description, svg=render_template("effects.svg", {**values, **frame}))


def curves_chart(curves: Sequence[Curve], axis: str) -> PictureBlock:
    width, left, right, top, bottom = 440, 36, 345, 10, 170
    xs, ys = zip(*(point for curve in curves for point in curve.points), strict=True)
    x_ticks, x = _axis(min(xs), max(xs), left + 6, right, min_step=1)
    y_ticks, y = _axis(max(min(min(ys) - 1, max(ys) - _MIN_RANGE), 0), max(ys), bottom, top, min_step=1)
    lines, lowest = [], -math.inf
    for curve in sorted(curves, key=lambda curve: -curve.points[-1][1]):
        spots = [(x(across), y(up)) for across, up in curve.points]
        lowest = max(spots[-1][1], lowest + _LABEL_HEIGHT)
        # Where another curve goes on from this one's end, the label stands below that.
        below = _LABEL_HEIGHT * (curve.points[-1][0] < max(xs) and lowest == spots[-1][1])
        lines.append({"label": curve.label, "colour": curve.colour, "spots": spots, "label_at": lowest + below})
    frame = {"width": width, "left": left, "right": right, "bottom": bottom, "axis": axis}
    svg = render_template("curves.svg", {"lines": lines, "x_ticks": x_ticks, "y_ticks": y_ticks, **frame})
    return PictureBlock(description=f"By {axis}: {'; '.join(curve.label for curve in curves)}", svg=svg)
