"""Finds the statements that apply beyond their own section, and the chapter that each is confined to."""

import re
from dataclasses import replace

from driftwatch.cards import sentences as kinds
from driftwatch.cards.extract.governing.block_statements import BlockStatements
from driftwatch.cards.extract.governing.links import NAMES_METHOD
from driftwatch.cards.extract.governing.statements import Statement, Weight
from driftwatch.cards.extract.outline import METHOD_HEADING, CardSection
from driftwatch.documents.document import Table

_OWN_CHAPTER = re.compile(
    r"(?i)\b(?:safety|preparedness|responsib\w+|ethic\w+|risks?|ablations?|discussion|red[ -]team\w*)\b"
)
_SHORT_DOCUMENT = 150


class DistantStatements:
    def __init__(self, blocks: BlockStatements) -> None:
        self._blocks, self._outline, self._scored = blocks, blocks.outline, blocks.scored
        self._benchmarks_in: dict[CardSection, set[str]] = {}
        self._first_table: dict[CardSection, int] = {}
        for index, names in sorted(self._scored.items()):
            for section in self._outline.sections[index].chain:
                self._first_table.setdefault(section, index)
                self._benchmarks_in.setdefault(section, set()).update(names)

    def find(self, *, linked: bool = False) -> list[tuple[CardSection | None, Statement]]:
        """Return each statement after its chapter, or None for the whole card. `linked` reads a methodology page."""
        is_all_method = linked and len(self._outline.blocks) < _SHORT_DOCUMENT
        found: list[tuple[CardSection | None, Statement]] = []
        for section in dict.fromkeys(self._outline.sections):
            in_method = section.is_method or (is_all_method and not section.is_off_topic)
            any_counts = in_method or linked or bool(self._blocks.topic(section))
            blocks = (at for at in section.blocks if any_counts or self._blocks.may_state_facets(at))
            for each in (each for at in blocks if not self._blocks.is_note(at) for each in self._blocks.in_block(at)):
                if distant := self._beyond_section(each, section, in_method, linked):
                    scope_of = self._method_scope if in_method else self._remark_scope
                    found.append((None if linked else scope_of(distant, section), distant))
        return found

    def _beyond_section(
        self, statement: Statement, section: CardSection, in_method: bool, linked: bool
    ) -> Statement | None:
        """Return the statement as it applies outside its section, or None if it does not."""
        if statement.links and (in_method or any(map(NAMES_METHOD.search, (statement.text, *statement.links)))):
            return statement
        if section.is_off_topic or statement.weight is Weight.NEVER:
            return None
        if not linked and self._blocks.tables_of(statement):
            return statement if statement.weight is Weight.FACET else None
        if not (linked or in_method or statement.values) and self._outline.paged and section.is_about_training:
            return None
        held = set() if linked or section.is_method else self._benchmarks_in.get(section, set())
        if statement.benchmarks:
            in_table = isinstance(self._outline.blocks[statement.block], Table)
            is_topic = in_method or in_table or bool(self._blocks.topic(section))
            if not (is_topic or linked or statement.values or self._blocks.reader.named_in(statement.text)):
                return None
            min_weight = Weight.PLAIN if in_method else Weight.METHOD if is_topic or linked else Weight.FACET
            # Its place says nothing of its scope in a table of settings, or where tables float.
            is_floating = in_table or (self._outline.paged and statement.variant)
            free = statement.benchmarks if is_floating else statement.benchmarks - held
            return replace(statement, benchmarks=free) if free and statement.weight >= min_weight else None
        if not linked and any(_OWN_CHAPTER.search(each.heading.text) for each in section.chain[:-1]):
            return None
        if in_method and (linked or self._covers_card(section)):
            return statement if statement.weight >= (Weight.PLAIN if section.is_method else Weight.METHOD) else None
        # A section such as "Evaluation" that has no table of its own is about the tables of the others.
        is_evaluation = re.fullmatch(r"(?i)[\W\d]*evaluations?", section.heading.text)
        about_all = is_evaluation and not held and not self._outline.paged
        if statement.weight < Weight.FACET or not (statement.universal or statement.values or about_all):
            return None
        if held and not self._precedes_tables(statement.block):
            return None
        return statement if kinds.ABOUT_EVALUATION.search(statement.text) or section.is_about_results else None

    def _covers_card(self, section: CardSection) -> bool:
        """Return whether a section on methods covers the whole card. One in a chapter on safety, say, does not."""
        method = next((each for each in section.chain if METHOD_HEADING.search(each.heading.text)), section)
        parent = method.parent
        is_top_level = parent is None or re.search(r"(?i)^$|appendi", parent.heading.text)
        if not is_top_level and self._scored and parent not in self._benchmarks_in:
            return False
        return not re.match(r"[\W\d]*[A-Z]\w+ing Eval", method.heading.text) and len(method.heading.text.split()) < 9

    def _precedes_tables(self, index: int) -> bool:
        """Return whether the block comes before every table of its chapter, and so introduces them all."""
        section = self._outline.sections[index]
        return index < self._first_table.get(section.parent or section, 0)

    def _remark_scope(self, statement: Statement, section: CardSection) -> CardSection | None:
        if statement.links or self._blocks.tables_of(statement):
            return None
        if not statement.benchmarks:
            return section.parent if section in self._benchmarks_in else None
        separate = (each for each in section.chain if each.is_part and _OWN_CHAPTER.search(each.heading.text))
        return None if statement.values else next(separate, None)

    def _method_scope(self, statement: Statement, section: CardSection) -> CardSection | None:
        """Return the nearest enclosing section with scores, or None if a web page's has none for these benchmarks."""
        chapter = next((each for each in section.chain if each in self._benchmarks_in), None)
        if chapter is None or self._outline.paged or not statement.benchmarks:
            return chapter
        return None if statement.benchmarks.isdisjoint(self._benchmarks_in[chapter]) else chapter
