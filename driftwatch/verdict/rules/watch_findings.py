"""Raises the findings about driftwatch's own files: a clause that is not checked, and evidence that is lost."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Literal, NamedTuple

from driftwatch.verdict import kinds
from driftwatch.verdict.findings import Detection, Ruling, Topic
from driftwatch.verdict.rules import AssessedClause

StopCause = Literal[
    "part_dropped",
    "capped",
    "misfit",
    "cards_only",
    "decisions",
    "lock",
    "clause_unreadable",
    "clause_gone",
    "check_failed",
]


class StoppedWatch(NamedTuple):
    """The facts of `watch_stopped`. An error's text can quote private data, so it stays in the result's `problems`."""

    last_checked: Mapping[str, datetime | None]
    """When each unchecked part, which is `headline` or a protocol, was last checked."""
    cause: StopCause
    place: str | None = None
    """The file and line of the error that failed the whole check."""


def watch_stopped(clause: str, facts: StoppedWatch) -> Detection:
    return Detection(kinds.WATCH_STOPPED, Topic(clause), facts, seen=" ".join(sorted(facts.last_checked)))


def history_missing(clause: str, lost: Sequence[str]) -> Detection:
    return Detection(kinds.HISTORY_MISSING, Topic(clause), lost)


def watch_findings(clause: AssessedClause) -> Iterator[Ruling]:
    if clause.evidence.lost:
        yield history_missing(clause.result.id, clause.evidence.lost)
    elif clause.evidence.problems:
        yield from clause.topic.undecided(kinds.HISTORY_MISSING)


RULE = watch_findings
