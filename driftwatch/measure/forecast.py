"""What pins and checks will cost, and what they can detect. Nothing is sent or stored."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache, partial

from driftwatch.measure.baselines import baseline_look, edits, pin_of, plan_from
from driftwatch.measure.cases import Case, open_cases
from driftwatch.measure.estimates import estimate, estimate_regrade
from driftwatch.measure.judges import SAMPLE_ITEMS
from driftwatch.reproduce.plan import Plan, prepare
from driftwatch.spec.clause import Suite
from driftwatch.spec.lock import read_lock
from driftwatch.spec.workspace import Workspace
from driftwatch.verdict.evidence import terms_of
from driftwatch.verdict.result import ClauseResult, Summary
from driftwatch.verdict.suite_power import Outlook, outlook


@dataclass(frozen=True)
class Spend:
    requests: int
    cost: float | None
    """If every reply used its whole output budget. None where the endpoint has no price."""


@dataclass(frozen=True)
class Forecast:
    clause: str
    protocol: str
    endpoint: str
    digest: str
    items: int
    pinned: bool
    baseline: Spend
    quiet_check: Spend
    largest_check: Spend
    quiet_year: Spend
    outlook: Outlook


def forecast(
    workspace: Workspace, ids: Sequence[str], now: datetime, wanted_drop: float | None = None
) -> tuple[list[Forecast], Summary]:
    """The summary holds the clauses, with no verdict but their problems."""
    cases, broken = open_cases(workspace, read_lock(workspace.root), ids, now)
    shared, forecasts = cache(partial(prepare, workspace.root)), []
    for case in cases:
        for suite in case.clause.suites:
            with case.alone():
                forecasts.append(_forecast(workspace, case, suite, shared, wanted_drop))
    clauses = [
        ClauseResult(id=case.clause.id, vendor=case.clause.contract.vendor, problems=tuple(case.evidence.problems))
        for case in cases
    ]
    return forecasts, Summary(clauses=(*clauses, *broken))


def _forecast(
    workspace: Workspace, case: Case, suite: Suite, shared: Callable[[str], Plan], wanted_drop: float | None
) -> Forecast:
    plan, trials = plan_from(workspace.root, case, suite, shared), case.clause.trials
    endpoint, pin = case.evidence.release.endpoint or "", pin_of(case, suite, plan)
    baseline = baseline_look(pin) if pin and not edits(pin, plan) else None

    sample = plan.narrowed({item.id for item in plan.items[:SAMPLE_ITEMS]}) if plan.protocol.rubric else None

    def spend(trials: int, checks: int = 0) -> Spend:
        """Of the pin, or of so many checks, each of which also has a judge grade its sample again."""
        loads = [estimate(workspace, plan, endpoint, trials)]
        loads += [estimate_regrade(workspace, sample, 1)] if sample and checks else []
        cost = None if loads[0].cost is None else round(sum(load.cost or 0 for load in loads) * (checks or 1), 9)
        return Spend(sum(load.requests for load in loads) * (checks or 1), cost)

    return Forecast(
        clause=case.clause.id,
        protocol=suite.protocol,
        endpoint=endpoint,
        digest=plan.digest,
        items=len(plan.items),
        pinned=baseline is not None,
        baseline=spend(trials.baseline),
        quiet_check=spend(trials.check, 1),
        largest_check=spend(trials.max, 1),
        quiet_year=spend(trials.check, 52),
        outlook=outlook(
            baseline,
            len(plan.items),
            terms_of(suite),
            per_check=trials.check,
            most=trials.max,
            baseline_trials=trials.baseline,
            wanted_drop=wanted_drop,
        ),
    )


def total(forecasts: Sequence[Forecast], part: Callable[[Forecast], Spend]) -> Spend:
    """Clauses that share an endpoint and a digest share the run, so it counts once."""
    smallest_first = sorted(forecasts, key=lambda one: part(one).requests)
    runs = {(one.endpoint, one.digest): part(one) for one in smallest_first}.values()
    costs = [run.cost for run in runs if run.cost is not None]
    return Spend(sum(run.requests for run in runs), round(sum(costs), 9) if len(costs) == len(runs) else None)
