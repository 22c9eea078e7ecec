"""Giving each score the statements that govern it, and the facets that they state."""

import functools
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from driftwatch.cards.extract.card_models import CardModels, variant_of
from driftwatch.cards.extract.footnote_marks import canonical_marker, split_markers
from driftwatch.cards.extract.governing.distant_statements import DistantStatements
from driftwatch.cards.extract.governing.footnotes import Footnote
from driftwatch.cards.extract.governing.links import report_links
from driftwatch.cards.extract.governing.nearby_statements import NearbyStatements, Nearness, RankedStatement
from driftwatch.cards.extract.governing.statement_fit import (
    excludes,
    fits_metric,
    is_exception,
    is_for_other_metric,
    names_its_scores,
    precedence,
    undisputed_facets,
)
from driftwatch.cards.extract.governing.statement_reader import StatementReader
from driftwatch.cards.extract.governing.statements import Statement
from driftwatch.cards.extract.governing.weights import Weight
from driftwatch.cards.extract.outline import CardSection, Outline
from driftwatch.cards.extract.raw_score import RawScore
from driftwatch.cards.facets import FACET_NAMES, Facets, add_facets, read_facets, without_facets
from driftwatch.cards.names import Benchmarks, domains_by_benchmark, domains_in, name_key, name_words
from driftwatch.cards.sentences import PAGE_DATE
from driftwatch.documents.document import Paragraph, Table

_QUOTED_FROM = re.compile(
    r"(?i)\b(?:taken|sourced|copied|cited|quoted|directly|drawn|comes?|are"
    r"|is) from\b.*\b(?:reports?|papers?|blogs?|cards?|leaderboards?|publ)"
    r"|self-reported|\bofficial(?:ly)? report|\breported (?:by|in) (?:the |their "
    r"|its )?(?:\w+ )?(?:papers?|reports?|authors|vendors?|providers?|developers?)"
)
_DECODING = {
    "temperature",
    "top_p",
    "greedy",
    "max_tokens",
    "samples",
    "aggregation",
    "reasoning_effort",
    "tools",
    "scaffold",
}
_MOST_STATEMENTS = 80


@dataclass(slots=True)
class GoverningText:
    facets: Facets
    notes: list[str] = field(default_factory=list)
    links: list[str] = field(default_factory=list)


class StatementIndex:
    """Statements by the benchmark that they name, so that a long report costs no more per score than a short one."""

    def __init__(self, statements: Iterable[tuple[CardSection | None, Statement]]) -> None:
        self._rows: dict[tuple[CardSection | None, str], dict[str, Statement]] = {}
        for chapter, each in statements:
            for name in each.benchmarks or {""}:
                self._rows.setdefault((chapter, name), {}).setdefault(f"{each.variant} {each.text}", each)

    def find(self, names: set[str], chain: list[CardSection]) -> list[Statement]:
        rows = (self._rows.get((chapter, name), {}) for name in (*sorted(names), "") for chapter in (*chain, None))
        return [each for row in rows for each, _ in zip(row.values(), range(_MOST_STATEMENTS), strict=False)]


class MethodFinder:
    def __init__(self, outline: Outline, drafts: list[RawScore], benchmarks: Benchmarks, models: CardModels) -> None:
        self._outline, self._benchmarks, self._models = outline, benchmarks, models
        self.reader = StatementReader(benchmarks, models, {draft.value for draft in drafts})
        scored: dict[int, set[str]] = {}
        for block, name in {(draft.block, draft.benchmark) for draft in drafts if draft.origin == "table"}:
            scored.setdefault(block, set()).update(benchmarks.covered_by(name))
        self.reach = DistantStatements(outline, self.reader, benchmarks, scored)
        self._has_both_modes = any(draft.facets.get("reasoning_effort") == "non-thinking" for draft in drafts)
        self._far = StatementIndex(self.reach.far())
        self._near = functools.cache(NearbyStatements(self.reach.said).around)
        self._wider_marks = functools.cache(self._find_wider_marks)
        self._read_note = functools.cache(self.reader.read)
        self._variant = functools.cache(self._find_variant)
        self._candidates: dict[tuple[int, str], list[RankedStatement]] = {}

    def govern(self, draft: RawScore, linked: Iterable[StatementIndex] = ()) -> GoverningText:
        governed = GoverningText(dict(draft.facets), list(draft.notes), list(report_links(draft.links)))
        if draft.origin == "metadata":
            return governed
        names = self._benchmarks.covered_by(draft.benchmark)
        marks = (*draft.cell_markers, *draft.markers)
        self._add_footnotes(governed, draft, names)
        placed = self._statements(draft, names)
        placed = placed + [(Nearness.LINKED, each) for shelf in linked for each in shelf.find(names, [])]
        placed = [
            (near, each)
            for near, each in placed
            if not excludes(each, draft, names) and self._is_about(each, draft, marks)
        ]
        quoted = not self._models.is_own(draft.model) and any(
            map(_says_quoted, (*governed.notes, *(each.text for _, each in placed if names_its_scores(each))))
        )
        caption = self._outline.blocks[draft.block]
        if isinstance(caption, Table) and (named := _mode_in_caption(caption.caption)):
            governed.facets.setdefault("reasoning_effort", named)
        modes = [each.facets.get("reasoning_effort") for near, each in placed if near <= Nearness.INTRODUCTION]
        mode = governed.facets.get("reasoning_effort") or next(filter(None, modes), None)
        ranks: dict[tuple[int, ...], list[Facets]] = {}
        for near, each in placed:
            if each.mode and (mode is None or (each.mode == "non-thinking") != (mode == "non-thinking")):
                continue
            governed.links += each.links
            facets = without_facets(self._facets_for(each, near, draft, quoted), draft.foreign)
            if each.weight is not Weight.NEVER and (facets or not each.facets):
                governed.notes.append(each.text)
                ranks.setdefault(precedence(near, each), []).append(facets)
                if near <= Nearness.UNDER and is_exception(each, draft):
                    governed.facets |= facets
                elif self._switches_off(each, facets, draft):
                    governed.facets["reasoning_effort"] = "non-thinking"
        for rank in sorted(ranks):
            add_facets(governed.facets, undisputed_facets(ranks[rank]))
        governed.facets = {name: governed.facets[name] for name in FACET_NAMES if name in governed.facets}
        return governed

    def _switches_off(self, statement: Statement, facets: Facets, draft: RawScore) -> bool:
        """A benchmark is said to be run without thinking, in a table whose only mode is `Acme (Thinking)`."""
        says_so = facets.get("reasoning_effort") == "non-thinking" and bool(statement.benchmarks)
        return (
            says_so and draft.origin == "table" and not self._has_both_modes and "thinking" in name_words(draft.model)
        )

    def _add_footnotes(self, governed: GoverningText, draft: RawScore, names: set[str]) -> None:
        is_quoted = False
        for mark in dict.fromkeys((*draft.cell_markers, *draft.markers, *self._wider_marks(draft.block))):
            if note := self.reach.said.footnotes.find(mark, draft.block):
                texts, facets, links = self._read_footnote(note, names, draft)
                governed.notes += texts
                governed.links += [*links, *report_links(note.links)]
                if mark in draft.cell_markers:
                    # A mark on the score itself is an exception to what its row and column say.
                    add_facets(facets, governed.facets)
                    governed.facets = facets
                    is_quoted |= any(map(_says_quoted, texts)) and not self._models.is_own(draft.model)
                elif not is_quoted:
                    add_facets(governed.facets, facets)

    def _find_wider_marks(self, index: int) -> list[str]:
        """Those on the caption or the headings, which speak for every score under them."""
        block = self._outline.blocks[index]
        marks = [*block.markers, *(split_markers(block.caption)[1] if isinstance(block, Table) else ())]
        for section in self._outline.sections[index].chain:
            marks += [*section.heading.markers, *split_markers(section.heading.text)[1]]
        if isinstance(block, Table) and isinstance(lead := self._outline.blocks[index - 1], Paragraph) and index:
            marks += lead.markers if lead.text.endswith(":") and not self._outline.paged else ()
        return list(map(canonical_marker, marks))

    def _read_footnote(self, note: Footnote, names: set[str], draft: RawScore) -> tuple[list[str], Facets, list[str]]:
        """All of it, unless it deals with several benchmarks or models in turn."""
        statements = self._read_note(note.text, note.block, note.links)
        links = [url for each in statements for url in each.links]
        mine = [each for each in statements if not each.benchmarks or not each.benchmarks.isdisjoint(names)]
        mine = [
            each for each in mine if names.isdisjoint(each.excepted) and (not each.models or draft.model in each.models)
        ]
        is_named = any(each.benchmarks or each.models for each in mine) or any(each.excepted for each in statements)
        mine = mine if is_named else statements
        mine = [
            each
            for each in mine
            if each.facets or not (re.search("(?i)updated|page", each.text) and PAGE_DATE.search(each.text))
        ]
        if len(mine) == len(statements) and not any(each.excepted for each in mine):
            return [note.text], dict(_whole_note(note.text)), links
        return [each.text for each in mine], undisputed_facets([each.facets for each in mine]), links

    def _statements(self, draft: RawScore, names: set[str]) -> list[RankedStatement]:
        if (draft.block, draft.benchmark) not in self._candidates:
            far = self._far.find(names, self._outline.sections[draft.block].chain)
            found = self._near(draft.block) + [(Nearness.ELSEWHERE, each) for each in far]
            self._candidates[draft.block, draft.benchmark] = [
                (near, each) for near, each in found if (not each.benchmarks or not each.benchmarks.isdisjoint(names))
            ]
        return self._candidates[draft.block, draft.benchmark]

    def _is_about(self, statement: Statement, draft: RawScore, marks: tuple[str, ...]) -> bool:
        if statement.marker:
            return statement.marker in marks
        if statement.values:
            return draft.value in statement.values and (not statement.models or self._shares_name(statement, draft))
        if (meant := self.reach.said.tables_of(statement)) and draft.block not in meant:
            return False
        if statement.models and draft.model not in statement.models:
            return False
        if statement.fields and not statement.benchmarks and statement.fields.isdisjoint(self._fields(draft)):
            return False
        if statement.party in ("own", "rivals") and self._models.is_own(draft.model) != (statement.party == "own"):
            return False
        variant = statement.variant and (variant_of(draft.model) or self._variant(draft.block))
        return not variant or variant == statement.variant

    def _fields(self, draft: RawScore) -> frozenset[str]:
        if grouped := domains_in(draft.group):
            return grouped | domains_in(draft.benchmark) | ({"reasoning"} if "math" in grouped else set())
        known = [domains_by_benchmark().get(name, frozenset()) for name in self._benchmarks.covered_by(draft.benchmark)]
        return domains_in(f"{draft.group} {draft.benchmark} {' '.join(self._outline.headings(draft.block)[:1])}").union(
            *known
        )

    def _shares_name(self, statement: Statement, draft: RawScore) -> bool:
        return draft.model in statement.models or any(
            name_key(name) in name_key(draft.model) for name in statement.models
        )

    def _find_variant(self, index: int) -> str | None:
        block = self._outline.blocks[index]
        texts = (block.caption if isinstance(block, Table) else "", *self._outline.headings(index))
        return next(filter(None, map(variant_of, texts)), None)

    def _facets_for(self, statement: Statement, near: Nearness, draft: RawScore, quoted: bool) -> Facets:
        facets = statement.facets
        if not facets or statement.marker:
            return facets
        if quoted and not names_its_scores(statement):
            return {}
        for_all = bool(near <= Nearness.UNDER or statement.party or statement.models or statement.values)
        in_heading = statement.block == draft.block and not isinstance(self._outline.blocks[draft.block], Paragraph)
        for_all = for_all or in_heading or (statement.universal and near is Nearness.INTRODUCTION)
        if not for_all and not self._models.is_own(draft.model):
            facets = {name: value for name, value in facets.items() if name not in _DECODING}
        if is_for_other_metric(statement, draft):
            return {}
        if not fits_metric(statement, draft):
            facets = {name: value for name, value in facets.items() if name not in ("samples", "aggregation")}
        return facets


@functools.lru_cache(maxsize=1000)
def _whole_note(text: str) -> Facets:
    return read_facets(text)


@functools.lru_cache(maxsize=1000)
def _says_quoted(text: str) -> bool:
    return bool(_QUOTED_FROM.search(text)) and not re.match(r"Where|When|If", text)


@functools.lru_cache(maxsize=100)
def _mode_in_caption(caption: str) -> str | None:
    """As in "Acme (Thinking) and other models", which sets the mode of the whole table."""
    modes = {found.lower() for found in re.findall(r"(?i)\(((?:non-)?thinking)\)", caption)}
    return modes.pop() if len(modes) == 1 else None
