"""Whether a judge still grades old replies as it did at the pin."""

from typing import Literal

from driftwatch.base.record import Record


class JudgeCheck(Record):
    state: Literal["steady", "drifted", "unknown"]
    summary: str
    change: float | None = None
    """In points, on the replies that were graded again."""
    replies: int = 0
    """How many those were."""
    may_explain: bool = False
    """No drift is shown, but the judge's change could account for the suite's drop."""
