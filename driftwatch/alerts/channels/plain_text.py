"""Turns a message into lines of text, shortened until they fit a channel. Clauses and numbers are cut last."""

from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple, TypeVar

from driftwatch.alerts.message import AlertClause, AlertMessage
from driftwatch.base.text import count, day, one_line

T = TypeVar("T")

TEST_TEXT = "The channel works. No finding is behind this message, and there is nothing to do."
_LONGEST_LEAD = 600


class StyledLine(NamedTuple):
    style: Literal["heading", "finding", "text", "small"]
    text: str
    tone: str = ""
    """For a finding, its severity or "resolved"."""


def shorten_to_fit(message: AlertMessage, render: Callable[[list[StyledLine]], T], fits: Callable[[T], bool]) -> T:
    """Return the fullest rendering that fits, or else the shortest. Text is cut before `render` escapes it."""
    for lines in _shorter_outlines(message):
        if fits(rendered := render(lines)):
            break
    return rendered


def _shorter_outlines(message: AlertMessage) -> Iterator[list[StyledLine]]:
    clauses = len(message.clauses)
    for longest in (12_000, 5000, 2500, 1000, 400, 150) if message.kind == "findings" else ():
        yield _outline(message, clauses, longest)
    while clauses > 1:
        yield _outline(message, clauses, 0)
        clauses = clauses * 4 // 5
    yield _outline(message, clauses, 0)
    yield _outline(message, clauses, 0, titles=False)


def _outline(message: AlertMessage, clauses: int, longest: int, *, titles: bool = True) -> list[StyledLine]:
    lines = [StyledLine("text", TEST_TEXT)] if message.kind == "test" else []
    for section in message.clauses[:clauses]:
        lines += _clause(section, longest, titles)
    if left := message.clauses[clauses:]:
        names = one_line(", ".join(section.id for section in left), 300 if titles else 40)
        lines.append(StyledLine("text", f"And {count(len(left), 'more clause')}: {names}"))
    if message.kind != "test":
        lines.append(StyledLine("small", f"Checked on {day(message.at)}. In full: driftwatch report -o report.html"))
    return lines + ([StyledLine("small", f"Chain head: {message.chain_head}")] if message.chain_head else [])


def _clause(section: AlertClause, longest: int, titles: bool) -> Iterator[StyledLine]:
    yield StyledLine("heading", one_line(section.heading, 300))
    yield StyledLine("text", one_line(section.verdict, _LONGEST_LEAD))
    if not titles:
        return
    if section.explanation and longest:
        yield StyledLine("text", one_line(f"Why: {section.explanation}", max(longest, _LONGEST_LEAD)))
    if section.next_action:
        yield StyledLine("text", one_line(f"Next: {section.next_action}", _LONGEST_LEAD))
    for item in section.findings:
        yield StyledLine("finding", f"{item.label[0].upper()}{item.label[1:]}: {item.title}", item.tone)
        if longest:
            yield StyledLine("text", one_line(item.detail, longest))
            yield StyledLine("small", item.id)
    if section.still_open:
        yield StyledLine("text", f"Still open from earlier checks: {section.still_open}.")
