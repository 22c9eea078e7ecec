"""Draws a comparison's charts: the changes with their intervals, and the reliability diagram."""

from driftwatch.base.text import count, one_line
from driftwatch.compare.result_types import RunComparison
from driftwatch.reports.blocks import PictureBlock
from driftwatch.reports.compare.page_templates import render_template
from driftwatch.stats.calibration import Calibration
from driftwatch.wording.number_text import change_with_interval

_MAX_SLICES = 6


def changes(compared: RunComparison) -> PictureBlock:
    """Draw the change on all items and on the first slices, against the margin."""
    rows = [("All items", compared.change, compared.change_interval)]
    rows += [(one_line(each.name, 30), each.change, each.change_interval) for each in compared.slices[:_MAX_SLICES]]
    extent = 1.1 * max(compared.margin, 1, *(abs(end) for _, _, interval in rows for end in interval))
    values = {"rows": rows, "margin": compared.margin, "x": lambda points: round(220 + 220 * points / extent, 1)}
    names = {"a": one_line(compared.a.name, 22), "b": one_line(compared.b.name, 22)}
    return PictureBlock(
        description=f"The change is {change_with_interval(compared.change, compared.change_interval)}.",
        svg=render_template("changes.svg", values | names),
    )


def reliability(calibration: Calibration) -> PictureBlock:
    bands = (
        f"at {each.confidence:.0%}, {each.passed:.0%} of {count(each.attempts, 'attempt')} passed"
        for each in calibration.bins
    )
    return PictureBlock(
        description=f"By stated confidence: {'; '.join(bands)}.",
        svg=render_template("reliability.svg", {"found": calibration}),
    )
