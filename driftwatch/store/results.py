"""Stores what checks concluded: each clause's results, scores, findings and explanations, and its suites' looks."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import date, datetime
from typing import NamedTuple

from sqlalchemy import Executable, bindparam
from sqlmodel import Field, Index, Session, col, func, select

from driftwatch.base.record import Record
from driftwatch.store import blobs
from driftwatch.store.column_types import Moment, TableRow
from driftwatch.verdict.lifecycle import TrackedFinding
from driftwatch.verdict.result import ClauseResult, Explanation, HeadlineResult, SuiteResult


class ResultRow(TableRow, table=True):
    __tablename__ = "result"
    __table_args__ = (Index("ix_result_clause", "clause", "id"),)

    id: int | None = Field(default=None, primary_key=True)
    job: str = Field(foreign_key="job.id")
    clause: str
    at: Moment
    claim_read: bool
    body: str = Field(foreign_key="blob.hash")


class LookRow(TableRow, table=True):
    """A run that a check added to the history of one clause's suite."""

    __tablename__ = "look"
    __table_args__ = (Index("ix_look_history", "clause", "baseline", "id"),)

    id: int | None = Field(default=None, primary_key=True)
    clause: str
    baseline: str
    """The id of the baseline run, which a clone's store may lack."""
    run: str
    at: Moment
    release: date | None = None
    items: str | None = Field(default=None, foreign_key="blob.hash")
    """For a growing suite, each item's digest, so that an edit of an item added after the pin is noticed."""


class ScoreRow(TableRow, table=True):
    """A check's score, stored apart from its result so that years of months can be counted quickly."""

    __tablename__ = "score"

    id: int | None = Field(default=None, primary_key=True)
    job: str = Field(foreign_key="job.id")
    clause: str = Field(index=True)
    at: Moment
    score: float
    """The score on the clause's `scored_suite`. Items that are missing, or cut by our own limit, count as passed."""
    breached: bool
    """Whether a confirmed breach rests on it."""


class CorrectionRow(TableRow, table=True):
    """A check's score after a regrade, or after later days showed what it was. The last correction holds."""

    __tablename__ = "score_correction"

    id: int | None = Field(default=None, primary_key=True)
    job: str = Field(foreign_key="job.id")
    corrects: int = Field(foreign_key="score.id")
    score: float | None
    """None where the check turns out to have measured nothing, or to have been an odd day."""
    breached: bool


class CheckScore(NamedTuple):
    at: datetime
    score: float
    breached: bool


class FindingRow(TableRow, table=True):
    """The current state of a finding. Earlier states are in the stored results."""

    __tablename__ = "finding"

    id: str = Field(primary_key=True)
    clause: str
    tracked: str
    """A `TrackedFinding`, as JSON."""


class ExplanationRow(TableRow, table=True):
    """An explanation, stored so that it is paid for only once."""

    __tablename__ = "explanation"

    id: int | None = Field(default=None, primary_key=True)
    job: str = Field(foreign_key="job.id")
    clause: str = Field(index=True)
    at: Moment
    subject: str
    """A fingerprint of what was explained: the pin, the card's number and method, and the model release."""
    body: str | None = None
    """An `Explanation`, as JSON. None where a check paid for one and could not finish it."""

    @property
    def explanation(self) -> Explanation | None:
        return None if self.body is None else Explanation.model_validate_json(self.body)


class _Reading(Record):
    headline: HeadlineResult


# Built once: a check asks these of every clause.
_NEWEST = select(ResultRow.body).where(ResultRow.clause == bindparam("clause")).order_by(col(ResultRow.id).desc())
_NEWEST_FEW = _NEWEST.limit(bindparam("last"))
_NEWEST_READ = _NEWEST_FEW.where(ResultRow.claim_read, ResultRow.at >= bindparam("since"))


def add_result(session: Session, job: str, at: datetime, result: ClauseResult) -> None:
    body = blobs.put(session, result.model_dump_json().encode())
    claim_read = result.headline is not None and result.headline.value is not None
    session.add(ResultRow(job=job, clause=result.id, at=at, claim_read=claim_read, body=body))


def results_of(session: Session, clause: str) -> list[ClauseResult]:
    """Return the clause's results, oldest first."""
    return [ClauseResult.model_validate_json(body) for body in _bodies(session, _NEWEST, clause=clause)]


def last_result(session: Session, clause: str) -> ClauseResult | None:
    bodies = _bodies(session, _NEWEST_FEW, clause=clause, last=1)
    return ClauseResult.model_validate_json(bodies[0]) if bodies else None


def times_by_clause(session: Session) -> defaultdict[str, list[datetime]]:
    """Return the times of each clause's results, in the order in which they were stored."""
    found: defaultdict[str, list[datetime]] = defaultdict(list)
    for clause, at in session.exec(select(ResultRow.clause, ResultRow.at).order_by(col(ResultRow.id))):
        found[clause].append(at)
    return found


def last_jobs(session: Session) -> dict[str, tuple[str, datetime]]:
    """Return the job and the time of each clause's last result."""
    lasts = select(func.max(ResultRow.id)).group_by(ResultRow.clause)
    query = select(ResultRow.clause, ResultRow.job, ResultRow.at).where(col(ResultRow.id).in_(lasts))
    return {clause: (job, at) for clause, job, at in session.exec(query)}


def readings_of(session: Session, clause: str, *, since: datetime, last: int) -> list[HeadlineResult]:
    """Return the headline of the last results in which the claim was read, oldest first."""
    bodies = _bodies(session, _NEWEST_READ, clause=clause, since=since, last=last)
    return [_Reading.model_validate_json(body).headline for body in bodies]


def _bodies(session: Session, newest_first: Executable, **parameters: object) -> list[bytes]:
    """Return the JSON of the results that the query selects, oldest first."""
    names = session.connection().execute(newest_first, parameters).scalars().all()
    bodies = blobs.get_many(session, names)
    return [bodies[name] for name in reversed(names)]


def looks_of(session: Session, clause: str, baselines: Sequence[str]) -> list[LookRow]:
    query = select(LookRow).where(LookRow.clause == clause, col(LookRow.baseline).in_(baselines))
    return list(session.exec(query.order_by(col(LookRow.id))))


def findings_by_clause(session: Session) -> defaultdict[str, dict[str, TrackedFinding]]:
    found: defaultdict[str, dict[str, TrackedFinding]] = defaultdict(dict)
    for row in session.exec(select(FindingRow)):
        found[row.clause][row.id] = TrackedFinding.model_validate_json(row.tracked)
    return found


def save_findings(session: Session, findings: Iterable[TrackedFinding]) -> None:
    for tracked in findings:
        finding = tracked.finding
        session.merge(FindingRow(id=finding.id, clause=finding.clause, tracked=tracked.model_dump_json()))


def explanations_of(session: Session, clause: str) -> list[ExplanationRow]:
    """Return the clause's explanations, newest first."""
    query = select(ExplanationRow).where(ExplanationRow.clause == clause)
    return list(session.exec(query.order_by(col(ExplanationRow.id).desc())))


def current_explanation(session: Session, result: ClauseResult) -> Explanation | None:
    """Return an explanation that was made after this result, or else the result's own."""
    since = result.checked_at
    later = (row for row in explanations_of(session, result.id) if row.body and since and row.at > since)
    return next((row.explanation for row in later), result.explanation)


def check_score(result: ClauseResult, protocol: str) -> CheckScore | None:
    """Return the score of the suite's latest look, or None if it measured nothing or its judge is in doubt."""
    suite = next((suite for suite in result.suites if suite.protocol == protocol), None)
    if suite is None or suite.is_baseline or not suite.latest.answered or suite.judge_in_doubt:
        return None
    latest = suite.latest
    if latest.at is None or latest.best_score is None:
        return None
    return CheckScore(latest.at, latest.best_score, _misses_a_term(suite))


def _misses_a_term(suite: SuiteResult) -> bool:
    """Return whether a missed term is confirmed. The status would not do: it reflects gates, and whether it binds."""
    score = suite.score if suite.best_score is None else suite.best_score
    change = suite.change if suite.best_change is None else suite.best_change
    figures = {
        "at_least": (suite.at_least, suite.interval[1], score),
        "max_drop": (-suite.margin if suite.drop_is_term else None, suite.change_interval[1], change),
    }
    return bool(suite.confirmed) and any(
        line is not None and high < line and round(line - (suite.allowance or 0) - value, 9) > 0
        for term, (line, high, value) in figures.items()
        if term not in suite.suspected
    )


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
