"""Builds the decision memo, which holds a comparison against the assumptions that the buyer wrote beforehand."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sqlmodel import Session

from driftwatch.base.errors import InputError
from driftwatch.base.record import shared_fields
from driftwatch.base.text import count, day, listed, suggest
from driftwatch.compare.result_types import Memo, MemoOption, Recommendation, RunComparison
from driftwatch.compare.score_comparison import ALPHA
from driftwatch.compare.scorecard import Scorecard, lead, monthly_cost, scorecard, tipping_points, totals, unmeasured
from driftwatch.measure.suites.gate_evidence import gates_of_run
from driftwatch.spec.assumptions import Assumptions
from driftwatch.spec.workspace import Workspace
from driftwatch.stats.quantiles import NORMAL
from driftwatch.store.runs import Run
from driftwatch.verdict.suite.slices import Slices, find_slice
from driftwatch.wording.number_text import change_with_interval

# With fewer items than this, a slice's score is uncertain by more than 15 points or so either way.
_SMALL_SLICE = 30
_HEADLINES: dict[Recommendation, str] = {
    "switch": "Switch to {b}",
    "keep_current": "Keep the current one{named}",
    "not_enough_evidence": "Not enough evidence to switch from {a} to {b}",
    "neither": "Neither {a} nor {b} passes the gates",
}
_POWER = 0.8
_TO_MEASURE = {
    "cost": "give both endpoints a price, or state per_request",
    "latency": "run both on live endpoints",
    "stability": "run both with --trials 2 or more",
    "preference": "add --judge",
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
    decision = _decide(compared, current, candidate, rows)
    ranked = {"switch": (candidate.name, current.name), "keep_current": (current.name, candidate.name)}
    choice, runner_up = ranked.get(decision.outcome, (None, None))
    named = "" if current.name == "current" else f" ({current.name})"
    return Memo(
        **shared_fields(assumptions, Memo, without=["not_tested"]),
        outcome=decision.outcome,
        choice=choice,
        runner_up=runner_up,
        headline=_HEADLINES[decision.outcome].format(a=current.name, b=candidate.name, named=named),
        reasons=tuple(decision.reasons),
        current=current,
        candidate=candidate,
        scorecard=rows,
        tipping_points=tuple(tipping_points(rows, costs, assumptions.volume)),
        currency=assumptions.costs.currency,
        months=assumptions.costs.months,
        tested=tuple(_tested(compared)),
        not_tested=(*assumptions.not_tested, *_not_tested(compared, current, candidate)),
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


@dataclass(frozen=True)
class Decision:
    outcome: Recommendation
    reasons: list[str]


def _decide(compared: RunComparison, current: MemoOption, candidate: MemoOption, rows: Scorecard) -> Decision:
    """Decide by the gates, then by any proven loss, then by the scorecard. A switch needs evidence."""
    candidate_fails, candidate_open = _gate_reasons(candidate, "failed"), _gate_reasons(candidate, "unknown")
    current_fails, current_open = _gate_reasons(current, "failed"), _gate_reasons(current, "unknown")
    if candidate_fails and current_fails:
        return Decision("neither", [*candidate_fails, *current_fails])
    if candidate_fails:
        return Decision("keep_current", [*candidate_fails, "No score makes up for a gate.", *current_open])
    if current_fails and candidate_open:
        return Decision("not_enough_evidence", [*current_fails, *candidate_open])
    if current_fails:
        only = f"Only {candidate.name} passes every gate."
        return Decision("switch", [*current_fails, only, *(_losses(compared) or [_quality_reason(compared)])])
    if losses := _losses(compared):
        return Decision("keep_current", [*losses, *current_open])
    decision = _by_scorecard(compared, current, candidate, rows)
    if decision.outcome == "keep_current":
        return Decision("keep_current", [*decision.reasons, *current_open])
    if candidate_open:
        return Decision("not_enough_evidence", [*candidate_open, *decision.reasons])
    passed = [f"{candidate.name} passes every gate."] if candidate.gates else []
    return Decision(decision.outcome, [*decision.reasons, *passed])


def _gate_reasons(option: MemoOption, state: str) -> list[str]:
    verb = "fails" if state == "failed" else "has not been shown to pass"
    gates = (gate for gate in option.gates if gate.state == state)
    return [f"{option.name} {verb} the gate {gate.gate}. {gate.summary}" for gate in gates]


def _losses(compared: RunComparison) -> list[str]:
    """Describe the candidate's losses that are significant, and may be as large as the margin."""
    name, margin = compared.b.name, compared.margin
    losses = [
        f"{name} is worse on the slice '{part.name}': {change_with_interval(part.change, part.change_interval)}."
        for part in compared.slices
        if part.different and part.change < 0 and part.change_interval[0] <= -margin
    ]
    if compared.different and compared.change < 0 and not compared.non_inferior:
        losses.insert(0, f"{name} scores lower: {change_with_interval(compared.change, compared.change_interval)}.")
    return losses


def _quality_reason(compared: RunComparison) -> str:
    change = change_with_interval(compared.change, compared.change_interval)
    items = f"Items fixed: {compared.fixed:,}; regressed: {compared.regressed:,}."
    return f"Quality changes by {change}: {compared.conclusion}. {items}"


def _to_rule_out(compared: RunComparison) -> str:
    """Say how many items it would take to rule out a loss as large as the margin."""
    text, room = "A switch needs that loss ruled out", compared.change + compared.margin
    if compared.missing or room <= 0:
        return f"{text}{', and the missing items count against it' if compared.missing else ''}."
    low, high = compared.change_interval
    error = (high - low) / 2 / NORMAL.inv_cdf(1 - ALPHA / 2)
    needed = compared.items * ((NORMAL.inv_cdf(1 - ALPHA) + NORMAL.inv_cdf(_POWER)) * error / room) ** 2
    rounded = float(f"{needed:.2g}")
    return f"{text}. If the change is as seen, about {rounded:,.0f} items would do so four times in five."


def _by_scorecard(compared: RunComparison, current: MemoOption, candidate: MemoOption, rows: Scorecard) -> Decision:
    if missing := unmeasured(rows):
        text = [f"The scorecard weighs {name}, which was not measured: {_TO_MEASURE[name]}." for name in missing]
        return Decision("not_enough_evidence", [*text, _quality_reason(compared)])
    ahead = lead(rows)
    first, second = (candidate, current) if ahead > 0 else (current, candidate)
    lead_text = f"{first.name} leads the scorecard, {first.total:.1f} to {second.total:.1f}."
    level_text = f"The two are level on the scorecard, at {first.total:.1f}."
    reasons = [lead_text if ahead else level_text, _quality_reason(compared)]
    if ahead <= 0:
        weight = sum(row.weight for row in rows if row.criterion == "quality") / 100
        at_best = lead([row for row in rows if row.criterion != "quality"]) + weight * compared.change_interval[1]
        if at_best <= 0 or compared.equivalent:
            return Decision("keep_current", reasons)
        return Decision("not_enough_evidence", [*reasons, f"Within that interval {candidate.name} could still lead."])
    proven = {"quality": compared.different, "preference": bool(compared.pairwise and compared.pairwise.preferred)}
    unproven = [row for row in rows if not proven.get(row.criterion, True) and lead([row]) > 0]
    if ahead <= lead(unproven) + 1e-6:
        reasons.append(f"The lead rests on a gain in {listed(row.criterion for row in unproven)} that may be chance.")
        return Decision("keep_current" if compared.equivalent else "not_enough_evidence", reasons)
    if not compared.non_inferior:
        return Decision("not_enough_evidence", [*reasons, _to_rule_out(compared)])
    return Decision("switch", reasons)
