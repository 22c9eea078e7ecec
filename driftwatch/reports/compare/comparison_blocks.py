"""Turns a comparison into report blocks, which the terminal, Markdown and HTML all render."""

from collections.abc import Callable, Iterator

from driftwatch.base.text import as_text, count, day, money, one_line
from driftwatch.compare import result_types
from driftwatch.reports.blocks import BulletsBlock, ParagraphBlock, PictureBlock, Section, TableCell, facts, table
from driftwatch.reports.page_templates import render_template
from driftwatch.stats.calibration import Calibration
from driftwatch.wording.number_text import change_with_interval, signed, span

_MAX_SLICES = 6
_Rows = dict[str, Callable[[result_types.RunMetrics], str | None]]

_MEASURES: _Rows = {
    "Score (95% interval)": lambda side: f"{side.score:.1f} ({span(side.population_interval)})",
    "Passed": lambda side: f"{side.counts['passed']:,} of {side.counts['scheduled']:,}",
    "No reply": lambda side: f"{n:,}" if (n := side.counts["system_errors"]) else "",
    "No grade": lambda side: f"{n:,} ({n / side.counts['scheduled']:.1%})" if (n := side.counts["unknown"]) else "",
    "Prohibited outcomes": lambda side: count(len(side.prohibited), "item") if side.prohibited else "",
    "Range over trials": lambda side: (
        span((min(s.trial_scores), max(s.trial_scores))) if (s := side.stability) else None
    ),
    "Items that flip": lambda side: f"{len(s.flipped):,}" if (s := side.stability) else None,
    "Latency, median": lambda side: f"{side.latency.p50:.3g} s" if side.latency else None,
    "Latency, p95": lambda side: f"{side.latency.p95:.3g} s" if side.latency else None,
    "Cost per 1,000 requests": lambda side: money(1000 * side.cost.per_request) if side.cost else None,
    "Cost per 1,000 accepted": lambda side: money(c) if side.cost and (c := side.cost.per_1000_accepted) else None,
    "Prices": lambda side: "list, in USD" if side.cost and side.cost.list_price else None,
}
_ORIGINS: _Rows = {
    "Model": lambda side: side.model,
    "Protocol": lambda side: f"{side.protocol}, {'unpinned' if side.imported else side.digest[:8]}",
    "Run": lambda side: f"{side.run}, {day(side.at)}, {count(side.trials, 'trial')}",
}


def verdict(compared: result_types.RunComparison) -> str:
    a, b, margin = compared.a, compared.b, f"{compared.margin:g} point{'s' * (compared.margin != 1)}"
    if compared.different:
        text = f"scores {abs(compared.change):.1f} points {'higher' if compared.change > 0 else 'lower'} than {a.name}"
        return f"{b.name} {text}{f', yet the two are equivalent within {margin}' if compared.equivalent else ''}."
    if compared.equivalent:
        return f"{b.name} and {a.name} are equivalent within {margin}."
    loss = f"A loss of {margin} or more with {b.name} is {'' if compared.non_inferior else 'not '}ruled out."
    return f"No difference is shown, and nor is equivalence. {loss}"


def figures(compared: result_types.RunComparison) -> str:
    a, b, change = compared.a, compared.b, change_with_interval(compared.change, compared.change_interval)
    return (
        f"{a.name} scores {a.score:.1f} and {b.name} {b.score:.1f}. On {count(compared.items, 'item')} the change is "
        f"{change}: {compared.fixed:,} fixed and {compared.regressed:,} regressed."
    )


def byline(compared: result_types.RunComparison) -> str:
    protocols = " and ".join(dict.fromkeys((compared.a.protocol, compared.b.protocol)))
    return f"A {compared.label}: {protocols}. {compared.subset or ''}".rstrip()


def standing(answer: result_types.ItemAnswer) -> str:
    if answer.attempts > 1:
        return f"{answer.passes} of {answer.attempts} passed"
    words = answer.status.replace("_", " ")
    return words if answer.score in (None, 0, 100) else f"{words}, {answer.score:.0f} points"


def item_lists(compared: result_types.RunComparison) -> dict[str, tuple[result_types.ItemChange, ...]]:
    lists = {"Prohibited": compared.prohibited, "Regressed": compared.regressions, "Fixed": compared.fixes}
    return {title: items for title, items in lists.items() if items}


def heads(compared: result_types.RunComparison) -> tuple[str, str]:
    """Return the column headings for the two runs."""
    a, b = compared.a.name, compared.b.name
    return a if a == "current" else f"{a} (current)", b if b == "candidate" else f"{b} (candidate)"


def small_print(text: str) -> ParagraphBlock:
    return ParagraphBlock(text=text, tone="soft")


def sections(compared: result_types.RunComparison) -> Iterator[Section]:
    yield Section(title="The change", note="with 95% intervals", blocks=(_changes_chart(compared),), half=True)
    yield _tests(compared)
    if compared.slices:
        yield _slices(compared)
    yield _side_by_side(compared, "Side by side", _MEASURES)
    yield _side_by_side(compared, "The runs", _ORIGINS)
    if compared.differences:
        rows: list[list[TableCell | str]] = [[d.field, _setting(d.a), _setting(d.b)] for d in compared.differences]
        columns = dict.fromkeys(("Setting", *heads(compared)), 1)
        yield Section(title="Where the protocols differ", blocks=(table(columns, rows),))
    if compared.pairwise:
        yield _pairwise(compared, compared.pairwise)
    for side in (compared.a, compared.b):
        if side.calibration:
            yield _calibration(side.name, side.calibration)


def _p(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {value:.3f}"


def _tests(compared: result_types.RunComparison) -> Section:
    def shown(is_shown: bool, how: str) -> TableCell:
        return TableCell(text="shown" if is_shown else "not shown", style="strong" if is_shown else "plain", note=how)

    margin = f"{compared.margin:g}"
    claims = {
        "Different": shown(compared.different, f"exact McNemar test, {_p(compared.p_value)}"),
        "Equivalent": shown(compared.equivalent, f"within {margin} either way, by two one-sided tests"),
        "Non-inferior": shown(compared.non_inferior, f"less than {margin} worse, by a one-sided test"),
    }
    return Section(title="What the items show", note="each at 5%", blocks=(facts(list(claims.items())),), half=True)


def _side_by_side(compared: result_types.RunComparison, title: str, getters: _Rows) -> Section:
    cells = {label: [get(side) for side in (compared.a, compared.b)] for label, get in getters.items()}
    rows: list[list[TableCell | str]] = [
        [name, *("not known" if cell is None else cell or "none" for cell in row)]
        for name, row in cells.items()
        if any(row)
    ]
    return Section(title=title, blocks=(table(dict.fromkeys(("", *heads(compared)), 1), rows),))


def _setting(value: object) -> str:
    if isinstance(value, dict) and "sha256" in value:
        return f"hash {value['sha256'][:8]}"
    return "default" if value is None else one_line(as_text(value), 200)


def _size(part: result_types.SliceChange) -> str:
    return count(part.items, "item") + (f", {part.missing:,} without a score" if part.missing else "")


def _difference_badge(part: result_types.SliceChange) -> TableCell:
    if not part.different:
        return TableCell(text="not shown", tone="soft", style="badge")
    if part.change > 0:
        return TableCell(text="better", tone="good", style="badge")
    return TableCell(text="worse", tone="bad", style="badge")


def _slices(compared: result_types.RunComparison) -> Section:
    rows: list[list[TableCell | str]] = [
        [
            TableCell(text=part.name, style="strong", note=_size(part)),
            f"{part.a:.1f} to {part.b:.1f}",
            TableCell(text=signed(part.change), note=" to ".join(map(signed, part.change_interval))),
            f"{part.fixed:,}",
            f"{part.regressed:,}",
            _p(part.adjusted_p_value),
            _difference_badge(part),
        ]
        for part in compared.slices
    ]
    columns = {"Slice": 5, "Score": 3, "Change": 3, "Fixed": 2, "Regressed": 2, "Holm": 2, "Difference": 3}
    note = f"The p-values allow for testing {count(len(rows), 'slice')} at once; each 95% interval stands alone."
    return Section(title="Slices", blocks=(table(columns, rows), small_print(note)))


def _pairwise(compared: result_types.RunComparison, judged: result_types.PairwiseResult) -> Section:
    a, b = compared.a.name, compared.b.name
    text = f"The judge prefers {a if judged.preferred == 'a' else b}" if judged.preferred else "No preference is shown"
    points = [
        f"{text}: {a} won {len(judged.a_wins):,} and {b} {len(judged.b_wins):,} (sign test, {_p(judged.p_value)}).",
        f"Ties: {judged.ties:,}, of which {judged.identical:,} had the same reply and {judged.order_dependent:,} "
        f"changed with the order. Without a verdict: {judged.unknown:,}.",
    ]
    if judged.first_shown is not None:
        longer = "" if judged.longer is None else f", and the longer reply took {judged.longer:.0f}% of the wins"
        points.append(f"The reply shown first took {judged.first_shown:.0f}% of the picks{longer}.")
    if same_model := [side.name for side in (compared.a, compared.b) if judged.model and side.model == judged.model]:
        names = " and ".join(same_model)
        points.append(f"The judge is the model of {names}, and judges tend to favour their own replies.")
    rows: list[list[TableCell | str]] = [
        [
            each.name,
            TableCell(text=f"{each.rating:.0f}", style="strong"),
            "{:.0f} to {:.0f}".format(*each.interval),
            *(f"{number:,}" for number in (each.wins, each.ties, each.losses)),
        ]
        for each in judged.ratings
    ]
    ratings = [table({"": 4, "Rating": 2, "95% interval": 3, "Wins": 2, "Ties": 2, "Losses": 2}, rows)] if rows else []
    note = small_print(
        "Bradley-Terry ratings average 1500, and a lead of 400 is odds of ten to one. "
        "They rank the replies, and do not say that any is good enough."
    )
    blocks = (*ratings, BulletsBlock(items=(*points, *filter(None, [judged.failure]))), note)
    return Section(title=f"Pairwise judging by {judged.judge}", note="blinded, in both orders", blocks=blocks)


def _calibration(name: str, stats: Calibration) -> Section:
    loss = ParagraphBlock(
        text=f"Brier loss {stats.brier:.4f} on {count(stats.attempts, 'attempt')}, against {stats.reference:.4f} for "
        f"always stating the pass rate. Confidence is off by {100 * stats.gap:.1f} points on average."
    )
    note = small_print(
        "The loss is the mean of (confidence - outcome)², from 0 to 1; lower is better. A dot is a band of ten points, "
        "with its 95% interval. A calibrated model lies on the diagonal."
    )
    return Section(title=f"Calibration of {name}", blocks=(loss, _reliability_chart(stats), note), half=True)


def _changes_chart(compared: result_types.RunComparison) -> PictureBlock:
    """Draw the change on all items and on the first slices, against the margin."""
    rows = [("All items", compared.change, compared.change_interval)]
    rows += [(one_line(each.name, 30), each.change, each.change_interval) for each in compared.slices[:_MAX_SLICES]]
    extent = 1.1 * max(compared.margin, 1, *(abs(end) for _, _, interval in rows for end in interval))
    values = {"rows": rows, "margin": compared.margin, "x": lambda points: round(220 + 220 * points / extent, 1)}
    names = {"a": one_line(compared.a.name, 22), "b": one_line(compared.b.name, 22)}
    description = f"The change is {change_with_interval(compared.change, compared.change_interval)}."
    return PictureBlock(description=description, svg=render_template("compare/changes.svg", values | names))


def _reliability_chart(calibration: Calibration) -> PictureBlock:
    bands = (
        f"at {each.confidence:.0%}, {each.passed:.0%} of {count(each.attempts, 'attempt')} passed"
        for each in calibration.bins
    )
    svg = render_template("compare/reliability.svg", {"found": calibration})
    return PictureBlock(description=f"By stated confidence: {'; '.join(bands)}.", svg=svg)
