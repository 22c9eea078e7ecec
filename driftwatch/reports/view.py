"""What a report says, in no format yet. All its wording is made here and in the modules that this one calls."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from pydantic import AwareDatetime
from sqlmodel import Session

from driftwatch import __version__
from driftwatch.base.record import Record
from driftwatch.base.text import day
from driftwatch.measure.standing import standing
from driftwatch.reports import portfolio
from driftwatch.reports.blocks import Section
from driftwatch.reports.dossier import SHARING, Dossier, Period
from driftwatch.reports.exhibits import Exhibits
from driftwatch.reports.page import Page, page_of
from driftwatch.reports.privacy import withheld
from driftwatch.spec.clause import Clause
from driftwatch.spec.workspace import Workspace
from driftwatch.store import results
from driftwatch.store.store import Store
from driftwatch.verdict.result import ClauseResult, Problem

ALL_TIME = Period()
_GLOSSARY = (
    "The card is the vendor's published page. The pin is the day on which the test was fixed and first measured. "
    "The pinned rerun is the card's benchmark, run again exactly as on that day; a private suite is the buyer's own "
    "tasks. A trial is one pass over all items, and scores are points from 0 to 100. The card and the rerun come from "
    "different harnesses, so their changes are compared, not their levels. This report is not legal advice."
)


class Report(Record):
    written_at: AwareDatetime
    version: str = __version__
    period: Period = ALL_TIME
    for_vendor: bool = False
    title: str
    dateline: str
    tally: str
    portfolio: tuple[Section, ...]
    """Empty for a single clause, whose own page comes first."""
    sharing: str
    """Whether the portfolio may be shared."""
    clauses: tuple[Page, ...]
    """By vendor, worst first."""
    glossary: str = _GLOSSARY
    problems: tuple[Problem, ...] = ()
    """Those of the workspace's files that belong to no clause."""


def build_report(
    workspace: Workspace,
    ids: Sequence[str],
    now: datetime,
    *,
    period: Period = ALL_TIME,
    for_vendor: bool = False,
    quote_private: bool = True,
) -> Report:
    """A report `for_vendor` names no private item or slice, and leaves out the buyer's deadlines and next action.

    Without `quote_private`, findings still name private items, but no input, answer or reply is shown.
    """
    clauses = {file.id: file.clause for file in workspace.clause_files(ids) if isinstance(file.clause, Clause)}
    today = min(now.astimezone(UTC).date(), period.last or now.date())
    looks_back = period.last is not None and period.last < now.date()
    pages = []
    with Store.open(workspace) as store:
        current, exhibits = standing(workspace, store, ids, now), Exhibits(workspace, store)
        for latest in current.clauses:
            with store.read() as session:
                past = _past(session, latest.id, period)
            result = _as_it_stood(latest, past) if looks_back else latest
            dossier = Dossier(
                clause=clauses.get(result.id),
                result=withheld(result) if for_vendor else result,
                past=past,
                period=period,
                today=today if looks_back else (latest.position and latest.position.as_of) or today,
                stale_after=timedelta(days=workspace.settings.overdue_after_days),
                looks_back=looks_back,
                for_vendor=for_vendor,
                sharing=dict(latest.position.facts).get(SHARING) if latest.position else None,
            )
            pages.append(page_of(dossier, exhibits, quote_private=quote_private and not for_vendor))
    pages = portfolio.worst_first(pages)
    overview = [*portfolio.vendors(pages), *portfolio.deadlines_ahead(pages)] if len(pages) > 1 else []
    return Report(
        written_at=now,
        period=period,
        for_vendor=for_vendor,
        title="Benchmark clause review",
        dateline=" · ".join(filter(None, [period.words and f"Period {period.words}", f"Written {day(now)}"])),
        tally=portfolio.tally(pages),
        portfolio=tuple(overview),
        sharing=("" if for_vendor else "For your own use. ") + portfolio.SHARING if overview else "",
        clauses=tuple(pages),
        problems=() if for_vendor else current.problems,
    )


def _past(session: Session, clause: str, period: Period) -> list[ClauseResult]:
    until = Period(last=period.last)
    return [result for result in results.results_of(session, clause) if until.holds(result.checked_at)]


def _as_it_stood(latest: ClauseResult, past: Sequence[ClauseResult]) -> ClauseResult:
    """The last of the past results, with its findings as they were then. Only today's problems set an exit code."""
    then = past[-1] if past else ClauseResult(id=latest.id, vendor=latest.vendor)
    return then.model_copy(
        update={
            "findings": tuple(finding for finding in then.findings if finding.state != "resolved"),
            "problems": latest.problems,
            "unchecked": tuple(problem.message for problem in then.problems),
        }
    )
