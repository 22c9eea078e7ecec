"""`--dry-run` of `pin` and `check`: what they will cost, and what they can detect. Nothing is sent or stored."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache, partial

from driftwatch.measure.clauses.cases import Case, Failures, open_cases
from driftwatch.measure.runs.estimates import EstimateBasis, estimate, estimate_regrade, least_reliable
from driftwatch.measure.runs.past_usage import PastUsage, open_past_usage
from driftwatch.measure.snapshots.headline_claims import require_headline_pin
from driftwatch.measure.suites.baselines import as_pinned, baseline_look, pin_of, plan_from
from driftwatch.measure.suites.edits import edits, require_unedited, user_edits
from driftwatch.measure.suites.gate_evidence import require_fitting_terms
from driftwatch.measure.suites.judge_checks import SAMPLE_ITEMS
from driftwatch.measure.suites.sampled_looks import gated_slices, never_sampled
from driftwatch.reproduce.plan import Plan, prepare
from driftwatch.spec.clause import Suite
from driftwatch.spec.lock import HEADLINE, Lock, SuitePin, read_lock
from driftwatch.spec.workspace import Workspace
from driftwatch.store.locks import Shard, in_shard
from driftwatch.store.store import Store
from driftwatch.verdict.evidence import terms_of
from driftwatch.verdict.result import ClauseResult, Summary
from driftwatch.verdict.suite.due import BASELINE_DAYS
from driftwatch.verdict.suite.look_history import Look
from driftwatch.verdict.suite.power import BaselineLimits, DetectionPower, detection_power, looks_a_year
from driftwatch.verdict.suite.sampling import NeverSampled
from driftwatch.wording.suite_text import with_warnings

_SHARES = (100.0, 25.0, 10.0)
# A sample is recommended if it still finds a drop this many times the smallest that full looks find.
_ACCEPTED_LOSS = 1.5


@dataclass(frozen=True)
class Spend:
    requests: int
    cost: float | None
    """None if the endpoint has no price."""
    list_price: bool = False
    basis: EstimateBasis = "assumed"


@dataclass(frozen=True)
class SampleChoice:
    """One value of `trials.sample`. The choices of a suite share their `wanted_drop`, so that their weeks compare."""

    sample: float
    quiet_year: Spend
    outlook: DetectionPower


@dataclass(frozen=True)
class Forecast:
    """The costs of one clause's suite, and the smallest drop that it can detect."""

    clause: str
    protocol: str
    endpoint: str
    digest: str
    items: int
    pinned: bool
    baseline: Spend
    baseline_days: Spend
    """The full looks on the first days after the pin, which `quiet_year` leaves out."""
    quiet_check: Spend
    largest_check: Spend
    quiet_year: Spend
    outlook: DetectionPower
    sample: float
    """The per cent of a trial's tokens that a quiet check takes."""
    never_sampled: NeverSampled | None
    choices: tuple[SampleChoice, ...]
    recommended: float


def forecast(
    workspace: Workspace,
    ids: Sequence[str],
    now: datetime,
    wanted_drop: float | None = None,
    *,
    may_be_edited: Callable[[str], bool] = lambda part: False,
) -> tuple[list[Forecast], Summary]:
    """Return a forecast for each suite, and a summary with the clauses' problems but no verdicts.

    An edit since the pin is a problem, as in the job itself, unless `may_be_edited` allows it for that part.
    """
    cases, broken = open_cases(workspace, read_lock(workspace.root), ids, now)
    shared, forecasts, failed = cache(partial(prepare, workspace.root)), [], Failures()
    with open_past_usage(workspace) as past:
        for case in cases:
            if case.clause.headline and case.pin.headline and not may_be_edited(HEADLINE):
                with failed.catch(case):
                    require_headline_pin(case, case.clause.headline)
            for suite in case.clause.suites:
                with failed.catch(case):
                    plan, baseline = plan_from(workspace.root, case, suite, shared), None
                    require_fitting_terms(case, suite, plan)
                    if pin := pin_of(case, suite, plan):
                        changed = _edits(workspace, case, pin, pinned := as_pinned(plan, pin))
                        require_unedited(case, suite, {} if may_be_edited(suite.protocol) else changed)
                        plan, baseline = (plan, None) if changed else (pinned, baseline_look(pin))
                    forecasts.append(_forecast(workspace, past, case, suite, plan, baseline, wanted_drop))
    clauses = [
        ClauseResult(id=case.id, vendor=case.clause.contract.vendor, problems=tuple(failed.get(case.id, ())))
        for case in cases
    ]
    return forecasts, Summary(clauses=(*clauses, *broken))


def clauses_in_shard(workspace: Workspace, ids: Sequence[str], shard: Shard, now: datetime) -> list[str]:
    """Return the ids of the clauses that the shard would check, without opening the store."""
    cases, broken = open_cases(workspace, Lock(), ids, now)
    keys = {case.id: case.shard_key for case in cases} | {result.id: result.id for result in broken}
    return [name for name, key in keys.items() if in_shard(shard, key)]


def _edits(workspace: Workspace, case: Case, pin: SuitePin, plan: Plan) -> dict[str, str]:
    """Return the user's edits. The store is opened only if the lock alone cannot show that there are none."""
    if not (plan.grows or edits(pin, plan)):
        return {}
    with Store.open(workspace) as store, store.read() as session:
        return user_edits(session, case, pin, plan)


def _forecast(
    workspace: Workspace,
    past: PastUsage,
    case: Case,
    suite: Suite,
    plan: Plan,
    baseline: Look | None,
    wanted_drop: float | None,
) -> Forecast:
    endpoint, terms = case.endpoint, terms_of(suite)
    never = never_sampled(workspace, case, suite, plan)
    trials = case.clause.trials.model_copy(update={"sample": 100.0} if never else {})
    gated = len(set().union(*gated_slices(suite, plan).values())) / len(plan.items)
    run = cache(lambda count: estimate(workspace, plan, endpoint, count, past))
    graded_again = plan.narrowed({item.id for item in plan.items[:SAMPLE_ITEMS]})
    judge_check = [estimate_regrade(workspace, graded_again, endpoint, 1, past)] if plan.protocol.rubric else []

    def spend(count: int, *, looks: float = 1, samples: int = 0, percent: float = 100, checks: int = 1) -> Spend:
        """Estimate full looks of `count` trials, and samples. In each check, a judge also grades old replies again."""
        loads = [(run(count), looks), (run(1), samples * (gated + (1 - gated) * percent / 100))]
        loads += [(load, checks) for load in judge_check if checks]
        cost = None if run(count).cost is None else round(sum((load.cost or 0) * times for load, times in loads), 9)
        requests = math.ceil(round(sum(load.requests * times for load, times in loads), 6))
        return Spend(requests, cost, run(count).list_price, least_reliable(load.basis for load, _ in loads))

    def year(percent: float) -> Spend:
        samples, looks = looks_a_year(percent)
        return spend(trials.check, looks=looks, samples=samples, percent=percent, checks=52)

    @cache
    def outlook(percent: float, drop: float | None) -> tuple[DetectionPower, BaselineLimits]:
        design = trials.model_copy(update={"sample": percent})
        return detection_power(baseline, len(plan.items), terms, design, wanted_drop=drop)

    full, is_sampled = outlook(100, wanted_drop)[0], trials.sample < 100
    drop = max(full.wanted_drop, min(100, math.ceil(_ACCEPTED_LOSS * full.smallest_drop)))
    shares = [] if never else sorted({*_SHARES, trials.sample}, reverse=True)
    choices = [SampleChoice(percent, year(percent), outlook(percent, drop)[0]) for percent in shares]
    enough = (one for one in choices if one.outlook.smallest_drop <= drop)
    return Forecast(
        clause=case.id,
        protocol=suite.protocol,
        endpoint=endpoint,
        digest=plan.digest,
        items=len(plan.items),
        pinned=baseline is not None,
        baseline=spend(trials.baseline, checks=0),
        baseline_days=spend(trials.check, looks=BASELINE_DAYS - 1, checks=BASELINE_DAYS - 1),
        quiet_check=spend(trials.check, looks=not is_sampled, samples=is_sampled, percent=trials.sample),
        largest_check=spend(trials.max, samples=is_sampled, percent=trials.sample),
        quiet_year=year(trials.sample),
        outlook=with_warnings(*outlook(trials.sample, wanted_drop), terms),
        sample=trials.sample,
        never_sampled=never,
        choices=tuple(choices),
        recommended=min(enough, key=lambda one: one.quiet_year.requests).sample if choices else 100.0,
    )


def total(forecasts: Sequence[Forecast], part: Callable[[Forecast], Spend]) -> Spend:
    """Add up one kind of spend. Clauses that share an endpoint and a digest share the run, so it counts once."""
    smallest_first = sorted(forecasts, key=lambda one: part(one).requests)
    runs = {(one.endpoint, one.digest): part(one) for one in smallest_first}.values()
    costs = [run.cost for run in runs if run.cost is not None]
    cost = round(sum(costs), 9) if len(costs) == len(runs) else None
    list_price = cost is not None and any(run.list_price for run in runs)
    return Spend(sum(run.requests for run in runs), cost, list_price, least_reliable(run.basis for run in runs))
