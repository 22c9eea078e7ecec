"""Describes a card's claim: its number, its notes and its facets."""

from driftwatch.base.text import one_line
from driftwatch.cards.claim import FacetValue
from driftwatch.cards.compare.text_diff import DiffSpan, word_diff
from driftwatch.verdict.result import HeadlineResult, StatedClaim
from driftwatch.wording.number_text import figure

_LONGEST_QUOTE, _CONTEXT_WORDS = 600, 10
_LABELS = {"cot": "chain of thought", "greedy": "greedy decoding", "top_p": "top-p"}


def facet_label(name: str) -> str:
    return _LABELS.get(name, name.replace("_", " "))


def facet_value(value: FacetValue | None) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float):
        return f"{value:g}"
    return "" if value is None else value.replace("best_of", "best of")


def note_edits(card: HeadlineResult) -> list[DiffSpan]:
    """Return the edits of the governing text since the pin, word by word, without the notes that have stayed."""
    return word_diff(_only_in(card.at_pin, card), _only_in(card, card.at_pin))


def _only_in(statement: StatedClaim, other: StatedClaim) -> str:
    metric = [f"Metric: {statement.metric}."] if statement.metric and statement.metric != other.metric else []
    return one_line(" ".join([*metric, *(note for note in statement.notes if note not in other.notes)]))


def notes_before_and_after(card: HeadlineResult) -> tuple[str, str]:
    """Quote the note at the pin and now. A long one loses its unchanged middle, so that the edit is never cut."""
    edits = [(kind, _without_middle(text) if kind == "same" else text) for kind, text in note_edits(card)]
    before, after = (
        one_line("".join(text for kind, text in edits if kind != other), _LONGEST_QUOTE)
        for other in ("added", "removed")
    )
    return f"“{before}”" if before else "(none)", f"“{after}”" if after else "(none)"


def _without_middle(text: str) -> str:
    words = text.split(" ")
    return (
        text if len(words) <= 3 * _CONTEXT_WORDS else " ".join([*words[:_CONTEXT_WORDS], "…", *words[-_CONTEXT_WORDS:]])
    )


def describe_card(headline: HeadlineResult) -> str:
    cited = f"the contract cites {figure(headline.cited)}"
    if headline.value is None:
        return f"{'no longer gives the number' if headline.state == 'withdrawn' else 'could not be read'}; {cited}"
    before = headline.at_pin.value
    said = f"said {figure(before)} at the pin, " if before is not None and before != headline.value else ""
    return f"{said}says {figure(headline.value)}{' (read by OCR)' if headline.ocr else ''}; {cited}"
