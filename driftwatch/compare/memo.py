"""Builds the decision memo, which holds a comparison against the assumptions that the buyer wrote beforehand."""

from collections.abc import Iterator, Sequence

from sqlmodel import Session

from driftwatch.base.errors import InputError
from driftwatch.base.text import count, day, listed, suggest
from driftwatch.compare.recommendation import decide
from driftwatch.compare.result_types import Memo, MemoOption, Recommendation, RunComparison
from driftwatch.compare.scorecard import monthly_cost, scorecard, tipping_points, totals
from driftwatch.measure.suites.gate_evidence import gates_of_run
from driftwatch.spec.assumptions import Assumptions
from driftwatch.spec.workspace import Workspace
from driftwatch.store.runs import Run
from driftwatch.verdict.suite.slices import Slices, find_slice

# With fewer items than this, a slice's score is uncertain by more than 15 points or so either way.
_SMALL_SLICE = 30
_HEADLINES: dict[Recommendation, str] = {
    "switch": "Switch to {b}",
    "keep_current": "Keep the current one{named}",
    "not_enough_evidence": "Not enough evidence to switch from {a} to {b}",
    "neither": "Neither {a} nor {b} passes the gates",
}


def require_known_slices(assumptions: Assumptions, slices: Slices) -> None:
    for name in assumptions.gates.slices:
        if find_slice(slices, name) is None:
            fix = suggest(name, slices) if slices else "Give the items a 'slice' column."
            raise InputError("no item is in this slice", where=assumptions.where("gates", "slices", name), fix=fix)


def build_memo(
    session: Session, workspace: Workspace, runs: Sequence[Run], compared: RunComparison, assumptions: Assumptions
) -> Memo:
    """Build the memo. `runs` are the current model's and the candidate's."""
    sides, own_costs = (compared.a, compared.b), (assumptions.costs.current, assumptions.costs.candidate)
    costs = [monthly_cost(side, side_costs, assumptions) for side, side_costs in zip(sides, own_costs, strict=True)]
    rows = scorecard(compared, assumptions, costs)
    gates = [gates_of_run(session, run, assumptions.gates, _facts(workspace, run)) for run in runs]
    current, candidate = (
        MemoOption(name=side.name, gates=results, monthly=cost, total=total)
        for side, results, cost, total in zip(sides, gates, costs, totals(rows), strict=True)
    )
    decision = decide(compared, current, candidate, rows)
    ranked = {"switch": (candidate.name, current.name), "keep_current": (current.name, candidate.name)}
    choice, runner_up = ranked.get(decision.outcome, (None, None))
    named = "" if current.name == "current" else f" ({current.name})"
    return Memo(
        outcome=decision.outcome,
        choice=choice,
        runner_up=runner_up,
        headline=_HEADLINES[decision.outcome].format(a=current.name, b=candidate.name, named=named),
        reasons=tuple(decision.reasons),
        current=current,
        candidate=candidate,
        scorecard=rows,
        tipping_points=tuple(tipping_points(rows, costs, assumptions.volume)),
        volume=assumptions.volume,
        currency=assumptions.costs.currency,
        months=assumptions.costs.months,
        tested=tuple(_tested(compared)),
        not_tested=(*assumptions.not_tested, *_not_tested(compared, current, candidate)),
        owner=assumptions.owner,
        canary=assumptions.canary,
        rollback=assumptions.rollback,
        reassess=assumptions.reassess,
    )


def _facts(workspace: Workspace, run: Run) -> dict[str, object]:
    """Return the endpoint's declared facts. An imported run, or one whose endpoint is gone, has none."""
    endpoint = None if run.settings.imported else workspace.settings.endpoints.get(run.endpoint)
    return dict(endpoint.facts) if endpoint else {}


def _tested(compared: RunComparison) -> Iterator[str]:
    slices = f", in the slices {listed(part.name for part in compared.slices)}" if compared.slices else ""
    yield f"The same {count(compared.items + compared.missing, 'item')} for both{slices}."
    for side in (compared.a, compared.b):
        model = f" ({side.model})" if side.model not in (None, side.name) else ""
        yield f"{side.name}{model}: {count(side.trials, 'trial')} of {side.protocol} on {day(side.at)}."
    if compared.pairwise:
        yield f"Blinded pairwise judging in both orders, by {compared.pairwise.judge}."


def _not_tested(compared: RunComparison, current: MemoOption, candidate: MemoOption) -> Iterator[str]:
    sides, gates = (compared.a, compared.b), {gate.gate for gate in candidate.gates}
    if compared.subset:
        yield f"The rest of the test set. {compared.subset}"
    if compared.missing:
        yield f"{count(compared.missing, 'item')} without a score in one run or both."
    if small := [part.name for part in compared.slices if part.items < _SMALL_SLICE]:
        yield f"Slices of under {_SMALL_SLICE} items, too few to say much: {listed(small)}."
    if not gates & {"max_prohibited", "max_prohibited_rate"}:
        yield "Prohibited outcomes: the protocol defines none."
    if not all(side.stability for side in sides):
        yield "Stability from run to run: that takes two trials or more."
    timed = all(side.latency for side in sides)
    yield "Latency under production load." if timed else "Latency: the replies were recorded, or not timed."
    if current.monthly is None or candidate.monthly is None:
        at_list = " List prices count only in USD." * any(side.cost.list_price for side in sides if side.cost)
        yield f"Monthly cost: it needs a volume and a price.{at_list}"
    if any(gate.startswith("facts.") for gate in gates):
        yield "The declared facts, which are taken from driftwatch.yaml on trust."
    yield "Live traffic. The intervals hold for items like these, and do not cover a biased test set or grader."
