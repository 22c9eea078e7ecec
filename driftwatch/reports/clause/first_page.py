"""What a clause's first page shows below the three answers. What would not fit is left to the evidence."""

from collections.abc import Iterator, Sequence

from driftwatch.base.text import count, listed, one_line
from driftwatch.contracts.terms.assess import SHARING
from driftwatch.reports.blocks import (
    BulletsBlock,
    FactsBlock,
    ParagraphBlock,
    PictureBlock,
    ReportBlock,
    Section,
    TableCell,
    Tone,
    facts,
)
from driftwatch.reports.clause.answers import explained, suite_status_word
from driftwatch.reports.clause.card_notes import footnotes_in_short
from driftwatch.reports.clause.clause_record import ClauseRecord
from driftwatch.reports.clause.deadline_cells import deadline_cells
from driftwatch.reports.clause.figures_table import figures_table
from driftwatch.reports.clause.trend_chart import chart_of
from driftwatch.reports.clause.trends import Panel
from driftwatch.reports.waterfall import waterfall_svg
from driftwatch.verdict.result import Explanation, FacetResult
from driftwatch.wording.card_text import facet_label, facet_value
from driftwatch.wording.contract_text import binding_words

MOST_SUITES, MOST_CHARTS, MOST_CAVEATS, MOST_DEADLINES, MOST_FACTS = 3, 2, 4, 3, 2
LONGEST_LINE, LONGEST_PROMISE = 220, 400
FACET_TONES: dict[str, Tone] = {"differs": "bad", "matches": "good", "not stated": "soft", "not pinned": "soft"}
_LEGEND = "The pin is the day on which the test was fixed. A range allows for chance between runs (95%)."


def first_page(dossier: ClauseRecord, panels: Sequence[Panel], caveats: Sequence[str]) -> Iterator[Section]:
    result, card = dossier.result, dossier.result.headline
    if card or result.suites:
        yield _figures(dossier)
    yield from charts(panels[:MOST_CHARTS], panels)
    if card and (blocks := [*footnotes_in_short(dossier, card), *_facets(card.facets)]):
        yield Section(title="How the card says its number was made", blocks=tuple(blocks), half=True)
    if result.explanation and card and (start := _start(dossier)) is not None:
        yield _waterfall(result.explanation, start, is_rescaled=start != card.at_pin.value)
    if terms := contract_terms(dossier, brief=result.checked_at is not None):
        note = _more(len(contract_terms(dossier, brief=False)) - len(terms))
        yield Section(title="Under the contract", note=note, blocks=(facts(terms),), half=True)
    yield from _wording(dossier)
    if caveats:
        shown = [one_line(caveat, LONGEST_LINE) for caveat in caveats[:MOST_CAVEATS]]
        note = _more(len(caveats) - len(shown))
        yield Section(
            title="What we could not establish", note=note, blocks=(BulletsBlock(items=tuple(shown)),), half=True
        )


def _wording(dossier: ClauseRecord) -> Iterator[Section]:
    """For the worst of the suites that fell and do not bind."""
    if dossier.clause and dossier.fell_unbound and not dossier.for_vendor:
        worst = dossier.fell_unbound[0]
        for terms in (one for one in dossier.clause.private if one.protocol == worst.protocol):
            words = ParagraphBlock(text=f"“{binding_words(terms, worst.baseline)}”")
            note = "in full: driftwatch clause text"
            yield Section(title="Wording that would bind it next time", note=note, blocks=(words,), half=True)


def _more(left_out: int) -> str:
    return f"{left_out:,} more in the evidence" if left_out > 0 else ""


def _figures(dossier: ClauseRecord) -> Section:
    private = dossier.private_worst_first
    blocks: list[ReportBlock] = [figures_table(dossier, private[:MOST_SUITES])]
    if rest := private[MOST_SUITES:]:
        statuses = list(map(suite_status_word, rest))
        tally = listed(f"{statuses.count(status)} {status}" for status in dict.fromkeys(statuses))
        blocks.append(
            ParagraphBlock(text=f"In the evidence: {count(len(rest), 'more private suite')}, {tally}.", tone="soft")
        )
    return Section(title="The figures", note=_LEGEND if dossier.result.suites else "", blocks=tuple(blocks))


def charts(shown: Sequence[Panel], panels: Sequence[Panel]) -> Iterator[Section]:
    """All of a clause's charts share their time axis and its marks."""
    points = [point for panel in panels for line in panel.lines for point in line.points]
    moments, edits = sorted({point.at for point in points}), [point.at for point in points if point.edited]
    if len(moments) > 1:
        for panel in shown:
            yield Section(title=panel.title, blocks=(chart_of(panel, moments, edits),), half=True)


def _facets(rows: Sequence[FacetResult]) -> Iterator[FactsBlock]:
    groups: list[tuple[TableCell | str, TableCell | str]] = []
    for verdict, tone in FACET_TONES.items():
        if chosen := [row for row in rows if row.verdict == verdict]:
            text = ("\n" if verdict == "differs" else ", ").join(map(_facet, chosen))
            groups.append((TableCell(text=verdict.capitalize(), tone=tone, style="strong"), text))
    if groups:
        yield facts(groups)


def _facet(row: FacetResult) -> str:
    if row.verdict != "differs":
        return facet_label(row.facet)
    card, pinned = (one_line(facet_value(value), 40) or "none" for value in (row.card, row.pinned))
    return f"{facet_label(row.facet)}: {card} (pinned: {pinned})"


def _start(dossier: ClauseRecord) -> float | None:
    """The card's number at the pin, in points."""
    terms, card = dossier.clause and dossier.clause.headline, dossier.result.headline
    return terms.points(card.at_pin.value) if terms and card and card.at_pin.value is not None else None


def _waterfall(explanation: Explanation, start: float, *, is_rescaled: bool) -> Section:
    picture = PictureBlock(description=explained(explanation), svg=waterfall_svg(explanation, start))
    note = "as a score out of 100" if is_rescaled else ""
    return Section(title="Where the card's change comes from", note=note, blocks=(picture,), half=True)


def contract_terms(dossier: ClauseRecord, *, brief: bool) -> list[tuple[TableCell | str, TableCell | str]]:
    """The deadline last missed, those still to come, and the rest; then misses, credits and notices."""
    if (position := dossier.result.position) is None:
        return []
    missed = [one for one in position.deadlines if one.state == "missed"][-1:]
    deadlines = sorted(position.deadlines, key=lambda one: (one not in missed, one.state != "upcoming"))
    told = [(label, text) for label, text in position.facts if label != SHARING]
    if brief:
        deadlines = deadlines[:MOST_DEADLINES]
        told = [(label, one_line(text, LONGEST_LINE)) for label, text in told[:MOST_FACTS]]
    return [*(deadline_cells(one, dossier.today, basis=not brief) for one in deadlines), *told]
