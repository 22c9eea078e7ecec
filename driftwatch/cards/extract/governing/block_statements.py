"""What each block of a card says, read when it is first asked for."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from driftwatch.cards import sentences as kinds
from driftwatch.cards.extract.card_models import variant_of
from driftwatch.cards.extract.governing.footnotes import Footnotes
from driftwatch.cards.extract.governing.statement_reader import StatementReader
from driftwatch.cards.extract.governing.statements import Statement
from driftwatch.cards.extract.governing.weights import Weight
from driftwatch.cards.extract.outline import CardSection, Outline
from driftwatch.cards.extract.tables.setting_columns import read_settings_table
from driftwatch.cards.facets import find_phrases
from driftwatch.cards.names import Benchmarks, domains_in
from driftwatch.documents.document import Paragraph, Table

_LIST_TITLE = re.compile(r"(?:[^\s.:]+ ){0,4}[^\s.:]+:?")
_LONGEST_LIST = 20
_FIGURE = re.compile(r"(?i)\W*(?:caption\W*)?(?:figure|fig\.) ?\d[\w.]*(?:\s*[:|\]]|(?<=\.) )")


class BlockStatements:
    def __init__(
        self, outline: Outline, reader: StatementReader, benchmarks: Benchmarks, scored: dict[int, set[str]]
    ) -> None:
        """`scored` has the benchmarks of each table that holds scores."""
        self.outline, self.reader, self.scored = outline, reader, scored
        self.footnotes = Footnotes(outline)
        self._benchmarks = benchmarks
        self._by_block: dict[int, list[Statement]] = {}

    def at(self, index: int) -> list[Statement]:
        if index not in self._by_block:
            block = self.outline.blocks[index]
            found: list[Statement] = []
            if isinstance(block, Paragraph):
                found = self._quote_code(index, block) if block.code else self._read(index, block)
            elif isinstance(block, Table) and index not in self.scored:
                found = list(self._settings(index, block))
            self._by_block[index] = found
        return self._by_block[index]

    def tables_of(self, statement: Statement) -> set[int]:
        """The tables of scores that it names by their number, and is therefore confined to."""
        if not statement.tables or isinstance(self.outline.blocks[statement.block], Table):
            return set()
        return {at for at, number in self.outline.numbers.items() if number in statement.tables and at in self.scored}

    def may_state_facets(self, index: int) -> bool:
        """Or link to them. Much quicker to tell than what the block says."""
        block = self.outline.blocks[index]
        if (
            not isinstance(block, Paragraph)
            or block.code
            or block.links
            or "http" in block.text
            or "www." in block.text
        ):
            return True
        return any(map(find_phrases, kinds.split_sentences(block.text)))

    def is_note(self, index: int) -> bool:
        """A footnote speaks only through its mark, unless nothing carries it and the note can stand alone."""
        note = self.footnotes.by_block.get(index)
        if note is None or index in self.footnotes.used:
            return note is not None
        return not (
            note.listed or note.mark == "*" or kinds.UNIVERSAL.search(note.text) or self.reader.named_in(note.text)
        )

    def at_least(self, blocks: Iterable[int], least: Weight) -> list[Statement]:
        found = (each for at in blocks for each in self.at(at))
        return [each for each in found if each.weight >= least or each.links]

    def topic(self, section: CardSection) -> frozenset[str]:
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
        fields = domains_in(title) or (domains_in(section.heading.text) if section.is_method else frozenset())
        return [replace(each, variant=each.variant or variant, fields=each.fields or fields) for each in found]

    def _list_title(self, index: int) -> str:
        """The few words, such as "Coding tasks:", that head the bullets among which a block stands."""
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
        for name, text, facets in read_settings_table(table, self._benchmarks):
            scope = frozenset(map(self._benchmarks.identity, (name, *self._short_names(name))))
            yield Statement(text, index, Weight.FACET, facets, scope, party="all", variant=variant)

    def _short_names(self, name: str) -> list[str]:
        """`Natural Questions (NQ)` speaks for both its names, but `MMLU (Arabic)` for neither."""
        both = re.fullmatch(r"(.+) \(([^()]+)\)", name)
        return list(both.groups()) if both and len(re.findall("[A-Z]", both[2])) > 1 and both[2][0] == name[0] else []

    def _quote_code(self, index: int, block: Paragraph) -> list[Statement]:
        """A prompt or command in a code block belongs to the sentence that introduces it."""
        above = self.outline.blocks[index - 1] if index else None
        lead = self.at(index - 1)[-1:] if isinstance(above, Paragraph) and not above.code else []
        return [
            replace(each, text=block.text, block=index, facets={}, links=())
            for each in lead
            if re.search(r"(?i)prompt.*:$", each.text)
        ]
