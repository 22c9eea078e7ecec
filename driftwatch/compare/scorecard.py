"""Computes a memo's weighted scorecard and monthly costs, and the values at which the winner would change."""

from collections.abc import Iterator, Sequence

from driftwatch.compare.result_types import MonthlyCost, RunComparison, RunMetrics, ScorecardRow, TippingPoint
from driftwatch.spec.assumptions import Assumptions, Criterion, OwnCosts

Scorecard = Sequence[ScorecardRow]


def monthly_cost(side: RunMetrics, own: OwnCosts, assumptions: Assumptions) -> MonthlyCost | None:
    """Return a side's monthly cost, or None without a volume or without a price in the memo's currency."""
    volume, costs = assumptions.volume, assumptions.costs
    price = own.per_request if own.per_request is not None else side.cost.per_request if side.cost else None
    list_price = own.per_request is None and bool(side.cost and side.cost.list_price)
    if volume is None or price is None or (list_price and not costs.in_dollars):
        return None
    accepted = volume * side.counts["passed"] / side.counts["scheduled"]
    parts = {
        "requests": volume * price,
        "failures": (volume - accepted) * costs.per_failure,
        "fixed": costs.shared + own.monthly,
        "one_off": own.one_off / costs.months,
    }
    total = sum(parts.values())
    return MonthlyCost(
        per_request=price,
        measured=own.per_request is None,
        list_price=list_price,
        **{name: round(amount, 9) for name, amount in parts.items()},
        total=round(total, 9),
        per_1000_accepted=round(1000 * total / accepted, 9) if accepted else None,
    )


def scorecard(
    compared: RunComparison, assumptions: Assumptions, costs: Sequence[MonthlyCost | None]
) -> tuple[ScorecardRow, ...]:
    sides, rows = (compared.a, compared.b), []
    measures: dict[Criterion, Sequence[float | None]] = {
        "quality": [side.score for side in sides],
        "cost": _score_lowest([cost.total if cost else None for cost in costs]),
        "latency": _score_lowest([side.latency.p95 if side.latency else None for side in sides]),
        "stability": [side.stability.steady if side.stability else None for side in sides],
        "preference": _preference(compared),
    }
    for criterion, share in assumptions.shares().items():
        current, candidate = measures[criterion]
        weight = round(100 * share, 9)
        rows.append(ScorecardRow(criterion=criterion, weight=weight, current=current, candidate=candidate))
    return tuple(rows)


def _score_lowest(amounts: Sequence[float | None]) -> Sequence[float | None]:
    """Score amounts of which less is better: 100 for the smallest, and 50 for twice that."""
    known = [amount for amount in amounts if amount is not None]
    if len(known) < len(amounts):
        return [None] * len(amounts)
    return [round(100 * min(known) / amount, 9) if amount else 100.0 for amount in known]


def _preference(compared: RunComparison) -> Sequence[float | None]:
    pairwise = compared.pairwise
    if pairwise is None or not (judged := len(pairwise.a_wins) + len(pairwise.b_wins) + pairwise.ties):
        return [None, None]
    return [100 * (len(wins) + pairwise.ties / 2) / judged for wins in (pairwise.a_wins, pairwise.b_wins)]


def unmeasured(rows: Scorecard) -> list[Criterion]:
    return [row.criterion for row in rows if row.current is None or row.candidate is None]


def totals(rows: Scorecard) -> tuple[float, float] | tuple[None, None]:
    if unmeasured(rows):
        return None, None
    current = sum(row.weight * (row.current or 0) for row in rows) / 100
    return round(current, 9), round(current + lead(rows), 9)


def lead(rows: Scorecard) -> float:
    """Return the candidate's lead on these rows, in points of the total."""
    return round(sum(row.weight * ((row.candidate or 0) - (row.current or 0)) for row in rows) / 100, 9)


def tipping_points(rows: Scorecard, costs: Sequence[MonthlyCost | None], volume: int | None) -> Iterator[TippingPoint]:
    current, candidate = costs
    if not unmeasured(rows):
        yield from _weight_tipping_points(rows)
    if not (current and candidate and volume):
        return
    levels = {"scorecard": _break_even_cost(rows, current.total), "monthly_cost": current.total}
    for on, total in levels.items():
        if total is not None and (price := candidate.per_request + (total - candidate.total) / volume) >= 0:
            yield _point("costs.candidate.per_request", on, candidate.per_request, price)
    saved = (current.requests + current.failures - candidate.requests - candidate.failures) / volume
    added = candidate.fixed + candidate.one_off - current.fixed - current.one_off
    if saved * added > 0:
        yield _point("volume", "monthly_cost", volume, added / saved)


def _weight_tipping_points(rows: Scorecard) -> Iterator[TippingPoint]:
    """Yield the weights at which the totals are level. As one weight moves, the others keep their proportions."""
    for row in rows:
        own, rest = lead([row]), lead([other for other in rows if other is not row])
        if own * rest < 0:
            own, rest = own / row.weight, rest / (100 - row.weight)
            yield _point(f"weights.{row.criterion}", "scorecard", row.weight, 100 * rest / (rest - own))


def _break_even_cost(rows: Scorecard, current: float) -> float | None:
    """Return the candidate's monthly cost at which the totals are level."""
    weight = next((row.weight for row in rows if row.criterion == "cost"), None)
    if weight is None or unmeasured(rows) or not current:
        return None
    needed = -lead([row for row in rows if row.criterion != "cost"]) / weight
    if abs(needed) >= 1:
        return None
    return current * (1 - needed) if needed >= 0 else current / (1 + needed)


def _point(assumption: str, on: str, now: float, level_at: float) -> TippingPoint:
    return TippingPoint(assumption=assumption, on=on, now=now, level_at=round(level_at, 12))
