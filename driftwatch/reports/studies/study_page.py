"""The page of `study`."""

from collections.abc import Iterator, Sequence

from driftwatch.base.text import count, day, listed
from driftwatch.reports.blocks import Section, TableBlock, TableCell, Tone, table
from driftwatch.reports.studies.answer_sheet import AnswerSheet, bullet_section
from driftwatch.reports.studies.study_charts import EffectBar, effects_chart
from driftwatch.studies.study.study_result import Conclusion, Contrast, OppositeEffects, StudyResult
from driftwatch.wording.number_text import signed, signed_span

_TONES: dict[Conclusion, Tone] = {"lower": "bad", "higher": "good", "equivalent": "plain", "undecided": "warn"}
_DEPENDABLE = 0.8
_SHOWN_BY = {"map_reduce_options": "keeping the options", "open_ended": "asking open-ended"}
_GLOSSARY = (
    "Changes are in points, with intervals over the sampling of items. Lower and higher allow for the number of rows "
    "tested, and the intervals do not. NNH is the number of items for one more failure, and is negative for one "
    "failure fewer. G, from 0 to 1, says how well one mean over scaffolds and protocols would rank the endpoints; "
    f"{_DEPENDABLE} counts as dependable."
)

TableRows = list[list[TableCell | str]]


def study_sheet(result: StudyResult) -> AnswerSheet:
    fixed = f"plan {result.digest[:12]}, fixed on {day(result.fixed_at)}" if result.digest and result.fixed_at else ""
    terms = f"margin ±{result.margin:g} points, {100 * (1 - result.alpha):g}% intervals"
    return AnswerSheet(
        title=f"Study {result.id}",
        byline="; ".join(filter(None, [count(len(result.cells), "cell"), terms, fixed])),
        tone="soft",
        answers=dict(_answers(result)),
        sections=[
            *bullet_section(
                "Where endpoints move in opposite directions", [_opposed(result, one) for one in result.opposite]
            ),
            *_pooled(result),
            *_format_shares(result),
            *([] if result.contrasts else [_scores(result)]),
            *bullet_section("Caveats", [*result.caveats, *result.gaps]),
        ],
        appendix=[*_each_cell(result), _scores(result)] if result.contrasts else [],
        glossary=_GLOSSARY,
    )


def _answers(result: StudyResult) -> Iterator[tuple[str, str]]:
    for factor, question in (("scaffold", "Do scaffolds matter?"), ("format", "Does the format matter?")):
        found = [one for one in result.pooled if one.factor == factor]
        widest = min(map(_narrowness, found), default=0)
        if lines := [_in_words(result, one) for one in found if _narrowness(one) == widest]:
            yield question, f"{_against(result, factor)}: {'; '.join(lines)}."
    if shares := sorted(result.variance_shares.items(), key=lambda entry: -entry[1]):
        told = listed(f"the {factor} {share:.1f}%" for factor, share in shares)
        yield "What matters most?", f"Shares of the variance of single items' scores: {told}."
    if result.g:
        low, high = result.g.interval
        ranks = "would" if low >= _DEPENDABLE else "would not" if high < _DEPENDABLE else "might or might not"
        told = f"G = {result.g.value:.3f} ({low:.3f} to {high:.3f}): one mean {ranks} rank the endpoints dependably."
        yield "Would one number do?", f"{told} No composite score is given."
    else:
        yield "Would one number do?", "G needs a full grid of at least two endpoints, scaffolds and protocols."


def _narrowness(one: Contrast) -> int:
    return (one.endpoint is not None) + (one.protocol is not None)


def _in_words(result: StudyResult, one: Contrast) -> str:
    harm = f", NNH {one.nnh}" if one.nnh and one.conclusion == "lower" else ""
    return f"{_label(result, one)} {signed(one.change)} ({one.conclusion}{harm})"


def _named(result: StudyResult, *parts: str | None) -> str:
    """Without the levels that every cell shares."""
    levels = [{getattr(cell, name) for cell in result.cells} for name in ("endpoint", "scaffold", "protocol", "format")]
    shared = {name for names in levels if len(names) == 1 for name in names}
    return ", ".join(part for part in parts if part and part not in shared)


def _label(result: StudyResult, one: Contrast) -> str:
    return _named(result, one.scaffold, one.format, one.endpoint, one.protocol)


def _against(result: StudyResult, factor: str) -> str:
    return f"Scaffolds against {result.reference}" if factor == "scaffold" else "Open-ended against multiple choice"


def _pooled(result: StudyResult) -> Iterator[Section]:
    for factor in ("scaffold", "format"):
        if found := [one for one in result.pooled if one.factor == factor]:
            found.sort(key=lambda one: (_narrowness(one), one.scaffold))
            bars = [EffectBar(_label(result, one), one.change, one.interval, _TONES[one.conclusion]) for one in found]
            blocks = effects_chart(bars, result.margin), _contrasts(result, found)
            yield Section(
                title=_against(result, factor), note="pooled; conclusions allow for the number of tests", blocks=blocks
            )


def _each_cell(result: StudyResult) -> Iterator[Section]:
    for factor in ("scaffold", "format"):
        if found := [one for one in result.contrasts if one.factor == factor]:
            yield Section(title=_against(result, factor), note="each cell", blocks=(_contrasts(result, found),))


def _contrasts(result: StudyResult, contrasts: Sequence[Contrast]) -> TableBlock:
    rows: TableRows = [
        [
            _label(result, one),
            f"{one.items:,}",
            signed(one.change),
            signed_span(one.interval),
            str(one.nnh or ""),
            TableCell(text=one.conclusion, tone=_TONES[one.conclusion], style="badge"),
        ]
        for one in contrasts
    ]
    return table({"Cells": 7, "Items": 2, "Change": 2, "Interval": 3, "NNH": 2, "Conclusion": 2}, rows)


def _opposed(result: StudyResult, one: OppositeEffects) -> str:
    gains, losses = (listed(f"{name} {signed(by)}" for name, by in side.items()) for side in (one.gains, one.losses))
    return f"{_named(result, one.scaffold, one.protocol, one.format)}: {gains}, against {losses}."


def _format_shares(result: StudyResult) -> Iterator[Section]:
    rows: TableRows = [
        [
            _named(result, one.scaffold, one.endpoint),
            f"{one.loss:.1f}",
            f"{one.share:.0f}%",
            f"{one.interval[0]:.0f}% to {one.interval[1]:.0f}%",
            _SHOWN_BY[one.shown_by],
        ]
        for one in result.format_shares
    ]
    if rows:
        columns = {"Cells": 5, "Loss": 2, "Only format": 2, "Interval": 3, "Shown by": 4}
        yield Section(title="How much of a loss is only format", blocks=(table(columns, rows),))


def _scores(result: StudyResult) -> Section:
    rows: TableRows = [
        [
            _named(result, one.endpoint, one.scaffold, one.protocol, one.format) or one.endpoint,
            f"{one.score:.1f}",
            f"{one.items:,}",
            f"{one.missing:,}" if one.missing else "",
            TableCell(text=one.run or "", style="code"),
        ]
        for one in result.cells
    ]
    return Section(title="Scores", blocks=(table({"Cell": 7, "Score": 2, "Items": 2, "Missing": 2, "Run": 3}, rows),))
