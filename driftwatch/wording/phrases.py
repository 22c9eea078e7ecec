"""The words for numbers and results, so that the terminal, alerts and reports all say the same."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date, datetime

from driftwatch.base.text import count, day, listed, one_line
from driftwatch.cards.compare.text_diff import DiffSpan, word_diff
from driftwatch.spec.decode_settings import larger_budget
from driftwatch.verdict.kinds import Kind
from driftwatch.verdict.result import (
    CheckMeasurement,
    ClauseResult,
    ClauseStatus,
    HeadlineResult,
    Interval,
    OutputLimit,
    StatedClaim,
    SuccessorLevel,
    SuiteResult,
    is_in_doubt,
)
from driftwatch.verdict.suite import SuiteVerdict

STATUS_WORDS: dict[ClauseStatus, str] = {
    "breached": "breached",
    "undecided": "undecided",
    "met": "met",
    "not_measured": "not measured",
}
_LONGEST_QUOTE, _CONTEXT_WORDS = 600, 10
_MOVEMENTS = {"steady": "steady", "down": "down", "up": "up", "undecided": "no change shown or ruled out"}


def own_tasks(*, to_vendor: bool) -> str:
    return "the buyer's tasks" if to_vendor else "your own tasks"


def title_of(kind: Kind, *, to_vendor: bool) -> str:
    return kind.vendor_title if to_vendor and kind.vendor_title else kind.title


def figure(value: float) -> str:
    """A number of a card or clause, with all its digits and at least one decimal."""
    return str(round(float(value), 9))


def signed(points: float) -> str:
    return f"{round(points, 1) + 0.0:+.1f}"


def span(interval: Interval) -> str:
    return f"{interval[0]:.1f} to {interval[1]:.1f}"


def change_with_interval(change: float, interval: Interval) -> str:
    low, high = map(signed, interval)
    return f"{signed(change)} points" + ("" if low == high else f" (95% interval {low} to {high})")


def score_with_interval(score: float, interval: Interval) -> str:
    """Where trials agree item for item, there is no interval to give."""
    return f"{score:.1f}" + ("" if interval[0] == interval[1] else f" (95% interval {span(interval)})")


def counted_and_named(groups: Mapping[str, Sequence[str]], most: int = 5) -> tuple[str, str]:
    """Two endings for a summary, as in " Items: 2." and " Items: t-1 and t-7.". Empty groups are left out."""
    given = {label: names for label, names in groups.items() if names}
    return (
        "".join(f" {label}: {len(names):,}." for label, names in given.items()),
        "".join(f" {label}: {listed(names, most)}." for label, names in given.items()),
    )


def verdict_level(verdict: SuiteVerdict) -> str:
    """The score with its interval, or all that it may be where results are missing or cut."""
    if verdict.best is None:
        return score_with_interval(verdict.score, verdict.interval)
    return f"{span((verdict.score, verdict.best[0]))} (a range for the items that are missing or cut)"


def doubts_of(latest: CheckMeasurement) -> str:
    """What is counted for the vendor, as in "3 missing results and 2 cut replies"."""
    counts = ((latest.missing, "missing result"), (latest.repeated, "cached result"), (latest.cut, "cut result"))
    return listed(count(number, noun) for number, noun in counts if number) or "earlier cut results"


def limit_in_words(limit: OutputLimit) -> str:
    budget = f"max_tokens ({limit.max_tokens})" if limit.max_tokens else "the provider's default for max_tokens"
    return budget + " or a stop string" * limit.has_stop


def repin_command(clause_id: str, protocol: str) -> str:
    return f"driftwatch pin {clause_id} --only {protocol} --reason TEXT"


def describe_cut(tally: CheckMeasurement, limit: OutputLimit) -> str:
    share = f"{100 * tally.cut / tally.answered:.3g}%"
    return f"{tally.cut:,} of {count(tally.answered, 'result')} ({share}) were cut off by {limit_in_words(limit)}."


def raise_budget(protocol: str, limit: OutputLimit) -> str:
    decode = f"max_tokens: {larger_budget(limit.max_tokens)}" + ", stop: []" * limit.has_stop
    return (
        f"Set 'decode: {{{decode}}}' for {protocol} (`driftwatch doctor` prints all that fits), and pin it again; "
        f"if it is pinned, with `--only {protocol} --reason TEXT`. "
        "If the contract fixes the limit, give the suite 'fixed_budget: true' in the clause."
    )


def describe_repeats(tally: CheckMeasurement) -> str:
    return (
        f"{tally.repeated:,} of {count(tally.counts['scheduled'], 'result')} repeat earlier replies with the same ids, "
        "so they come from a cache and are no new evidence."
    )


def describe_recording(suite: SuiteResult, today: date) -> str | None:
    """None unless the suite rests on a recording that an earlier pin or check read."""
    if not (suite.recorded and suite.latest.at):
        return None
    age = count((today - suite.latest.at.date()).days, "day")
    return f"the recording is unchanged since {day(suite.latest.at)} ({age} old), and counts once."


def successor_fall(level: SuccessorLevel) -> str:
    return (
        f"{change_with_interval(level.change, level.change_interval)} from the successor's own level of "
        f"{level.baseline:.1f} on {day(level.since)}"
    )


def note_edits(card: HeadlineResult) -> list[DiffSpan]:
    """The governing text from the pin to now, word by word, without the notes that both have."""
    return word_diff(_only_in(card.at_pin, card), _only_in(card, card.at_pin))


def _only_in(statement: StatedClaim, other: StatedClaim) -> str:
    metric = [f"Metric: {statement.metric}."] if statement.metric and statement.metric != other.metric else []
    return one_line(" ".join([*metric, *(note for note in statement.notes if note not in other.notes)]))


def notes_before_and_after(card: HeadlineResult) -> tuple[str, str]:
    """Each in quotes. A long note loses its unchanged middle, so that the edit is never what gets cut."""
    edits = [(kind, _without_middle(text) if kind == "same" else text) for kind, text in note_edits(card)]
    before, after = (
        one_line("".join(text for kind, text in edits if kind != other), _LONGEST_QUOTE)
        for other in ("added", "removed")
    )
    return f"“{before}”" if before else "(none)", f"“{after}”" if after else "(none)"


def _without_middle(text: str) -> str:
    words = text.split(" ")
    return (
        text if len(words) <= 3 * _CONTEXT_WORDS else " ".join([*words[:_CONTEXT_WORDS], "…", *words[-_CONTEXT_WORDS:]])
    )


def describe_card(headline: HeadlineResult) -> str:
    cited = f"the contract cites {figure(headline.cited)}"
    if headline.value is None:
        return f"{'no longer gives the number' if headline.state == 'withdrawn' else 'could not be read'}; {cited}"
    before = headline.at_pin.value
    said = f"said {figure(before)} at the pin, " if before is not None and before != headline.value else ""
    return f"{said}says {figure(headline.value)}{' (read by OCR)' if headline.ocr else ''}; {cited}"


def size_of(suite: SuiteResult) -> str:
    return f"{'a subset of ' if suite.subset else ''}{count(suite.items, 'item')}, {count(suite.trials, 'trial')}"


def as_error_rate(suite: SuiteResult) -> str:
    """What follows a floor that the contract words as an error rate."""
    if suite.at_most is None:
        return ""
    return f" (that is, an error rate of {100 - suite.score:.1f} where at most {figure(suite.at_most)} is allowed)"


def baseline_in_words(suite: SuiteResult) -> str:
    return "each item's own baseline" if suite.added else f"the baseline of {suite.baseline:.1f}"


def level_in_words(suite: SuiteResult) -> str:
    """The score, or all that it may be where results are missing or cut."""
    if suite.best_score is None:
        return score_with_interval(suite.score, suite.interval)
    return f"{span((suite.score, suite.best_score))} (a range for {doubts_of(suite.latest)})"


def describe_suite(suite: SuiteResult) -> str:
    level = f"{level_in_words(suite)} on {size_of(suite)}"
    if not suite.latest.answered:
        return f"no item could be measured in this check; the baseline is {suite.baseline:.1f}"
    if suite.is_baseline:
        return f"{level}; this is the baseline"
    moved = "the judge may have changed" if is_in_doubt(suite.judge) else _MOVEMENTS[suite.movement]
    change = signed(suite.change) + ("" if suite.best_change is None else f" to {signed(suite.best_change)}")
    own = f"; but {successor_fall(suite.successor)}" if suite.successor and suite.successor.movement == "down" else ""
    return f"{level}; {change} from {baseline_in_words(suite)}: {moved}{own}"


def facts(result: ClauseResult) -> list[tuple[str, str]]:
    """What the card said and says, its footnote before and after, and what was measured."""
    lines: list[tuple[str, str]] = []
    if headline := result.headline:
        lines.append(("Card", describe_card(headline)))
        if headline.method_mark and headline.value is not None:
            lines += zip(("Note before", "Note now"), notes_before_and_after(headline), strict=True)
    if result.not_run and result.private:
        lines.append(("Not measured", f"the promise on {result.not_run}, since no pinned protocol reruns it"))
    if result.pinned:
        no_floor = ". The clause sets no floor for it" * (result.pinned.at_least is None)
        lines.append((f"Pinned, {result.pinned.protocol}", describe_suite(result.pinned) + no_floor))
    for suite in result.private:
        worth = "" if suite.binding or not suite.fell else ". The contract does not name it, so that is no breach"
        lines.append((f"Private, {suite.protocol}", describe_suite(suite) + worth))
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
    if suite.earlier_baseline is not None:
        moved = f"a new pin moved it from {suite.earlier_baseline:.1f} to {suite.baseline:.1f}"
        yield f"Baseline, {name}", f"{moved}, which ends what was found against the old one"
    if latest.cut:
        advice = f" {raise_budget(name, suite.limit)}" if suite.is_baseline and not suite.fixed_budget else ""
        yield f"Cut, {name}", describe_cut(latest, suite.limit) + advice
    if latest.repeated:
        yield f"Cache, {name}", describe_repeats(latest)
    if malformed := latest.counts.get("malformed"):
        yield f"Malformed, {name}", f"the API called {malformed:,} of the model's replies malformed"
    if checked_at and latest.at != checked_at and (age := describe_recording(suite, checked_at.date())):
        yield f"Recorded, {name}", age
    yield from ((f"Gate, {one.gate}", f"{one.state}. {one.summary}") for one in suite.gates if one.state == "unknown")


def verdict_sentence(result: ClauseResult, *, to_vendor: bool = False) -> str:
    """Which of the three moved, for a reader who will read nothing else."""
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
    if is_in_doubt(suite.judge):
        return f"{name} cannot be told, because the judge may have changed"
    if own := suite.own_fall:
        return f"{name} fell to {suite.score:.1f} from the successor's own level of {own.baseline:.1f}"
    if suite.best_score is not None:
        moved = {"steady": "held at", "down": "fell to", "up": "rose to", "undecided": "is"}[suite.movement]
        return f"{name} {moved} {level_in_words(suite)}"
    if suite.earlier_baseline is not None and suite.movement != "down":
        return f"{name} is {suite.score:.1f}, on a new baseline that replaced {suite.earlier_baseline:.1f}"
    points = f"{abs(suite.change):.1f} points, to {suite.score:.1f}"
    fallen = [one.name for one in suite.slices if one.movement == "down" and suite.movement != "down"]
    slices = listed(fallen, 3) if all(fallen) else count(len(fallen), "slice")
    return {
        "steady": f"{name} held at {suite.score:.1f}",
        "down": f"{name} fell {points}",
        "up": f"{name} rose {points}",
        "undecided": f"{name} is {suite.score:.1f}, with {_MOVEMENTS['undecided']}",
    }[suite.movement] + (f", but fell in {slices}" if fallen else "")
