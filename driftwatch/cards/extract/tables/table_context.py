"""Reads the caption, headings and introduction of a table, for the names that the table itself leaves out."""

import re
from dataclasses import dataclass

from driftwatch.cards.extract.card_models import name_in_title
from driftwatch.cards.extract.footnote_marks import split_markers
from driftwatch.cards.extract.outline import Outline
from driftwatch.cards.extract.tables.vocabulary import ABOUT_OTHER_NUMBERS, ABOUT_RESULTS
from driftwatch.cards.names import Benchmarks, model_likeness
from driftwatch.cards.sentences import CAPTION_NUMBER
from driftwatch.documents.document import Table


@dataclass(frozen=True, slots=True)
class TableContext:
    """What the text around a table supplies where the table itself does not say."""

    model: str
    benchmark: str
    """The one known benchmark that the caption, heading or introduction names."""
    topic: str
    """The caption or heading."""
    about_results: bool
    caption: str
    """The caption, if it is short enough to be the name of what the table measures."""
    about_other_numbers: bool
    """Whether the table is introduced as one of prices, speeds or training data."""


def table_context(outline: Outline, index: int, table: Table, subject: str, benchmarks: Benchmarks) -> TableContext:
    headings = [split_markers(text)[0] for text in outline.headings(index)]
    caption, introduction = CAPTION_NUMBER.sub("", table.caption), outline.introduction(index)
    named = (
        {each.name for each in benchmarks.mentions(text)}
        for text in (caption, *headings[:1], introduction, *headings[1:3], *outline.prose_above(index))
    )
    benchmark = next((names.pop() for names in named if len(names) == 1), "")
    titles = [name for text in (caption, *headings) if model_likeness(name := name_in_title(text)) == 1]
    model = next((name for name in titles if not benchmarks.mentions(name)), subject)
    about = bool(benchmark or ABOUT_RESULTS.search(" ".join((caption, *headings[:3], introduction[-200:]))))
    topic = re.split(r"[.:(]\s| \(", caption)[0] or next(iter(headings), "")
    topic = re.sub(r"(?i)^[\d.]+\s+|^(?:results?|scores?|performance) on (?:the )?|\s+(?:results?|scores?)$", "", topic)
    topic = topic if len(topic) < 60 else ""
    lead = introduction[-200:] if introduction.endswith((":", "：")) else ""
    is_other = bool(ABOUT_OTHER_NUMBERS.search(caption[:120] or " ".join((lead, *headings[:1]))))
    return TableContext(model, benchmark, topic, about, topic if caption and len(topic) < 28 else "", is_other)
