"""Takes the claims and baselines that a pin's plan calls for. Each step also returns the clauses that failed."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime

import numpy as np

from driftwatch.base.errors import CapReached, InputError, Unavailable
from driftwatch.base.text import count, listed
from driftwatch.measure.clauses.cases import Case, Failures, by_endpoint
from driftwatch.measure.job import Job
from driftwatch.measure.runs.take_run import measure
from driftwatch.measure.snapshots.headline_claims import fetch_cards, take_headline_pin
from driftwatch.measure.snapshots.scales import with_implied_scale
from driftwatch.measure.suites.baselines import pin_run, run_look
from driftwatch.measure.suites.regrading import regraded_pin
from driftwatch.reproduce.plan import Plan
from driftwatch.reproduce.reply_marks import repeated_replies
from driftwatch.spec.clause import Suite
from driftwatch.spec.lock import HEADLINE, ClausePin, HeadlinePin, SuitePin, Superseded
from driftwatch.store import results
from driftwatch.store.runs import Run, load_runs
from driftwatch.verdict.evidence import measurement_of
from driftwatch.verdict.result import OutputLimit
from driftwatch.wording.suite_text import budget_advice, describe_cut
from driftwatch.workflows.pinning.pin_plan import PinOptions, PinPlan


def take_claims(
    job: Job, cases: Sequence[Case], plans: Mapping[str, PinPlan], options: PinOptions, now: datetime
) -> tuple[dict[str, HeadlinePin], Failures]:
    claims, failed = {}, Failures()
    for cards in fetch_cards(job, cases):
        if plans[cards.case.id].headline:
            with failed.catch(cards.case):
                claims[cards.case.id] = take_headline_pin(job, cards, options.reason, now)
    return claims, failed


def take_baselines(
    job: Job, cases: Sequence[Case], plans: Mapping[str, PinPlan], options: PinOptions, now: datetime
) -> tuple[dict[str, dict[str, SuitePin]], Failures]:
    """Measure or regrade the planned suites, the endpoints in parallel. The pins are by clause id and protocol."""
    failed = Failures()

    def pin_suites(case: Case) -> dict[str, SuitePin]:
        pins = {}
        with failed.catch(case):
            for suite in case.clause.suites:
                if plan := plans[case.id].measure.get(suite.protocol):
                    run = _take_baseline(job, case, suite, plan, options)
                    pins[suite.protocol] = pin_run(case, plan, run, options.reason, now)
            for name, (plan, old) in plans[case.id].regrade.items():
                pins[name] = regraded_pin(job, case, plan, old, may_spend=True)
        return pins

    return by_endpoint(job, cases, lambda group: {case.id: pin_suites(case) for case in group}), failed


def with_new_pin(
    case: Case,
    plan: PinPlan,
    claim: HeadlinePin | None,
    baselines: dict[str, SuitePin],
    options: PinOptions,
    now: datetime,
) -> Case:
    """Return the case with its new pin, in which the replaced parts stay on record as superseded."""
    old, suites = case.pin, plan.keep | baselines
    headline = None if HEADLINE in plan.end else claim or old.headline
    replaced = Superseded(
        at=now,
        reason=options.reason or "The scorer was upgraded.",
        headline=None if headline is old.headline else old.headline,
        suites={name: pin for name, pin in old.suites.items() if pin not in suites.values()},
    )
    superseded = (*old.superseded, replaced) if replaced.parts else old.superseded
    new = ClausePin(headline=headline, suites=suites, superseded=superseded)
    return replace(case, clause=with_implied_scale(case.clause, new), pin=new, lock_fault=None)


def _take_baseline(job: Job, case: Case, suite: Suite, plan: Plan, options: PinOptions) -> Run:
    """Run the baseline. It stands for years, so one with missing items or mostly cut replies is refused."""
    # The first trial shows a budget that is too small, before the others are paid for.
    for trials in dict.fromkeys((1, case.clause.trials.baseline)):
        run = measure(job, plan, case.endpoint, trials)
        if not suite.fixed_budget:
            _require_room(case, plan, run)
    _require_fresh(job, case, suite, run)
    where = f"{case.id}: {plan.protocol.id}"
    if run.failure and run.capped:
        raise CapReached(f"not pinned: {run.failure.message}", where=where)
    if run.failure:
        raise Unavailable(f"not pinned: {run.failure.message}", where=where, fix="Run `driftwatch pin` again.")
    never = [run.items[column] for column in np.flatnonzero(np.isnan(run.scores).all(axis=0))]
    if never and (not options.allow_missing or len(never) == len(run.items)):
        raise Unavailable(
            f"not pinned: {count(len(never), 'item')} of {len(run.items):,} got no result ({listed(never, 5)})",
            where=where,
            fix=f"`driftwatch show {run.id}` says why. Pin again, with --allow-missing if that cannot be fixed.",
        )
    return run


def _require_fresh(job: Job, case: Case, suite: Suite, run: Run) -> None:
    """Refuse a new baseline that is mostly the old one's replies, repeated by a cache."""
    if (old := case.pin.suites.get(suite.protocol)) is None:
        return
    with job.store.read() as session:
        names = [old.run, *(row.run for row in results.looks_of(session, case.id, old.runs))]
        earlier = [one for one in load_runs(session, names).values() if one.id != run.id]
    if repeated_replies([(one.items, one.marks) for one in (*earlier, run)])[-1].all(axis=0).mean() > 0.5:
        problem, fix = "not pinned: a cache repeated the earlier replies", "Turn it off, and pin again."
        raise Unavailable(problem, where=f"{case.id}: {suite.protocol}", fix=fix)


def _require_room(case: Case, plan: Plan, run: Run) -> None:
    look = run_look(run, run.at)
    if look.mostly_cut:
        budget, name = OutputLimit.of(plan.protocol.decode), plan.protocol.id
        problem = f"not pinned: {describe_cut(measurement_of(run.id, look, run.counts.as_dict()), budget)}"
        raise InputError(problem, where=f"{case.id}: {name}", fix=budget_advice(name, budget))
