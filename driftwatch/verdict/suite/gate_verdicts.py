"""Judges hard gates. A gate passes or fails only if it does so whichever way the missing items went."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from driftwatch.spec.gates import Gates
from driftwatch.stats.proportions import rate_bounds
from driftwatch.verdict.result import GateState
from driftwatch.verdict.suite.look_history import History, SuiteTerms
from driftwatch.verdict.suite.slices import Slices, find_slice, history_of
from driftwatch.verdict.suite.suite_status import SuiteVerdict, judge_suite

_ALPHA = 0.05


@dataclass(frozen=True)
class GateEvidence:
    """What one run shows, beyond its scores."""

    items: int
    counts: Mapping[str, int]
    watches_prohibited: bool = False
    """Whether the protocol defines prohibited outcomes."""
    prohibited: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The prohibited outcomes that any attempt brought about, by item."""
    latencies: Sequence[float | None] | None = None
    """Each attempt's seconds, or None where it got no reply. Recorded replies have no latencies at all."""
    cost: float | None = None

    @property
    def missing(self) -> int:
        return self.counts["system_errors"] + self.counts["unknown"]

    @property
    def outcomes(self) -> list[str]:
        """The prohibited outcomes that any item brought about."""
        return sorted({outcome for of_item in self.prohibited.values() for outcome in of_item})


@dataclass(frozen=True)
class GateVerdict:
    """A gate's state and figures. `gate`, `items`, `seen` and `open_by_cut` become those fields of a `GateResult`."""

    gate: str
    run: GateEvidence
    outcome: GateState = "unknown"
    limit: float = 0
    measured: float | None = None
    """The prohibited rate's upper bound, a slice's size, or the latency, cost or share. None if there is no figure."""
    items: tuple[str, ...] = ()
    seen: str = ""
    of_slice: SuiteVerdict | None = None
    accepted: Sequence[str] = ()
    """The values that a gate on a declared fact accepts."""
    trusted: bool = True
    """False where the outcome rests on grades that are missing, or that come from a judge in doubt."""

    @property
    def key(self) -> str:
        return self.gate.partition(".")[0]

    @property
    def state(self) -> GateState:
        return self.outcome if self.trusted else "unknown"

    @property
    def open_by_cut(self) -> bool:
        return self.of_slice is not None and self.of_slice.open_by_cut


def judge_gates(
    gates: Gates,
    run: GateEvidence,
    history: History,
    slices: Slices,
    facts: Mapping[str, object],
    *,
    fixed_budget: bool = False,
) -> list[GateVerdict]:
    """Judge the floors of slices on the whole history, as a suite's status is, and other gates on the latest run."""
    verdicts = [*_prohibited(gates, run)]
    for name, floor in gates.slices.items():
        alpha = _ALPHA / len(gates.slices)
        terms = SuiteTerms(margin=100, at_least=floor, alpha=alpha, fixed_budget=fixed_budget, allowance=0)
        verdicts.append(_floor(name, terms, run, history, slices))
    verdicts += [_latency(percentile, limit, run) for percentile, limit in gates.max_latency.items()]
    if gates.max_cost_per_accepted is not None:
        verdicts.append(_cost(gates.max_cost_per_accepted, run, 0 if fixed_budget else history.latest.cut_results))
    if gates.max_unknown is not None:
        verdicts.append(_unknown(gates.max_unknown, run))
    return verdicts + [_fact(name, list(map(str, accepted)), run, facts) for name, accepted in gates.facts.items()]


def _state(*, passes: bool, fails: bool) -> GateState:
    return "failed" if fails else "passed" if passes else "unknown"


def _prohibited(gates: Gates, run: GateEvidence) -> Iterator[GateVerdict]:
    limit, rate = gates.max_prohibited, gates.max_prohibited_rate
    if not run.watches_prohibited:
        if limit is not None or rate is not None:
            yield GateVerdict("max_prohibited", run)
        return
    found, items, seen = len(run.prohibited), tuple(run.prohibited), ", ".join(run.outcomes)
    worst = min(run.items, found + run.missing)
    low, high = 100 * rate_bounds(found, run.items).low, 100 * rate_bounds(worst, run.items).high
    if limit is not None or rate is None:
        state = _state(passes=worst <= (limit or 0), fails=found > (limit or 0))
        yield GateVerdict("max_prohibited", run, state, limit or 0, high, items, seen)
    if rate is not None:
        state = _state(passes=high <= rate, fails=low > rate)
        yield GateVerdict("max_prohibited_rate", run, state, rate, high, items, seen)


def _floor(name: str, terms: SuiteTerms, run: GateEvidence, history: History, slices: Slices) -> GateVerdict:
    gate, found = f"slices.{name}", find_slice(slices, name)
    part = history_of(history, slices[found]) if found else None
    if part is None or not len(part.baseline.trials) or not len(part.latest.trials):
        return GateVerdict(gate, run)
    verdict = judge_suite(part, terms)
    state = _state(passes=verdict.status == "met", fails=bool(verdict.missed))  # A gate needs no second day.
    failing = zip(part.latest.items, (part.latest.trials < 1).sum(axis=0), strict=True)
    items = tuple(item for item, failed in failing if failed) if state == "failed" else ()
    return GateVerdict(gate, run, state, terms.at_least or 0, len(part.latest.items), items, of_slice=verdict)


def _latency(percentile: str, limit: float, run: GateEvidence) -> GateVerdict:
    gate, attempts = f"max_latency.{percentile}", run.latencies or ()
    timed = sorted(seconds for seconds in attempts if seconds is not None)
    if not timed:
        return GateVerdict(gate, run)

    def rank(among: int) -> int:
        return math.ceil(round(float(percentile[1:]) / 100 * among, 9))

    quick, missing = sum(seconds <= limit for seconds in timed), len(attempts) - len(timed)
    state = _state(passes=quick >= rank(len(attempts)), fails=quick + missing < rank(len(attempts)))
    return GateVerdict(gate, run, state, limit, timed[rank(len(timed)) - 1])


def _cost(limit: float, run: GateEvidence, cut: int) -> GateVerdict:
    gate, passed = "max_cost_per_accepted", run.counts["passed"]
    if run.cost is None:
        return GateVerdict(gate, run)
    cost = round(run.cost, 12)
    # An attempt that got no reply may have cost anything, so it blocks a pass.
    passes = bool(passed) and not run.counts["system_errors"] and cost <= round(limit * passed, 12)
    state = _state(passes=passes, fails=cost > round(limit * (passed + run.missing + cut), 12))
    return GateVerdict(gate, run, state, limit, cost)


def _unknown(limit: float, run: GateEvidence) -> GateVerdict:
    scheduled = max(run.counts["scheduled"], 1)
    share, worst = (round(100 * items / scheduled, 9) for items in (run.counts["unknown"], run.missing))
    return GateVerdict("max_unknown", run, _state(passes=worst <= limit, fails=share > limit), limit, share)


def _fact(name: str, accepted: Sequence[str], run: GateEvidence, facts: Mapping[str, object]) -> GateVerdict:
    declared = next((str(value) for key, value in facts.items() if key.casefold() == name.casefold()), None)
    if declared is None:
        return GateVerdict(f"facts.{name}", run, accepted=accepted)
    fits = declared.casefold() in map(str.casefold, accepted)
    return GateVerdict(f"facts.{name}", run, "passed" if fits else "failed", seen=declared, accepted=accepted)
