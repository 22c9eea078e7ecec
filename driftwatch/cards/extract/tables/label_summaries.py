"""What the labels of each row and column say."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import pairwise

from driftwatch.cards.extract.footnote_marks import canonical_marker
from driftwatch.cards.extract.tables.axes import Axes, is_aside, is_sub_task, names_in
from driftwatch.cards.extract.tables.cell_scores import is_blank
from driftwatch.cards.extract.tables.labels import AxisLabel, read_label, without_category
from driftwatch.cards.extract.tables.setting_columns import read_setting
from driftwatch.cards.extract.tables.table_shape import EMPTY, LabelLine, TablePart
from driftwatch.cards.extract.tables.vocabulary import MODEL_GROUP, names_other_quantity
from driftwatch.cards.facets import Facets, add_facets, read_facets, read_label_word
from driftwatch.cards.names import Benchmarks, model_likeness, name_key, word_set
from driftwatch.documents.document import Cell, Link

_SIZE_CLASS = re.compile(r"(?i)(?:similar|same|small(?:er)?|larger?|comparable|\d+x)[ -](?:size[ds]?|scale)")


@dataclass(slots=True)
class LabelSummary:
    """All that the labels of one row or column say."""

    model: list[str] = field(default_factory=list)
    size: str = ""
    benchmark: AxisLabel | None = None
    parts: list[str] = field(default_factory=list)
    groups: list[str] = field(default_factory=list)
    metrics: list[str] = field(default_factory=list)
    facets: Facets = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    markers: list[str] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    asides: list[str] = field(default_factory=list)
    error: str = ""
    not_scores: bool = False


def summarise_labels(
    part: TablePart, axes: Axes, benchmarks: Benchmarks
) -> tuple[dict[int, LabelSummary], dict[int, LabelSummary]]:
    """Those of the rows, and those of the columns."""
    reader = _LabelReader(part, axes, benchmarks)
    rows = {row: reader.read(part.row_lines, row) for row in dict.fromkeys(row for row, _ in part.cells)}
    columns = {each: reader.read(part.column_lines, each) for each in dict.fromkeys(each for _, each in part.cells)}
    for row, edge in rows.items():
        reader.add_band(edge, part.bands.get(row, EMPTY))
    for edges in (rows, columns):
        _continue_benchmarks(list(edges.values()))
        _name_modes(list(edges.values()))
        _add_sizes(list(edges.values()))
    return rows, columns


@dataclass(frozen=True)
class _LabelReader:
    part: TablePart
    axes: Axes
    benchmarks: Benchmarks

    def read(self, lines: list[LabelLine], index: int) -> LabelSummary:
        edge = LabelSummary()
        for line in lines:
            cell = line.cells.get(index, EMPTY)
            if is_blank(cell.text) and not cell.markers:
                continue
            label = read_label(without_category(cell.text) if line is self.axes.benchmark_line else cell.text)
            edge.markers += [*map(canonical_marker, cell.markers), *label.markers]
            if any(line is each for each in self.axes.model_lines):
                self._add_model(edge, label)
            elif line is self.axes.benchmark_line:
                edge.benchmark = label
                edge.not_scores |= self._is_other_quantity(label)
                _add_settings(edge, label)
            elif line.role in (None, "model", "benchmark", "category"):
                self._add_other(edge, label, line)
            else:
                _add_attribute(edge, line, cell)
        return edge

    def _is_other_quantity(self, label: AxisLabel) -> bool:
        if self.benchmarks.likeness(label.name) >= 0.7:
            return bool(re.search(r"(?i)\b(?:length|tokens|cost|latency)\)?$", label.name))
        return names_other_quantity(label.text) and not (label.metric and not names_other_quantity(label.name))

    def _add_model(self, edge: LabelSummary, label: AxisLabel) -> None:
        if not label.name:
            _add_settings(edge, label)
            return
        # A date beside a model's name is its version, and names no test set.
        add_facets(edge.facets, {name: value for name, value in label.facets.items() if name != "test_set"})
        is_plural = re.search(r"(?i)\b(?:models|baselines)$", label.name)
        if (
            is_plural
            or _SIZE_CLASS.fullmatch(label.text)
            or (model_likeness(label.text) < 1 and MODEL_GROUP.search(label.text))
        ):
            edge.groups.append(label.text)
        elif model_likeness(label.text) < 0.2 and names_other_quantity(label.text):
            edge.not_scores = True
        elif edge.model and is_sub_task(label.name):
            edge.parts.append(label.name)
        elif not edge.model or name_key(label.text) != name_key(edge.model[-1]):
            # A group's name is often repeated in its members: `Acme` over `Acme 2`.
            edge.model = [name for name in edge.model if name_key(name) not in name_key(label.text)] + [label.text]
            if level := re.search(r"(?i)[a-z\d][ -]((?:x|extra )?high|low)$| (thinking)$", label.text):
                edge.facets.setdefault("reasoning_effort", (level[1] or level[2]).lower())

    def _add_other(self, edge: LabelSummary, label: AxisLabel, line: LabelLine) -> None:
        if line.leading and line.heading and len(label.text) < 25:
            edge.asides.append(label.text)
        is_header = any(line is each for each in self.part.column_lines)
        if not line.leading or (line.role is None and is_aside(line) and not is_header):
            return
        if line.role == "category" and name_key(label.text) == "tools":
            label = AxisLabel(label.text, label.text)
        _add_settings(edge, label)
        if not label.name or (edge.benchmark and name_key(label.name) == name_key(edge.benchmark.name)):
            return
        if label.name.lower() in word_set("languages") and self._lists_languages(line, label):
            edge.facets.setdefault("test_set", label.name)
        elif is_header and self._is_other_quantity(label) and not _SIZE_CLASS.fullmatch(label.text):
            edge.not_scores = True
        elif line.role == "category" or (edge.benchmark is None and self._names_benchmarks(is_header)):
            edge.groups.append(label.name)
        elif is_header or not line.heading or (edge.benchmark and len(label.name) < 40):
            edge.parts.append(label.name)

    def _lists_languages(self, line: LabelLine, label: AxisLabel) -> bool:
        """`English` and `Chinese` more often group benchmarks than part one of them."""
        if any(name.lower() in word_set("languages") for name in {*names_in(line)} - {"English", "Chinese"}):
            return True
        tests = self.axes.benchmark_line
        if tests is None or not self._names_benchmarks(any(line is each for each in self.part.column_lines)):
            return True
        own = {tests.cells[at].text for at, cell in line.cells.items() if label.name in cell.text}
        return any(tests.cells[at].text in own for at, cell in line.cells.items() if label.name not in cell.text)

    def _names_benchmarks(self, is_header: bool) -> bool:
        lines = self.part.column_lines if is_header else self.part.row_lines
        return any(line is self.axes.benchmark_line for line in lines)

    def add_band(self, edge: LabelSummary, cell: Cell) -> None:
        label = read_label(cell.text)
        edge.markers += [*map(canonical_marker, cell.markers), *label.markers]
        add_facets(edge.facets, {} if name_key(label.text) == "tools" else label.facets)
        edge.groups += [label.text] if label.text else []
        if self.axes.benchmark_line is None and self.benchmarks.likeness(label.name):
            edge.benchmark = label
        elif not self.axes.model_lines and model_likeness(label.text) == 1:
            edge.model = [label.text]


def _add_settings(edge: LabelSummary, label: AxisLabel) -> None:
    add_facets(edge.facets, label.facets)
    edge.metrics += [label.metric] if label.metric else []


def _add_attribute(edge: LabelSummary, line: LabelLine, cell: Cell) -> None:
    text = read_label(cell.text).text
    if line.role == "size":
        edge.size = text
    elif line.role == "error":
        edge.error = text
    elif line.role == "metric":
        label = read_label(cell.text)
        edge.metrics += filter(None, [text if label.name or "scaffold" in label.facets else label.metric])
        add_facets(edge.facets, label.facets)
    elif line.role == "setting":
        edge.notes.append(text)
        edge.links += cell.links
        edge.metrics += [metric] if not edge.metrics and (metric := read_label(text).metric) else []
        add_facets(edge.facets, stated := read_facets(text) or read_label_word(text))
        edge.parts += [text] if not (stated or edge.metrics) and re.fullmatch(r"[A-Za-z -]{3,20}", text) else []
    elif line.role and line.role != "other":
        stated = read_setting(line.role, text)
        edge.facets.update(stated)
        edge.notes += [] if stated else [f"{line.heading}: {text}"]


def _continue_benchmarks(edges: list[LabelSummary]) -> None:
    """A label that is only a metric or a setting, as `maj@8` after `MATH` is, goes on with the benchmark before it."""
    for before, edge in pairwise(edges):
        own, known = edge.benchmark, before.benchmark
        if own and known and known.name and not own.name and ("@" in own.text or own.facets):
            edge.benchmark = replace(own, name=known.name)


def _name_modes(edges: list[LabelSummary]) -> None:
    """`Acme-Thinking` is only a name, unless `Acme-NonThinking` stands beside it."""
    if any(edge.model and edge.facets.get("reasoning_effort") == "non-thinking" for edge in edges):
        for edge in edges:
            if re.search(r"(?i)\bthink(?:ing)?$", " ".join(edge.model)):
                edge.facets.setdefault("reasoning_effort", "thinking")


def _add_sizes(edges: list[LabelSummary]) -> None:
    """Where a table lists one name several times, its size or another column tells the rows apart."""
    sizes = Counter(name for name, _ in {(" ".join(edge.model), edge.size) for edge in edges})
    for edge in edges:
        name = " ".join(edge.model)
        bare = not re.search(r"(?i)\d[bm]\b", name) and re.fullmatch(r"(?i)[\dx.]+ ?[bm]", edge.size)
        if name and bare and sizes[name] > 1:
            edge.model.append(edge.size)
    twins = Counter((*edge.model, *edge.parts, str(edge.facets)) for edge in edges if edge.model and not edge.benchmark)
    for edge in edges:
        if twins[(*edge.model, *edge.parts, str(edge.facets))] > 1:
            edge.parts += edge.asides
