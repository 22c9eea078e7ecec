"""The current state of each finding. Earlier states are in the stored results."""

from collections import defaultdict
from collections.abc import Iterable

from sqlmodel import Field, Session, select

from driftwatch.store.column_types import TableRow
from driftwatch.verdict.lifecycle import TrackedFinding


class FindingRow(TableRow, table=True):
    __tablename__ = "finding"

    id: str = Field(primary_key=True)
    clause: str
    tracked: str
    """A `TrackedFinding`, as JSON."""


def findings_by_clause(session: Session) -> defaultdict[str, dict[str, TrackedFinding]]:
    found: defaultdict[str, dict[str, TrackedFinding]] = defaultdict(dict)
    for row in session.exec(select(FindingRow)):
        found[row.clause][row.id] = TrackedFinding.model_validate_json(row.tracked)
    return found


def save_findings(session: Session, findings: Iterable[TrackedFinding]) -> None:
    for tracked in findings:
        session.merge(
            FindingRow(id=tracked.finding.id, clause=tracked.finding.clause, tracked=tracked.model_dump_json())
        )
