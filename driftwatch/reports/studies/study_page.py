"""The page of `study`."""

from collections.abc import Iterator, Sequence

from driftwatch.base.text import count, day, listed
from driftwatch.reports.blocks import Section, TableBlock, TableCell, Tone, table
from driftwatch.reports.studies.answer_sheet import AnswerSheet, EffectBar, bullet_section, effects_chart
from driftwatch.studies.study.analysis import FACTORS, Conclusion, Contrast, StudyResult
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
            *bullet_section("Where endpoints move in opposite directions", list(_opposed(result))),
            *_by_factor(result, pooled=True),
            *_format_shares(result),
            *([] if result.contrasts else [_scores(result)]),
            *bullet_section("Caveats", [*result.caveats, *result.gaps]),
        ],
        appendix=[*_by_factor(result, pooled=False), _scores(result)] if result.contrasts else [],
        glossary=_GLOSSARY,
    )


def _answers(result: StudyResult) -> Iterator[tuple[str, str]]:
    for factor, question in (("scaffold", "Do scaffolds matter?"), ("format", "Does the format matter?")):
        found = [contrast for contrast in result.pooled if contrast.factor == factor]
        widest = min(map(_narrowness, found), default=0)
        if lines := [_in_words(result, contrast) for contrast in found if _narrowness(contrast) == widest]:
            yield question, f"{_against(result, factor)}: {'; '.join(lines)}."
    if shares := sorted(result.variance_shares.items(), key=lambda entry: -entry[1]):
        text = listed(f"the {factor} {share:.1f}%" for factor, share in shares)
        yield "What matters most?", f"Shares of the variance of single items' scores: {text}."
    if result.g:
        low, high = result.g.interval
        ranks = "would" if low >= _DEPENDABLE else "would not" if high < _DEPENDABLE else "might or might not"
        text = f"G = {result.g.value:.3f} ({low:.3f} to {high:.3f}): one mean {ranks} rank the endpoints dependably."
        yield "Would one number do?", f"{text} No composite score is given."
    else:
        yield "Would one number do?", "G needs a full grid of at least two endpoints, scaffolds and protocols."


def _narrowness(contrast: Contrast) -> int:
    return (contrast.endpoint is not None) + (contrast.protocol is not None)


def _in_words(result: StudyResult, contrast: Contrast) -> str:
    harm = f", NNH {contrast.nnh}" if contrast.nnh and contrast.conclusion == "lower" else ""
    return f"{_label(result, contrast)} {signed(contrast.change)} ({contrast.conclusion}{harm})"


def _named(result: StudyResult, *parts: str | None) -> str:
    """Join the names of levels, without those that every cell shares."""
    levels = [{getattr(cell, name) for cell in result.cells} for name in ("endpoint", "scaffold", "protocol", "format")]
    shared = {name for names in levels if len(names) == 1 for name in names}
    return ", ".join(part for part in parts if part and part not in shared)


def _label(result: StudyResult, contrast: Contrast) -> str:
    return _named(result, contrast.scaffold, contrast.format, contrast.endpoint, contrast.protocol)


def _against(result: StudyResult, factor: str) -> str:
    return f"Scaffolds against {result.reference}" if factor == "scaffold" else "Open-ended against multiple choice"


def _by_factor(result: StudyResult, *, pooled: bool) -> Iterator[Section]:
    for factor in FACTORS:
        title = _against(result, factor)
        found = [each for each in (result.pooled if pooled else result.contrasts) if each.factor == factor]
        if found and pooled:
            found.sort(key=lambda each: (_narrowness(each), each.scaffold))
            bars = [
                EffectBar(_label(result, each), each.change, each.interval, _TONES[each.conclusion]) for each in found
            ]
            blocks = effects_chart(bars, result.margin), _contrasts(result, found)
            yield Section(title=title, note="pooled; conclusions allow for the number of tests", blocks=blocks)
        elif found:
            yield Section(title=title, note="each cell", blocks=(_contrasts(result, found),))


def _contrasts(result: StudyResult, contrasts: Sequence[Contrast]) -> TableBlock:
    rows: TableRows = [
        [
            _label(result, contrast),
            f"{contrast.items:,}",
            signed(contrast.change),
            signed_span(contrast.interval),
            str(contrast.nnh or ""),
            TableCell(text=contrast.conclusion, tone=_TONES[contrast.conclusion], style="badge"),
        ]
        for contrast in contrasts
    ]
    return table({"Cells": 7, "Items": 2, "Change": 2, "Interval": 3, "NNH": 2, "Conclusion": 2}, rows)


def _opposed(result: StudyResult) -> Iterator[str]:
    for effects in result.opposite:
        sides = effects.gains, effects.losses
        gains, losses = (listed(f"{name} {signed(by)}" for name, by in side.items()) for side in sides)
        yield f"{_named(result, effects.scaffold, effects.protocol, effects.format)}: {gains}, against {losses}."


def _format_shares(result: StudyResult) -> Iterator[Section]:
    rows: TableRows = [
        [
            _named(result, share.scaffold, share.endpoint),
            f"{share.loss:.1f}",
            f"{share.share:.0f}%",
            f"{share.interval[0]:.0f}% to {share.interval[1]:.0f}%",
            _SHOWN_BY[share.shown_by],
        ]
        for share in result.format_shares
    ]
    if rows:
        columns = {"Cells": 5, "Loss": 2, "Only format": 2, "Interval": 3, "Shown by": 4}
        yield Section(title="How much of a loss is only format", blocks=(table(columns, rows),))


def _scores(result: StudyResult) -> Section:
    rows: TableRows = [
        [
            _named(result, cell.endpoint, cell.scaffold, cell.protocol, cell.format) or cell.endpoint,
            f"{cell.score:.1f}",
            f"{cell.items:,}",
            f"{cell.missing:,}" if cell.missing else "",
            TableCell(text=cell.run or "", style="code"),
        ]
        for cell in result.cells
    ]
    return Section(title="Scores", blocks=(table({"Cell": 7, "Score": 2, "Items": 2, "Missing": 2, "Run": 3}, rows),))
