"""Makes a memo's recommendation: by the gates, then any proven loss, then the scorecard. A switch needs evidence."""

from dataclasses import dataclass

from driftwatch.base.text import listed
from driftwatch.compare.result_types import MemoOption, Recommendation, RunComparison
from driftwatch.compare.score_comparison import ALPHA
from driftwatch.compare.scorecard import Scorecard, lead, unmeasured
from driftwatch.stats.quantiles import NORMAL
from driftwatch.wording.number_text import change_with_interval

_POWER = 0.8
_TO_MEASURE = {
    "cost": "give both endpoints a price, or state per_request",
    "latency": "run both on live endpoints",
    "stability": "run both with --trials 2 or more",
    "preference": "add --judge",
}


@dataclass(frozen=True)
class Decision:
    outcome: Recommendation
    reasons: list[str]


def decide(compared: RunComparison, current: MemoOption, candidate: MemoOption, rows: Scorecard) -> Decision:
    failures = [*_gate_reasons(candidate, "failed"), *_gate_reasons(current, "failed")]
    open_gates = _gate_reasons(candidate, "unknown")
    if _gate_reasons(candidate, "failed"):
        if _gate_reasons(current, "failed"):
            return Decision("neither", failures)
        return Decision(
            "keep_current", [*failures, "No score makes up for a gate.", *_gate_reasons(current, "unknown")]
        )
    if failures:
        if open_gates:
            return Decision("not_enough_evidence", [*failures, *open_gates])
        only = f"Only {candidate.name} passes every gate."
        return Decision("switch", [*failures, only, *(_losses(compared) or [_quality_reason(compared)])])
    if losses := _losses(compared):
        return Decision("keep_current", [*losses, *_gate_reasons(current, "unknown")])
    decision = _by_scorecard(compared, current, candidate, rows)
    if decision.outcome == "keep_current":
        return Decision("keep_current", [*decision.reasons, *_gate_reasons(current, "unknown")])
    if open_gates:
        return Decision("not_enough_evidence", [*open_gates, *decision.reasons])
    passed = [f"{candidate.name} passes every gate."] if candidate.gates else []
    return Decision(decision.outcome, [*decision.reasons, *passed])


def _gate_reasons(option: MemoOption, state: str) -> list[str]:
    verb = "fails" if state == "failed" else "has not been shown to pass"
    return [
        f"{option.name} {verb} the gate {gate.gate}. {gate.summary}" for gate in option.gates if gate.state == state
    ]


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
    return (
        f"{text}. If the change is as seen, about {float(f'{needed:.2g}'):,.0f} items would do so four times in five."
    )


def _by_scorecard(compared: RunComparison, current: MemoOption, candidate: MemoOption, rows: Scorecard) -> Decision:
    if missing := unmeasured(rows):
        text = [f"The scorecard weighs {name}, which was not measured: {_TO_MEASURE[name]}." for name in missing]
        return Decision("not_enough_evidence", [*text, _quality_reason(compared)])
    ahead = lead(rows)
    first, second = (candidate, current) if ahead > 0 else (current, candidate)
    lead_text = f"{first.name} leads the scorecard, {first.total:.1f} to {second.total:.1f}."
    reasons = [
        lead_text if ahead else f"The two are level on the scorecard, at {first.total:.1f}.",
        _quality_reason(compared),
    ]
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
