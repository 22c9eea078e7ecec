"""How far each statement reaches: which of them bear on the scores in a given block, and how directly."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from enum import IntEnum

from driftwatch.cards import sentences as kinds
from driftwatch.cards.document import Paragraph, Table
from driftwatch.cards.facets import read_facets
from driftwatch.cards.governing.footnotes import Footnotes
from driftwatch.cards.governing.links import NAMES_METHOD
from driftwatch.cards.governing.statements import Statement, StatementReader, Weight
from driftwatch.cards.models import variant_of
from driftwatch.cards.names import Benchmarks, fields_in
from driftwatch.cards.outline import METHOD_HEADING, Outline, Section
from driftwatch.cards.tables.settings import read_settings_table
from driftwatch.cards.tables.vocabulary import ABOUT_RESULTS

_LEADS_ON = re.compile(r"(?i)[:：]$|\b(?:below|following table|as follows|next table)\b")
_NEW_SUBJECT = re.compile(
    r"(?i)(?:training|licen[cs]e|infrastructure|limitations|ethical|intended|citation|usage)[\w ]{0,30}:"
)
_OWN_CHAPTER = re.compile(
    r"(?i)\b(?:safety|preparedness|responsib\w+|ethic\w+|risks?|ablations?|discussion|red[ -]team\w*)\b"
)
_COMPARES = re.compile(r"(?i)\bcompar(?:ed|ison|ing)\b|\bvs\b|\bversus\b")
_NEIGHBOURS = 60
_SHORT_DOCUMENT = 150


class Nearness(IntEnum):
    CAPTION = 0
    UNDER = 1
    INTRODUCTION = 2
    CHAPTER = 3
    ELSEWHERE = 4
    LINKED = 5


Placed = tuple[Nearness, Statement]


class Reach:
    def __init__(
        self, outline: Outline, reader: StatementReader, benchmarks: Benchmarks, scored: dict[int, set[str]]
    ) -> None:
        """`scored` has the benchmarks of each table that holds scores."""
        self._outline, self._reader, self._scored = outline, reader, scored
        self.footnotes = Footnotes(outline)
        self._holds: dict[Section, set[str]] = {}
        self._first_table: dict[Section, int] = {}
        for index, names in sorted(scored.items()):
            for section in outline.sections[index].chain:
                self._first_table.setdefault(section, index)
                self._holds.setdefault(section, set()).update(names)
        self._by_block = {index: self._read(index, block) for index, block in outline.paragraphs()}
        for index, table in outline.tables():
            if index not in scored:
                self._by_block[index] = list(self._settings(index, table, benchmarks))
        self._quote_code()

    def near(self, index: int) -> list[Placed]:
        """The statements around a table or paragraph of scores, nearest first."""
        block, section = self._outline.blocks[index], self._outline.sections[index]
        found: list[Placed] = []
        if isinstance(block, Table):
            found += [(Nearness.CAPTION, each) for each in self._caption(block, index)]
            found += [(Nearness.UNDER, each) for each in self._under(self._outline.end_part(index, 1))]
        else:
            found += [(Nearness.UNDER, each) for each in self._from([index], Weight.METHOD)]
            found += [(Nearness.INTRODUCTION, each) for each in self._list_opening(index)]
        for each in section.chain:
            if facets := read_facets(each.heading.text) if each.heading.level > 1 else {}:
                found.append((Nearness.INTRODUCTION, Statement(each.heading.text, index, Weight.FACET, facets)))
        beside = self._beside(self._outline.end_part(index, -1), isinstance(block, Table))
        found += [(Nearness.INTRODUCTION, each) for each in beside]
        for ancestor in section.chain[1:]:
            found += [(Nearness.CHAPTER, each) for each in self._for_subsections(ancestor)]
        return found

    def _for_subsections(self, section: Section) -> list[Statement]:
        """What stands between or under a section's own tables is about those, unless it says otherwise."""
        blocks = [at for at in section.blocks[:_NEIGHBOURS] if not self._is_note(at)]
        first = next((at for at in blocks if at in self._scored), len(self._outline.blocks))
        found = self._in_passing(blocks, section)
        return [each for each in found if each.block < first or each.universal or each.benchmarks or each.links]

    def far(self, *, linked: bool = False) -> list[tuple[Section | None, Statement]]:
        """The statements that reach past their own section, each with the chapter that it is confined to, if any."""
        is_all_method = linked and len(self._outline.blocks) < _SHORT_DOCUMENT
        found: list[tuple[Section | None, Statement]] = []
        for section in dict.fromkeys(self._outline.sections):
            in_method = section.is_method or (is_all_method and not section.is_off_topic)
            chapter = self._chapter(section) if section.is_method and not linked else None
            for at in section.blocks:
                for each in self._by_block.get(at, ()):
                    if not self._is_note(at) and (far := self._reaching(each, section, in_method, linked)):
                        found.append((chapter if in_method or linked else self._confined(far, section), far))
        return found

    def _reaching(self, statement: Statement, section: Section, in_method: bool, linked: bool) -> Statement | None:
        if statement.links and (
            in_method or any(NAMES_METHOD.search(text) for text in (statement.text, *statement.links))
        ):
            return statement
        if section.is_off_topic or statement.weight is Weight.NEVER:
            return None
        held = set() if linked or section.is_method else self._holds.get(section, set())
        if statement.benchmarks:
            is_topic = (
                in_method or bool(self._topic(section)) or isinstance(self._outline.blocks[statement.block], Table)
            )
            if not (is_topic or linked or statement.values or self._reader.named_in(statement.text)):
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
        return statement if kinds.ABOUT_EVALUATION.search(statement.text) or _is_about_results(section) else None

    def _speaks_for_card(self, section: Section) -> bool:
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

    def _confined(self, statement: Statement, section: Section) -> Section | None:
        return section.parent if section in self._holds and not statement.benchmarks and not statement.links else None

    def _chapter(self, section: Section) -> Section | None:
        """Notes under one chapter's tables say nothing of another's."""
        return next((each for each in section.chain if each in self._holds), None)

    def _read(self, index: int, block: Paragraph) -> list[Statement]:
        section = self._outline.sections[index]
        note = self.footnotes.by_block.get(index)
        found = self._reader.read(note.text if note else block.text, index, block.links, self._topic(section))
        variant = next(
            filter(None, (variant_of(each.heading.text) for each in section.chain if each.heading.level > 1)), None
        )
        fields = fields_in(section.heading.text) if section.is_method else frozenset()
        return [replace(each, variant=each.variant or variant, fields=each.fields or fields) for each in found]

    def _topic(self, section: Section) -> frozenset[str]:
        named = (self._reader.named_in(each.heading.text) for each in section.chain[:2] if each.heading.level)
        return next(filter(None, named), frozenset())

    def _settings(self, index: int, table: Table, benchmarks: Benchmarks) -> Iterator[Statement]:
        variant = variant_of(table.caption or " ".join(self._outline.headings(index)[:1]))
        for name, text, facets in read_settings_table(table, benchmarks):
            scope = frozenset({benchmarks.identity(name)})
            yield Statement(text, index, Weight.FACET, facets, scope, party="all", variant=variant)

    def _quote_code(self) -> None:
        """A prompt or command in a code block belongs to the sentence that introduces it."""
        for index, block in enumerate(self._outline.blocks):
            lead = self._by_block.get(index - 1, [])[-1:]
            if isinstance(block, Paragraph) and block.code and lead and re.search(r"(?i)prompt.*:$", lead[0].text):
                self._by_block[index] = [replace(lead[0], text=block.text, block=index, facets={}, links=())]

    def _caption(self, table: Table, index: int) -> list[Statement]:
        text = kinds.CAPTION_NUMBER.sub("", table.caption) or _spanning_title(table)
        found = self._reader.read(text, index, table.links)
        # The models that a title lists are all that the table holds, in whatever words.
        found[:1] = [replace(each, models=frozenset()) if _COMPARES.search(each.text) else each for each in found[:1]]
        # A caption's first sentence is a title, unless it says more than what the table holds.
        titles = [
            each for each in found[:1] if each.weight < Weight.METHOD and not re.search(r"[(,;].*[a-z]{4}", each.text)
        ]
        return [each for each in found if each.links or (each.weight > Weight.NEVER and each not in titles)]

    def _is_note(self, index: int) -> bool:
        """A footnote speaks only through its mark, unless nothing carries it and the note can stand alone."""
        note = self.footnotes.by_block.get(index)
        if note is None or index in self.footnotes.used:
            return note is not None
        return not (
            note.listed or note.mark == "*" or kinds.UNIVERSAL.search(note.text) or self._reader.named_in(note.text)
        )

    def _from(self, blocks: Iterable[int], least: Weight) -> list[Statement]:
        found = (each for at in blocks for each in self._by_block.get(at, ()))
        return [each for each in found if each.weight >= least or each.links]

    def _under(self, index: int) -> list[Statement]:
        blocks = self._outline.blocks
        found: list[Statement] = []
        in_notes, plain = False, 0
        for at in self._run(index, 1):
            block = blocks[at]
            if not isinstance(block, Paragraph) or self._is_note(at):
                continue
            if at + 1 in self._scored and _LEADS_ON.search(block.text) and "above" not in block.text:
                break
            if _NEW_SUBJECT.match(block.text):
                break
            is_note = bool(kinds.NOTE_START.match(block.text)) or (in_notes and block.item is not None)
            in_notes = is_note and (in_notes or block.text.endswith(":"))
            is_small_print = is_note or at in self.footnotes.by_block or block.text.startswith("•")
            adjacent = not self._outline.paged and (plain == 0 or (plain < 3 and block.item is not None))
            least = Weight.PLAIN if is_small_print else Weight.MAYBE if adjacent else Weight.METHOD
            statements = [
                each for each in self._from([at], least) if not re.fullmatch(r"\W*\w+\W*", each.text) or each.facets
            ]
            if statements and least is Weight.MAYBE and statements[0].weight >= Weight.METHOD and len(block.text) < 400:
                statements = self._from([at], Weight.PLAIN)
            found += statements
            plain += not statements and not kinds.CHROME.search(block.text) and not is_small_print
        return found

    def _run(self, index: int, step: int) -> list[int]:
        """The blocks of the section on one side of a block, up to the next table of scores."""
        found: list[int] = []
        section, at = self._outline.sections[index], index + step
        while (
            0 <= at < len(self._outline.blocks) and self._outline.sections[at] is section and len(found) < _NEIGHBOURS
        ):
            if at in self._scored:
                break
            found.append(at)
            at += step
        return found

    def _beside(self, index: int, is_table: bool) -> list[Statement]:
        section = self._outline.sections[index]
        if not is_table:
            others = [at for at in self._run(index, -1) + self._run(index, 1) if not self._is_note(at)]
            found = self._from(others, Weight.METHOD if self._topic(section) else Weight.FACET)
            return [each for each in found if each.benchmarks or each.universal or _is_about_results(section)]
        above = [at for at in self._run(index, -1) if not self._is_note(at)]
        earlier = [at for at in section.blocks if at < index and at in self._scored]
        if not earlier:
            return self._in_passing(above, section, self._run(index, -1)[:1])
        own = [at for at in above if self._introduces(at, index)]
        opening = [at for at in self._run(earlier[0], -1) if not self._is_note(at)]
        found = self._from(own, Weight.METHOD) + self._from(opening, Weight.FACET)
        closing = [at for at in section.blocks[-_NEIGHBOURS:] if at not in own and not self._is_note(at)]
        return found + [
            each
            for each in self._from(closing, Weight.FACET)
            if self._outline.paged and (each.universal or each.benchmarks or each.mode)
        ]

    def _list_opening(self, index: int) -> list[Statement]:
        """The sentence whose colon opens the list that a block is an item of."""
        for at in (index, *self._run(index, -1)):
            if not isinstance(block := self._outline.blocks[at], Paragraph):
                break
            if block.item is None:
                opening = self._by_block.get(at, [])[-1:] if at != index and block.text.endswith(":") else []
                return [replace(each, benchmarks=frozenset()) for each in opening if each.weight >= Weight.METHOD]
        return []

    def _introduces(self, at: int, table: int) -> bool:
        block = self._outline.blocks[at]
        if self._outline.paged or not isinstance(block, Paragraph):
            return True
        follows_table = at - 1 in self._scored
        is_note = kinds.NOTE_START.match(block.text) or block.item is not None or at in self.footnotes.by_block
        return bool(_LEADS_ON.search(block.text)) or not (is_note or follows_table or at + 1 != table)

    def _in_passing(self, blocks: list[int], section: Section, adjacent: Iterable[int] = ()) -> list[Statement]:
        """Outside a section on results, a sentence must itself speak of evaluation."""
        found = self._from(blocks, Weight.METHOD)
        if _is_about_results(section) or self._topic(section):
            return found
        close = set(adjacent)
        return [
            each
            for each in found
            if (each.block in close and not _describes_model(each))
            or (kinds.ABOUT_EVALUATION.search(each.text) and (each.facets or each.links or each.universal or close))
            or (each.benchmarks and each.facets)
        ]


def _describes_model(statement: Statement) -> bool:
    return bool(re.search(r"(?i)\b(?:is an?|supports?|offers?|features?|trained|can)\b", statement.text)) and not (
        kinds.ABOUT_EVALUATION.search(statement.text)
    )


def _is_about_results(section: Section) -> bool:
    return any(ABOUT_RESULTS.search(each.heading.text) or "xperiment" in each.heading.text for each in section.chain)


def _spanning_title(table: Table) -> str:
    texts = {cell.text for cell in table.rows[0]}
    return texts.pop() if len(texts) == 1 and len(table.rows[0]) > 1 else ""
