"""Reads a suite's tokens and latency from its runs, and leaves out what our own doing has changed. No reply is read."""

from collections import deque
from collections.abc import Callable, Sequence
from datetime import date, datetime
from typing import NamedTuple

import numpy as np

from driftwatch.measure.clauses.cases import Case
from driftwatch.measure.job import Job
from driftwatch.reproduce.endpoints.prices import ListPrice, price_of
from driftwatch.reproduce.plan import Plan
from driftwatch.reproduce.records import STATUSES
from driftwatch.reproduce.reply_marks import repeated_replies
from driftwatch.spec.clause import Suite
from driftwatch.spec.endpoint import Price
from driftwatch.spec.lock import SuitePin
from driftwatch.stats.series import Flags
from driftwatch.store.results import LookRow
from driftwatch.store.runs import Run, RunSettings, load_runs
from driftwatch.verdict.service_moves import MOSTLY, ServiceLook, levels_over_time
from driftwatch.verdict.service_result import MEASURES, ServiceCost, ServiceMeasure, ServiceResult

_WEEKS = 52


class _Taken(NamedTuple):
    look: ServiceLook
    release: date | None
    run: Run | None
    """None for a baseline that only the lock has."""


def service_of(
    job: Job,
    case: Case,
    suite: Suite,
    plan: Plan,
    pin: SuitePin,
    baseline: Run | None,
    looks: Sequence[tuple[LookRow, Run]],
) -> ServiceResult | None:
    """Compare the looks with the baseline. A look's run may have asked any of the suite's items."""
    dated = [(pin.at, pin.release, baseline)] if baseline else []
    dated += [(row.at, row.release, run) for row, run in looks]
    with job.store.read() as session:  # A regrade asks the model nothing, so the run that did is used.
        origins = load_runs(session, {run.regraded_from for _, _, run in dated if run.regraded_from})
    runs = [origins.get(run.replies_run, run) for _, _, run in dated]
    repeats = repeated_replies([(run.items, run.marks) for run in runs])
    taken = (
        [] if baseline else [_Taken(ServiceLook(pin.at, tuple(pin.items), {}, _named(pin.tokens)), pin.release, None)]
    )
    for (at, release, _), run, repeated in zip(dated, runs, repeats, strict=True):
        taken.append(_Taken(_look(case.past.safe_date(at), run, plan, repeated), release, run))
    levels = {}
    for measure in MEASURES:
        alike = _alike(taken, _timing_setup if measure == "seconds" else _request_setup)
        levels[str(measure)] = deque(levels_over_time(alike, measure), maxlen=1).pop()
    if not any(levels.values()):
        return None
    result = ServiceResult.model_validate({"at": taken[-1].look.at, **levels})
    endpoint = job.workspace.settings.endpoints.get(case.endpoint)
    price = price_of(endpoint) if endpoint and result.output_tokens else None
    return result.model_copy(update={"cost": price and _cost(result, price, suite, len(plan.items))})


def tokens_per_item(run: Run, plan: Plan) -> tuple[float, float] | None:
    """Return the mean input and output tokens of an item, if nearly all were counted, and are the model's own."""
    if run.settings.api == "replay" or not run.trials:
        return None
    if run.usage is not None:
        known = (run.usage[1] > 0) & (run.statuses != STATUSES.index("system_error"))
        if known.any(axis=0).mean() >= MOSTLY:
            sent, generated = (round(float(tokens[known].mean(dtype=float)), 4) for tokens in run.usage[:2])
            return sent, generated
    # A run's totals are all that an earlier release kept, and all there is of a harness's calls that have no item.
    counted = run.counts.scheduled - run.counts.system_errors - run.uncounted
    if plan.protocol.judges or not run.output_tokens or counted < MOSTLY * run.counts.scheduled:
        return None
    return round(run.input_tokens / counted, 4), round(run.output_tokens / counted, 4)


def _named(tokens: tuple[float, float] | None) -> dict[ServiceMeasure, float]:
    return {"input_tokens": tokens[0], "output_tokens": tokens[1]} if tokens else {}


def _look(at: datetime, run: Run, plan: Plan, repeated: Flags) -> ServiceLook:
    """Return what the run's items took, without those that a failure broke off or a cache answered."""
    if run.usage is None or run.settings.api == "replay":
        return ServiceLook(at, run.items, {}, _named(tokens_per_item(run, plan)))
    usage = np.where(repeated | (run.statuses == STATUSES.index("system_error")), np.nan, run.usage.astype(float))
    return ServiceLook(at, run.items, dict(zip(MEASURES, usage, strict=True)), {})


def _request_setup(settings: RunSettings) -> tuple[object, ...]:
    return settings.api, settings.extra_body


def _timing_setup(settings: RunSettings) -> tuple[object, ...]:
    return *_request_setup(settings), getattr(settings, "url", None), settings.concurrency


def _alike(taken: Sequence[_Taken], setup_of: Callable[[RunSettings], tuple[object, ...]]) -> list[ServiceLook]:
    """Return the looks under the endpoint's settings as they are now. A successor is still held to the pin."""
    own = [one for one in taken if one.release == taken[-1].release]
    setups = [(one.run.model, *setup_of(one.run.settings)) for one in own if one.run]
    setups = (setups or [()])[:1] * (len(own) - len(setups)) + setups  # The lock's are taken to be the first run's.
    same = [one.look for one, setup in zip(own, setups, strict=True) if setup == setups[-1]]
    return [one.look for one in taken] if len(same) == len(own) else same


def _cost(result: ServiceResult, price: Price, suite: Suite, items: int) -> ServiceCost | None:
    if not (result.input_tokens and result.output_tokens):
        return None
    rates = ((result.input_tokens, price.input / 1e6), (result.output_tokens, price.output / 1e6))
    before, now = sum(level.baseline * rate for level, rate in rates), sum(level.now * rate for level, rate in rates)
    yearly = suite.yearly_volume or _WEEKS * items
    return ServiceCost(
        input_price=price.input,
        output_price=price.output,
        list_price=isinstance(price, ListPrice),
        baseline=round(before, 9),
        now=round(now, 9),
        yearly_items=yearly,
        is_volume=suite.yearly_volume is not None,
        yearly_change=round(yearly * (now - before), 6),
    )
