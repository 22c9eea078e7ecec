"""Pure numbers. docs/scripting.md lists the names here, and docs/checks.md gives their methods."""

from driftwatch.stats.drift import Movement, movement
from driftwatch.stats.paired import compare_paired, holm, mcnemar
from driftwatch.stats.proportions import items_for_zero_failure_bound, pass_at_k, pass_hat_k, wilson, zero_failure_bound

__all__ = [
    "Movement",
    "compare_paired",
    "holm",
    "items_for_zero_failure_bound",
    "mcnemar",
    "movement",
    "pass_at_k",
    "pass_hat_k",
    "wilson",
    "zero_failure_bound",
]
