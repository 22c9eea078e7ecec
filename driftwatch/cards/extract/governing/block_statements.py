"""Finds the footnote that each mark stands for, and reads each block's statements when they are first asked for."""

import functools
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from driftwatch.cards import sentences as kinds
from driftwatch.cards.extract.card_models import variant_of
from driftwatch.cards.extract.footnote_marks import canonical_marker, leading_marker, split_markers
from driftwatch.cards.extract.governing.statement_reader import StatementReader
from driftwatch.cards.extract.governing.statements import Statement, Weight
from driftwatch.cards.extract.outline import CardSection, Outline
from driftwatch.cards.extract.tables.labels import read_settings_table
from driftwatch.cards.facets import find_phrases
from driftwatch.cards.names import domains_in
from driftwatch.documents.document import Heading, Link, Paragraph, Table

_FARTHEST_PAGES = 2
_LIST_TITLE = re.compile(r"(?:[^\s.:]+ ){0,4}[^\s.:]+:?")
_LONGEST_LIST = 20
_FIGURE = re.compile(r"(?i)\W*(?:caption\W*)?(?:figure|fig\.) ?\d[\w.]*(?:\s*[:|\]]|(?<=\.) )")


@dataclass(frozen=True, slots=True)
class Footnote:
    mark: str
    text: str
    block: int
    links: tuple[Link, ...]
    is_list_item: bool
    """Whether it is only an item of a numbered list, which may be no note at all."""


class _Footnotes:
    def __init__(self, outline: Outline) -> None:
        self._outline = outline
        self.by_block: dict[int, Footnote] = {}
        self._by_mark: dict[str, list[Footnote]] = {}
        for index, block in outline.paragraphs():
            if note := _footnote(block, index):
                self.by_block[index] = note
                self._by_mark.setdefault(note.mark, []).append(note)
        self.used = {note.block for index in range(len(outline.blocks)) for note in self._used_by(index)}
        """The blocks that some mark points at. They govern only what carries that mark."""

    def find(self, mark: str, block: int) -> Footnote | None:
        """Return the first note with this mark after the block, or else the last one before it in its section."""
        notes = self._by_mark.get(mark, [])
        at = bisect_left(notes, block, key=lambda note: note.block)
        after = [note for note in notes[at : at + 30] if note.block != block and self._reaches(note, block)]
        section = self._outline.sections[block]
        near = [note for note in after if self._outline.sections[note.block] is section]
        before = [note for note in notes[max(0, at - 1) : at] if not note.is_list_item]
        before = [note for note in before if self._outline.sections[note.block] is section]
        marked = [note for note in after if not note.is_list_item]
        return next(iter([note for note in near if not note.is_list_item] or near or marked or after or before), None)

    def _reaches(self, note: Footnote, block: int) -> bool:
        outline = self._outline
        if outline.paged:
            pages = (outline.blocks[note.block].place.page or 0) - (outline.blocks[block].place.page or 0)
            if pages and not note.mark.isalnum() and self._is_under_another(note, block):
                return False
            return pages <= _FARTHEST_PAGES or outline.sections[note.block].is_method
        home = outline.sections[note.block]
        at_the_end = note.block >= len(outline.blocks) - 12 and not home.is_off_topic
        return not note.is_list_item or home is outline.sections[block] or home.is_method or at_the_end

    def _is_under_another(self, note: Footnote, block: int) -> bool:
        """Return whether the note is under another numbered table. Each has its own stars and daggers."""
        at, numbers = note.block - 1, self._outline.caption_numbers
        while at in self.by_block:
            at -= 1
        return at in numbers and block in numbers and numbers[at] != numbers[block]

    def _used_by(self, index: int) -> list[Footnote]:
        block = self._outline.blocks[index]
        marks = set(block.markers)
        if isinstance(block, Table):
            cells = [cell for row in block.rows for cell in row]
            cells = [cell for cell in cells if not leading_marker(cell.text)[0] or len(cell.text) < 25]
            marks.update(mark for cell in cells for mark in cell.markers)
            texts = [block.caption, *(line for cell in cells for line in cell.text.split("\n"))]
        elif isinstance(block, Heading):
            texts = [block.text]
        else:
            texts = [] if block.code or index in self.by_block else [block.text]
        marks.update(mark for text in texts for mark in split_markers(text)[1])
        return [note for mark in marks if (note := self.find(canonical_marker(mark), index))]


def _footnote(block: Paragraph, index: int) -> Footnote | None:
    if block.label:
        return Footnote(canonical_marker(block.label), block.text, index, block.links, is_list_item=False)
    mark, text = leading_marker(block.text)
    if mark:
        return Footnote(mark, text, index, block.links, is_list_item=block.text[0].isalnum())
    return Footnote(str(block.item), block.text, index, block.links, is_list_item=True) if block.item else None


class BlockStatements:
    def __init__(self, outline: Outline, reader: StatementReader, scored: dict[int, set[str]]) -> None:
        """`scored` gives the benchmarks of each table that holds scores, by the table's index."""
        self.outline, self.reader, self.scored = outline, reader, scored
        self.footnotes = _Footnotes(outline)
        self.in_block = functools.cache(self._read_block)

    def _read_block(self, index: int) -> list[Statement]:
        block = self.outline.blocks[index]
        if isinstance(block, Paragraph):
            return self._quote_code(index, block) if block.code else self._read(index, block)
        return list(self._settings(index, block)) if isinstance(block, Table) and index not in self.scored else []

    def tables_of(self, statement: Statement) -> set[int]:
        """Return the tables of scores that the statement names by number, and is therefore confined to."""
        if not statement.tables or isinstance(self.outline.blocks[statement.block], Table):
            return set()
        named = {at for at, number in self.outline.caption_numbers.items() if number in statement.tables}
        return named & self.scored.keys()

    def may_state_facets(self, index: int) -> bool:
        """Return whether the block may state facets or link to them. This is much quicker than reading it."""
        block = self.outline.blocks[index]
        if not isinstance(block, Paragraph) or block.code or block.links or re.search(r"http|www\.", block.text):
            return True
        return any(map(find_phrases, kinds.split_sentences(block.text)))

    def is_note(self, index: int) -> bool:
        """Return whether the block governs only through its mark. An unused footnote that names its scope does not."""
        note = self.footnotes.by_block.get(index)
        if note is None or index in self.footnotes.used:
            return note is not None
        names_scope = kinds.UNIVERSAL.search(note.text) or self.reader.named_in(note.text)
        return not (note.is_list_item or note.mark == "*" or names_scope)

    def weighing_at_least(self, blocks: Iterable[int], min_weight: Weight) -> list[Statement]:
        found = (each for at in blocks for each in self.in_block(at))
        return [each for each in found if each.weight >= min_weight or each.links]

    def topic(self, section: CardSection) -> frozenset[str]:
        """Return the benchmarks that the section's heading, or else its parent's, names."""
        named = (self.reader.named_in(each.heading.text) for each in section.chain[:2] if each.heading.level)
        return next(filter(None, named), frozenset())

    def _read(self, index: int, block: Paragraph) -> list[Statement]:
        section = self.outline.sections[index]
        note = self.footnotes.by_block.get(index)
        title = self._list_title(index)
        topic = self.reader.named_in(title) or self.topic(section)
        found = self.reader.read(note.text if note else block.text, index, block.links, topic)
        if _FIGURE.match(block.text) and not self.topic(section):
            found = [each for each in found if each.values]
        variant = next(filter(None, (variant_of(each.heading.text) for each in section.chain if each.is_part)), None)
        domains = domains_in(title) or (domains_in(section.heading.text) if section.is_method else frozenset())
        return [replace(each, variant=each.variant or variant, domains=each.domains or domains) for each in found]

    def _list_title(self, index: int) -> str:
        """Return the few words, such as "Coding tasks:", that head the bullets among which a block stands."""
        for at in range(index, max(-1, index - _LONGEST_LIST), -1):
            block = self.outline.blocks[at]
            if not isinstance(block, Paragraph):
                break
            if at < index and _LIST_TITLE.fullmatch(block.text) and not find_phrases(block.text):
                return block.text
            if block.item != 0:
                break
        return ""

    def _settings(self, index: int, table: Table) -> Iterator[Statement]:
        variant = variant_of(table.caption or " ".join(self.outline.headings(index)[:1]))
        for name, text, facets in read_settings_table(table, self.reader.benchmarks):
            scope = frozenset(map(self.reader.benchmarks.identity, (name, *self._short_names(name))))
            yield Statement(text, index, Weight.FACET, facets, scope, party="all", variant=variant)

    def _short_names(self, name: str) -> list[str]:
        """Return both names of `Natural Questions (NQ)`, but neither of `MMLU (Arabic)`."""
        both = re.fullmatch(r"(.+) \(([^()]+)\)", name)
        return list(both.groups()) if both and len(re.findall("[A-Z]", both[2])) > 1 and both[2][0] == name[0] else []

    def _quote_code(self, index: int, block: Paragraph) -> list[Statement]:
        """Return a prompt in a code block as a statement, with the scope of the sentence that introduces it."""
        above = self.outline.blocks[index - 1] if index else None
        lead = self.in_block(index - 1)[-1:] if isinstance(above, Paragraph) and not above.code else []
        of_prompts = (each for each in lead if re.search(r"(?i)prompt.*:$", each.text))
        return [replace(each, text=block.text, block=index, facets={}, links=()) for each in of_prompts]
