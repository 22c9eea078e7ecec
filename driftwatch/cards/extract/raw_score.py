"""A score as a table or a sentence gives it, before the rest of the card has had its say."""

from dataclasses import dataclass, field
from typing import Literal

from driftwatch.cards.facets import Facets
from driftwatch.documents.document import Link, Place


@dataclass(slots=True)
class RawScore:
    model: str
    benchmark: str
    printed: str
    value: float
    block: int
    """The index of the table or paragraph that holds it."""
    place: Place
    origin: Literal["table", "prose", "metadata"] = "table"
    metric: str | None = None
    facets: Facets = field(default_factory=dict)
    """Those that its own cell, labels or sentence state."""
    foreign: Facets = field(default_factory=dict)
    """Those that set a neighbouring score apart from it, and so are not its own wherever else they are stated."""
    notes: list[str] = field(default_factory=list)
    cell_markers: tuple[str, ...] = ()
    markers: tuple[str, ...] = ()
    """The marks on its row and column labels."""
    links: tuple[Link, ...] = ()
    label: str = ""
    heading: str = ""
    group: str = ""
    """The category that the table lists it under."""
    error: float | None = None
