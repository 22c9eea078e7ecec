"""Follows a finding over time: when it is new, open, acknowledged or resolved, and when that calls for an alert."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, Literal

from pydantic import AwareDatetime

from driftwatch.base.record import Record
from driftwatch.spec.decisions import Acknowledgement
from driftwatch.verdict.findings import Ending, Judgement, UndecidedFinding, unconfirmed_mark
from driftwatch.verdict.flapping import FLAPPING_WINDOW, SETTLED_AFTER, is_flapping
from driftwatch.verdict.result import Finding, State
from driftwatch.verdict.wrong_clock import SafeDates

News = Literal["opened", "changed", "reopened", "resolved"]


class BuyerTerms(Record):
    """The buyer's side of a finding: the clause's terms by key, and when each part was pinned."""

    terms: dict[str, Any]
    pins: dict[str, AwareDatetime]


class TrackedFinding(Record):
    """A finding with its history. The store keeps one for each id."""

    finding: Finding
    opened_at: AwareDatetime
    resolved_at: AwareDatetime | None = None
    """When it last resolved. An acknowledgement from before then was about an earlier episode."""
    told: Finding | None = None
    """The finding as people last knew it, from an alert or by acknowledging it."""
    news: News | None = None
    """The change that the next alert must report."""
    lapsed: AwareDatetime | None = None
    """The `at` of the last acknowledgement whose end has been announced."""
    dated: bool = True
    """False if a lost check may have found it first. `opened_at` is then the earliest time at which one could have."""
    as_recorded: dict[str, tuple[AwareDatetime, AwareDatetime]] = {}
    """For `opened_at` or `resolved_at` under a wrong clock: the safe time that it holds, and the one recorded."""
    basis: BuyerTerms | None = None
    """The buyer's terms and pins when the finding was last found."""
    was_confirmed: bool = False
    """Whether an earlier state of this episode was confirmed."""
    recent: tuple[str | None, ...] = ()
    """`Finding.seen` at each recent check, or null where it was not found. Flapping is detected from it."""

    @property
    def is_open(self) -> bool:
        return self.finding.state != "resolved"

    @property
    def misdated_at(self) -> datetime | None:
        """The time that a wrong clock gave its opening."""
        return self.as_recorded["opened_at"][1] if "opened_at" in self.as_recorded else None

    def redated(self, safe: SafeDates) -> "TrackedFinding":
        """Return a copy with safe times. It keeps the recorded ones, which a later check may show to be right."""
        if not (safe.misdated or self.as_recorded):
            return self
        times = {name: at for name in ("opened_at", "resolved_at") if (at := getattr(self, name))}
        times |= {name: at for name, (held, at) in self.as_recorded.items() if times.get(name) == held}
        kept = {name: (safe(at), at) for name, at in times.items() if at in safe.misdated}
        return self.model_copy(update={name: safe(at) for name, at in times.items()} | {"as_recorded": kept})

    def in_state(self, state: State, **changes: object) -> "TrackedFinding":
        return self.model_copy(update={"finding": self.finding.model_copy(update={"state": state}), **changes})

    def announced(self) -> "TrackedFinding":
        """Return a copy as it stands once its alert has been queued."""
        if self.finding.state == "new" and self.news is None:
            return self  # Its alert was held back, so it is sent at the next check.
        return self.model_copy(update={"news": None, "told": None if self.news == "resolved" else self.finding})


def advance(
    known: Mapping[str, TrackedFinding],
    judgements: Iterable[Judgement],
    acks: Sequence[Acknowledgement],
    now: datetime,
    recalled: Collection[str] = (),
) -> list[TrackedFinding]:
    """Return one clause's findings after a check, with those that resolve. Of several judgements the last holds.

    The `recalled` findings have no new evidence, or were counted this week, so a repeat is not counted for flapping.
    """
    judged = {judgement.id: judgement for judgement in judgements}
    parts = tuple(f"{one.id}/" for one in judged.values() if isinstance(one, UndecidedFinding) and one.and_parts)
    after = []
    for name in {**known, **judged}:
        before, judgement = known.get(name), judged.get(name)
        if before and before.is_open:
            judgement = _given(before.finding, judgement)
        if isinstance(judgement, Finding):
            recent = before.recent if before else ()
            if before and judgement.confirmed and before.finding.confirmed is False:
                recent = (
                    judgement.seen,
                ) * SETTLED_AFTER  # The days that confirm it agree, so it no longer comes and goes.
            is_repeat = name in recalled and recent[-1:] == (judgement.seen,)
            recent = recent if is_repeat else _with_latest(recent, judgement.seen)
            tracked = _with_sighting(_episode(before, judgement, now), recent, judgement.seen)
            after.append(_still_found(tracked, acks, now))
        elif before and not before.is_open:
            after += [before] if before.news else []
        elif before and isinstance(judgement, Ending):
            flags = {"withdrawn": judgement.is_withdrawal, "closed": not judgement.is_withdrawal, "flapping": False}
            finding = before.finding.model_copy(update=flags)
            after.append(_resolved(before.model_copy(update={"finding": finding, "recent": ()}), now))
        elif before and (judgement or name.startswith(parts)):
            after.append(_still_found(before, acks, now))
        elif before:
            recent = before.recent or (None, before.finding.seen)
            is_repeat = name in recalled and recent[-1] is None
            tracked = _with_sighting(before, recent if is_repeat else _with_latest(recent, None), None)
            # What was never confirmed is held open only while it returns at once.
            has_passed = tracked.finding.confirmed is False and tracked.recent[-2:] == (None, None)
            stays = tracked.finding.flapping and not has_passed
            after.append(_still_found(tracked, acks, now) if stays else _passed(tracked, now))
    return after


def _given(before: Finding, judgement: Judgement | None) -> Judgement | None:
    """Return the judgement as it applies to a finding that is open. One that was confirmed stays so until it ends.

    A divergence is the exception, since each new number on the card is a new claim.
    """
    if isinstance(judgement, Finding) and before.confirmed and not before.absent and judgement.confirmed is False:
        return judgement if before.traits.rests_on == "card_and_pinned" else UndecidedFinding(before.id)
    if isinstance(judgement, UndecidedFinding) and judgement.unless_unconfirmed and before.confirmed is False:
        return None
    return judgement


def _passed(tracked: TrackedFinding, now: datetime) -> TrackedFinding:
    finding = tracked.finding
    is_transient = finding.confirmed is False and not tracked.was_confirmed
    changes = {"transient": is_transient, "confirmable_on": None, "flapping": False, "absent": False}
    return _resolved(tracked.model_copy(update={"finding": finding.model_copy(update=changes)}), now)


def still_resolved(
    known: Iterable[TrackedFinding], after: Iterable[TrackedFinding], recalled: Collection[str] = ()
) -> list[TrackedFinding]:
    """Record that this check did not find the lately resolved findings, so that only a quick return is flapping."""
    advanced = {tracked.finding.id for tracked in after} | set(recalled)
    lately = (one for one in known if one.finding.id not in advanced and len(one.recent) > 1)
    return [one.model_copy(update={"recent": _with_latest(one.recent, None)}) for one in lately]


def _with_latest(recent: tuple[str | None, ...], seen: str | None) -> tuple[str | None, ...]:
    recent = (*(recent or (None,)), seen)[-FLAPPING_WINDOW:]
    return (seen,) if recent[-SETTLED_AFTER:] == (seen,) * SETTLED_AFTER else recent


def _with_sighting(tracked: TrackedFinding, recent: tuple[str | None, ...], seen: str | None) -> TrackedFinding:
    """Record `recent`, which ends in `seen`. A flapping finding's `seen` joins them all, so it alerts only once."""
    finding = tracked.finding
    if not finding.traits.can_flap:
        return tracked
    flapping = is_flapping(recent) and (seen is not None or finding.flapping)
    changes = {"flapping": flapping, "absent": flapping and seen is None}
    if flapping and seen is not None:
        marks = "\n".join(sorted({mark for mark in recent if mark is not None}))
        finding = finding.model_copy(update={"seen": marks})
    return tracked.model_copy(update={"finding": finding.model_copy(update=changes), "recent": recent})


def _resolved(tracked: TrackedFinding, now: datetime) -> TrackedFinding:
    return tracked.in_state("resolved", resolved_at=now, news="resolved" if tracked.told else None)


def _episode(before: TrackedFinding | None, finding: Finding, now: datetime) -> TrackedFinding:
    """Continue the finding's episode, or start a new one if it had resolved."""
    never_recovered = before and (before.finding.withdrawn or before.finding.closed)
    if before and never_recovered and finding.since and finding.since <= (before.resolved_at or now):
        # The score has been this low all along, so periods for notice run from when that was first seen.
        return TrackedFinding(finding=finding, opened_at=before.opened_at, dated=before.dated)
    if before is None or (before.finding.state == "resolved" and not before.news):
        return TrackedFinding(finding=finding, opened_at=now, resolved_at=before.resolved_at if before else None)
    finding, was_confirmed = finding.model_copy(update={"state": before.finding.state}), bool(before.finding.confirmed)
    return before.model_copy(update={"finding": finding, "was_confirmed": before.was_confirmed or was_confirmed})


def _still_found(tracked: TrackedFinding, acks: Sequence[Acknowledgement], now: datetime) -> TrackedFinding:
    """Set the state and the pending alert of a finding that stays open."""
    if acknowledgement_of(tracked, acks, now):
        return tracked.in_state("acknowledged", news=None, told=tracked.finding)
    # An acknowledgement may have been made and have lapsed between two checks.
    made = next((ack.at for ack in reversed(acks) if ack.finding == tracked.finding.id and ack.lapsed(now)), None)
    has_lapsed = tracked.told and made and tracked.opened_at <= made != tracked.lapsed
    if tracked.finding.state == "acknowledged" or has_lapsed:
        return tracked.in_state("new", news="reopened", lapsed=made)
    if tracked.told is None:
        return tracked.in_state("new", news="opened")
    if not _covers(tracked.told, tracked.finding):
        return tracked.in_state("new", news="changed")
    return tracked.in_state("new") if tracked.news == "reopened" else tracked.in_state("open", news=None)


def _covers(earlier: Finding | Acknowledgement, finding: Finding) -> bool:
    """Return whether someone who saw `earlier` knows all that matters about `finding`."""
    if finding.seen not in (earlier.seen, unconfirmed_mark(earlier.seen)):
        return False
    if earlier.level is None or finding.level is None:
        return True
    fall = round(earlier.level - finding.level, 6)
    return fall <= 0 or fall < finding.slack


def acknowledgement_of(
    tracked: TrackedFinding, acks: Sequence[Acknowledgement], now: datetime
) -> Acknowledgement | None:
    """Return the latest acknowledgement of this finding, if it still holds."""
    latest = next((ack for ack in reversed(acks) if ack.finding == tracked.finding.id), None)
    if latest is None or latest.lapsed(now) or (tracked.resolved_at and latest.at < tracked.resolved_at):
        return None
    return latest if _covers(latest, tracked.finding) else None


def as_of(tracked: TrackedFinding, acks: Sequence[Acknowledgement], now: datetime) -> TrackedFinding:
    """Return a finding's state between checks, when only acknowledgements can have changed."""
    if tracked.finding.state == "resolved":
        return tracked
    if acknowledgement_of(tracked, acks, now):
        return tracked.in_state("acknowledged")
    return tracked.in_state("open") if tracked.finding.state == "acknowledged" else tracked
