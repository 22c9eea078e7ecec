"""Describes a clause's whole result: as labelled lines, and in one sentence."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from driftwatch.base.text import count, day, listed
from driftwatch.verdict.result import ClauseResult, ClauseStatus, HeadlineResult, SuiteResult
from driftwatch.wording import suite_text
from driftwatch.wording.card_text import (
    EDITS_QUOTED,
    describe_card,
    describe_edit,
    describe_inferred,
    notes_before_and_after,
)
from driftwatch.wording.number_text import figure
from driftwatch.wording.sample_text import describe_sample

STATUS_WORDS: dict[ClauseStatus, str] = {
    "breached": "breached",
    "undecided": "undecided",
    "met": "met",
    "not_measured": "not measured",
}


def own_tasks(*, to_vendor: bool) -> str:
    return "the buyer's tasks" if to_vendor else "your own tasks"


def result_lines(result: ClauseResult) -> list[tuple[str, str]]:
    """Return labelled lines: what the card said and says, its footnote before and after, and what was measured."""
    lines: list[tuple[str, str]] = []
    if headline := result.headline:
        lines.append(("Card", describe_card(headline)))
        if headline.method_mark and headline.value is not None:
            lines += zip(("Note before", "Note now"), notes_before_and_after(headline), strict=True)
        if inferred := describe_inferred(headline):
            lines.append(("Inferred", inferred))
        lines += [("To review", describe_edit(edit)) for edit in headline.to_review[:EDITS_QUOTED]]
    if result.not_run and result.private:
        lines.append(("Not measured", f"the promise on {result.not_run}, since no pinned protocol reruns it"))
    if result.pinned:
        no_floor = ". The clause sets no floor for it" * (result.pinned.at_least is None)
        lines.append((f"Pinned, {result.pinned.protocol}", suite_text.describe_suite(result.pinned) + no_floor))
    for suite in result.private:
        worth = "" if suite.binding or not suite.fell else ". The contract does not name it, so that is no breach"
        lines.append((f"Private, {suite.protocol}", suite_text.describe_suite(suite) + worth))
    for suite in result.suites:
        lines += _about_the_evidence(suite, result.checked_at)
    if result.dropped:
        lines.append(("No longer checked", f"{listed(result.dropped)}, which left the clause after the pin"))
    if result.misdated:
        lines.append(("Clock", describe_misdated(result.misdated)))
    return lines + ([("Why", result.explanation.summary)] if result.explanation else [])


def describe_misdated(times: Sequence[datetime]) -> str:
    days = listed(dict.fromkeys(map(day, times)), 3)
    return (
        f"the store has {count(len(times), 'record')} dated {days}, which is out of order: a clock was wrong then, "
        "or is wrong now. To be safe, each counts from the last check before it"
    )


def _about_the_evidence(suite: SuiteResult, checked_at: datetime | None) -> Iterator[tuple[str, str]]:
    name, latest = suite.protocol, suite.latest
    if sampled := describe_sample(suite):
        yield f"Sampled, {name}", sampled
    if suite.earlier_baseline is not None:
        moved = f"a new pin moved it from {suite.earlier_baseline:.1f} to {suite.baseline:.1f}"
        yield f"Baseline, {name}", f"{moved}, which ends what was found against the old one"
    if latest.cut:
        can_mend = suite.is_baseline and not suite.fixed_budget
        advice = f" {suite_text.budget_advice(name, suite.limit)}" if can_mend else ""
        yield f"Cut, {name}", suite_text.describe_cut(latest, suite.limit) + advice
    if latest.repeated:
        yield f"Cache, {name}", suite_text.describe_repeats(latest)
    if malformed := latest.counts.get("malformed"):
        yield f"Malformed, {name}", f"the API called {malformed:,} of the model's replies malformed"
    if checked_at and latest.at != checked_at and (age := suite_text.describe_recording(suite, checked_at.date())):
        yield f"Recorded, {name}", age
    yield from ((f"Gate, {one.gate}", f"{one.state}. {one.summary}") for one in suite.gates if one.state == "unknown")


def verdict_sentence(result: ClauseResult, *, to_vendor: bool = False) -> str:
    """Say which of the card, the pinned score and the private suites moved, for a reader who reads nothing else."""
    if result.checked_at is None:
        return "This clause has not been checked."
    parts = [_card_in_short(result.headline)] if result.headline else []
    parts += [_suite_in_short("the pinned score", result.pinned)] if result.pinned else []
    only = f"the score on {own_tasks(to_vendor=to_vendor)}"
    parts += [_suite_in_short(only if len(result.private) == 1 else one.protocol, one) for one in result.private]
    if failed := sum(gate.state == "failed" for suite in result.suites for gate in suite.gates):
        parts.append("a hard gate failed" if failed == 1 else f"{failed} hard gates failed")
    sentence = "; ".join(parts) or "nothing could be read or measured"
    return f"{sentence[0].upper()}{sentence[1:]}."


def _card_in_short(card: HeadlineResult) -> str:
    if card.value is None:
        return "the card no longer gives the number" if card.state == "withdrawn" else "the card could not be read"
    method = ", with a changed method" if card.method_mark else ""
    if card.at_pin.value is None or card.value == card.at_pin.value:
        return f"the card still says {figure(card.value)}{method}"
    return f"the card went from {figure(card.at_pin.value)} to {figure(card.value)}{method}"


def _suite_in_short(name: str, suite: SuiteResult) -> str:
    if not suite.latest.answered:
        return f"{name} could not be measured"
    if suite.is_baseline:
        return f"{name} starts at {suite.score:.1f}"
    if suite.judge_in_doubt:
        return f"{name} cannot be told, because the judge may have changed"
    if own := suite.own_fall:
        return f"{name} fell to {suite.score:.1f} from the successor's own level of {own.baseline:.1f}"
    if suite.best_score is not None:
        moved = {"steady": "held at", "down": "fell to", "up": "rose to", "undecided": "is"}[suite.movement]
        return f"{name} {moved} {suite_text.level_in_words(suite)}"
    if suite.earlier_baseline is not None and suite.movement != "down":
        return f"{name} is {suite.score:.1f}, on a new baseline that replaced {suite.earlier_baseline:.1f}"
    points = f"{abs(suite.change):.1f} points, to {suite.score:.1f}"
    fallen = [one.name for one in suite.slices if one.movement == "down" and suite.movement != "down"]
    slices = listed(fallen, 3) if all(fallen) else count(len(fallen), "slice")
    return {
        "steady": f"{name} held at {suite.score:.1f}",
        "down": f"{name} fell {points}" + " (not yet confirmed)" * (suite.confirmed is False),
        "up": f"{name} rose {points}",
        "undecided": f"{name} is {suite.score:.1f}, with no change {'seen' if suite.detectable else 'shown so far'}",
    }[suite.movement] + (f", but fell in {slices}" if fallen else "")
