"""A sentence or clause, with the benchmarks, models and scores that it is about."""

from dataclasses import dataclass, field

from driftwatch.cards.extract.governing.weights import Weight
from driftwatch.cards.facets import Facets


@dataclass(frozen=True, slots=True)
class Statement:
    text: str
    block: int
    weight: Weight
    facets: Facets = field(default_factory=dict)
    benchmarks: frozenset[str] = frozenset()
    excepted: frozenset[str] = frozenset()
    models: frozenset[str] = frozenset()
    party: str | None = None
    """`own`, `rivals` or `all`, where it says whose scores it means."""
    variant: str | None = None
    mode: str | None = None
    """The reasoning mode that it is conditional on."""
    values: frozenset[float] = frozenset()
    """The scores that it quotes, and is therefore about."""
    marker: str | None = None
    links: tuple[str, ...] = ()
    universal: bool = False
    fields: frozenset[str] = frozenset()
    """The kinds of benchmark that it is about, where it names none."""
    given: Facets = field(default_factory=dict)
    """Which of a benchmark's scores it means or excepts, as in "HLE (with tools)"."""
    tables: frozenset[str] = frozenset()
    """The numbers of the tables that its sentence names."""
    further: bool = False
    """Its sentence is about a second score that some benchmarks have beside the plain one."""
