"""Words a decision memo as report blocks."""

from collections.abc import Callable, Iterator, Sequence

from driftwatch.base.text import listed, money
from driftwatch.compare.result_types import Memo, MonthlyCost, Recommendation, TippingPoint
from driftwatch.reports.blocks import BulletsBlock, CellOrText, ParagraphBlock, Section, TableCell, Tone, facts, table
from driftwatch.reports.compare.comparison_blocks import small_print
from driftwatch.verdict.result import GateResult, GateState

TONES: dict[Recommendation, Tone] = {
    "switch": "good",
    "keep_current": "plain",
    "not_enough_evidence": "warn",
    "neither": "bad",
}

_GATE_TONES: dict[GateState, Tone] = {"passed": "good", "failed": "bad", "unknown": "warn"}
_MEASURES = {
    "quality": "the score",
    "cost": "100 for the lower monthly cost, 50 for twice that",
    "latency": "100 for the lower p95, 50 for twice that",
    "stability": "the share of items that never flip",
    "preference": "the share of pairwise wins, a tie as half",
}


def choice(memo: Memo) -> str:
    if memo.choice is None:
        return "There is no choice yet, and so no runner-up."
    return f"Choice: {memo.choice}. Runner-up: {memo.runner_up}."


def saving(memo: Memo) -> str:
    current, candidate = memo.current.monthly, memo.candidate.monthly
    if not (current and candidate):
        return ""
    unit, saved = f"{memo.currency} " if memo.currency else "", round(current.total - candidate.total, 6)
    amount = f"{unit}{money(abs(saved))} a month {'less' if saved > 0 else 'more'}" if saved else "the same"
    return f"{memo.candidate.name} costs {amount}: {money(candidate.total)} against {money(current.total)}."


def sections(memo: Memo, heads: tuple[str, str]) -> Iterator[Section]:
    has_costs = bool(memo.current.monthly or memo.candidate.monthly)
    yield _gates(memo, heads)
    yield _scorecard(memo, heads, half=has_costs)
    if has_costs:
        yield _costs(memo, heads)
    yield _tipping(memo)
    yield _rollout(memo)
    yield Section(title="What was tested", blocks=(BulletsBlock(items=memo.tested),), half=True)
    yield Section(title="What was not tested", blocks=(BulletsBlock(items=memo.not_tested),), half=True)


def _gates(memo: Memo, heads: tuple[str, str]) -> Section:
    def cell(gate: GateResult) -> TableCell:
        items = f" Items: {listed(gate.items, 5)}." if gate.state == "failed" and gate.items else ""
        return TableCell(text=gate.state, tone=_GATE_TONES[gate.state], style="strong", note=gate.summary + items)

    cells = [{gate.gate: cell(gate) for gate in option.gates} for option in (memo.current, memo.candidate)]
    rows: list[list[TableCell | str]] = [
        [gate, *(by_gate.get(gate, "–") for by_gate in cells)] for gate in cells[0] | cells[1]
    ]
    shown = table({"Gate": 2} | dict.fromkeys(heads, 3), rows) if rows else ParagraphBlock(text="None was set.")
    return Section(title="Hard gates", note="never averaged into the scorecard", blocks=(shown,))


def _scorecard(memo: Memo, heads: tuple[str, str], *, half: bool) -> Section:
    def points(value: float | None) -> str:
        return "not measured" if value is None else f"{value:.1f}"

    rows: list[list[TableCell | str]] = [
        [f"{row.criterion.capitalize()}, {row.weight:.3g}%", points(row.current), points(row.candidate)]
        for row in memo.scorecard
    ]
    rows.append([_strong(text) for text in ("Total", points(memo.current.total), points(memo.candidate.total))])
    note = " ".join(f"{row.criterion.capitalize()} is {_MEASURES[row.criterion]}." for row in memo.scorecard)
    blocks = (table({"Criterion and weight": 4} | dict.fromkeys(heads, 3), rows), small_print(note))
    return Section(title="Weighted scorecard", blocks=blocks, half=half)


def _strong(text: str) -> TableCell:
    return TableCell(text=text, style="strong")


def _costs(memo: Memo, heads: tuple[str, str]) -> Section:
    costs = [option.monthly for option in (memo.current, memo.candidate)]

    def row(label: str, amount: Callable[[MonthlyCost], float | None]) -> list[str]:
        amounts = [amount(cost) if cost else None for cost in costs]
        return [label, *("–" if each is None else money(each) for each in amounts)] if any(amounts) else []

    prices = [money(cost.per_request) if cost else "–" for cost in costs]
    measured = [each.name for each in (memo.current, memo.candidate) if each.monthly and each.monthly.measured]
    at_list = " at list prices in USD" * any(cost.list_price for cost in costs if cost)
    source = "Prices are assumed"
    if measured:
        source = f"The price of {listed(measured)} is measured{at_list}; the rest is assumed"
    rows: list[Sequence[CellOrText]] = [
        ["One request", *prices],
        row(f"{memo.volume:,} requests", lambda cost: cost.requests),
        row("Requests not accepted", lambda cost: cost.failures),
        row("Fixed costs", lambda cost: cost.fixed),
        row(f"One-off, over {memo.months:g} months", lambda cost: cost.one_off),
        [_strong(text) for text in row("A month", lambda cost: cost.total)],
        row("Per 1,000 accepted", lambda cost: cost.per_1000_accepted),
    ]
    note = small_print(f"{source}. Acceptance is taken at each run's pass rate, which is uncertain.")
    blocks = (table({"": 4} | dict.fromkeys(heads, 3), [each for each in rows if each]), note)
    return Section(title="Monthly cost", note=memo.currency or "", blocks=blocks, half=True)


def _tipping(memo: Memo) -> Section:
    points = [_tipping_point(memo, point) for point in memo.tipping_points]
    if memo.current.total is None:
        points.insert(0, "The scorecard is incomplete, so it has no winner.")
    elif not any(point.assumption.startswith("weights") for point in memo.tipping_points):
        points.insert(0, "No shift among these weights puts the other ahead.")
    note = small_print("No weight or price outweighs a gate, or stands in for evidence.")
    blocks = (BulletsBlock(items=tuple(points)), note)
    return Section(title="What would change the winner", note="one assumption at a time", blocks=blocks)


def _tipping_point(memo: Memo, point: TippingPoint) -> str:
    side = "above" if point.level_at > point.now else "below"
    is_ahead = (memo.candidate.total or 0) > (memo.current.total or 0)
    if point.on == "monthly_cost" and memo.current.monthly and memo.candidate.monthly:
        is_ahead = memo.candidate.monthly.total < memo.current.monthly.total
    other = memo.current.name if is_ahead else memo.candidate.name
    result = f"{other} leads the scorecard" if point.on == "scorecard" else f"{other} is the cheaper"
    if point.assumption == "volume":
        what, level, now = "the volume", f"{point.level_at:,.0f} requests a month", f"{point.now:,.0f}"
    elif point.assumption.startswith("weights."):
        what = f"the weight of {point.assumption.removeprefix('weights.')}"
        level, now = f"{point.level_at:.1f}%", f"{point.now:.3g}%"
    else:
        what, level, now = f"the price of {memo.candidate.name}", f"{money(point.level_at)} a request", money(point.now)
    if point.level_at == point.now:
        return f"The two are level, so any change in {what} decides."
    return f"With {what} {side} {level} (now {now}), {result}."


def _rollout(memo: Memo) -> Section:
    stated = {
        "Owner": memo.owner,
        "Canary": memo.canary,
        "Roll back on": "; ".join(memo.rollback),
        "Reassess": "; ".join(memo.reassess),
    }
    rows = facts([(label, text or TableCell(text="not stated", tone="warn")) for label, text in stated.items()])
    return Section(title="Rollout", note="" if memo.outcome == "switch" else "if you switch later", blocks=(rows,))
