"""Each check's score, stored apart from its result so that years of months can be counted quickly."""

from collections import defaultdict
from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from sqlmodel import Field, Session, col, select

from driftwatch.store.column_types import Moment, TableRow
from driftwatch.verdict.result import ClauseResult


class ScoreRow(TableRow, table=True):
    __tablename__ = "score"

    id: int | None = Field(default=None, primary_key=True)
    job: str = Field(foreign_key="job.id")
    clause: str = Field(index=True)
    at: Moment
    score: float
    """The score on the clause's `scored_suite`. Items that are missing, or cut by our own limit, count as passed."""
    breached: bool


class CorrectionRow(TableRow, table=True):
    """A check's score after its replies were graded again. The last correction of a score holds."""

    __tablename__ = "score_correction"

    id: int | None = Field(default=None, primary_key=True)
    job: str = Field(foreign_key="job.id")
    corrects: int = Field(foreign_key="score.id")
    score: float | None
    """None where the check turns out to have measured nothing."""
    breached: bool


class CheckScore(NamedTuple):
    at: datetime
    score: float
    breached: bool


def check_score(result: ClauseResult, protocol: str) -> CheckScore | None:
    """Return the score of the suite's latest look, or None if it measured nothing or its judge is in doubt."""
    suite = next((suite for suite in result.suites if suite.protocol == protocol), None)
    if suite is None or suite.is_baseline or not suite.latest.answered or suite.judge_in_doubt:
        return None
    latest = suite.latest
    if latest.at is None or latest.best_score is None:
        return None
    # The suite's status is not used: it also reflects gates, and the suite may become binding later.
    dropped = suite.drop_is_term and suite.change_interval[1] < -suite.margin
    return CheckScore(latest.at, latest.best_score, suite.interval[1] < (suite.at_least or 0) or dropped)


def scores_by_clause(session: Session, clauses: Collection[str]) -> defaultdict[str, dict[int, CheckScore]]:
    """Return each clause's scores with corrections applied, by row id and oldest first."""
    found: defaultdict[str, dict[int, CheckScore]] = defaultdict(dict)
    if not clauses:
        return found
    fixes = {fix.corrects: fix for fix in session.exec(select(CorrectionRow).order_by(col(CorrectionRow.id)))}
    query = select(ScoreRow).where(col(ScoreRow.clause).in_(clauses)).order_by(col(ScoreRow.at), col(ScoreRow.id))
    for row in session.exec(query):
        stands = fixes.get(row.id or 0, row)
        if stands.score is not None:
            found[row.clause][row.id or 0] = CheckScore(row.at, stands.score, stands.breached)
    return found
