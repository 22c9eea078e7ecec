"""Statistics on arrays of item scores, with no file, network or clock. The names below are public API.

A suite's trials form a `series`. `changes` finds its change points, `levels` estimates the score since the last,
`confirmation` asks whether other days bear that out, and `drift` classifies the movement.
docs/statistics.md describes the method.
"""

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
