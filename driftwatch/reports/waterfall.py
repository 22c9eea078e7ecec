"""Draws an explanation as a waterfall from the card's number at the pin to its number now, in SVG and in text."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from driftwatch.base.record import Interval
from driftwatch.base.text import one_line
from driftwatch.reports.blocks import COLOURS
from driftwatch.reports.page_templates import Scale, render_template, scale
from driftwatch.verdict.result import Explanation
from driftwatch.wording.number_text import signed, signed_span

StepRole = Literal["card", "model", "protocol", "unexplained"]

_WIDTH, _LABELS_END, _LEFT, _RIGHT, _ROW = 440, 140, 154, 303, 25
_LABEL_LENGTH = 24
_COLOURS: dict[StepRole, str] = {"card": "headline", "model": "pinned", "protocol": "headline", "unexplained": "soft"}
_COLUMNS = 30


@dataclass(frozen=True)
class WaterfallStep:
    label: str
    role: StepRole
    begin: float
    end: float
    figure: str
    interval: Interval | None = None
    """The interval of the change."""

    @property
    def whisker(self) -> tuple[float, ...]:
        return tuple(self.begin + end for end in self.interval or ())

    @property
    def span(self) -> str:
        return f"({signed_span(self.interval)})" if self.interval else ""


def steps_of(explanation: Explanation, start: float) -> list[WaterfallStep]:
    steps = [WaterfallStep("the card at the pin", "card", start, start, f"{start:.1f}")]

    def add(label: str, role: StepRole, change: float, interval: Interval | None) -> None:
        wide = interval if interval and signed_span(interval) else None
        steps.append(WaterfallStep(one_line(label), role, steps[-1].end, steps[-1].end + change, signed(change), wide))

    for part in explanation.parts:
        label = part.label + ", at most" * part.upper_bound
        add(label, "model" if part.facet == "model" else "protocol", part.effect, part.interval)
    add("unexplained", "unexplained", explanation.unexplained, explanation.unexplained_interval)
    end = start + explanation.headline_change
    return [*steps, WaterfallStep("the card now", "card", end, end, f"{end:.1f}")]


def _scale(steps: Sequence[WaterfallStep], left: float, right: float) -> Scale:
    values = [value for step in steps for value in (step.begin, step.end, *step.whisker)]
    return scale(min(values), max(max(values), min(values) + 1), left, right)


def waterfall_svg(explanation: Explanation, start: float) -> str:
    """Draw the waterfall as an SVG that needs no style sheet. `start` is the card's number at the pin, in points."""
    steps = steps_of(explanation, start)
    x = _scale(steps, _LEFT, _RIGHT)
    rows = [
        {
            "step": step,
            "lines": textwrap.wrap(step.label, _LABEL_LENGTH, max_lines=2, placeholder="…"),
            "y": _ROW * number + _ROW / 2,
            "left": min(x(step.begin), x(step.end)),
            "width": max(round(abs(x(step.end) - x(step.begin)), 1), 1.5),
            "end": x(step.end),
            "whisker": [x(end) for end in step.whisker],
            "colour": COLOURS[_COLOURS[step.role]],
        }
        for number, step in enumerate(steps)
    ]
    frame = {"width": _WIDTH, "height": _ROW * len(steps), "labels_end": _LABELS_END, "row": _ROW}
    return render_template("waterfall.svg", {"rows": rows, "summary": explanation.summary, **frame}).strip()


def waterfall_text(explanation: Explanation, start: float) -> str:
    """Draw the waterfall in ASCII, which every terminal and cron mail can show."""
    steps = steps_of(explanation, start)
    column = _scale(steps, 0, _COLUMNS - 1)
    labels = [one_line(step.label, 2 * _LABEL_LENGTH) for step in steps]
    lines = []
    for label, step in zip(labels, steps, strict=True):
        first, last = sorted(round(column(end)) for end in (step.begin, step.end))
        mark = "<" if step.end < step.begin else "." if step.role == "unexplained" else "#"
        bar = " " * first + (mark * (last - first + 1) if last > first else "|")
        lines.append(f"{label:<{max(map(len, labels))}}  {bar:<{_COLUMNS}} {step.figure:>6}  {step.span}".rstrip())
    return "\n".join(lines)
