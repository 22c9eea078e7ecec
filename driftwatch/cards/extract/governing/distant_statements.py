"""The statements that reach past their own section, and how far."""

import re
from dataclasses import replace

from driftwatch.cards import sentences as kinds
from driftwatch.cards.extract.governing.block_statements import BlockStatements
from driftwatch.cards.extract.governing.links import NAMES_METHOD
from driftwatch.cards.extract.governing.statement_reader import StatementReader
from driftwatch.cards.extract.governing.statements import Statement
from driftwatch.cards.extract.governing.weights import Weight
from driftwatch.cards.extract.outline import METHOD_HEADING, CardSection, Outline
from driftwatch.cards.names import Benchmarks
from driftwatch.documents.document import Table

_OWN_CHAPTER = re.compile(
    r"(?i)\b(?:safety|preparedness|responsib\w+|ethic\w+|risks?|ablations?|discussion|red[ -]team\w*)\b"
)
_SHORT_DOCUMENT = 150


class DistantStatements:
    def __init__(
        self, outline: Outline, reader: StatementReader, benchmarks: Benchmarks, scored: dict[int, set[str]]
    ) -> None:
        """`scored` has the benchmarks of each table that holds scores."""
        self._outline, self._scored = outline, scored
        self.said = BlockStatements(outline, reader, benchmarks, scored)
        self._holds: dict[CardSection, set[str]] = {}
        self._first_table: dict[CardSection, int] = {}
        for index, names in sorted(scored.items()):
            for section in outline.sections[index].chain:
                self._first_table.setdefault(section, index)
                self._holds.setdefault(section, set()).update(names)

    def far(self, *, linked: bool = False) -> list[tuple[CardSection | None, Statement]]:
        """Each with the chapter that it is confined to, if any."""
        is_all_method = linked and len(self._outline.blocks) < _SHORT_DOCUMENT
        found: list[tuple[CardSection | None, Statement]] = []
        for section in dict.fromkeys(self._outline.sections):
            in_method = section.is_method or (is_all_method and not section.is_off_topic)
            chapter = self._chapter(section) if section.is_method and not linked else None
            any_counts = in_method or linked or bool(self.said.topic(section))
            for at in (at for at in section.blocks if any_counts or self.said.may_state_facets(at)):
                for each in self.said.at(at):
                    if not self.said.is_note(at) and (far := self._reaching(each, section, in_method, linked)):
                        home = self._kept_to(chapter, far) if in_method or linked else self._confined(far, section)
                        found.append((home, far))
        return found

    def _reaching(self, statement: Statement, section: CardSection, in_method: bool, linked: bool) -> Statement | None:
        if statement.links and (
            in_method or any(NAMES_METHOD.search(text) for text in (statement.text, *statement.links))
        ):
            return statement
        if section.is_off_topic or statement.weight is Weight.NEVER:
            return None
        if not linked and self.said.tables_of(statement):
            return statement if statement.weight is Weight.FACET else None
        if not (linked or in_method or statement.values) and self._outline.paged and section.is_about_making:
            return None
        held = set() if linked or section.is_method else self._holds.get(section, set())
        if statement.benchmarks:
            is_topic = (
                in_method or bool(self.said.topic(section)) or isinstance(self._outline.blocks[statement.block], Table)
            )
            if not (is_topic or linked or statement.values or self.said.reader.named_in(statement.text)):
                return None
            least = Weight.PLAIN if in_method else Weight.METHOD if is_topic or linked else Weight.FACET
            free = statement.benchmarks - held if not self._is_floating(statement) else statement.benchmarks
            return replace(statement, benchmarks=free) if free and statement.weight >= least else None
        if not linked and any(_OWN_CHAPTER.search(each.heading.text) for each in section.chain[:-1]):
            return None
        if in_method and (linked or self._speaks_for_card(section)):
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

    def _speaks_for_card(self, section: CardSection) -> bool:
        """The methods of a chapter on another subject, such as safety, are that chapter's alone."""
        method = next((each for each in section.chain if METHOD_HEADING.search(each.heading.text)), section)
        parent = method.parent
        general = (
            parent is None
            or parent in self._holds
            or re.search(r"(?i)^$|appendi", parent.heading.text)
            or not self._scored
        )
        return (
            bool(general)
            and not re.match(r"[\W\d]*[A-Z]\w+ing Eval", method.heading.text)
            and len(method.heading.text.split()) < 9
        )

    def _is_floating(self, statement: Statement) -> bool:
        """A table of settings, or a page whose tables float, says nothing by where it stands."""
        return isinstance(self._outline.blocks[statement.block], Table) or (
            self._outline.paged and bool(statement.variant)
        )

    def _precedes_tables(self, index: int) -> bool:
        """Whether it comes before every table of its chapter, and so introduces them all."""
        section = self._outline.sections[index]
        return index < self._first_table.get(section.parent or section, 0)

    def _confined(self, statement: Statement, section: CardSection) -> CardSection | None:
        if statement.links or self.said.tables_of(statement):
            return None
        if not statement.benchmarks:
            return section.parent if section in self._holds else None
        apart = (each for each in section.chain if each.is_part and _OWN_CHAPTER.search(each.heading.text))
        return None if statement.values else next(apart, None)

    def _kept_to(self, chapter: CardSection | None, statement: Statement) -> CardSection | None:
        """On a page, a chapter's methods still reach a benchmark that the chapter has no score for."""
        is_of_others = chapter and statement.benchmarks and statement.benchmarks.isdisjoint(self._holds[chapter])
        return None if is_of_others and not self._outline.paged else chapter

    def _chapter(self, section: CardSection) -> CardSection | None:
        """Notes under one chapter's tables say nothing of another's."""
        return next((each for each in section.chain if each in self._holds), None)
