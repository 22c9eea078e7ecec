"""Each check's own score, apart from its result, so that years of months can be counted without reading those."""

from collections import defaultdict
from collections.abc import Collection
from datetime import datetime

from sqlmodel import Field, Session, SQLModel, col, select

from driftwatch.store.columns import Moment
from driftwatch.verdict.result import ClauseResult, is_in_doubt


class ScoreRow(SQLModel, table=True):
    __tablename__ = "score"

    id: int | None = Field(default=None, primary_key=True)
    job: str = Field(foreign_key="job.id")
    clause: str = Field(index=True)
    at: Moment
    score: float
    """Of the pinned suite, or else the first private one. An item that went missing counts as passed."""
    breached: bool


def score_row(job: str, at: datetime, protocol: str, result: ClauseResult) -> ScoreRow | None:
    """None if this job measured nothing of that suite, or its judge cannot be trusted."""
    suite = next((suite for suite in result.suites if suite.protocol == protocol), None)
    if suite is None or result.cards_only or suite.is_baseline or not suite.latest.answered:
        return None
    if suite.latest.at not in (None, at) or is_in_doubt(suite.judge):
        return None
    best = suite.latest.score + 100 * suite.latest.missing / suite.latest.counts["scheduled"]
    # A failed gate breaches a suite too, but says nothing of its score.
    too_low = suite.interval[1] < (suite.at_least or 0) or suite.change_interval[1] < -suite.margin
    breached = suite.status == "breached" and too_low
    return ScoreRow(job=job, clause=result.id, at=at, score=min(best, 100.0), breached=breached)


def scores_by_clause(
    session: Session, clauses: Collection[str]
) -> defaultdict[str, list[tuple[datetime, float, bool]]]:
    """Oldest first: when, the score, and whether the check found a breach."""
    found: defaultdict[str, list[tuple[datetime, float, bool]]] = defaultdict(list)
    if clauses:
        query = select(ScoreRow.clause, ScoreRow.at, ScoreRow.score, ScoreRow.breached)
        query = query.where(col(ScoreRow.clause).in_(clauses)).order_by(col(ScoreRow.at))
        for clause, at, score, breached in session.exec(query):
            found[clause].append((at, score, breached))
    return found
