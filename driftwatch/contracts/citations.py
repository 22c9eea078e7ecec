"""The sentences of a contract that cite a benchmark, and the number that each promises."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from driftwatch.base.errors import InputError
from driftwatch.cards.names import Benchmarks, Mention, model_likeness
from driftwatch.contracts.figures import figures_in, is_ceiling, overlaps, paired, promised, reported
from driftwatch.contracts.passages import Passage

MOST_MENTIONS = 2000
_MOST_IN_A_SENTENCE = 30
_UNKNOWN_NAME = re.compile(
    r"\b[A-Z][\w-]{0,30}?(?:Bench|-bench|Eval|QA)\b(?:[ -]v?\d(?:\.\d)?\b(?! ?%))?"
    r"|(?<=\bthe )[“\"]?((?:[A-Z][\w+-]{1,30} ){0,3}[A-Z][\w+-]{1,30})[”\"]?"
    r" (?:benchmark|test set|test suite|leaderboard)\b"
)
_DEFINED_TERM = re.compile(r"(?i)(?:agreed|applicable|cited|customer|vendor|provider|supplier|performance|model)")
_ABOUT_SCORES = re.compile(
    r"(?i)\bscor|benchmark|accuracy|pass ?@|achiev|\bresults?\b|\brating\b|\brate\b|evaluat|\btest"
)
_TERM = r"[“\"]([A-Z][\w ]{0,30}(?:Benchmark|Score|Test|Metric|Evaluation)|Benchmark(?: \w+)?)[”\"]"
_DEFINITION = re.compile(rf"{_TERM} (?:means|shall mean|is)|\((?:the )?{_TERM}\)")
_THE_SCORE = r"(?i)\b(?:the|its|that|this|such) (?:\w+ )?(?:score|result|benchmark|accuracy)\b"
_REMEDY = re.compile(r"(?i)\b(?:credit|refund|terminat)")
_DISCLAIMER = re.compile(
    r"(?i)\b(?:not|no|nothing|disclaims?)\b(?: \w+){0,5}? (?:warrant|guarant|represent|promis|commit)\w*\b(?! of less)"
)
_ALLOWANCE = re.compile(
    r"(?i)\b(?:by (?:no )?more than|within|(?:no|not) more than) (?:[a-z-]+ )?\(?(\d+(?:\.\d+)?)(?: ?%)?\)?"
    r"(?: ?%| per ?cent\b| percentage)?(?: points?)? (?:of|from|below)\b"
)
_MODEL = re.compile(r"\b[A-Z][\w.+-]*(?: [A-Z\d][\w.+-]*){0,3}(?<!\.)")


@dataclass
class Citation:
    benchmark: str
    """As the contract writes it."""
    value: float | None
    passage: Passage
    is_ceiling: bool = False
    """The number is the most that is allowed, as for an error rate."""
    in_per_cent: bool = False
    allowance: float = 0.0
    """How far the score may lie on the wrong side of `value`."""
    reported: float | None = None
    """What the model is said to score now, where the promise is another number."""
    others: tuple[str, ...] = ()
    """The sentence's figures that were taken for no benchmark."""
    model: str | None = None
    words: str = ""
    """The sentence, without the brackets that belong to other benchmarks."""
    related: list[Passage] = field(default_factory=list)
    """The other sentences that name the benchmark."""


def find_citations(passages: Sequence[Passage], known: Benchmarks, source: str) -> list[Citation]:
    """One for each promise. A sentence that only defines a benchmark, or prices a miss, joins the promise about it."""
    found = list(islice(_mentions(passages, known), MOST_MENTIONS + 1))
    if len(found) > MOST_MENTIONS:
        problem = f"names benchmarks more than {MOST_MENTIONS:,} times, which is the limit"
        raise InputError(problem, where=source, fix="Check that this is the contract. `extract` reads cards.")
    promises: dict[str, list[Citation]] = {}
    for one in sorted(found, key=lambda one: (one.value is None, _prices_a_miss(one), not _is_promise(one))):
        same = promises.setdefault(known.identity(one.benchmark), [])
        adds_nothing = one.value is None or _prices_a_miss(one)
        joined = [other for other in same if adds_nothing or (other.value, other.model) == (one.value, one.model)]
        for other in joined:
            if one.passage not in (other.passage, *other.related[-1:]):
                other.related.append(one.passage)
        if not joined:
            same.append(one)
    kept = {id(one) for same in promises.values() for one in same}
    return [one for one in found if id(one) in kept]


def _prices_a_miss(citation: Citation) -> bool:
    return bool(_REMEDY.search(citation.passage.text))


def _is_promise(citation: Citation) -> bool:
    return bool(re.search(r"(?i)\b(?:shall|will|must|warrants?)\b", citation.passage.text))


def _mentions(passages: Sequence[Passage], known: Benchmarks) -> Iterator[Citation]:
    """A sentence may also name a benchmark by a defined term, or as "the score" of the sentence before."""
    defined: dict[str, str] = {}
    last: list[Citation] = []
    for passage in passages:
        text, stand_ins = passage.text, dict(defined)
        if len(last) == 1 and last[0].value is None and last[0].passage.block == passage.block:
            stand_ins[_THE_SCORE] = last[0].benchmark
        uses = ((re.search(pattern, text), name) for pattern, name in stand_ins.items())
        names = _names(text, known) or [Mention(*use.span(), name) for use, name in uses if use][:1]
        last = list(_citations(passage, names[:_MOST_IN_A_SENTENCE])) if names else []
        if len(last) == 1 and len(defined) < _MOST_IN_A_SENTENCE and (term := _DEFINITION.search(text)):
            defined[rf"\b{re.escape(term[1] or term[2])}\b"] = last[0].benchmark
        yield from last


def _citations(passage: Passage, names: Sequence[Mention]) -> Iterator[Citation]:
    text = passage.text
    model = _model_in(text, names)
    allowed = _ALLOWANCE.search(text)
    taken = [*names, *filter(None, [model, allowed and Mention(*allowed.span(), "")])]
    figures = figures_in(text, taken)[:_MOST_IN_A_SENTENCE]
    if (
        not figures
        and not _ABOUT_SCORES.search(text)
        and all(name.name.isupper() or name.name.istitle() for name in names)
    ):
        return  # DROP and ARC are words too.
    chosen = paired(text, names, promised(text, figures, len(names)))
    others = [figure for figure in figures if figure not in chosen]
    for name, figure in zip(names, chosen, strict=True):
        citation = Citation(name.name, None, passage, model=model.name if model else None)
        citation.words = _without_settings_of([other for other in names if other is not name], text)
        if figure and not _DISCLAIMER.search(text[: min(name.start, figure.start)].rpartition(";")[2]):
            citation.allowance = float(allowed[1]) if allowed else 0.0
            citation.value, citation.in_per_cent = float(figure.name.rstrip("%")), "%" in figure.name
            citation.is_ceiling = is_ceiling(text, figure)
            citation.others = tuple(other.name for other in others)
            if len(names) == 1 and not allowed and (now := reported(text, others)):
                citation.reported = float(now.name.rstrip("%"))
        yield citation


def _without_settings_of(others: Sequence[Mention], text: str) -> str:
    for name in reversed(others):
        text = text[: name.end] + re.sub(r"^(?: ?\([^()]*\))+", "", text[name.end :])
    return text


def _names(text: str, known: Benchmarks) -> list[Mention]:
    """Each benchmark once: "Massive Multitask Language Understanding (MMLU)" names one."""
    names = list(known.mentions(text))
    for match in _UNKNOWN_NAME.finditer(text) if _ABOUT_SCORES.search(text) else ():
        span = Mention(*match.span(match.lastindex or 0), match[match.lastindex or 0])
        if not overlaps(span, names) and not _DEFINED_TERM.fullmatch(span.name):
            names.append(span)
    once: dict[str, Mention] = {}
    for name in sorted(names, key=lambda name: name.start):
        first = once.setdefault(known.identity(name.name), name)
        if len(name.name) < len(first.name):
            once[known.identity(name.name)] = Mention(first.start, first.end, name.name)
    return list(once.values())


def _model_in(text: str, names: Sequence[Mention]) -> Mention | None:
    spans = (Mention(*match.span(), match[0].removeprefix("The ")) for match in _MODEL.finditer(text))
    return next((span for span in spans if not overlaps(span, names) and model_likeness(span.name) >= 0.6), None)
