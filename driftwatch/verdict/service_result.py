"""Defines what a check found about the service around the scores: its tokens, cost and latency, and its end."""

from collections.abc import Mapping
from datetime import date
from typing import Literal, get_args

from pydantic import AwareDatetime

from driftwatch.base.record import Record

ServiceMeasure = Literal["input_tokens", "output_tokens", "seconds"]
MEASURES: tuple[ServiceMeasure, ...] = get_args(ServiceMeasure)


class ServiceLevel(Record):
    """One measure, per item. A look that asked other items than the baseline is scaled to the baseline's."""

    baseline: float
    latest: float | None
    """That of the latest look alone. Null if it could not be compared."""
    now: float
    """The median of the last few looks."""
    looks: int
    """The number of later looks that could be compared."""
    moved: Literal["up", "down"] | None = None
    """The way in which it has moved materially and lastingly."""
    since: AwareDatetime | None = None
    """The first look of that move."""
    steps: int = 0
    """How often the move has grown as much again since it was found."""


class ServiceCost(Record):
    """The cost of the tokens. Both sides are at today's price, without a discount for cached input."""

    input_price: float
    """Per million tokens, as is `output_price`."""
    output_price: float
    list_price: bool
    baseline: float
    """Per item, as is `now`."""
    now: float
    yearly_items: int
    """The suite's `yearly_volume`, or else the items in 52 full trials."""
    is_volume: bool
    """Whether `yearly_items` is the buyer's own volume."""
    yearly_change: float
    """What `yearly_items` cost now, less what they cost at the baseline."""

    def of(self, values: Mapping[ServiceMeasure, float | None]) -> float | None:
        """Return the cost of an item with these tokens, or None if they are not known."""
        sent, generated = values.get("input_tokens"), values.get("output_tokens")
        return round((sent * self.input_price + generated * self.output_price) / 1e6, 9) if sent and generated else None


class ServiceResult(Record):
    at: AwareDatetime
    """The time of the latest look."""
    input_tokens: ServiceLevel | None = None
    output_tokens: ServiceLevel | None = None
    """Reasoning is included."""
    seconds: ServiceLevel | None = None
    """The latency of a typical item: the geometric mean."""
    cost: ServiceCost | None = None
    """Null without a price or token counts."""

    @property
    def levels(self) -> dict[ServiceMeasure, ServiceLevel]:
        return {name: level for name in MEASURES if (level := getattr(self, name))}

    @property
    def moves(self) -> dict[ServiceMeasure, ServiceLevel]:
        return {name: level for name, level in self.levels.items() if level.moved}


class ServicePoint(Record):
    """One look's own figures, per item. Each is null where it is not known."""

    at: AwareDatetime
    input_tokens: float | None = None
    output_tokens: float | None = None
    seconds: float | None = None
    cost: float | None = None
    """At the price of the last check, so that an edit of the price does not look like a change."""
    other_model_percent: float | None = None


class Retirement(Record):
    endpoint: str
    model: str | None
    """The endpoint's `model`, as driftwatch.yaml writes it."""
    day: date | None
    """The day of shutdown. Null if the API gives none."""
    source: Literal["catalogue", "replies"] | None

    def day_at(self, endpoint: str | None) -> date | None:
        return self.day if endpoint == self.endpoint else None
