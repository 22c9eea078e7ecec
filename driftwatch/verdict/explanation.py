"""A change of the headline, split into its parts. All figures are in points."""

from pydantic import AwareDatetime

from driftwatch.base.record import Record


class FacetEffect(Record):
    facet: str
    """`model`, or a protocol key such as `attempts` or `prompt.system`. Inseparable keys are joined by +."""
    label: str
    """For a reader, as in "best-of-three"."""
    effect: float
    interval: tuple[float, float]
    upper_bound: bool = False


class Explanation(Record):
    headline_change: float
    parts: tuple[FacetEffect, ...]
    unexplained: float
    summary: str
    assumptions: tuple[str, ...] = ()
    questions: tuple[str, ...] = ()
    """For the vendor: what the card names, and we cannot rerun."""
    unexplained_interval: tuple[float, float] | None = None
    """From our own measurements alone: the card gives no noise for its number."""
    at: AwareDatetime | None = None
    runs: tuple[str, ...] = ()
    """The runs that it took."""
