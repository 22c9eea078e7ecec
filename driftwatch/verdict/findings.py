"""Making findings: their ids, severities and order."""

from dataclasses import dataclass
from datetime import datetime
from typing import get_args

from driftwatch.base.secrets import redact
from driftwatch.verdict.kinds import KINDS, Kind, Severity
from driftwatch.verdict.result import Finding


@dataclass(frozen=True)
class UndecidedFinding:
    """The evidence cannot tell whether this finding holds, so it neither opens nor resolves."""

    id: str
    and_parts: bool = False
    """The same goes for the findings whose ids continue this one: those of a suite's gates or slices."""


@dataclass(frozen=True)
class Withdrawn:
    """If this finding is open, it should never have been raised."""

    id: str
    reason: str


@dataclass(frozen=True)
class ClosedFinding:
    """If this finding is open, a decision of the buyer's has ended it."""

    id: str
    reason: str
    note: str = ""
    """The buyer's own words, which only the buyer reads."""


Judgement = Finding | UndecidedFinding | Withdrawn | ClosedFinding


@dataclass(frozen=True)
class Topic:
    """What findings are about: a clause, or one suite of it."""

    clause: str
    subject: str | None = None
    private_part: str = ""

    def id_of(self, kind: Kind) -> str:
        return f"{self.clause}/{kind.name}" + (f"/{self.subject}" if self.subject else "")

    def within(self, part: str, *, private: bool = False) -> "Topic":
        return Topic(self.clause, f"{self.subject}/{part}" if self.subject else part, part if private else "")

    def found(
        self,
        kind: Kind,
        summary: str,
        *,
        for_buyer: str | None = None,
        seen: str = "",
        level: float | None = None,
        slack: float = 0.0,
        severity: Severity | None = None,
        since: datetime | None = None,
    ) -> Finding:
        """`summary` goes to every channel. Private ids, slice names and the text of errors belong in `for_buyer`."""
        return Finding(
            id=self.id_of(kind),
            clause=self.clause,
            kind=kind.name,
            severity=severity or kind.severity,
            summary=redact(for_buyer or summary),
            chat_summary=redact(summary),
            private_part=self.private_part,
            seen=seen,
            level=level,
            slack=slack,
            since=since,
        )

    def unsettled(self, *kinds: Kind) -> list[Judgement]:
        return [UndecidedFinding(self.id_of(kind)) for kind in kinds]


def reading_order(finding: Finding) -> tuple[bool, int, int, str]:
    return (
        finding.state == "resolved",
        get_args(Severity).index(finding.severity),
        list(KINDS).index(finding.kind),
        finding.id,
    )
