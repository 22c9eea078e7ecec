"""One draft claim for each score in a table."""

import re
from dataclasses import dataclass, replace

from driftwatch.cards.extract.footnote_marks import canonical_marker
from driftwatch.cards.extract.raw_score import RawScore
from driftwatch.cards.extract.tables.axes import Axes, find_axes, is_sub_task, names_in
from driftwatch.cards.extract.tables.cell_scores import PrintedScore, read_scores
from driftwatch.cards.extract.tables.label_summaries import LabelSummary, summarise_labels
from driftwatch.cards.extract.tables.labels import AxisLabel, read_label
from driftwatch.cards.extract.tables.slots import slot_facets, slot_names
from driftwatch.cards.extract.tables.table_shape import EMPTY, TablePart, split_table
from driftwatch.cards.extract.tables.vocabulary import GENERIC, SUMMARY, names_other_quantity, role_of
from driftwatch.cards.facets import add_facets, read_facets, without_facets
from driftwatch.cards.names import Benchmarks, name_key, word_set
from driftwatch.documents.document import Cell, Table

_TOOL = re.compile(r"(?i)python|search|browsing|code")
_LONGEST_NAME = 110
_HIGHEST_RATING = 5000
_OF_TRAINING = re.compile(
    r"(?i)train(?:ing)? loss \| (?:epoch|step)|(?:epoch|step) \| train(?:ing)? loss|\btrain \| #? ?(?:dev|val|test)"
)
"""The header of a training log, or of a data set's sizes."""


@dataclass(frozen=True, slots=True)
class TableContext:
    """What the text around a table supplies where the table itself is silent."""

    model: str
    benchmark: str
    """The one known benchmark that its caption, heading or introduction names."""
    topic: str
    """Its caption or heading."""
    about_results: bool
    caption: str
    """Its caption, if that is short enough to be the name of what it measures."""
    about_other_numbers: bool
    """It is introduced as a table of prices, speeds or training data."""


def read_table(table: Table, block: int, around: TableContext, benchmarks: Benchmarks) -> list[RawScore]:
    drafts = []
    for part in split_table(table, benchmarks):
        if part.cells:
            drafts += _PartReader(part, around, benchmarks).read(table, block)
    return drafts


class _PartReader:
    def __init__(self, part: TablePart, around: TableContext, benchmarks: Benchmarks) -> None:
        self.part, self.around, self.benchmarks = part, around, benchmarks
        self.axes: Axes = find_axes(part, benchmarks, around.model)
        self.rows, self.columns = summarise_labels(part, self.axes, benchmarks)
        self.suite = self._suite()

    def read(self, table: Table, block: int) -> list[RawScore]:
        drafts = []
        for (row, column), cell in self.part.cells.items():
            edges = self.rows[row], self.columns[column]
            repeated = cell.continued and self.part.cells.get((row - 1, column), EMPTY).text == cell.text
            if repeated or any(edge.not_scores for edge in edges):
                continue
            scores = read_scores(cell.text) or self._earnings(cell, edges)
            for score in scores:
                blank = RawScore("", "", score.printed, score.value, block, replace(table.place, box=cell.box))
                if draft := self._complete(blank, edges, cell, score, max(each.position for each in scores) + 1):
                    drafts.append(draft)
        _set_apart(drafts)
        return drafts if self._are_scores(drafts) else []

    def _earnings(self, cell: Cell, edges: tuple[LabelSummary, LabelSummary]) -> tuple[PrintedScore, ...]:
        """Dollars are a price, but for the few benchmarks that are scored in them."""
        names = [edge.benchmark.name for edge in edges if edge.benchmark]
        is_score = cell.text.startswith("$") and any(re.match(r"(?i)vending|swe-?lancer", name) for name in names)
        return read_scores(cell.text[1:]) if is_score else ()

    def _are_scores(self, drafts: list[RawScore]) -> bool:
        if _OF_TRAINING.search(" | ".join(cell.text for row in self.part.head for cell in row)):
            return False
        if any(draft.metric for draft in drafts):
            return True
        if all("." not in draft.printed and draft.value > _HIGHEST_RATING for draft in drafts):
            return False
        if self.axes.sure:
            return self.axes.named or not self.around.about_other_numbers
        has_models = any(line.role == "model" for line in self.part.row_lines)
        if self.around.about_other_numbers or (names_other_quantity(self.part.corner) and not has_models):
            return False
        edges = [*self.rows.values(), *self.columns.values()]
        others = sum(edge.not_scores for edge in edges)
        decimals = any("." in draft.printed or "," in draft.printed for draft in drafts)
        percents = any("%" in cell.text for cell in self.part.cells.values())
        if others > len({draft.benchmark for draft in drafts}) * (3 if self.around.about_results else 1):
            return False
        return (self.around.about_results and (decimals or percents or not others)) or (
            self.axes.named and bool(self.axes.benchmark_line) and (decimals or percents or not others) and others < 2
        )

    def _suite(self) -> str:
        """The benchmark that the whole table is about, where its labels name only metrics or parts."""
        title = read_label(self.part.title.text).name
        title = re.sub(r"(?i)^.*\b(?:performance|results?|scores?) on (?:the )?| for .*", "", title)
        title = title if self.benchmarks.likeness(title) else ""
        corner = read_label(self.part.corner).name
        named = title or (corner if self.benchmarks.knows(corner) else "")
        if self.axes.benchmark_line is None:
            return named or self.around.benchmark or self.around.topic
        line = self.axes.benchmark_line
        names = [name for name in names_in(line) if name != "Math"]
        if any(map(self.benchmarks.knows, names)) or (not title and any(map(self.benchmarks.likeness, names))):
            return ""
        if named:
            return named
        if role_of(line.heading) in ("category", "metric") and self.around.caption:
            return self.around.caption
        has_parts = any(map(is_sub_task, names)) or any(read_label(cell.text).metric for cell in line.cells.values())
        return self.around.benchmark if has_parts else ""

    def _complete(
        self, draft: RawScore, edges: tuple[LabelSummary, LabelSummary], cell: Cell, score: PrintedScore, slots: int
    ) -> RawScore | None:
        label = next((edge.benchmark for edge in edges if edge.benchmark), AxisLabel(""))
        draft.model = " ".join(name for edge in edges for name in edge.model)
        if not draft.model and self.axes.model_lines and not self._is_unnamed_subject():
            return None
        if re.fullmatch(
            r"(?i)(?:[\d.x]+[bm]?(?: .*)?|(?:(?:awq|gptq|gguf)[ -]?)?(?:(?:b?fp?|int|q|w)\d\w*)?)?", draft.model
        ):
            draft.model = f"{self.around.model} {draft.model}".strip()
        parts = [part for edge in edges for part in edge.parts]
        metrics = [metric for edge in edges for metric in edge.metrics]
        name = label.name
        texts = [label.text, *(note for edge in edges for note in edge.notes), *metrics]
        own, draft.foreign = slot_facets(texts, score, slots)
        if slots > 1:
            slot = slot_names(name, metrics, parts, score, slots)
            if slot is None:
                return None
            name, metrics, parts = slot
        # `(python)` names a tool only beside `(no tools)`.
        names_tool = _TOOL.fullmatch(score.remark) and read_facets(cell.text).get("tools") is False
        remark = read_label("with tools" if names_tool else score.remark)
        draft.facets = {**own, **remark.facets}
        parts = [part for part in parts if not (own and part.startswith("#"))]
        draft.metric = remark.metric or " ".join(dict.fromkeys(metrics)) or self._corner_metric()
        add_facets(draft.facets, read_facets(draft.metric or "") if slots > 1 else {})
        for edge in edges:
            add_facets(draft.facets, without_facets(edge.facets, draft.foreign))
        for text in (self.part.corner, self.part.title.text):
            add_facets(draft.facets, read_facets(text))
        self._name_benchmark(draft, name, parts)
        draft.label = " / ".join(filter(None, (*parts, remark.name)))
        draft.heading = label.text if label.facets and name == label.name and not self.suite else ""
        draft.group = " / ".join(group for edge in edges for group in edge.groups)
        draft.notes = [note for edge in edges for note in edge.notes]
        draft.links = (*cell.links, *(link for edge in edges for link in edge.links))
        draft.cell_markers = (*map(canonical_marker, cell.markers), *score.markers)
        draft.markers = (*(mark for edge in edges for mark in edge.markers), *self._table_markers())
        errors = [each.value for edge in edges for each in read_scores(edge.error.lstrip("± "))]
        draft.error = score.error if score.error is not None else next(iter(errors), None)
        return draft if draft.benchmark and len(draft.model) < _LONGEST_NAME else None

    def _corner_metric(self) -> str | None:
        return read_label(self.part.corner).metric if "(" in self.part.corner else None

    def _is_unnamed_subject(self) -> bool:
        return any(GENERIC.fullmatch(cell.text) for line in self.axes.model_lines for cell in line.cells.values())

    def _table_markers(self) -> list[str]:
        return [canonical_marker(mark) for cell in (self.part.title, *self.part.corners) for mark in _markers(cell)]

    def _name_benchmark(self, draft: RawScore, name: str, parts: list[str]) -> None:
        if not name:
            draft.benchmark = self.suite or self.around.benchmark or draft.metric or ""
        elif not self.suite or name_key(self.suite) == name_key(name):
            draft.benchmark = name
        elif SUMMARY.fullmatch(name):
            draft.benchmark, draft.metric = self.suite, draft.metric or name
        elif name.lower() in word_set("languages"):
            draft.benchmark = self.suite
            parts.append(name)
        else:
            draft.benchmark = f"{self.suite} ({name})"
        if parts and self.benchmarks.is_edition(draft.benchmark, parts[0]):
            draft.benchmark += f" {parts.pop(0)}"
        for part in parts:
            if part.lower() in word_set("languages") or re.fullmatch(r"\w{2,3} ?(?:->|→|-|2) ?\w{2,3}", part):
                draft.facets.setdefault("test_set", part)


def _set_apart(drafts: list[RawScore]) -> None:
    """`HLE` beside `HLE (with tools)` is the score without them."""
    twins: dict[tuple[str, str, str], list[RawScore]] = {}
    for draft in drafts:
        twins.setdefault((draft.model, draft.benchmark, draft.label), []).append(draft)
    for group in twins.values():
        if len(group) == 2:
            plain, marked = sorted(group, key=lambda draft: len(draft.facets))
            if plain.facets.items() < marked.facets.items() and plain.metric == marked.metric:
                plain.foreign |= without_facets(marked.facets, plain.facets)


def _markers(cell: Cell) -> tuple[str, ...]:
    return (*cell.markers, *read_label(cell.text).markers)
