"""The findings that the card alone can raise."""

from collections.abc import Iterator, Sequence

from driftwatch.base.text import listed
from driftwatch.spec.clause import Headline
from driftwatch.verdict import kinds
from driftwatch.verdict.facet_comparison import facet_label, facet_value
from driftwatch.verdict.findings import Judgement, Topic
from driftwatch.verdict.kinds import Kind
from driftwatch.verdict.result import Finding, HeadlineResult
from driftwatch.wording.phrases import figure, notes_before_and_after

CARD_KINDS: tuple[Kind, ...] = (
    kinds.HEADLINE_CHANGED,
    kinds.CLAIM_WITHDRAWN,
    kinds.METHODOLOGY_CHANGED,
    kinds.PROTOCOL_MISMATCH,
)


def card_findings(topic: Topic, terms: Headline, card: HeadlineResult) -> Iterator[Judgement]:
    """What is unsettled comes first: a finding with the same id that follows takes its place."""
    unreadable = [source for source in card.sources if source.problem]
    if unreadable or card.flapping or card.value is None:
        yield from topic.unsettled(*(kind for kind in CARD_KINDS if unreadable or kind != kinds.CLAIM_WITHDRAWN))
    if unreadable:
        reasons = " ".join(f"{(source.problem or '').rstrip('.')}." for source in unreadable)
        summary = f"{reasons} This says nothing about the claim."
        yield topic.found(kinds.SOURCE_UNREADABLE, summary, seen=" ".join(source.source for source in unreadable))
    if gone := [source.source for source in card.sources if source.state == "withdrawn"]:
        summary = (
            f"{listed(gone)} was read whole and gives no {card.benchmark} score for {card.model}. "
            f"The contract cites {figure(card.cited)}."
        )
        yield topic.found(kinds.CLAIM_WITHDRAWN, summary, seen=" ".join(gone))
    if card.value is None:
        return
    if card.change or card.flapping:
        yield _headline_changed(topic, terms, card, card.value)
    if card.method_mark:
        yield _methodology_changed(topic, card, card.method_mark)
    if differing := [row for row in card.facets if row.verdict == "differs"]:
        told = "; ".join(
            f"{facet_label(row.facet)}: {facet_value(row.card)} on the card, {facet_value(row.pinned)} in the pin"
            for row in differing
        )
        seen = " ".join(sorted(f"{row.facet}={row.card}" for row in differing))
        yield topic.found(kinds.PROTOCOL_MISMATCH, f"The card's number was not made as pinned ({told}).", seen=seen)


def values_seen(card: HeadlineResult) -> str:
    """One mark for all the values of a card that flaps, so that each switch is not a new alarm."""
    return " ".join(figure(value) for value in card.flapping or [card.value] if value is not None)


def _headline_changed(topic: Topic, terms: Headline, card: HeadlineResult, value: float) -> Finding:
    claim = f"{card.benchmark} for {card.model}"
    if card.flapping:
        summary = f"The card is flapping: {claim} keeps switching between {listed(map(figure, card.flapping))}."
    else:
        summary = f"The card gives {figure(value)} on {claim}."
    summary += f" The contract cites {figure(card.cited)}."
    if card.ocr:
        summary += " The number was read from a picture by OCR: compare it with the card before you quote it."
    read = [(source.source, source.value) for source in card.sources if source.value is not None]
    if len({given for _, given in read}) > 1:
        summary += f" Its sources disagree: {'; '.join(f'{name} gives {figure(given)}' for name, given in read)}."
    sign = 1 if terms.better == "higher" else -1
    worse = any(sign * (given - card.cited) < 0 for given in (value, *card.flapping))
    return topic.found(kinds.HEADLINE_CHANGED, summary, seen=values_seen(card), severity="critical" if worse else None)


def _methodology_changed(topic: Topic, card: HeadlineResult, mark: str) -> Finding:
    before, after = notes_before_and_after(card)
    summary = f"The method stated for {card.benchmark} has changed since the pin."
    if before != after:
        summary += f" Before: {before} Now: {after}"
    else:
        old, new = card.at_pin.methodology, card.methodology
        for name in (name for name in {**old, **new} if old.get(name) != new.get(name)):
            was, now = (facet_value(side.get(name)) or "not stated" for side in (old, new))
            summary += f" {facet_label(name).capitalize()}: was {was}, is {now}."
    return topic.found(kinds.METHODOLOGY_CHANGED, summary, seen=mark)


def successor_seen(topic: Topic, versions: Sequence[tuple[str, str]], today: str) -> Finding:
    """`versions` are the later versions' names, each with the page that names it."""
    name, page = versions[-1]
    summary = (
        f"{listed(name for name, _ in versions)} appeared on {page}. If the contract passes to it, add to the clause:\n"
        "successors:\n"
        f"  - {{since: {today}, endpoint: ITS_ENDPOINT, model: {_yaml_text(name)}, sources: [{_yaml_text(page)}]}}"
    )
    return topic.found(kinds.SUCCESSOR_SEEN, summary, seen=", ".join(sorted(name for name, _ in versions)))


def _yaml_text(text: str) -> str:
    return "'" + " ".join(text.split()).replace("'", "''") + "'"
