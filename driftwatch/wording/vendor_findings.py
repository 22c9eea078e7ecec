"""Words findings for the vendor, from figures alone, since the buyer's summary can name private items."""

from driftwatch.base.text import count, day
from driftwatch.verdict import kinds
from driftwatch.verdict.findings import gate_behind, suite_behind, topic_of
from driftwatch.verdict.kinds import Kind
from driftwatch.verdict.result import ClauseResult, Finding, GateResult, HeadlineResult, ShareServed, SuiteResult
from driftwatch.wording.card_text import EDITS_QUOTED, describe_edit, facet_label, facet_value, notes_before_and_after
from driftwatch.wording.number_text import change_with_interval, figure, signed
from driftwatch.wording.release_text import describe_successor
from driftwatch.wording.service_text import change_for_vendor, served_for_vendor
from driftwatch.wording.suite_text import (
    as_error_rate,
    baseline_in_words,
    level_and_size,
    share_in_words,
    successor_fall,
)


def vendor_summary(result: ClauseResult, finding: Finding) -> str | None:
    """Word a finding for the vendor. None if it is not the vendor's concern, or the last check has no figures."""
    text = _measured(result, finding)
    if text is None or finding.confirmed is None:
        return text
    if finding.transient:
        return f"{text} What we saw earlier has passed, and was never confirmed."
    return f"{text} Measurements on other days {'confirm this' if finding.confirmed else 'have not confirmed this'}."


def _measured(result: ClauseResult, finding: Finding) -> str | None:
    card, kind = result.headline, finding.traits
    if finding.absent:
        return None
    if kind is kinds.CLAIM_WITHDRAWN and card:
        return f"Your card no longer gives a {card.benchmark} score for {card.model}. We rely on {figure(card.cited)}."
    if kind is kinds.SUCCESSOR_SEEN and card:
        changed = (each for each in card.successors if each.changes)
        return " ".join(f"You give scores for {each.successor}. {describe_successor(each)}" for each in changed) or None
    if kind.rests_on in ("card", "card_and_pinned"):
        return _about_the_card(kind, card, result) if card and card.value is not None else None
    if kind is kinds.MODEL_RETIRED:
        return "Your service reports that the model is no longer available."
    if kind is kinds.SERVICE_CHANGED:
        return change_for_vendor(result, finding)
    if kind is kinds.MODEL_CHANGED:
        return served_for_vendor(result)
    return _about_a_suite(result, finding) if kind.is_suite_failure else None


def _about_the_card(kind: Kind, card: HeadlineResult, result: ClauseResult) -> str | None:
    pinned = result.pinned
    if kind is kinds.HEADLINE_CHANGED:
        since = f", as we first saw on {day(card.since)}" if card.since else ""
        return (
            f"Your card{f' ({card.source})' if card.source and '://' in card.source else ''} gives {card.printed} on "
            f"{card.benchmark} for {card.model}{since}. The agreement cites {figure(card.cited)}."
        )
    if kind is kinds.METHODOLOGY_CHANGED:
        before, after = notes_before_and_after(card)
        quotes = f" It read: {before} It now reads: {after}" if before != after else ""
        return f"The method that your card states for {card.benchmark} has changed.{quotes}"
    if kind is kinds.CARD_TEXT_CHANGED and card.to_review:
        edits = " ".join(map(describe_edit, card.to_review[:EDITS_QUOTED]))
        return f"We cannot tell whether an edit of your card affects {card.benchmark}. {edits}"
    if kind is kinds.PROTOCOL_MISMATCH:
        rows = (
            f"{facet_label(row.facet)} is {facet_value(row.card)}, not {facet_value(row.pinned)}"
            for row in card.facets
            if row.is_mismatch
        )
        return f"The method on your card differs from our protocol: {'; '.join(rows)}."
    if kind is kinds.HEADLINE_DIVERGENCE and pinned:
        return (
            f"The {card.benchmark} figure on your card went from {card.at_pin.printed} to {card.printed}. Under our "
            f"unchanged protocol, the model that you serve us scores {level_and_size(pinned)}, against our "
            f"baseline of {pinned.baseline:.1f}. {_share(result.served)}"
        )
    if kind is kinds.NOT_REPRODUCED and pinned:
        gap = f"Your card gave {card.at_pin.printed} on {card.benchmark} when our protocol gave {pinned.baseline:.1f}."
        return f"{gap} The two harnesses may differ."
    return None


def _share(served: ShareServed | None) -> str:
    if served is None:
        return "The change on the card does not show in it."
    return f"Since the card changed, we measure {share_in_words(served)}."


def _change(suite: SuiteResult) -> str:
    if suite.best_change is None:
        return change_with_interval(suite.change, suite.change_interval)
    return f"{signed(suite.best_change)} points, if every missing or cut result is counted in your favour"


def _failure(gate: GateResult, *, is_public: bool) -> str:
    """Say how a gate failed; for a private suite, without the names of its slices and outcomes."""
    limit = gate.limit or "[the limit]"
    if is_public or gate.key == "max_latency":
        return gate.summary
    if gate.key == "slices":
        return f"One group of items scores below its required {limit}."
    return f"{count(len(gate.items), 'item')} ended in a prohibited outcome. The most allowed is {limit}."


def _about_a_suite(result: ClauseResult, finding: Finding) -> str | None:
    if (suite := suite_behind(result, finding)) is None or not suite.latest.answered:
        return None
    is_pinned = suite is result.pinned
    where = f"On {f'the protocol {suite.protocol}' if is_pinned else 'our own confidential tasks'}"
    if finding.is_a(kinds.GATE_FAILED):
        gate = gate_behind(result, finding)
        if gate is None or gate.state != "failed" or gate.is_own:
            return None
        condition = "a required condition" if suite.binding else "a condition of ours"
        return f"{where}, the model fails {condition}. {_failure(gate, is_public=is_pinned)}"
    if finding.id != topic_of(result, suite).id_of(finding.traits):
        return f"{where}, the model's score fell in one group of items. Overall it is {level_and_size(suite)}."
    level, baseline = level_and_size(suite), baseline_in_words(suite)
    text = f"{where}, the model scores {level}. From {baseline}, that is a change of {_change(suite)}."
    if not finding.is_a(kinds.THRESHOLD_BREACHED):
        return f"{text} It changed by {successor_fall(suite.own_fall)}." if suite.own_fall else text
    if suite.at_least is not None and (
        is_pinned or "at_least" in suite.suspected or suite.interval[1] < suite.at_least
    ):
        return f"{text} The required score is {figure(suite.at_least)}{as_error_rate(suite)}."
    return f"{text} The largest drop allowed is {figure(suite.margin)}."
