"""A finding over time: when it is new, open, acknowledged or resolved, and when that is news."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Literal

from pydantic import AwareDatetime

from driftwatch.base.record import Record
from driftwatch.spec.decisions import Acknowledgement
from driftwatch.verdict.findings import Judgement, Unsettled, Withdrawn
from driftwatch.verdict.result import Finding, State

News = Literal["opened", "changed", "reopened", "resolved"]


class Tracked(Record):
    finding: Finding
    opened_at: AwareDatetime
    resolved_at: AwareDatetime | None = None
    """When it last resolved. An acknowledgement from before then was about an earlier episode."""
    told: Finding | None = None
    """The finding as people last knew it, from an alert or by acknowledging it."""
    news: News | None = None
    """What the next alert must say about it."""
    lapsed: AwareDatetime | None = None
    """When the last acknowledgement whose end was announced had been made."""

    def having(self, state: State, **changes: object) -> "Tracked":
        return self.model_copy(update={"finding": self.finding.model_copy(update={"state": state}), **changes})

    def announced(self) -> "Tracked":
        return self.model_copy(update={"news": None, "told": None if self.news == "resolved" else self.finding})


def advance(
    known: Mapping[str, Tracked], judgements: Iterable[Judgement], acks: Sequence[Acknowledgement], now: datetime
) -> list[Tracked]:
    """One clause's findings after a look, those that resolve in it included."""
    judged = {judgement.id: judgement for judgement in judgements}
    parts = tuple(f"{one.id}/" for one in judged.values() if isinstance(one, Unsettled) and one.and_parts)
    after = []
    for name in {**known, **judged}:
        before, judgement = known.get(name), judged.get(name)
        if isinstance(judgement, Finding):
            after.append(_still_found(_episode(before, judgement, now), acks, now))
        elif before and before.finding.state == "resolved":
            after += [before] if before.news else []
        elif before and isinstance(judgement, Withdrawn):
            finding = before.finding.model_copy(update={"summary": judgement.reason, "withdrawn": True})
            after.append(_resolved(before.model_copy(update={"finding": finding}), now))
        elif before and (judgement or name.startswith(parts)):
            after.append(_still_found(before, acks, now))
        elif before:
            after.append(_resolved(before, now))
    return after


def _resolved(tracked: Tracked, now: datetime) -> Tracked:
    return tracked.having("resolved", resolved_at=now, news="resolved" if tracked.told else None)


def _episode(before: Tracked | None, finding: Finding, now: datetime) -> Tracked:
    if before and before.finding.withdrawn and finding.since and finding.since <= (before.resolved_at or now):
        # The score has been this low all along, so periods for notice run from when that was first seen.
        return Tracked(finding=finding, opened_at=before.opened_at)
    if before is None or (before.finding.state == "resolved" and not before.news):
        return Tracked(finding=finding, opened_at=now, resolved_at=before.resolved_at if before else None)
    return before.model_copy(update={"finding": finding.model_copy(update={"state": before.finding.state})})


def _still_found(tracked: Tracked, acks: Sequence[Acknowledgement], now: datetime) -> Tracked:
    if acknowledgement_of(tracked, acks, now):
        return tracked.having("acknowledged", news=None, told=tracked.finding)
    # One may have been made and have lapsed between two checks.
    made = next((ack.at for ack in reversed(acks) if ack.finding == tracked.finding.id and ack.lapsed(now)), None)
    if tracked.finding.state == "acknowledged" or (
        tracked.told and made and tracked.opened_at <= made != tracked.lapsed
    ):
        return tracked.having("new", news="reopened", lapsed=made)
    if tracked.told is None:
        return tracked.having("new", news="opened")
    if not _covers(tracked.told, tracked.finding):
        return tracked.having("new", news="changed")
    return tracked.having("new") if tracked.news == "reopened" else tracked.having("open", news=None)


def _covers(earlier: Finding | Acknowledgement, finding: Finding) -> bool:
    """Whether who saw `earlier` knows all that matters of `finding`."""
    if earlier.seen != finding.seen:
        return False
    if earlier.level is None or finding.level is None:
        return True
    fall = round(earlier.level - finding.level, 6)
    return fall <= 0 or fall < finding.slack


def acknowledgement_of(tracked: Tracked, acks: Sequence[Acknowledgement], now: datetime) -> Acknowledgement | None:
    """The latest acknowledgement of this finding, if it still holds."""
    latest = next((ack for ack in reversed(acks) if ack.finding == tracked.finding.id), None)
    if latest is None or latest.lapsed(now) or (tracked.resolved_at and latest.at < tracked.resolved_at):
        return None
    return latest if _covers(latest, tracked.finding) else None


def as_of(tracked: Tracked, acks: Sequence[Acknowledgement], now: datetime) -> Tracked:
    """A finding between checks: only acknowledgements can have changed."""
    if tracked.finding.state == "resolved":
        return tracked
    if acknowledgement_of(tracked, acks, now):
        return tracked.having("acknowledged")
    return tracked.having("open") if tracked.finding.state == "acknowledged" else tracked
