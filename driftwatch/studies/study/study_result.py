"""The JSON records of a study. There is no composite score: scores of different protocols are never averaged."""

from typing import Literal

from pydantic import AwareDatetime

from driftwatch.base.record import Interval, Record

Conclusion = Literal["lower", "higher", "equivalent", "undecided"]


class CellScore(Record):
    endpoint: str
    scaffold: str
    protocol: str
    format: str
    items: int
    missing: int
    score: float
    """Confirmed passes over all the items."""
    run: str | None


class Contrast(Record):
    """A scaffold against the reference, or the open-ended format against the written one. Null is "pooled"."""

    factor: Literal["scaffold", "format"]
    endpoint: str | None
    scaffold: str | None
    protocol: str | None
    format: str | None
    items: int
    change: float
    interval: Interval
    p_value: float
    """The p-value, adjusted by Holm's method among the contrasts of this factor that pool alike."""
    equivalent: bool
    conclusion: Conclusion
    nnh: int | None
    """Items for one more failure; negative for one failure fewer. Null where the interval includes zero."""


class FormatShare(Record):
    """The per cent of a scaffold's loss that goes when the options cannot be lost. It may lie outside 0 to 100."""

    scaffold: str
    endpoint: str | None
    shown_by: Literal["map_reduce_options", "open_ended"]
    loss: float
    share: float
    interval: Interval


class OppositeEffects(Record):
    """The endpoints that clearly gain, and those that clearly lose, from one scaffold on the same items."""

    scaffold: str
    protocol: str
    format: str
    gains: dict[str, float]
    losses: dict[str, float]


class Generalizability(Record):
    value: float
    interval: Interval


class StudyResult(Record):
    id: str
    digest: str | None = None
    """The plan's digest. Null for a file of counts."""
    fixed_at: AwareDatetime | None = None
    margin: float
    alpha: float
    paired: bool
    reference: str
    cells: tuple[CellScore, ...]
    contrasts: tuple[Contrast, ...]
    """The contrasts of single cells."""
    pooled: tuple[Contrast, ...]
    """The contrasts over all endpoints and protocols, and then for each endpoint and each protocol."""
    format_shares: tuple[FormatShare, ...]
    opposite: tuple[OppositeEffects, ...]
    variance_shares: dict[str, float]
    """The per cent of the variance of single items' scores that each factor accounts for."""
    g: Generalizability | None
    """The G coefficient. Null without a full grid of at least two endpoints, scaffolds and protocols."""
    caveats: tuple[str, ...] = ()
    gaps: tuple[str, ...] = ()
    """What could not be measured."""
    requests: int = 0
    cost: float | None = None
    list_price: bool = False
