"""What stands beside a suite's average: its slices, its gates and its judge."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from driftwatch.base.text import count
from driftwatch.spec.clause import Private
from driftwatch.verdict import kinds
from driftwatch.verdict.evidence import SuiteEvidence, terms_of
from driftwatch.verdict.findings import Judgement, Topic, UndecidedFinding
from driftwatch.verdict.gate_results import GateResult, SliceResult
from driftwatch.verdict.judge_results import JudgeCheck
from driftwatch.verdict.result import is_in_doubt
from driftwatch.verdict.suite import SuiteStatus, SuiteVerdict
from driftwatch.verdict.suite.gate_verdicts import GateEvidence, judge_gates
from driftwatch.verdict.suite.slices import judge_slices
from driftwatch.wording.phrases import change_with_interval, counted_and_named


@dataclass(frozen=True)
class Parts:
    slices: dict[str, tuple[SliceResult, SuiteVerdict]]
    gates: tuple[GateResult, ...]
    judge: JudgeCheck | None

    @property
    def judge_in_doubt(self) -> bool:
        return is_in_doubt(self.judge)

    def status(self, of_average: SuiteStatus, *, binding: bool) -> SuiteStatus:
        """Grades that are missing are the buyer's gap, so that gate never makes a breach."""
        if of_average == "breached" or any(one.state == "failed" and one.gate != "max_unknown" for one in self.gates):
            return "breached" if binding else "undecided"
        return of_average if all(one.state == "passed" for one in self.gates) else "undecided"


def judge_parts(evidence: SuiteEvidence, judge: JudgeCheck | None) -> Parts:
    suite, history, latest = evidence.suite, evidence.history, evidence.tallies[-1]
    observed = evidence.observed or GateEvidence(len(history.latest.items), latest.counts)
    parts = Parts(
        slices=judge_slices(history, evidence.slices, terms_of(suite)),
        gates=judge_gates(
            suite.gates, observed, history, evidence.slices, evidence.facts, fixed_budget=suite.fixed_budget
        ),
        judge=judge,
    )
    if latest.answered and not parts.judge_in_doubt:
        return parts
    open_slices = {
        name: (result.model_copy(update={"movement": "undecided"}), replace(verdict, complete=False))
        for name, (result, verdict) in parts.slices.items()
    }
    return replace(parts, slices=open_slices, gates=tuple(_without_grades(gate, evidence) for gate in parts.gates))


def _without_grades(gate: GateResult, evidence: SuiteEvidence) -> GateResult:
    """A rule that was broken stands, since no judge had a part in that."""
    found = set().union(*evidence.observed.prohibited.values()) if evidence.observed else set()
    only_judged = bool(evidence.judged_prohibited) and found <= set(evidence.judged_prohibited)
    counts_prohibited = gate.key in ("max_prohibited", "max_prohibited_rate")
    if gate.key in ("slices", "max_cost_per_accepted") or (counts_prohibited and only_judged):
        return gate.model_copy(update={"state": "unknown"})
    return gate


def part_findings(topic: Topic, evidence: SuiteEvidence, parts: Parts, *, average_fell: bool) -> Iterator[Judgement]:
    protocol, is_private = evidence.suite.protocol, isinstance(evidence.suite, Private)
    for gate in parts.gates:
        about = topic.within(gate.gate, private=is_private and gate.key == "slices")
        if gate.state == "failed":
            counted, named = counted_and_named({"Items": gate.items})
            whole = f"{protocol}: {gate.summary}{named}"
            summary = f"{protocol}: {gate.chat_summary}{counted}" if is_private else whole
            yield about.found(kinds.GATE_FAILED, summary, for_buyer=whole, seen=gate.seen)
        elif gate.state == "unknown":
            yield from about.unsettled(kinds.GATE_FAILED)
    if parts.judge and parts.judge.state == "drifted":
        summary = f"{protocol}: {parts.judge.summary} Until that is mended, no score is held against the vendor."
        yield topic.found(kinds.JUDGE_DRIFTED, summary)
    elif parts.judge and parts.judge.state == "unknown":
        yield from topic.unsettled(kinds.JUDGE_DRIFTED)
    if is_private:
        for result, verdict in parts.slices.values():
            yield from _slice_findings(topic.within(result.name, private=True), evidence, result, verdict, average_fell)


def _slice_findings(
    topic: Topic, evidence: SuiteEvidence, result: SliceResult, verdict: SuiteVerdict, average_fell: bool
) -> Iterator[Judgement]:
    """Where the whole suite fell, its own finding names the slices."""

    def found(fall: str, worse: Sequence[str], level: float, slack: float) -> Judgement:
        start, (counted, named) = f"In {evidence.suite.protocol},", counted_and_named({"Items that got worse": worse})
        told = f"({count(result.items, 'item')}) fell {fall}. The average does not show it."
        whole = f"{start} the slice '{result.name}' {told}{named}"
        summary = f"{start} one slice {told}{counted}"
        return topic.found(kinds.PRIVATE_REGRESSION, summary, for_buyer=whole, level=level, slack=slack)

    if result.movement == "down" and verdict.best and not average_fell:
        fall = f"to at most {verdict.best[0]:.1f}, even if all that is missing or cut had passed"
        yield found(fall, (), verdict.best[0], 100.0)
    elif result.movement == "down" and not average_fell:
        change = change_with_interval(result.change, result.change_interval)
        adds_up = abs(result.baseline + result.change - result.score) < 0.05  # Not so where items have joined.
        fall = f"{f'from {result.baseline:.1f} ' * adds_up}to {result.score:.1f}: {change}"
        slack = max(evidence.suite.margin, result.interval[1] - result.interval[0], 200 / result.items)
        yield found(fall, verdict.regressed, result.score, slack)
    elif not verdict.complete or (result.movement != "steady" and result.change < -evidence.suite.margin / 2):
        yield UndecidedFinding(topic.id_of(kinds.PRIVATE_REGRESSION))
