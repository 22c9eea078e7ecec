"""Quotes the text that governs the card's number, at the pin and now."""

from collections.abc import Iterator, Sequence

from driftwatch.base.text import day, one_line
from driftwatch.cards.compare.text_diff import DiffSpan, word_diff
from driftwatch.reports.blocks import ParagraphBlock, QuoteBlock
from driftwatch.reports.clause.clause_record import ClauseRecord
from driftwatch.verdict.result import HeadlineResult
from driftwatch.wording.card_text import note_edits

_ROOM = 260
"""The number of characters that each note gets on the first page."""
_CONTEXT = 45


def footnotes_in_short(record: ClauseRecord, card: HeadlineResult) -> Iterator[QuoteBlock | ParagraphBlock]:
    """Quote only the notes that differ, and of long ones only the edits."""
    if card.value is not None and card.method_mark:
        yield from _before_and_after(record, card, note_edits(card), _ROOM)
    elif notes := " ".join(card.at_pin.notes if card.value is None else card.notes):
        label = "Footnote at the pin" if card.value is None else "Footnote, unchanged in substance since the pin"
        yield QuoteBlock(label=label, pieces=(("same", one_line(notes, 2 * _ROOM)),))
    elif card.value is not None:
        yield ParagraphBlock(text="The card has no note on how this number was made.", tone="soft")


def footnotes_in_full(record: ClauseRecord, card: HeadlineResult) -> Iterator[QuoteBlock | ParagraphBlock]:
    before, after = "\n".join(card.at_pin.notes), "\n".join(card.notes)
    if card.value is not None and before != after:
        yield from _before_and_after(record, card, word_diff(before, after), None)
    elif before:
        yield QuoteBlock(
            label="At the pin" if card.value is None else "At the pin, and now", pieces=(("same", before),)
        )


def _before_and_after(
    record: ClauseRecord, card: HeadlineResult, edits: Sequence[DiffSpan], room: int | None
) -> Iterator[QuoteBlock | ParagraphBlock]:
    then, now = record.card_at_pin and record.card_at_pin.checked_at, record.result.checked_at
    for name, at, other, notes in (("before", then, "added", card.at_pin.notes), ("now", now, "removed", card.notes)):
        label = f"Footnote {name}" + (f", {day(at)}" if at else "")
        if pieces := [piece for piece in edits if piece[0] != other and piece[1]]:
            yield QuoteBlock(label=label, pieces=tuple(_shortened(pieces, room) if room else pieces))
        else:
            yield ParagraphBlock(text=f"{label}: {'without this note' if notes else 'none'}.", tone="soft")


def _shortened(pieces: list[DiffSpan], room: int) -> Iterator[DiffSpan]:
    """Shorten a note. Unchanged text goes first, so that the edit is the last thing to be cut."""
    too_long = sum(len(text) for _, text in pieces) > room
    for kind, text in pieces:
        if too_long and kind == "same" and len(text) > 3 * _CONTEXT:
            text = f"{text[:_CONTEXT].rsplit(' ', 1)[0]} … {text[-_CONTEXT:].split(' ', 1)[-1]}"
        if len(text) > room:
            yield kind, text[:room].rstrip() + "…"
            return
        room -= len(text)
        yield kind, text
