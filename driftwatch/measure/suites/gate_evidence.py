"""Reads the evidence for a suite's gates from a stored run, and checks that the clause's terms fit the suite."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from sqlmodel import Session

from driftwatch.base.errors import InputError
from driftwatch.base.text import suggest
from driftwatch.measure.clauses.cases import Case
from driftwatch.measure.runs.stored_run import StoredRun
from driftwatch.measure.snapshots.scales import baseline_points, is_fraction_of
from driftwatch.measure.suites.baselines import field_of, run_look
from driftwatch.reproduce.items import Item
from driftwatch.reproduce.plan import Plan
from driftwatch.spec.clause import Suite
from driftwatch.spec.gates import Gates
from driftwatch.store.run_tasks import tasks_of
from driftwatch.store.runs import Run
from driftwatch.verdict.result import GateResult
from driftwatch.verdict.suite.gate_verdicts import GateEvidence, judge_gates
from driftwatch.verdict.suite.look_history import History
from driftwatch.verdict.suite.slices import Slices, find_slice
from driftwatch.wording.gate_text import gate_result


def slices_of(items: Iterable[Item]) -> Slices:
    slices: defaultdict[str, list[str]] = defaultdict(list)
    for item in items:
        if item.slice:
            slices[item.slice].append(item.id)
    return dict(slices)


def observe(session: Session, run: Run, gates: Gates) -> GateEvidence:
    """Return the run's evidence for the gates. The replies are read only if a gate needs them."""
    watches = bool(run.settings.prohibited)
    if not (watches or gates.max_latency or gates.max_cost_per_accepted):
        return GateEvidence(len(run.items), run.counts.as_dict())
    latencies, costs, found = [], [], {}
    for item in StoredRun(session, run).items():
        latencies += [None if each.status == "system_error" else each.latency or None for each in item.attempts]
        costs += [each.cost for each in item.attempts if each.cost is not None]
        found[item.id] = {kind for attempt in item.attempts for kind in attempt.prohibited}
    return GateEvidence(
        items=len(run.items),
        counts=run.counts.as_dict(),
        watches_prohibited=watches,
        prohibited={item: sorted(kinds) for item, kinds in found.items() if kinds},
        latencies=None if run.settings.api == "replay" else latencies,
        # A list price may not be what the buyer pays, so no gate is judged on it.
        cost=sum(costs) if costs and run.endpoint not in run.settings.list_priced else None,
    )


def gates_of_run(session: Session, run: Run, gates: Gates, facts: Mapping[str, object]) -> tuple[GateResult, ...]:
    """Judge the gates on one run by itself."""
    history = History(run_look(run, run.at))
    slices = slices_of(tasks_of(session, run.id).values())
    return tuple(map(gate_result, judge_gates(gates, observe(session, run, gates), history, slices, facts)))


def _require_bounds_in_points(case: Case, suite: Suite) -> None:
    """Refuse a bound written as a fraction: a floor of 0.8 under a baseline of 85 could never be breached."""
    clause, place = case.clause, field_of(case, suite)[:-1]
    floors = [((*place, "at_least"), suite.at_least or 0)]
    floors += [((*place, "gates", "slices", name), floor) for name, floor in suite.gates.slices.items()]
    if suite == clause.credited_suite:
        floors += [(("contract", "credits"), float(tier.below)) for tier in clause.contract.credits]
    pin = case.pin.suites.get(suite.protocol)
    meant = {field: 100 * one for field, one in floors if 0 < one < 1 and is_fraction_of(one, baseline_points(pin))}
    if suite == clause.pinned and (slip := clause.bound_on_the_cards_scale):
        meant[*place, slip[0]] = slip[1]
    if meant:
        field, points = next(iter(meant.items()))
        fix = f"Write {points:.4g}. The baseline stands, so no new pin is needed."
        raise InputError("is in points, 0 to 100, and not a fraction", where=case.file.where(*field), fix=fix)


def require_fitting_terms(case: Case, suite: Suite, plan: Plan) -> None:
    """Refuse a gate that could never pass or fail, and a `fixed_budget` without `max_tokens`."""
    if suite.fixed_budget and "max_tokens" not in plan.protocol.decode.sent():
        where = case.file.where(*field_of(case, suite)[:-1], "fixed_budget")
        fix = "Write the contract's limit in the protocol, as 'decode: {max_tokens: N}'."
        raise InputError(f"'{suite.protocol}' sets no max_tokens", where=where, fix=fix)
    _require_bounds_in_points(case, suite)
    gates, slices = suite.gates, slices_of(plan.items)
    place = (*field_of(case, suite)[:-1], "gates")
    for name in gates.slices:
        if find_slice(slices, name) is None:
            fix = suggest(name, slices) if slices else "Give the items a 'slice' column."
            where = case.file.where(*place, "slices", name)
            raise InputError(f"no item of '{suite.protocol}' is in this slice", where=where, fix=fix)
    for key in ("max_prohibited", "max_prohibited_rate"):
        if getattr(gates, key) is not None and not plan.protocol.prohibited_names():
            fix = "List them under 'prohibited' in the protocol."
            where = case.file.where(*place, key)
            raise InputError(f"'{suite.protocol}' defines no prohibited outcome", where=where, fix=fix)
