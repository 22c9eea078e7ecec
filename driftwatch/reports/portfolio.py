"""Builds the overview of all clauses: by vendor, worst first."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import get_args

from driftwatch.base.text import count, listed, one_line
from driftwatch.reports.blocks import CellOrText, Section, TableCell, table
from driftwatch.reports.clause.clause_page import ClausePage
from driftwatch.reports.clause.clause_tables import deadline_cells, urgency
from driftwatch.verdict.kinds import Severity
from driftwatch.verdict.result import ClauseStatus
from driftwatch.wording.deadline_text import by_when

SHARING_NOTE = "Each clause's page says what its contract allows as to third parties."
_NO_VENDOR = "Vendor unknown"
_MAX_DEADLINES, _LONGEST_NOTE = 5, 200
_COLUMNS = {"Clause": 22, "Status": 13, "What changed": 37, "Next action": 28}


def worst_first(pages: Sequence[ClausePage]) -> list[ClausePage]:
    """Sort the pages worst first, keeping each vendor's clauses together at the place of its worst one."""
    ranked = sorted(pages, key=_badness)
    vendors = {vendor: place for place, vendor in enumerate(dict.fromkeys(map(_vendor, ranked)))}
    return sorted(ranked, key=lambda page: vendors[_vendor(page)])


def _vendor(page: ClausePage) -> str:
    return (page.result.vendor or _NO_VENDOR).casefold()


def _badness(page: ClausePage) -> tuple[bool, int, int, str]:
    result, severities = page.result, get_args(Severity)
    pressing = [finding.severity for finding in result.findings if finding.needs_action]
    pressing += ["warning"] if result.problems or page.stale else []
    severity = min(map(severities.index, pressing), default=len(severities))
    return result.status != "breached", severity, get_args(ClauseStatus).index(result.status), result.id


def status_counts(pages: Sequence[ClausePage]) -> str:
    """Count the clauses by status, as in "5 clauses: 1 breached and 4 met"."""
    ranked = sorted(pages, key=lambda page: get_args(ClauseStatus).index(page.result.status))
    statuses = Counter(page.badge.text for page in ranked)
    return f"{count(len(pages), 'clause')}: {listed(f'{number} {status}' for status, number in statuses.items())}"


def vendor_sections(pages: Sequence[ClausePage]) -> Iterator[Section]:
    has_actions = any(page.result.position and page.result.position.next_action for page in pages)
    for _, group in groupby(pages, _vendor):
        own = list(group)
        rows = table(_COLUMNS, [_row(page) for page in own], keep_empty=has_actions)
        note = status_counts(own) if len(own) > 1 else ""
        yield Section(title=own[0].result.vendor or _NO_VENDOR, note=note, blocks=(rows,))


def _name(page: ClausePage, note: str) -> TableCell:
    return TableCell(text=page.result.id, note=note, style="strong", clause=page.result.id)


def _row(page: ClausePage) -> list[CellOrText]:
    next_step = TableCell()
    if action := page.result.position and page.result.position.next_action:
        next_step = TableCell(note=one_line(action.text, _LONGEST_NOTE))
        if (due := action.deadline) and not action.waiting:
            when = by_when(due, brief=True)
            next_step = TableCell(text=when, note=next_step.note, tone=urgency(due, page.as_of), style="strong")
    is_quiet = page.result.status == "met" and not page.result.findings
    changed = page.answers[1] if page.result.checked_at else page.answers[0]
    return [
        _name(page, ", ".join(mark.text for mark in page.marks)),
        page.badge,
        TableCell(text=changed.lead, note="" if is_quiet else one_line(changed.text, _LONGEST_NOTE)),
        next_step,
    ]


def deadlines_ahead(pages: Sequence[ClausePage]) -> Iterator[Section]:
    every = [(one, page) for page in pages for one in page.result.deadlines]
    ahead = sorted((pair for pair in every if pair[0].state == "upcoming"), key=lambda pair: pair[0].last_day)
    rows: list[list[CellOrText]] = [
        [_name(page, page.result.vendor or ""), *deadline_cells(one, page.as_of)]
        for one, page in ahead[:_MAX_DEADLINES]
    ]
    if rows:
        note = f"the first {len(rows)} of {len(ahead):,}" if len(ahead) > len(rows) else ""
        yield Section(title="Deadlines ahead", note=note, blocks=(table({"Clause": 22, "Due": 13, "What": 65}, rows),))
