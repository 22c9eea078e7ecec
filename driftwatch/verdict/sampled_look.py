"""Defines what a result says of a sampled look."""

from typing import Literal

from pydantic import AwareDatetime

from driftwatch.base.record import Record

Trigger = Literal["scores", "slice", "model"]

# With more than this share of its results missing, a sample does not count as that week's look.
_OUTAGE = 0.2


class SampledLook(Record):
    """A look at some of a suite's items. No figure of the suite rests on it."""

    run: str
    at: AwareDatetime
    items: int
    share: float
    """The per cent of a full trial's tokens that those items usually take."""
    missing: int = 0
    """The items that got no result."""
    repeated: int = 0
    """The items whose replies a cache gave again."""
    stopped: bool = False
    """Whether an outage or a spending cap stopped it."""
    trigger: Trigger | None = None
    """Why it called for a full look: the scores, those of a gate's slice, or another model in the replies."""

    @property
    def failed(self) -> bool:
        """Whether too little was answered for it to count as a look."""
        return self.stopped or self.missing + self.repeated > _OUTAGE * self.items
