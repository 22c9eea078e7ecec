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
    """`base` or `tuned`, where it is about one kind of model."""
    mode: str | None = None
    """The reasoning mode that it is conditional on."""
    values: frozenset[float] = frozenset()
    """The scores that it quotes, and is therefore about."""
    marker: str | None = None
    links: tuple[str, ...] = ()
    universal: bool = False
    """Whether it says that it holds for all scores, or by default."""
    domains: frozenset[str] = frozenset()
    """The kinds of benchmark that it is about, such as `code`, where it names none."""
    condition: Facets = field(default_factory=dict)
    """The facets of the one score that it means or excepts, as in "HLE (with tools)"."""
    tables: frozenset[str] = frozenset()
    """The numbers of the tables that its sentence names."""
    second_score: bool = False
    """Whether its sentence is about a second score that some benchmarks have beside the plain one."""
