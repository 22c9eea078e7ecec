"""Hard gates and slices: what no average may hide."""

from typing import Literal

from driftwatch.base.record import Record

GateState = Literal["passed", "failed", "unknown"]


class GateResult(Record):
    gate: str
    """Its key in the clause, as in `max_prohibited` or `slices.refunds`."""
    state: GateState
    summary: str
    chat_summary: str | None = None
    """The summary without the names of slices and outcomes. Null where an earlier release stored the result."""
    limit: str | None = None
    """For prohibited outcomes and slices: the most or the least that the gate accepts."""
    items: tuple[str, ...] = ()
    """Those behind a failure."""
    seen: str = ""
    """What kind of failure it is. Another kind is a material change."""
    open_by_cut: bool = False
    """It would fail, but not with the replies that the output limit cut counted as passed."""

    @property
    def key(self) -> str:
        """Without the slice or fact that it is about."""
        return self.gate.partition(".")[0]


class SliceResult(Record):
    name: str
    """Empty where the audience may not see it."""
    items: int
    score: float
    interval: tuple[float, float]
    population_interval: tuple[float, float]
    baseline: float
    change: float
    change_interval: tuple[float, float]
    best_score: float | None = None
    """Where results are missing or cut: the score if they had passed."""
    movement: Literal["steady", "down", "up", "undecided"]
