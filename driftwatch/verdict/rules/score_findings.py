"""The findings that rest on what was measured."""

from collections.abc import Iterator

from driftwatch.base.text import count, day
from driftwatch.spec.clause import Private, Suite
from driftwatch.verdict import kinds
from driftwatch.verdict.evidence import terms_of
from driftwatch.verdict.findings import Judgement, Topic
from driftwatch.verdict.kinds import Kind
from driftwatch.verdict.result import Finding, SuiteResult, is_in_doubt
from driftwatch.verdict.suite import FlippedItems, SuiteVerdict
from driftwatch.verdict.suite.assessment import Assessment
from driftwatch.wording.phrases import (
    as_error_rate,
    baseline_in_words,
    change_with_interval,
    counted_and_named,
    doubts_of,
    figure,
    level_in_words,
    signed,
    successor_fall,
)


def topic_of(clause: str, suite: Suite) -> Topic:
    return Topic(clause, suite.protocol if isinstance(suite, Private) else None)


def kinds_of(suite: Suite) -> tuple[Kind, Kind, Kind]:
    """Its regression, breach and change of behaviour."""
    regression: Kind = kinds.PRIVATE_REGRESSION if isinstance(suite, Private) else kinds.PINNED_REGRESSION
    return regression, kinds.THRESHOLD_BREACHED, kinds.BEHAVIOUR_CHANGED


def suite_findings(topic: Topic, suite: Suite, assessment: Assessment) -> Iterator[Judgement]:
    (regression, breach, _), result, verdict = kinds_of(suite), assessment.result, assessment.verdict
    if is_in_doubt(result.judge):
        yield from topic.unsettled(*kinds_of(suite))
        return
    if not verdict.complete:
        yield from topic.unsettled(*kinds_of(suite))
    # Only a further fall beyond both the margin and the noise is news.
    slack = max(suite.margin, result.interval[1] - result.interval[0])
    level = result.score if result.best_score is None else result.best_score
    status = verdict.status if result.latest.answered else "undecided"
    if fall := _regression(result, verdict, is_short=status == "breached"):
        counted, named = _behind_the_fall(result)
        summary = fall + (counted if isinstance(suite, Private) else named)
        yield topic.found(regression, summary, for_buyer=fall + named, level=level, slack=slack)
    elif any(_may_have_fallen(one, suite) for one in (verdict, assessment.successor) if one):
        yield from topic.unsettled(regression)
    if status == "breached" and result.binding:
        yield topic.found(breach, _shortfall(result, verdict), level=level, slack=slack, since=verdict.since)
    elif status == "undecided" and terms_of(suite).seem_breached(result.score, result.change):
        yield from topic.unsettled(breach if result.binding else regression)
    if verdict.flipped and result.latest.answered:
        yield _behaviour_changed(topic, result, verdict.flipped)


def _regression(result: SuiteResult, verdict: SuiteVerdict, *, is_short: bool) -> str | None:
    """Where a suite cannot be breached, a fall past the buyer's own limit is one too, however small."""
    if result.movement == "down":
        return _fall(result)
    if result.successor and result.successor.movement == "down":
        return f"{result.protocol} fell to {level_in_words(result)}: {successor_fall(result.successor)}."
    return _shortfall(result, verdict) if is_short and not result.binding and result.change_interval[1] < 0 else None


def _may_have_fallen(verdict: SuiteVerdict, suite: Suite) -> bool:
    return not verdict.complete or (verdict.movement == "undecided" and verdict.change < -suite.margin / 2)


def _at_best(result: SuiteResult) -> str | None:
    """What is missing or cut is counted for the vendor, so that neither ever makes a fall look larger."""
    if result.best_score is None or result.best_change is None:
        return None
    return (
        f"{result.protocol} scores at most {result.best_score:.1f}, {signed(result.best_change)} from "
        f"{baseline_in_words(result)}, even if its {doubts_of(result.latest)} had passed."
    )


def _fall(result: SuiteResult) -> str:
    if told := _at_best(result):
        return told
    summary = (
        f"{result.protocol} fell {'' if result.added else f'from {result.baseline:.1f} '}to {result.score:.1f}: "
        f"{change_with_interval(result.change, result.change_interval)}, over {count(result.trials, 'trial')}"
    )
    return summary + (f" since {day(result.changed_at)}." if result.changed_at else ".")


def _behind_the_fall(result: SuiteResult) -> tuple[str, str]:
    """The slices and items behind a fall that no missing reply puts in doubt: counted, and named."""
    if result.movement != "down" or _at_best(result):
        return "", ""
    fallen = [one.name for one in result.slices if one.movement == "down"]
    return counted_and_named({"Slices that fell": fallen, "Items that got worse": result.regressed})


def _shortfall(result: SuiteResult, verdict: SuiteVerdict) -> str:
    who = "the clause" if result.binding else "your own limit"
    if told := _at_best(result):
        if "at_least" in verdict.breached and result.at_least is not None:
            return f"{told} {who.capitalize()} requires {figure(result.at_least)}."
        return f"{told} {who.capitalize()} allows a drop of {figure(result.margin)}."
    if "at_least" in verdict.breached and result.at_least is not None:
        return (
            f"{result.protocol} scores {level_in_words(result)}, "
            f"below the {figure(result.at_least)} that {who} requires{as_error_rate(result)}."
        )
    return (
        f"{result.protocol} changed by {change_with_interval(result.change, result.change_interval)}; "
        f"{who} allows a drop of {figure(result.margin)}."
    )


def _behaviour_changed(topic: Topic, result: SuiteResult, flipped: FlippedItems) -> Finding:
    counted, named = counted_and_named({"Now passing": flipped.gained, "Now failing": flipped.lost}, 20)
    summary = f"{result.protocol} holds its score, but more items flipped than its noise explains."
    return topic.found(
        kinds.BEHAVIOUR_CHANGED, summary + (counted if topic.subject else named), for_buyer=summary + named
    )
