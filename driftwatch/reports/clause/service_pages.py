"""Shows what a suite's items take in tokens, money and time: beside the baseline, and over the period."""

from collections.abc import Iterator, Sequence

from driftwatch.base.text import day, money
from driftwatch.reports.blocks import CellOrText, ParagraphBlock, ReportBlock, Section, TableCell, sentence, table
from driftwatch.reports.clause.clause_record import ClauseRecord
from driftwatch.reports.clause.trends import Panel, TrendLine, TrendPoint, chart_of
from driftwatch.verdict.result import SuiteResult
from driftwatch.verdict.service_history import service_points
from driftwatch.verdict.service_result import ServiceCost, ServiceLevel, ServiceMeasure, ServicePoint, ServiceResult
from driftwatch.wording.service_text import MEASURE_NAMES, amount, in_units, percent_change, yearly_change

_COLUMNS = {"Measure": 30, "Baseline": 17, "Last few checks": 21, "Change": 32}
_COST = "Cost of 1,000 items"
_TITLES: dict[ServiceMeasure, str] = {
    "input_tokens": "Input tokens per item",
    "output_tokens": "Output tokens per item",
    "seconds": "Seconds for a typical item",
}


def points_in_period(record: ClauseRecord, suite: SuiteResult) -> list[ServicePoint]:
    return [point for point in service_points(record.past, suite) if record.period.holds(point.at)]


def service_sections(record: ClauseRecord, suite: SuiteResult) -> Iterator[Section]:
    if (service := suite.service) is None:
        return
    rows = [_row(name, level) for name, level in service.levels.items()]
    blocks: list[ReportBlock] = [table(_COLUMNS, [*rows, *([_cost_row(service.cost)] if service.cost else [])])]
    if service.cost and service.moves.keys() - {"seconds"}:
        blocks.append(ParagraphBlock(text=sentence(f"The change comes to {yearly_change(service.cost)}")))
    title = "Tokens, cost and latency" if service.cost else "Tokens and latency" if service.output_tokens else "Latency"
    yield Section(title=title, note=suite.protocol, blocks=tuple(blocks))
    points = points_in_period(record, suite)
    for panel in _panels(record, suite, service, points):
        if sum(point.value is not None for point in panel.lines[0].points) > 1:
            chart = chart_of(panel, [point.at for point in points], ())
            yield Section(title=panel.title, note=suite.protocol, blocks=(chart,), half=True)


def _row(measure: ServiceMeasure, level: ServiceLevel) -> list[CellOrText]:
    change = TableCell(text=percent_change(level.baseline, level.now))
    if level.since:
        change = TableCell(text=change.text, note=f"lasting, since {day(level.since)}", tone="warn", style="strong")
    baseline, now = (TableCell(text=in_units(measure, value), number=value) for value in (level.baseline, level.now))
    label = TableCell(text=f"{MEASURE_NAMES[measure].capitalize()} per item", style="strong")
    return [label, baseline, now, change] if level.looks else [label, baseline, "", ""]


def _cost_row(cost: ServiceCost) -> list[CellOrText]:
    label = TableCell(
        text=_COST, note=f"at today's {'list price, in USD' if cost.list_price else 'price'}", style="strong"
    )
    baseline, now = (TableCell(text=money(1000 * one), number=1000 * one) for one in (cost.baseline, cost.now))
    return [label, baseline, now, percent_change(cost.baseline, cost.now)]


def _panels(
    record: ClauseRecord, suite: SuiteResult, service: ServiceResult, points: Sequence[ServicePoint]
) -> Iterator[Panel]:
    def panel(title: str, key: str, baseline: float | None, factor: float = 1) -> Panel:
        values = [None if (value := getattr(point, key)) is None else factor * value for point in points]
        trend = tuple(TrendPoint(at=point.at, value=value) for point, value in zip(points, values, strict=True))
        last = values[-1] if values else None
        line = TrendLine(label="Last", role=record.role(suite), name=suite.protocol, points=trend, now=last)
        levels = ((f"base {amount(factor * baseline)}", factor * baseline),) if baseline else ()
        return Panel(title=title, lines=(line,), levels=levels, from_zero=True)

    for name, level in service.levels.items():
        yield panel(_TITLES[name], name, level.baseline)
    if service.cost:
        yield panel(_COST, "cost", service.cost.baseline, 1000)
    if any(point.other_model_percent for point in points):
        yield panel("Replies by another model, in per cent", "other_model_percent", None)
