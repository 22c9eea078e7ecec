"""Finds a contract's defined terms that stand for a benchmark or for a promised number."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from driftwatch.cards.names import Mention
from driftwatch.contracts.reading.passages import Passage
from driftwatch.contracts.reading.promised_scores import figures_in

_MAX_TERMS = 100
_NOUNS = (
    "Benchmark|Score|Test|Metric|Evaluation|Suite|Set|Threshold|Floor|Level|Commitment|Target|Standard|Rate|Accuracy"
)
_TERM = rf"[“\"‘']((?:[A-Z][\w-]{{0,20}} ){{0,3}}(?:{_NOUNS})s?|Benchmark \w+)[”\"’']"
_DEFINITION = re.compile(rf"{_TERM}(?::| (?:means|shall mean|is|shall be)\b)|\((?:the |an? |each,? an? )?{_TERM}\)")
_NO_SCORE = re.compile(r"(?i)availab|uptime|latency|credit|interest|fee\b")


@dataclass(frozen=True)
class Term:
    name: str
    passage: Passage
    """The sentence that defines the term."""
    benchmarks: tuple[str, ...]
    figure: str | None
    """The number, as in "84%", for a term that stands only for a number."""

    def use_in(self, passage: Passage) -> tuple[int, int] | None:
        if self.name not in passage.text or passage is self.passage:
            return None
        use = re.search(rf"(?:\b[Tt]he )?\b{re.escape(self.name)}\b(?! (?:{_NOUNS}))", passage.text)
        return use.span() if use else None


def defined_terms(passages: Sequence[Passage], names_in: Callable[[str], list[Mention]]) -> list[Term]:
    """Return the terms of the whole contract, longest first. Many contracts put their definitions last."""
    terms: dict[str, Term] = {}
    for passage in passages:
        for term in _terms_in(passage, names_in) if len(terms) < _MAX_TERMS else ():
            terms.setdefault(term.name, term)
    return sorted(terms.values(), key=lambda term: -len(term.name))


def _terms_in(passage: Passage, names_in: Callable[[str], list[Mention]]) -> Iterator[Term]:
    matches = list(_DEFINITION.finditer(passage.text))
    for index, match in enumerate(matches):
        if match[1]:
            meaning = passage.text[match.end() : matches[index + 1].start() if matches[index + 1 :] else None]
        else:
            meaning = passage.text[matches[index - 1].end() if index else 0 : match.start()]
        name, names = match[1] or match[2], names_in(meaning)
        if names:
            yield Term(name, passage, tuple(mention.name for mention in names), None)
        elif (
            not _NO_SCORE.search(f"{name} {meaning}")
            and len(figures := figures_in(f"score: {meaning.strip()}", [])) == 1
        ):
            yield Term(name, passage, (), figures[0].name)
