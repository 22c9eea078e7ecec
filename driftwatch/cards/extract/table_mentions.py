"""Finds references such as "Table 2", and moves a report's floating tables to the text that refers to them."""

import re

from driftwatch.cards.extract.footnote_marks import leading_marker
from driftwatch.cards.sentences import CAPTION_NUMBER, NOTE_START
from driftwatch.documents.document import Block, Heading, Paragraph, Table

_NUMBER = r"[A-Z]?\d+(?:\.\d+)*"
_TABLES = re.compile(rf"\b(?:Tables?|Tab\.) ({_NUMBER}(?:(?:,? and|,) {_NUMBER}\b(?!-))*)")
_FARTHEST_PAGES = 2


def tables_in(text: str) -> frozenset[str]:
    """Return the numbers of the tables that the text refers to."""
    return frozenset(number for each in _TABLES.findall(text) for number in re.findall(_NUMBER, each))


def table_number(table: Table) -> str | None:
    found = CAPTION_NUMBER.match(table.caption)
    return found[1] if found else None


def anchor_tables(blocks: list[Block]) -> list[Block]:
    """Move each table, with its notes, from a section that never refers to it to a nearby one that does."""
    sections, section = [], 0
    named: dict[str, list[int]] = {}
    for at, block in enumerate(blocks):
        sections.append(section := section + isinstance(block, Heading))
        for number in tables_in(block.text) if isinstance(block, Paragraph) else ():
            named.setdefault(number, []).append(at)
    places: list[float] = list(range(len(blocks)))
    for at, block in enumerate(blocks):
        if not isinstance(block, Table):
            if at and places[at - 1] != at - 1 and _is_note(block):
                places[at] = places[at - 1]
            continue
        distances = {
            other: abs((blocks[other].place.page or 0) - (block.place.page or 0))
            for other in named.get(table_number(block) or "", ())
        }
        close = [other for other, pages in distances.items() if pages <= _FARTHEST_PAGES]
        if close and sections[at] not in {sections[other] for other in distances}:
            places[at] = min(close, key=distances.__getitem__) + 0.5
    return [blocks[at] for at in sorted(range(len(blocks)), key=places.__getitem__)]


def _is_note(block: Heading | Paragraph) -> bool:
    return isinstance(block, Paragraph) and bool(
        block.label or (block.item is None and leading_marker(block.text)[0]) or NOTE_START.match(block.text)
    )
