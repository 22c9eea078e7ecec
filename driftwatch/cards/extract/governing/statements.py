"""A sentence or clause: the scores that it is about, and how surely it says how they were measured."""

import re
from dataclasses import dataclass, field
from enum import IntEnum

from driftwatch.cards import sentences as kinds
from driftwatch.cards.facets import Facets


class Weight(IntEnum):
    """From NEVER (advice, boasts, page furniture) to FACET (it states one). Text farther from a score needs more."""

    NEVER = 0
    PLAIN = 1
    MAYBE = 2
    METHOD = 3
    FACET = 4


def weigh(text: str, states_facet: bool, quotes_score: bool) -> Weight:
    says_it_was_used = re.search(r"(?i)\b(?:we (?:use|follow)|evaluated|officially recommended)", text)
    if kinds.ADVICE.search(text) and not says_it_was_used:
        return Weight.NEVER
    if kinds.DISCUSSION.search(text) and not (states_facet and quotes_score and "from" not in text):
        return Weight.NEVER
    if states_facet:
        return Weight.FACET
    if quotes_score or kinds.CHROME.search(text):
        return Weight.NEVER
    if kinds.HARD_METHOD.search(text) or re.search(r"(?i)\b(?:was|were|is|are) achieved (?:with|using|by)", text):
        return Weight.METHOD
    if any(kind.search(text) for kind in (kinds.STYLING, kinds.POINTER, kinds.BOAST)):
        return Weight.NEVER
    if kinds.METHOD.search(text):
        return Weight.METHOD
    if kinds.INTRODUCES.search(text):
        return Weight.NEVER
    return Weight.MAYBE if kinds.MAYBE_METHOD.search(text) else Weight.PLAIN


def reports_scores(text: str) -> bool:
    """Return whether the sentence ties its settings to the scores. Cards also advertise tools and thinking."""
    if re.search(r"(?i)\b(?:supports?|offers?|features?|can(?! be found)|able to|excels?|capabilit\w+ of)\b", text):
        return False
    return len(text.split()) < 12 or bool(kinds.REPORTING.search(text))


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
