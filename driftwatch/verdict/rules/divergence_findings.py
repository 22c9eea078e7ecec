"""The findings that hold the card against the pinned score."""

from collections.abc import Iterator
from dataclasses import replace

from driftwatch.base.text import count, listed
from driftwatch.spec.clause import Headline
from driftwatch.stats.proportions import Interval
from driftwatch.verdict import kinds
from driftwatch.verdict.evidence import Evidence, SuiteEvidence, move_to_test, terms_of
from driftwatch.verdict.findings import Judgement, Topic
from driftwatch.verdict.result import HeadlineResult, SuiteResult
from driftwatch.verdict.rules.card_findings import values_seen
from driftwatch.verdict.suite import Divergence, History, SuiteVerdict, judge_divergence, judge_suite
from driftwatch.wording.phrases import change_with_interval, doubts_of, figure, signed, verdict_level


def divergence_test(evidence: Evidence, card: HeadlineResult, pinned: SuiteEvidence) -> Divergence | None:
    """None unless the card moved far enough, and after the baseline, which gives the level from before."""
    move = move_to_test(evidence)
    if move is None or card.since is None or card.since <= pinned.history.baseline.at:
        return None
    return judge_divergence(pinned.history, terms_of(pinned.suite), move, card.since)


def divergence(
    evidence: Evidence, card: HeadlineResult, pinned: SuiteEvidence, test: Divergence | None
) -> Iterator[Judgement]:
    topic, move = Topic(evidence.clause.id), move_to_test(evidence)
    if card.value is None or card.flapping or any(source.problem for source in card.sources):
        yield from topic.unsettled(kinds.HEADLINE_DIVERGENCE)
    if move is None or card.since is None or card.value is None or card.at_pin.value is None:
        return
    if test is None or test.found is None:
        yield from topic.unsettled(kinds.HEADLINE_DIVERGENCE)
    elif test.found:
        served = listed(pinned.served) or f"the model behind '{evidence.release.endpoint}'"
        change, latest = change_with_interval(test.change, test.interval), pinned.tallies[-1]
        if latest.answered and (latest.missing or latest.repeated or (latest.cut and not pinned.suite.fixed_budget)):
            way = f"even if its {doubts_of(latest)} had {'passed' if move > 0 else 'failed'}"
            change = f"at {'most' if move > 0 else 'least'} {signed(test.change)} points, {way}"
        summary = (
            f"The card's {card.benchmark} went from {figure(card.at_pin.value)} to {figure(card.value)} "
            f"({signed(move)} points). Under the pinned protocol, {served} changed by "
            f"{change}, over {count(test.trials, 'trial')}. "
            f"The {'gain' if move > 0 else 'loss'} on the card does not show in what you are served."
        )
        yield topic.found(kinds.HEADLINE_DIVERGENCE, summary, seen=values_seen(card))


def not_reproduced(
    topic: Topic, terms: Headline, card: HeadlineResult, pinned: SuiteEvidence, now: SuiteResult
) -> Iterator[Judgement]:
    """A gap at the pin. It stands until the card comes down to the score or the score rises to the card."""
    claimed = None if card.at_pin.value is None else terms.points(card.at_pin.value)
    if claimed is None or card.at_pin.value is None:
        return
    baseline = pinned.history.baseline
    # Our own limit never makes the card look too high.
    is_cut = baseline.cut_results and not pinned.suite.fixed_budget
    at_pin = judge_suite(History(baseline.with_cut("passed") if is_cut else baseline), terms_of(pinned.suite))
    interval = _interval_for_the_whole_set(at_pin, pinned)
    reached = now.interval[1] if now.movement == "up" else interval[1]
    if round(claimed + min(card.move or 0, 0) - max(reached, interval[1]), 9) > now.margin:
        same_scale = claimed == card.at_pin.value
        level = verdict_level(at_pin if at_pin.best else replace(at_pin, interval=Interval(*interval)))
        summary = (
            f"At the pin the card gave {figure(card.at_pin.value)}{'' if same_scale else f' ({claimed:.1f} points)'}, "
            f"and the pinned protocol {level}{', with its cut replies passed' if is_cut else ''}. "
            "The two harnesses may differ: ask the vendor for its protocol."
        )
        yield topic.found(kinds.NOT_REPRODUCED, summary)


def _interval_for_the_whole_set(verdict: SuiteVerdict, pinned: SuiteEvidence) -> tuple[float, float]:
    """A subset says less about the card's whole test set than about its own items."""
    return (pinned.subset and verdict.population_interval) or verdict.interval
