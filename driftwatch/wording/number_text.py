"""Formats scores, changes and intervals, so that the terminal, alerts and reports all print them alike."""

from driftwatch.base.record import Interval


def figure(value: float) -> str:
    """Format a number of a card or clause, with all its digits and at least one decimal."""
    return str(round(float(value), 9))


def signed(points: float) -> str:
    return f"{round(points, 1) + 0.0:+.1f}"


def span(interval: Interval) -> str:
    return f"{interval[0]:.1f} to {interval[1]:.1f}"


def signed_span(interval: Interval) -> str:
    """Return "-1.0 to +2.0", or nothing where the interval has no width to show."""
    low, high = map(signed, interval)
    return "" if low == high else f"{low} to {high}"


def change_with_interval(change: float, interval: Interval) -> str:
    ends = signed_span(interval)
    return f"{signed(change)} points" + (f" (95% interval {ends})" if ends else "")


def score_with_interval(score: float, interval: Interval) -> str:
    """Format a score with its interval, of which there is none where the trials agree item for item."""
    return f"{score:.1f}" + ("" if interval[0] == interval[1] else f" (95% interval {span(interval)})")
