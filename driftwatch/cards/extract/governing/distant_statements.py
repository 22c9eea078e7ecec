"""Finds the statements that apply beyond their own section, and the chapter that each is confined to."""

import re
from dataclasses import replace

from driftwatch.cards import sentences as kinds
from driftwatch.cards.extract.governing.block_statements import BlockStatements
from driftwatch.cards.extract.governing.links import NAMES_METHOD
from driftwatch.cards.extract.governing.statements import Statement
from driftwatch.cards.extract.governing.weights import Weight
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
            chapter = self._chapter(section) if section.is_method and not linked else None
            any_counts = in_method or linked or bool(self._blocks.topic(section))
            for at in (at for at in section.blocks if any_counts or self._blocks.may_state_facets(at)):
                for each in self._blocks.in_block(at):
                    if not self._blocks.is_note(at) and (
                        distant := self._beyond_section(each, section, in_method, linked)
                    ):
                        home = (
                            self._method_scope(chapter, distant)
                            if in_method or linked
                            else self._remark_scope(distant, section)
                        )
                        found.append((home, distant))
        return found

    def _beyond_section(
        self, statement: Statement, section: CardSection, in_method: bool, linked: bool
    ) -> Statement | None:
        """Return the statement as it applies outside its section, or None if it does not."""
        if statement.links and (
            in_method or any(NAMES_METHOD.search(text) for text in (statement.text, *statement.links))
        ):
            return statement
        if section.is_off_topic or statement.weight is Weight.NEVER:
            return None
        if not linked and self._blocks.tables_of(statement):
            return statement if statement.weight is Weight.FACET else None
        if not (linked or in_method or statement.values) and self._outline.paged and section.is_about_training:
            return None
        held = set() if linked or section.is_method else self._benchmarks_in.get(section, set())
        if statement.benchmarks:
            is_topic = (
                in_method
                or bool(self._blocks.topic(section))
                or isinstance(self._outline.blocks[statement.block], Table)
            )
            if not (is_topic or linked or statement.values or self._blocks.reader.named_in(statement.text)):
                return None
            min_weight = Weight.PLAIN if in_method else Weight.METHOD if is_topic or linked else Weight.FACET
            free = statement.benchmarks - held if not self._is_floating(statement) else statement.benchmarks
            return replace(statement, benchmarks=free) if free and statement.weight >= min_weight else None
        if not linked and any(_OWN_CHAPTER.search(each.heading.text) for each in section.chain[:-1]):
            return None
        if in_method and (linked or self._covers_card(section)):
            return statement if statement.weight >= (Weight.PLAIN if section.is_method else Weight.METHOD) else None
        # A section such as "Evaluation" that has no table of its own is about the tables of the others.
        about_all = (
            not held and not self._outline.paged and re.fullmatch(r"(?i)[\W\d]*evaluations?", section.heading.text)
        )
        if statement.weight < Weight.FACET or not (statement.universal or statement.values or about_all):
            return None
        if held and not self._precedes_tables(statement.block):
            return None
        return statement if kinds.ABOUT_EVALUATION.search(statement.text) or section.is_about_results else None

    def _covers_card(self, section: CardSection) -> bool:
        """Return whether a section on methods covers the whole card. One in a chapter on safety, say, does not."""
        method = next((each for each in section.chain if METHOD_HEADING.search(each.heading.text)), section)
        parent = method.parent
        general = (
            parent is None
            or parent in self._benchmarks_in
            or re.search(r"(?i)^$|appendi", parent.heading.text)
            or not self._scored
        )
        return (
            bool(general)
            and not re.match(r"[\W\d]*[A-Z]\w+ing Eval", method.heading.text)
            and len(method.heading.text.split()) < 9
        )

    def _is_floating(self, statement: Statement) -> bool:
        """Return whether its place says nothing of its scope: in a table of settings, or where tables float."""
        return isinstance(self._outline.blocks[statement.block], Table) or (
            self._outline.paged and bool(statement.variant)
        )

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

    def _method_scope(self, chapter: CardSection | None, statement: Statement) -> CardSection | None:
        """Return the chapter, or None where a web page's chapter gives the method of a benchmark that it lacks."""
        is_of_others = (
            chapter and statement.benchmarks and statement.benchmarks.isdisjoint(self._benchmarks_in[chapter])
        )
        return None if is_of_others and not self._outline.paged else chapter

    def _chapter(self, section: CardSection) -> CardSection | None:
        """Return the nearest enclosing section with scores. Its notes say nothing of another chapter's tables."""
        return next((each for each in section.chain if each in self._benchmarks_in), None)
