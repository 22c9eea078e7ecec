"""Judging hard gates. A gate passes or fails only if it does so whichever way the missing items went."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from driftwatch.base.text import count, listed, money
from driftwatch.spec.gates import Gates
from driftwatch.stats.proportions import items_for_zero_failure_bound, rate_bounds
from driftwatch.verdict.gate_results import GateResult, GateState
from driftwatch.verdict.suite import History, SuiteTerms, judge_suite
from driftwatch.verdict.suite.slices import Slices, find_slice, history_of
from driftwatch.wording.phrases import verdict_level

_ALPHA = 0.05


@dataclass(frozen=True)
class GateEvidence:
    """What one run shows, beyond its scores."""

    items: int
    counts: Mapping[str, int]
    watches_prohibited: bool = False
    """The protocol defines prohibited outcomes."""
    prohibited: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """By item, those that any of its attempts brought about."""
    latencies: Sequence[float | None] | None = None
    """Each attempt's seconds, None where it got no reply; None in all for recorded replies."""
    cost: float | None = None

    @property
    def missing(self) -> int:
        return self.counts["system_errors"] + self.counts["unknown"]


def judge_gates(
    gates: Gates,
    seen: GateEvidence,
    history: History,
    slices: Slices,
    facts: Mapping[str, object],
    *,
    fixed_budget: bool = False,
) -> tuple[GateResult, ...]:
    """Floors of slices rest on the whole history, as a suite's status does; the rest on the latest run."""
    results = [*_prohibited(gates, seen)]
    for name, floor in gates.slices.items():
        terms = SuiteTerms(margin=100, at_least=floor, alpha=_ALPHA / len(gates.slices), fixed_budget=fixed_budget)
        results.append(_floor(name, terms, history, slices))
    results += [_latency(percentile, most, seen) for percentile, most in gates.max_latency.items()]
    if gates.max_cost_per_accepted is not None:
        results.append(_cost(gates.max_cost_per_accepted, seen, 0 if fixed_budget else history.latest.cut_results))
    if gates.max_unknown is not None:
        results.append(_unknown(gates.max_unknown, seen))
    results += [_fact(name, [str(one) for one in accepted], facts) for name, accepted in gates.facts.items()]
    return tuple(one.model_copy(update={"chat_summary": one.chat_summary or one.summary}) for one in results)


def _state(*, passes: bool, fails: bool) -> GateState:
    return "failed" if fails else "passed" if passes else "unknown"


def _prohibited(gates: Gates, seen: GateEvidence) -> Iterator[GateResult]:
    most, rate = gates.max_prohibited, gates.max_prohibited_rate
    if not seen.watches_prohibited:
        if most is not None or rate is not None:
            yield GateResult(gate="max_prohibited", state="unknown", summary="No prohibited outcome is defined.")
        return
    found, items = len(seen.prohibited), tuple(seen.prohibited)
    worst = min(seen.items, found + seen.missing)
    low, high = 100 * rate_bounds(found, seen.items).low, 100 * rate_bounds(worst, seen.items).high
    kinds = sorted({kind for of_item in seen.prohibited.values() for kind in of_item})
    told = f"{found or 'None'} of {count(seen.items, 'item')} ended in a prohibited outcome"
    named = f" ({listed(kinds)})" if kinds else ""
    unchecked = f", and {count(seen.missing, 'result')} could not be checked." if seen.missing else "."
    bound = f"On items like these the rate is under {high:.2f}% (95% bound)."

    def result(gate: str, state: GateState, limit: str, terms: str) -> GateResult:
        return GateResult(
            gate=gate,
            state=state,
            summary=f"{told}{named}{unchecked} {terms}",
            chat_summary=f"{told}{unchecked} {terms}",
            limit=limit,
            items=items,
            seen=", ".join(kinds),
        )

    if most is not None or rate is None:
        state = _state(passes=worst <= (most or 0), fails=found > (most or 0))
        terms = bound if state == "passed" else f"The gate allows {most or 0}."
        yield result("max_prohibited", state, str(most or 0), terms)
    if rate is not None:
        state = _state(passes=high <= rate, fails=low > rate)
        terms = f"{bound} The gate allows {rate:g}%."
        if 0 < rate < 100 and (needed := items_for_zero_failure_bound(rate / 100)) > seen.items:
            terms += f" Showing that takes at least {count(needed, 'item')}."
        yield result("max_prohibited_rate", state, f"{rate:g}%", terms)


def _floor(name: str, terms: SuiteTerms, history: History, slices: Slices) -> GateResult:
    gate, found = f"slices.{name}", find_slice(slices, name)
    part = history_of(history, slices[found]) if found else None
    if part is None or not len(part.baseline.trials) or not len(part.latest.trials):
        summary, nameless = (f"No item of {which} was scored." for which in (f"the slice '{name}'", "one slice"))
        return GateResult(gate=gate, state="unknown", summary=summary, chat_summary=nameless)
    verdict = judge_suite(part, terms)
    limit = f"{terms.at_least:g}"
    told = f"scores {verdict_level(verdict)} on {count(len(part.latest.items), 'item')}. The gate asks for {limit}."
    state = _state(passes=verdict.status == "met", fails=verdict.status == "breached")
    failing = zip(part.latest.items, (part.latest.trials < 1).sum(axis=0), strict=True)
    items = tuple(item for item, failed in failing if failed) if state == "failed" else ()
    return GateResult(
        gate=gate,
        state=state,
        summary=f"The slice '{name}' {told}",
        chat_summary=f"One slice {told}",
        limit=limit,
        items=items,
        open_by_cut=verdict.open_by_cut,
    )


def _latency(percentile: str, most: float, seen: GateEvidence) -> GateResult:
    gate, attempts = f"max_latency.{percentile}", seen.latencies or ()
    timed = sorted(seconds for seconds in attempts if seconds is not None)
    if not timed:
        return GateResult(gate=gate, state="unknown", summary="No reply was timed.")

    def rank(among: int) -> int:
        return math.ceil(round(float(percentile[1:]) / 100 * among, 9))

    quick, missing = sum(seconds <= most for seconds in timed), len(attempts) - len(timed)
    summary = f"The {percentile} latency was {timed[rank(len(timed)) - 1]:.3g} s over {count(len(timed), 'attempt')}"
    summary += f"; {missing:,} more got no reply." if missing else "."
    state = _state(passes=quick >= rank(len(attempts)), fails=quick + missing < rank(len(attempts)))
    return GateResult(gate=gate, state=state, summary=f"{summary} The gate allows {most:g} s.")


def _cost(most: float, seen: GateEvidence, cut: int) -> GateResult:
    gate, passed = "max_cost_per_accepted", seen.counts["passed"]
    if seen.cost is None:
        return GateResult(gate=gate, state="unknown", summary="No cost is known. Give the endpoint a 'price'.")
    cost = round(seen.cost, 12)
    told = f"Each accepted outcome cost {money(cost / passed)}" if passed else "No outcome was accepted"
    # An attempt that got no reply may have cost anything, so it blocks a pass.
    passes = bool(passed) and not seen.counts["system_errors"] and cost <= round(most * passed, 12)
    state = _state(passes=passes, fails=cost > round(most * (passed + seen.missing + cut), 12))
    return GateResult(gate=gate, state=state, summary=f"{told}. The gate allows {money(most)}.")


def _unknown(most: float, seen: GateEvidence) -> GateResult:
    unknown, scheduled = seen.counts["unknown"], seen.counts["scheduled"]
    share, worst = (round(100 * items / max(scheduled, 1), 9) for items in (unknown, seen.missing))
    summary = f"{unknown:,} of {count(scheduled, 'result')} ({share:.3g}%) have no grade"
    summary += f", and {seen.counts['system_errors']:,} no reply" if seen.counts["system_errors"] else ""
    summary += f". The gate allows {most:g}%."
    summary += " This is a gap in the grading, and is not held against the vendor." if share > most else ""
    return GateResult(gate="max_unknown", state=_state(passes=worst <= most, fails=share > most), summary=summary)


def _fact(name: str, accepted: Sequence[str], facts: Mapping[str, object]) -> GateResult:
    gate, asked = f"facts.{name}", " or ".join(accepted)
    declared = next((str(value) for key, value in facts.items() if key.casefold() == name.casefold()), None)
    if declared is None:
        summary = f"The endpoint declares no '{name}' under 'facts'. The gate asks for {asked}."
        return GateResult(gate=gate, state="unknown", summary=summary)
    fits = declared.casefold() in map(str.casefold, accepted)
    summary = f"The endpoint is declared with {name}: {declared}. The gate asks for {asked}."
    return GateResult(gate=gate, state="passed" if fits else "failed", summary=summary, seen=declared)
