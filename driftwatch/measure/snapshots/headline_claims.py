"""Finding each clause's claim on its cards, and setting it against the pin."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from driftwatch.base.errors import DriftwatchError, InputError, Unavailable
from driftwatch.base.text import day
from driftwatch.cards.claim import Card, Claim
from driftwatch.cards.select import ClaimNotFound, select_claim
from driftwatch.cards.successors import successors_on
from driftwatch.documents.served import SourceUnreadable
from driftwatch.measure.clauses.cases import Case
from driftwatch.measure.job import Job
from driftwatch.measure.snapshots.source_readings import SourceReading, reread, watch
from driftwatch.spec.clause import Headline
from driftwatch.spec.lock import HeadlinePin, SourcePin
from driftwatch.store import results
from driftwatch.verdict.claim_versions import FLAPPING_WINDOW
from driftwatch.verdict.headline import Sighting, on_scale, read_headline
from driftwatch.wording.phrases import figure

_STALE_AFTER = 3
"""Failed fetches in a row."""


@dataclass(frozen=True)
class ClauseCards:
    """What one clause's sources served in this job."""

    case: Case
    readings: list[SourceReading]
    announcements: list[SourceReading]

    @property
    def terms(self) -> Headline:
        assert self.case.clause.headline
        return self.case.clause.headline

    @property
    def model(self) -> str:
        return self.case.evidence.release.model or self.terms.model


def watch_cards(job: Job, cases: Sequence[Case]) -> list[ClauseCards]:
    headlines = [(case, case.clause.headline) for case in cases if case.clause.headline]
    groups = [case.evidence.release.sources for case, _ in headlines]
    read = watch(job, groups + [(page,) for _, terms in headlines for page in terms.watch])
    return [
        ClauseCards(case, read[group], [reading for page in terms.watch for reading in read[(page,)]])
        for (case, terms), group in zip(headlines, groups, strict=True)
    ]


def _naming(terms: Headline) -> dict[str, Any]:
    """What says which claim a clause is about."""
    return {"model": terms.model, "benchmark": terms.benchmark, "where": terms.where.model_dump(exclude_none=True)}


def require_headline_pin(case: Case, terms: Headline) -> HeadlinePin:
    pin = case.pin.headline
    if pin is None:
        raise case.not_pinned("headline")
    for field, value in _naming(terms).items():
        if value != getattr(pin, field):
            raise InputError(
                f"was {getattr(pin, field)!r} at the pin",
                where=case.file.where("headline", field),
                fix="A new release goes under 'successors'. To pin another claim, run "
                f"`driftwatch pin {case.clause.id} --only headline --reason TEXT`.",
            )
    return pin


def take_headline_pin(job: Job, watched: ClauseCards, reason: str | None, now: datetime) -> HeadlinePin:
    sources = {}
    for reading in watched.readings:
        if reading.card is None:
            raise reading.error or Unavailable("could not be read", where=reading.source)
        if claim := _select(job, watched, reading.card, watched.model):
            _require_on_scale(watched, claim, claim.value if watched.terms.cited is None else watched.terms.cited)
            sources[reading.source] = SourcePin(snapshots=reading.snapshots, claim=claim.model_dump(mode="json"))
    if not sources:
        raise _no_such_claim(watched)
    return HeadlinePin(at=now, reason=reason, sources=sources, **_naming(watched.terms))


def _no_such_claim(watched: ClauseCards) -> InputError:
    cards = [reading.card for reading in watched.readings if reading.card]
    error = ClaimNotFound(cards, watched.model, watched.terms.benchmark)
    warnings = [warning for card in cards for warning in card.warnings]
    listing = f"`driftwatch extract {watched.case.evidence.release.sources[0]}` lists the claims."
    return InputError(
        error.problem,
        where=watched.case.file.where("headline", error.field),
        fix=" ".join(filter(None, [error.fix, listing, *warnings[:3]])),
    )


def _select(job: Job, watched: ClauseCards, card: Card, model: str, previous: Claim | None = None) -> Claim | None:
    terms, benchmarks = watched.terms, job.workspace.settings.benchmarks
    where = terms.where.model_dump(exclude_none=True)
    try:
        return select_claim(card, model, terms.benchmark, where, previous=previous, benchmarks=benchmarks)
    except InputError as error:
        raise InputError(error.problem, where=watched.case.file.where("headline"), fix=error.fix) from None


def _require_on_scale(watched: ClauseCards, claim: Claim, like: float) -> None:
    if not watched.terms.holds(on_scale(watched.terms, claim, like)):
        raise InputError(
            f"the card gives {figure(claim.value)}, which lies outside the scale",
            where=watched.case.file.where("headline", "scale"),
            fix="Set 'scale' to the card's, or to 'open' for a rating.",
        )


def gather_headline(job: Job, watched: ClauseCards, now: datetime) -> None:
    """Add to the case what its cards say now."""
    case, safe = watched.case, watched.case.past.safe
    pin = require_headline_pin(case, watched.terms)
    at_pin = {source: _claim_at_pin(job, watched, source, taken) for source, taken in pin.sources.items()}
    sightings = [_sighting(job, watched, reading, at_pin) for reading in watched.readings]
    # A source that never held the claim, such as a methodology document, withdraws nothing by lacking it.
    telling = [seen for seen in sightings if seen.state != "withdrawn" or seen.source in at_pin]
    with job.store.read() as session:
        stored = results.readings_of(session, case.clause.id, since=safe(pin.at), last=FLAPPING_WINDOW)
    earlier = [
        one.model_copy(
            update={"since": one.since and safe(one.since), "edited_at": one.edited_at and safe(one.edited_at)}
        )
        for one in stored
    ]
    case.evidence.headline = read_headline(watched.terms, watched.model, telling or sightings, earlier, now)
    case.evidence.later_versions = _later_versions(watched)


def _claim_at_pin(job: Job, watched: ClauseCards, source: str, taken: SourcePin) -> Claim:
    """As today's extractor reads the pin's snapshot, so that our upgrade never looks like the vendor's edit."""
    locked = Claim.model_validate(taken.claim)
    card = reread(job, taken.snapshots)
    if card is None:
        watched.case.evidence.lost.append(f"the pin's copy of {source}")
        return locked
    try:
        return _select(job, watched, card, locked.model, locked) or locked
    except (InputError, SourceUnreadable):
        return locked


def _sighting(job: Job, watched: ClauseCards, reading: SourceReading, pinned: dict[str, Claim]) -> Sighting:
    at_pin = pinned.get(reading.source) or next(iter(pinned.values()))
    claim = None
    try:
        claim = _claim_now(job, watched, reading, at_pin)
        if reading.stale:
            raise Unavailable("could not be fetched, so its last good copy stands in", where=", ".join(reading.stale))
        if claim and _lacks_documents(watched, reading):
            claim = at_pin.model_copy(update={"value": claim.value, "printed": claim.printed})
            raise Unavailable("could not be fetched, so the method was not compared", where=", ".join(reading.unread))
        if claim and reading.card and _has_the_pins_notes(claim, reading.card):
            raise Unavailable("a part of the card was not read, so the method was not compared", where=reading.source)
    except DriftwatchError as error:
        watched.case.report(error)
        return Sighting(reading.source, at_pin, claim, f"{error}{_staleness(reading)}", reading.snapshots)
    return Sighting(reading.source, at_pin, claim, None, reading.snapshots)


def _lacks_documents(watched: ClauseCards, reading: SourceReading) -> bool:
    """Whether notes that the pin took from a linked document are missing only because there is no copy of it."""
    taken = watched.case.pin.headline and watched.case.pin.headline.sources.get(reading.source)
    return bool(reading.unread and taken and len(taken.snapshots) > len(reading.snapshots))


def _has_the_pins_notes(claim: Claim, card: Card) -> bool:
    """Whether they stand in for its own, which may be in the part that was not read."""
    return not card.complete and all((each.value, each.notes) != (claim.value, claim.notes) for each in card.claims)


def _claim_now(job: Job, watched: ClauseCards, reading: SourceReading, at_pin: Claim) -> Claim | None:
    if reading.card is None:
        raise reading.error or Unavailable("could not be read", where=reading.source)
    claim = _select(job, watched, reading.card, watched.model, at_pin)
    if claim:
        _require_on_scale(watched, claim, at_pin.value)
    elif not reading.card.complete:
        problem = " ".join(
            ["the claim was not found, and a part of the card was not read.", *reading.card.warnings[:2]]
        )
        raise Unavailable(problem, where=reading.source)
    return claim


def _staleness(reading: SourceReading) -> str:
    if reading.failures_in_a_row < _STALE_AFTER:
        return ""
    since = f", and was last read on {day(reading.last_good_at)}" if reading.last_good_at else ""
    return f" (The source is stale: it has failed {reading.failures_in_a_row} times in a row{since}.)"


def _later_versions(watched: ClauseCards) -> list[tuple[str, str]] | None:
    for page in watched.announcements:
        if page.error:
            watched.case.report(page.error)
    pages = [*watched.readings, *watched.announcements]
    planned = {successor.model.casefold() for successor in watched.case.clause.successors if successor.model}
    found = {
        name: page.source
        for page in pages
        if page.card
        for name in successors_on(page.card, watched.model)
        if name.casefold() not in planned
    }
    return list(found.items()) if all(page.card for page in pages) else None
