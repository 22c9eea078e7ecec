"""The findings that rest on what was measured."""

from collections import Counter
from collections.abc import Iterator

from driftwatch.base.text import count, day, listed
from driftwatch.spec.clause import Private, Suite
from driftwatch.verdict.evidence import SuiteEvidence
from driftwatch.verdict.findings import Judgement, Topic
from driftwatch.verdict.phrases import (
    as_error_rate,
    baseline_in_words,
    change_with_interval,
    figure,
    score_with_interval,
    signed,
)
from driftwatch.verdict.result import Finding, Kind, SuiteResult, is_in_doubt
from driftwatch.verdict.slices import MOST_SLICES
from driftwatch.verdict.suite import Flipped, SuiteVerdict
from driftwatch.verdict.suite_parts import Parts


def suite_result(evidence: SuiteEvidence, verdict: SuiteVerdict, parts: Parts) -> SuiteResult:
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
        status=parts.status(verdict.status if stands else "undecided"),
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
        changed_at=verdict.changed_at,
        served_models=evidence.served,
        regressed=tuple(verdict.regressed),
        flipped={"gained": verdict.flipped.gained, "lost": verdict.flipped.lost} if verdict.flipped else None,
        slices=tuple(result for result, _ in parts.slices.values()),
        gates=parts.gates,
        judge=parts.judge,
        subset=evidence.subset,
        provider_defaults=evidence.provider_defaults,
        caveats=(*verdict.caveats, *_caveats(evidence, parts)),
        latest=latest,
        is_baseline=not evidence.history.later,
    )


def _caveats(evidence: SuiteEvidence, parts: Parts) -> Iterator[str]:
    if parts.judge and parts.judge.may_explain:
        yield parts.judge.summary
    at_pin, now = evidence.sandboxes
    if at_pin and now and at_pin != now:
        yield f"Code was graded in the {now} sandbox, and at the pin in {at_pin}; their Pythons can differ."
    if len(evidence.slices) > MOST_SLICES:
        yield f"Of {len(evidence.slices):,} slices, only the {MOST_SLICES} largest are watched."


def topic_of(clause: str, suite: Suite) -> Topic:
    return Topic(clause, suite.protocol if isinstance(suite, Private) else None)


def kinds_of(suite: Suite) -> tuple[Kind, Kind, Kind]:
    """Its regression, breach and change of behaviour."""
    regression: Kind = "private_regression" if isinstance(suite, Private) else "pinned_regression"
    return regression, "threshold_breached", "behaviour_changed"


def suite_findings(topic: Topic, suite: Suite, result: SuiteResult, verdict: SuiteVerdict) -> Iterator[Judgement]:
    regression, breach, _ = kinds_of(suite)
    if is_in_doubt(result.judge):
        yield from topic.unsettled(*kinds_of(suite))
        return
    if not verdict.complete:
        yield from topic.unsettled(*kinds_of(suite))
    # Only a further fall beyond both the margin and the noise is news.
    slack = max(suite.margin, result.interval[1] - result.interval[0])
    level = result.score if result.best_score is None else result.best_score
    if result.movement == "down":
        yield topic.found(regression, _fall(result), level=level, slack=slack)
    elif result.movement == "undecided" and result.change < -suite.margin / 2:
        yield from topic.unsettled(regression)
    status = verdict.status if result.latest.answered else "undecided"
    if status == "breached":
        yield topic.found(breach, _breach(result, verdict), level=level, slack=slack)
    elif status == "undecided" and _looks_breached(suite, result):
        yield from topic.unsettled(breach)
    if verdict.flipped and result.latest.answered:
        yield _behaviour_changed(topic, result, verdict.flipped)


def _looks_breached(suite: Suite, result: SuiteResult) -> bool:
    too_low = suite.floor is not None and result.score < suite.floor
    return too_low or (isinstance(suite, Private) and result.change < -suite.max_drop)


def _with_results_missing(result: SuiteResult) -> str | None:
    """What is missing is counted for the vendor, so that an outage never makes a fall look larger."""
    if result.best_score is None or result.best_change is None:
        return None
    return (
        f"{result.protocol} scores at most {result.best_score:.1f}, {signed(result.best_change)} from "
        f"{baseline_in_words(result)}, even if its {count(result.latest.missing, 'missing result')} had passed."
    )


def _fall(result: SuiteResult) -> str:
    if told := _with_results_missing(result):
        return told
    summary = (
        f"{result.protocol} fell {'' if result.added else f'from {result.baseline:.1f} '}to {result.score:.1f}: "
        f"{change_with_interval(result.change, result.change_interval)}, over {count(result.trials, 'trial')}"
    )
    summary += f" since {day(result.changed_at)}." if result.changed_at else "."
    if fallen := [one.name for one in result.slices if one.movement == "down"]:
        summary += f" Slices that fell: {listed(fallen, 5)}."
    return summary + (f" Items that got worse: {listed(result.regressed, 5)}." if result.regressed else "")


def _breach(result: SuiteResult, verdict: SuiteVerdict) -> str:
    if told := _with_results_missing(result):
        if "at_least" in verdict.breached and result.at_least is not None:
            return f"{told} The clause requires {figure(result.at_least)}."
        return f"{told} The clause allows a drop of {figure(result.margin)}."
    if "at_least" in verdict.breached and result.at_least is not None:
        return (
            f"{result.protocol} scores {score_with_interval(result.score, result.interval)}, "
            f"below the {figure(result.at_least)} that the clause requires{as_error_rate(result)}."
        )
    return (
        f"{result.protocol} changed by {change_with_interval(result.change, result.change_interval)}; "
        f"the clause allows a drop of {figure(result.margin)}."
    )


def _behaviour_changed(topic: Topic, result: SuiteResult, flipped: Flipped) -> Finding:
    sides = (("Now passing", flipped.gained), ("Now failing", flipped.lost))
    summary = f"{result.protocol} holds its score, but more items flipped than its noise explains."
    return topic.found(
        "behaviour_changed", " ".join([summary, *(f"{side}: {listed(ids, 20)}." for side, ids in sides if ids)])
    )
