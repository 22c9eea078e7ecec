"""Builds `verify`'s account of a pack: the figures that it confirmed, and what it cannot check."""

import json
from collections.abc import Iterator
from typing import Any, Literal

from driftwatch.base.record import Record
from driftwatch.measure.verification import Verification
from driftwatch.packs.listing_file import LISTING
from driftwatch.packs.pack_format import CLAUSE, INDEX, README, REPORTS, RESULT
from driftwatch.packs.verify.check_verdict import places_of
from driftwatch.packs.verify.mismatches import FieldChecker, FieldPath
from driftwatch.packs.verify.pack_contents import Pack
from driftwatch.verdict.result import ClauseResult

_OF_THE_CARD = ("value", "cited", "change")
_OF_A_SUITE = ("score", "interval", "baseline", "change", "items", "trials", "at_least", "movement", "status")


class Figures(Record):
    """The values of one part of result.json that the pack's evidence confirms."""

    part: Literal["clause", "headline", "pinned", "private", "finding"]
    name: str
    values: dict[str, Any]


class NotChecked(Record):
    file: str
    fields: tuple[str, ...] = ()
    reason: str


class PackVerification(Verification):
    figures: tuple[Figures, ...] = ()
    not_checked: tuple[NotChecked, ...] = ()


def confirmed_figures(result: ClauseResult, checker: FieldChecker, *, grades_hold: bool) -> Iterator[Figures]:
    """Yield the confirmed figures. If the pinned suite's grades do not hold, nothing that rests on them is."""

    def agreed(place: FieldPath, record: Record, names: tuple[str, ...]) -> dict[str, Any]:
        values = record.model_dump(mode="json", include=set(names), exclude_none=True)
        return {name: values[name] for name in names if name in values and (*place, name) in checker.agreed}

    parts = [Figures(part="clause", name=result.id, values=agreed((), result, ("status",)))] * grades_hold
    if card := result.headline:
        values = agreed(("headline",), card, _OF_THE_CARD)
        if "value" in values:
            parts.append(Figures(part="headline", name=f"{card.benchmark} for {card.model}", values=values))
    for place, suite in places_of(result):
        is_pinned = suite is result.pinned
        if grades_hold or not is_pinned:
            values = agreed(place, suite, _OF_A_SUITE)
            parts.append(Figures(part="pinned" if is_pinned else "private", name=suite.protocol, values=values))
    for number, finding in enumerate(result.findings if grades_hold else ()):
        values = agreed(("findings", number), finding, ("severity", "confirmed"))
        parts.append(Figures(part="finding", name=finding.id, values=values))
    return (part for part in parts if part.values)


def not_checked(pack: Pack, checker: FieldChecker) -> Iterator[NotChecked]:
    """Yield what cannot be checked, which includes any field of result.json that is unknown to this release."""
    index, written = pack.index, json.loads(pack.files[RESULT])
    for name in (*REPORTS, README):
        yield NotChecked(file=name, reason="These cannot be made again from the pack. Go by the confirmed figures.")
    yield NotChecked(file=CLAUSE, reason="Hold its words and terms against your copy of the contract.")
    if fields := tuple(".".join(map(str, field)) for field in checker.left_out(written)):
        yield NotChecked(file=RESULT, fields=fields, reason="The pack holds no evidence for these.")
    stated = ("driftwatch", "made_at", "head", "readers", "cards.first_seen")
    yield NotChecked(file=INDEX, fields=stated, reason="Nothing is signed, so these are the buyer's word.")
    for name, suite in zip(index.scores, pack.suites.values(), strict=True):
        if suite.protocol in (suite_result.protocol for suite_result in pack.result.private):
            reason = f"The scores of {suite.protocol} are the buyer's word, until an item is revealed."
            yield NotChecked(file=name, reason=reason)
        if any(look.labels for look in suite.looks):
            yield NotChecked(file=name, fields=("labels",), reason="These scores are a person's, not the scorer's.")
        if any(look.repeated for look in suite.looks):
            yield NotChecked(file=name, fields=("repeated",), reason="These results count as missing, as a cache's.")
    if LISTING in pack.files:
        yield NotChecked(file="runs/", fields=("grades",), reason="These are a harness's, and are not made again.")
    if index.cards or index.protocol:
        reason = "The pack cannot show that the vendor served these bytes, when, or that no other run was left out."
        for folder in ["cards/"] * bool(index.cards) + ["runs/"] * bool(index.protocol):
            yield NotChecked(file=folder, reason=reason)
    for file in dict.fromkeys(card.file for card in index.cards if card.masked_id):
        reason = "A value of its URL is masked, so its id is not the store's."
        yield NotChecked(file=file, fields=("id",), reason=reason)
    if index.explanation:
        yield NotChecked(file="explanation/", reason="Its runs are not graded again.")
