"""One page of answers and sections. The terminal shows the same, without the pictures and the appendix."""

from collections.abc import Sequence
from dataclasses import dataclass

from driftwatch import __version__
from driftwatch.base.templates import render
from driftwatch.reports.blocks import BulletsBlock, Section, Tone
from driftwatch.reports.marking import INTERNAL
from driftwatch.reports.palette import COLOURS, TINTS


@dataclass(frozen=True)
class AnswerSheet:
    title: str
    byline: str
    tone: Tone
    answers: dict[str, str]
    """The answer to each of the page's questions."""
    sections: Sequence[Section]
    appendix: Sequence[Section]
    glossary: str

    def as_html(self) -> bytes:
        values = {"sheet": self, "colours": COLOURS, "tints": TINTS, "version": __version__, "marking": INTERNAL}
        return render("driftwatch.reports", "studies.html", values).encode()


def bullet_section(title: str, lines: Sequence[str]) -> list[Section]:
    """Return a section of bullets, or none if there are no lines."""
    return [Section(title=title, blocks=(BulletsBlock(items=tuple(lines)),))] if lines else []
