"""When each clause, and each pinned part of it, was last checked, so that a watch which has stopped shows."""

from collections import defaultdict
from collections.abc import Mapping
from datetime import datetime

from pydantic import AwareDatetime
from sqlmodel import Field, Session, SQLModel, select

from driftwatch.base.record import Record
from driftwatch.store.column_types import MaybeMoment


class LostChecks(Record):
    """The store went back to an earlier state, or was emptied."""

    job: str
    """The last job that it lost. If a restore brings that back, nothing is lost any more."""
    until: AwareDatetime


class ClauseAccount(Record):
    vendor: str | None = None
    """It routes the alert when the clause's file cannot be read."""
    parts: dict[str, AwareDatetime | None] = {}
    """Each pinned part, with the time of its last check. Null where this store has seen none."""
    counts_months: bool = True
    """Whether its contract gives credits or counts misses, so that each check's score must outlast a restore."""
    lost: LostChecks | None = None
    recovered: str | None = None
    """The lost job whose registration the store has taken in."""
    unsure_since: AwareDatetime | None = None
    """The store came without its register, so checks after this one may be missing. The next full look clears it."""

    def unsure(self, since: datetime) -> "ClauseAccount":
        return self.model_copy(update={"unsure_since": self.unsure_since or since})


class LastCheckRow(SQLModel, table=True):
    __tablename__ = "last_check"

    clause: str = Field(primary_key=True)
    at: MaybeMoment = None
    """The last full check."""
    good_at: MaybeMoment = None
    """The last one in which all of the clause could be read and measured."""
    account: str | None = None
    """A `ClauseAccount`, as JSON."""

    def read_account(self) -> ClauseAccount | None:
        return ClauseAccount.model_validate_json(self.account) if self.account else None


def last_checks(session: Session) -> dict[str, LastCheckRow]:
    return {row.clause: row for row in session.exec(select(LastCheckRow))}


def accounts(session: Session) -> defaultdict[str, ClauseAccount]:
    """By clause, and empty for a clause that has none."""
    found = {clause: account for clause, row in last_checks(session).items() if (account := row.read_account())}
    return defaultdict(ClauseAccount, found)


def _row(session: Session, clause: str) -> LastCheckRow:
    row = session.get(LastCheckRow, clause) or LastCheckRow(clause=clause)
    session.add(row)
    return row


def note_checks(session: Session, at: datetime, good: Mapping[str, bool]) -> None:
    """Note a full check. `good` is by clause."""
    for clause, is_good in good.items():
        row = _row(session, clause)
        row.at, row.good_at = at, at if is_good else row.good_at


def save_account(session: Session, clause: str, account: ClauseAccount) -> None:
    _row(session, clause).account = account.model_dump_json()
