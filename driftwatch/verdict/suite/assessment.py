"""Assesses one suite: its average, its slices, its gates and its successor."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from driftwatch.base.record import shared_fields
from driftwatch.spec.clause import Private
from driftwatch.verdict.evidence import Evidence, SuiteEvidence, move_to_test
from driftwatch.verdict.result import GateResult, HeadlineResult, JudgeCheck, SliceResult, SuccessorLevel, SuiteResult
from driftwatch.verdict.suite.divergence import Divergence, judge_divergence
from driftwatch.verdict.suite.gate_verdicts import GateEvidence, GateVerdict, judge_gates
from driftwatch.verdict.suite.slices import judge_slices
from driftwatch.verdict.suite.suite_status import SuiteStatus, SuiteVerdict, judge_suite


@dataclass(frozen=True)
class Assessment:
    evidence: SuiteEvidence
    result: SuiteResult
    verdict: SuiteVerdict
    slices: Sequence[tuple[SliceResult, SuiteVerdict]]
    gates: Sequence[GateVerdict]
    successor: SuiteVerdict | None
    """The verdict against the successor's own first check. The clause's terms are held against the pin alone."""

    @property
    def is_incomplete(self) -> bool:
        """Whether missing or cut replies leave the verdict open, or a cache keeps further trials from settling it."""
        result = self.result
        is_open = self.verdict.confirming or "undecided" in (self.verdict.status, self.verdict.movement)
        is_open &= not result.is_baseline
        return not self.verdict.complete or bool(result.latest.repeated and is_open)

    @property
    def open_by_cut(self) -> bool:
        """Whether cut replies keep a breach or a fall from being established."""
        verdicts = (self.verdict, self.successor, *(verdict for _, verdict in self.slices))
        return any(one.open_by_cut for one in (*verdicts, *self.gates) if one)


def assess_suite(evidence: SuiteEvidence, judge: JudgeCheck | None, *, binding: bool) -> Assessment:
    suite, history, latest = evidence.suite, evidence.history, evidence.measurements[-1]
    terms, run = evidence.terms, evidence.gate_evidence or GateEvidence(len(history.latest.items), latest.counts)
    verdict, slices = judge_suite(history, terms), judge_slices(history, evidence.slices, terms)
    gates = judge_gates(suite.gates, run, history, evidence.slices, evidence.facts, fixed_budget=suite.fixed_budget)
    result, successor = _result(evidence, verdict, judge, binding), None
    if not latest.answered or result.judge_in_doubt:
        # Without grades to trust, the last level is repeated, but nothing says that it still holds.
        unknown = {"status": "undecided", "movement": "undecided", "confirmed": None, "detectable": None}
        result = result.model_copy(update=unknown | {"suspected": ()})
        slices = [(one.model_copy(update={"movement": "undecided"}), replace(v, complete=False)) for one, v in slices]
        gates = [replace(gate, trusted=not _needs_grades(gate, evidence)) for gate in gates]
    elif own := evidence.successor_history():
        successor = judge_suite(own, replace(terms, at_least=None, max_drop=None))
        level = SuccessorLevel(
            since=own.baseline.at,
            baseline=successor.baseline,
            change=successor.best[1] if successor.best else successor.change,
            change_interval=successor.change_interval,
            movement=successor.movement,
        )
        result = result.model_copy(update={"successor": level})
        if result.own_fall and not verdict.breached:
            result = result.model_copy(update={"confirmed": successor.confirmed})
    status = status_with_gates(result.status, gates, binding=binding)
    status = "undecided" if evidence.sample_failed and status == "met" else status
    # A suite has many slices, so a mere hint in one of them buys no day.
    fallen = [one.moved for _, one in slices if one.moved and one.movement == "down"]
    confirming = any(one.confirming for one in (verdict, successor) if one) or any(test.wants_a_day for test in fallen)
    changes = {"status": status, "confirming": confirming, "slices": tuple(one for one, _ in slices)}
    result = result.model_copy(update=changes)
    return Assessment(evidence, result, verdict, slices, gates, successor)


def status_with_gates(status: SuiteStatus, gates: Sequence[GateVerdict | GateResult], *, binding: bool) -> SuiteStatus:
    """Combine the average's status with the gates. Missing grades are the buyer's gap, and never make a breach."""
    if status == "breached" or any(gate.state == "failed" and gate.gate != "max_unknown" for gate in gates):
        return "breached" if binding else "undecided"
    return status if all(gate.state == "passed" for gate in gates) else "undecided"


def divergence_test(evidence: Evidence, card: HeadlineResult, pinned: SuiteEvidence) -> Divergence | None:
    """Test whether the pinned score followed the card. None unless the card moved far enough, after the baseline."""
    move = move_to_test(evidence)
    if move is None or card.since is None or card.since <= pinned.history.baseline.at:
        return None
    since = card.moved_at or card.since
    return judge_divergence(pinned.history, pinned.terms, move, since, subset=bool(pinned.subset))


def _needs_grades(gate: GateVerdict, evidence: SuiteEvidence) -> bool:
    """Return whether the gate rests on grades. A prohibited outcome that a rule found, and no judge, does not."""
    if gate.key in ("max_prohibited", "max_prohibited_rate"):
        return bool(evidence.judged_prohibited) and set(gate.run.outcomes) <= set(evidence.judged_prohibited)
    return gate.key in ("slices", "max_cost_per_accepted")


def _result(evidence: SuiteEvidence, verdict: SuiteVerdict, judge: JudgeCheck | None, binding: bool) -> SuiteResult:
    latest = evidence.measurements[-1]
    counts: Counter[str] = Counter()
    for look, measured in zip((evidence.history.baseline, *evidence.history.later), evidence.measurements, strict=True):
        is_pooled = look.at >= verdict.since and look.at not in verdict.odd_days
        if measured is latest or (latest.answered and measured.answered and is_pooled):
            counts.update(measured.counts)
    return SuiteResult(
        **shared_fields(verdict, SuiteResult, without=["flipped"]),
        **shared_fields(evidence, SuiteResult, without=["earlier_baseline", "regraded", "slices"]),
        protocol=evidence.suite.protocol,
        binding=binding,
        allowance=evidence.suite.allowance,
        best_score=verdict.best[0] if verdict.best else None,
        best_change=verdict.best[1] if verdict.best else None,
        earlier_baseline=evidence.earlier_baseline if len(evidence.history.later) < 2 else None,
        counts=dict(counts),
        items=len((evidence.history.later or [evidence.history.baseline])[-1].items),
        added=len(set(evidence.history.latest.items) - set(evidence.history.baseline.items)),
        at_least=evidence.suite.floor,
        at_most=None if isinstance(evidence.suite, Private) else evidence.suite.at_most,
        margin=evidence.suite.margin,
        drop_is_term=evidence.suite.max_drop is not None,
        fixed_budget=evidence.suite.fixed_budget,
        served_models=evidence.served,
        flipped={"gained": verdict.flipped.gained, "lost": verdict.flipped.lost} if verdict.flipped else None,
        judge=judge,
        latest=latest,
        at_pin=evidence.measurements[0],
        is_baseline=not evidence.history.later,
    )
