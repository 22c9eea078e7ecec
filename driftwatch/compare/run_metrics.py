"""Measures one run of a comparison by itself: its score, stability, latency, cost and calibration."""

import numpy as np

from driftwatch.compare.result_types import Latency, RunCost, RunMetrics, Stability
from driftwatch.measure.runs.stored_run import StoredAttempt
from driftwatch.reproduce.records import STATUSES
from driftwatch.stats.calibration import Calibration, calibration
from driftwatch.stats.scores import confirmed_score, points, population_interval
from driftwatch.store.runs import Run


def metrics_of(run: Run, name: str, attempts: dict[str, list[StoredAttempt]]) -> RunMetrics:
    flat = [attempt for of_item in attempts.values() for attempt in of_item]
    prohibited = {item: {kind for each in of_item for kind in each.prohibited} for item, of_item in attempts.items()}
    return RunMetrics(
        name=name,
        run=run.id,
        endpoint=run.endpoint,
        model=run.model or next(iter(run.served_models), None),
        protocol=run.protocol,
        digest=run.digest,
        imported=run.settings.imported,
        at=run.at,
        trials=run.trials,
        score=confirmed_score(run.scores),
        population_interval=population_interval(run.scores),
        counts=run.counts.as_dict(),
        prohibited={item: tuple(sorted(kinds)) for item, kinds in prohibited.items() if kinds},
        stability=_stability(run),
        latency=None if run.settings.api == "replay" else _latency(flat),
        cost=_cost(run, flat),
        calibration=_calibration(attempts),
    )


def _stability(run: Run) -> Stability | None:
    passed, failed = ((run.statuses == STATUSES.index(status)).sum(axis=0) for status in ("passed", "failed"))
    if not (repeated := int((passed + failed > 1).sum())):
        return None
    flipped = tuple(run.items[column] for column in np.flatnonzero(passed * failed))
    return Stability(
        trial_scores=tuple(map(confirmed_score, run.scores)),
        steady=points(1 - len(flipped) / repeated),
        flipped=flipped,
    )


def _latency(attempts: list[StoredAttempt]) -> Latency | None:
    seconds = [each.latency for each in attempts if each.status != "system_error" and each.latency is not None]
    if not any(seconds):
        return None
    p50, p95 = np.percentile(seconds, (50, 95), method="inverted_cdf").round(6).tolist()
    return Latency(attempts=len(seconds), p50=p50, p95=p95)


def _cost(run: Run, attempts: list[StoredAttempt]) -> RunCost | None:
    """Return the cost, averaged over attempts that have one, so that a failed call makes no run look cheaper."""
    if not (costs := [each.cost for each in attempts if each.cost is not None]):
        return None
    total, accepted = sum(costs), run.counts.passed
    return RunCost(
        total=round(total, 12),
        per_request=round(total / len(costs) * run.settings.samples, 12),
        per_1000_accepted=round(1000 * total / accepted, 9) if accepted else None,
        list_price=run.endpoint in run.settings.list_priced,
    )


def _calibration(attempts: dict[str, list[StoredAttempt]]) -> Calibration | None:
    stated = [
        (each.outcome.confidence, each.status == "passed", number)
        for number, of_item in enumerate(attempts.values())
        for each in of_item
        if each.outcome.confidence is not None and each.status in ("passed", "failed")
    ]
    return calibration(*zip(*stated, strict=True)) if stated else None
