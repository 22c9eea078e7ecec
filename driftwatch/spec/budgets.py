"""Output budgets that leave a model room to reason. Tokens that it does not use cost nothing."""

ROOMY_BUDGET = 16_384
"""Enough for most reasoning, and no more than most models without it accept."""


def larger_budget(budget: int | None) -> int:
    """The one to try after `budget` cut a reply. None is the provider's own limit."""
    return max(ROOMY_BUDGET, 4 * (budget or 0))
