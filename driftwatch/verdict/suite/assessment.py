"""All that is concluded about one suite: its verdict, those of its parts and its successor, and their result."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from driftwatch.spec.clause import Private
from driftwatch.verdict.evidence import SuiteEvidence, terms_of
from driftwatch.verdict.judge_results import JudgeCheck
from driftwatch.verdict.result import SuccessorLevel, SuiteResult
from driftwatch.verdict.rules.part_findings import Parts, judge_parts
from driftwatch.verdict.suite import SuiteVerdict, judge_suite
from driftwatch.verdict.suite.slices import MOST_SLICES


@dataclass(frozen=True)
class Assessment:
    result: SuiteResult
    verdict: SuiteVerdict
    parts: Parts
    successor: SuiteVerdict | None
    """Against the successor's own first check. The clause's terms are held against the pin alone."""

    @property
    def is_incomplete(self) -> bool:
        """Missing or cut replies leave the verdict open, or a cache keeps further trials from settling it."""
        result = self.result
        is_open = "undecided" in (self.verdict.status, self.verdict.movement) and not result.is_baseline
        return not self.verdict.complete or bool(result.latest.repeated and is_open)

    @property
    def open_by_cut(self) -> bool:
        """Cut replies keep a breach or a fall from standing."""
        verdicts = (self.verdict, self.successor, *(verdict for _, verdict in self.parts.slices.values()))
        return any(one.open_by_cut for one in (*verdicts, *self.parts.gates) if one)


def assess_suite(evidence: SuiteEvidence, judge: JudgeCheck | None, *, binding: bool) -> Assessment:
    terms, own = terms_of(evidence.suite), evidence.successor_history()
    verdict, parts = judge_suite(evidence.history, terms), judge_parts(evidence, judge)
    result, successor = _result(evidence, verdict, parts, binding), None
    if own and result.latest.answered and not parts.judge_in_doubt:
        successor = judge_suite(own, replace(terms, at_least=None, max_drop=None))
        level = SuccessorLevel(
            since=own.baseline.at,
            baseline=successor.baseline,
            change=successor.best[1] if successor.best else successor.change,
            change_interval=successor.change_interval,
            movement=successor.movement,
        )
        result = result.model_copy(update={"successor": level})
    return Assessment(result, verdict, parts, successor)


def _result(evidence: SuiteEvidence, verdict: SuiteVerdict, parts: Parts, binding: bool) -> SuiteResult:
    """A check that scored no item repeats the last level, but cannot say that it still holds."""
    latest = evidence.tallies[-1]
    counts: Counter[str] = Counter()
    for look, tally in zip((evidence.history.baseline, *evidence.history.later), evidence.tallies, strict=True):
        if tally is latest or (latest.answered and tally.answered and look.at >= verdict.since):
            counts.update(tally.counts)
    stands = latest.answered and not parts.judge_in_doubt
    return SuiteResult(
        protocol=evidence.suite.protocol,
        digest=evidence.digest,
        pinned_digest=evidence.pinned_digest,
        binding=binding,
        status=parts.status(verdict.status if stands else "undecided", binding=binding),
        score=verdict.score,
        interval=verdict.interval,
        population_interval=verdict.population_interval,
        baseline=verdict.baseline,
        change=verdict.change,
        change_interval=verdict.change_interval,
        best_score=verdict.best[0] if verdict.best else None,
        best_change=verdict.best[1] if verdict.best else None,
        earlier_baseline=evidence.earlier_baseline if len(evidence.history.later) < 2 else None,
        movement=verdict.movement if stands else "undecided",
        trials=verdict.trials,
        counts=dict(counts),
        items=len((evidence.history.later or [evidence.history.baseline])[-1].items),
        added=len(set(evidence.history.latest.items) - set(evidence.history.baseline.items)),
        at_least=evidence.suite.floor,
        at_most=None if isinstance(evidence.suite, Private) else evidence.suite.at_most,
        margin=evidence.suite.margin,
        drop_is_term=evidence.suite.max_drop is not None,
        limit=evidence.limit,
        fixed_budget=evidence.suite.fixed_budget,
        changed_at=verdict.changed_at,
        served_models=evidence.served,
        regressed=tuple(verdict.regressed),
        flipped={"gained": verdict.flipped.gained, "lost": verdict.flipped.lost} if verdict.flipped else None,
        slices=tuple(result for result, _ in parts.slices.values()),
        gates=parts.gates,
        judge=parts.judge,
        subset=evidence.subset,
        provider_defaults=evidence.provider_defaults,
        ignored=evidence.ignored,
        caveats=(*verdict.caveats, *_caveats(evidence, parts)),
        latest=latest,
        at_pin=evidence.tallies[0],
        recorded=evidence.recorded,
        is_baseline=not evidence.history.later,
    )


def _caveats(evidence: SuiteEvidence, parts: Parts) -> Iterator[str]:
    if parts.judge and parts.judge.may_explain:
        yield parts.judge.summary
    if evidence.regraded:
        yield "The scorer or an answer was fixed after the pin. The baseline and each check since were graded again."
    at_pin, now = evidence.sandboxes
    if at_pin and now and at_pin != now:
        yield f"Code was graded in the {now} sandbox, and at the pin in {at_pin}; their Pythons can differ."
    if len(evidence.slices) > MOST_SLICES:
        yield f"Of {len(evidence.slices):,} slices, only the {MOST_SLICES} largest are watched."
