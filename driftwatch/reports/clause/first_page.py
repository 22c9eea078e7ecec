"""Builds a clause's first page below the three answers. What would not fit is left to the evidence pages."""

from collections.abc import Iterator, Sequence

from driftwatch.base.text import count, listed, one_line
from driftwatch.contracts.terms.assess import SHARING
from driftwatch.reports.blocks import (
    BulletsBlock,
    FactsBlock,
    LabelledRow,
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

MAX_SUITES, MAX_CHARTS, MAX_CAVEATS, MAX_DEADLINES, MAX_FACTS = 3, 2, 4, 3, 2
LONGEST_LINE, LONGEST_PROMISE = 220, 400
FACET_TONES: dict[str, Tone] = {"differs": "bad", "matches": "good", "not stated": "soft", "not pinned": "soft"}
_LEGEND = "The pin is the day on which the test was fixed. A range allows for chance between runs (95%)."


def first_page(record: ClauseRecord, panels: Sequence[Panel], caveats: Sequence[str]) -> Iterator[Section]:
    result, card = record.result, record.result.headline
    if card or result.suites:
        yield _figures(record)
    yield from charts(panels[:MAX_CHARTS], panels)
    if card and (blocks := [*footnotes_in_short(record, card), *_facets(card.facets)]):
        yield Section(title="How the card says its number was made", blocks=tuple(blocks), half=True)
    if result.explanation and card and (start := _start(record)) is not None:
        yield _waterfall(result.explanation, start, is_rescaled=start != card.at_pin.value)
    if terms := contract_terms(record, brief=result.checked_at is not None):
        note = _more(len(contract_terms(record, brief=False)) - len(terms))
        yield Section(title="Under the contract", note=note, blocks=(facts(terms),), half=True)
    yield from _proposed_wording(record)
    if caveats:
        shown = BulletsBlock(items=tuple(one_line(caveat, LONGEST_LINE) for caveat in caveats[:MAX_CAVEATS]))
        note = _more(len(caveats) - MAX_CAVEATS)
        yield Section(title="What we could not establish", note=note, blocks=(shown,), half=True)


def _proposed_wording(record: ClauseRecord) -> Iterator[Section]:
    """Propose contract wording for the worst of the suites that fell and do not bind the vendor."""
    if record.clause and record.nonbinding_falls and not record.for_vendor:
        worst = record.nonbinding_falls[0]
        for terms in (one for one in record.clause.private if one.protocol == worst.protocol):
            words = ParagraphBlock(text=f"“{binding_words(terms, worst.baseline)}”")
            note = "in full: driftwatch clause text"
            yield Section(title="Wording that would bind it next time", note=note, blocks=(words,), half=True)


def _more(left_out: int) -> str:
    return f"{left_out:,} more in the evidence" if left_out > 0 else ""


def _figures(record: ClauseRecord) -> Section:
    private = record.private_worst_first
    blocks: list[ReportBlock] = [figures_table(record, private[:MAX_SUITES])]
    if rest := private[MAX_SUITES:]:
        statuses = list(map(suite_status_word, rest))
        tally = listed(f"{statuses.count(status)} {status}" for status in dict.fromkeys(statuses))
        more = f"In the evidence: {count(len(rest), 'more private suite')}, {tally}."
        blocks.append(ParagraphBlock(text=more, tone="soft"))
    return Section(title="The figures", note=_LEGEND if record.result.suites else "", blocks=tuple(blocks))


def charts(shown: Sequence[Panel], panels: Sequence[Panel]) -> Iterator[Section]:
    """Draw the `shown` panels. All of a clause's charts share their time axis and its marks."""
    points = [point for panel in panels for line in panel.lines for point in line.points]
    moments, edits = sorted({point.at for point in points}), [point.at for point in points if point.edited]
    if len(moments) > 1:
        for panel in shown:
            yield Section(title=panel.title, blocks=(chart_of(panel, moments, edits),), half=True)


def _facets(rows: Sequence[FacetResult]) -> Iterator[FactsBlock]:
    groups: list[LabelledRow] = []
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


def _start(record: ClauseRecord) -> float | None:
    """Return the card's number at the pin, in points."""
    terms, card = record.clause and record.clause.headline, record.result.headline
    return terms.points(card.at_pin.value) if terms and card and card.at_pin.value is not None else None


def _waterfall(explanation: Explanation, start: float, *, is_rescaled: bool) -> Section:
    picture = PictureBlock(description=explained(explanation), svg=waterfall_svg(explanation, start))
    note = "as a score out of 100" if is_rescaled else ""
    return Section(title="Where the card's change comes from", note=note, blocks=(picture,), half=True)


def contract_terms(record: ClauseRecord, *, brief: bool) -> list[LabelledRow]:
    """List the deadline last missed, those still to come, and the rest; then misses, credits and notices."""
    if (position := record.result.position) is None:
        return []
    missed = [one for one in position.deadlines if one.state == "missed"][-1:]
    deadlines = sorted(position.deadlines, key=lambda one: (one not in missed, one.state != "upcoming"))
    lines = [(label, text) for label, text in position.facts if label != SHARING]
    if brief:
        deadlines = deadlines[:MAX_DEADLINES]
        lines = [(label, one_line(text, LONGEST_LINE)) for label, text in lines[:MAX_FACTS]]
    return [*(deadline_cells(one, record.today, basis=not brief) for one in deadlines), *lines]
