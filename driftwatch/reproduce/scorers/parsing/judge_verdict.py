"""Parses a judge's verdict strictly: one that is malformed, out of range or not backed by its quotes is rejected."""

import json
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from driftwatch.base.text import one_line, texts_in
from driftwatch.reproduce.scorers.parsing.fenced_blocks import unfenced
from driftwatch.spec.rubric_dimensions import Dimension
from driftwatch.spec.scoring import RubricScoring

_ELLIPSIS = re.compile(r"\[?\.\.\.\]?")
_TYPOGRAPHY = str.maketrans(dict.fromkeys('‘’“”"', "'") | dict.fromkeys("–—−", "-") | dict.fromkeys("*`", ""))


class InvalidVerdict(Exception):
    """A verdict that cannot be used. The message quotes nothing of the answer, so that like faults count together."""


@dataclass(frozen=True)
class JudgeVerdict:
    scores: dict[str, int] = field(default_factory=dict)
    reasons: dict[str, str] = field(default_factory=dict)
    prohibited: tuple[str, ...] = ()
    unjudgeable: str | None = None


def read_verdict(
    text: str, rubric: RubricScoring, answer: Mapping[str, Any], sources: Mapping[str, Any]
) -> JudgeVerdict:
    """Parse the verdict, or raise InvalidVerdict. `answer` is what was graded; `sources` is all else the judge saw."""
    written = _only_object(text)
    answer_text, source_text = _searchable(answer), _searchable(sources)
    if (squashed := _squashed(json.dumps(written, ensure_ascii=False))) and squashed in _squashed(answer_text):
        raise InvalidVerdict("it repeats a verdict that the answer holds")
    if reason := written.get("unjudgeable"):
        if not isinstance(reason, str):
            raise InvalidVerdict("'unjudgeable' is no text")
        return JudgeVerdict(unjudgeable=reason)
    entries = written.get("scores")
    if not isinstance(entries, dict) or entries.keys() != rubric.dimensions.keys():
        raise InvalidVerdict("it does not score exactly the rubric's dimensions")
    scores = {
        name: _score(name, entries[name], dimension, answer_text, source_text)
        for name, dimension in sorted(rubric.dimensions.items())
    }
    reasons = {name: _text(entries[name], "reason") for name in scores}
    return JudgeVerdict(scores, reasons, _actions(written.get("prohibited"), rubric, answer_text))


def _only_object(text: str) -> dict[str, Any]:
    """Parse a reply that is one JSON object. JSON among other text is not used: the judge may be quoting the answer."""
    try:
        written = json.loads(unfenced(text), object_pairs_hook=_without_repeats, strict=False)
    except (ValueError, RecursionError):
        written = None
    if not isinstance(written, dict):
        raise InvalidVerdict("it is not one JSON object")
    return written


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(written := dict(pairs)) < len(pairs):
        raise InvalidVerdict("it gives a key twice")
    return written


def _score(name: str, entry: Any, dimension: Dimension, answer_text: str, source_text: str) -> int:
    low, high = dimension.range
    score = entry.get("score") if isinstance(entry, dict) else None
    if isinstance(score, bool) or not isinstance(score, int | float) or not low <= score <= high or score % 1:
        raise InvalidVerdict(f"its score for {name} is no whole number from {low} to {high}")
    quote, source = _quote_parts(_text(entry, "quote")), _quote_parts(_text(entry, "source"))
    if score > low and not quote:
        raise InvalidVerdict(f"it quotes no evidence for {name}")
    if not _occur_in_order(quote, answer_text):
        raise InvalidVerdict(f"its quote for {name} is not in the answer")
    if not _occur_in_order(source, source_text):
        raise InvalidVerdict(f"its source for {name} is not in the task or the reference")
    return int(score)


def _actions(listed: Any, rubric: RubricScoring, answer_text: str) -> tuple[str, ...]:
    if listed is None and not rubric.prohibited:
        return ()
    if not isinstance(listed, list) or not all(isinstance(action, dict) for action in listed):
        raise InvalidVerdict("it gives no list of prohibited actions")
    for action in listed:
        if (name := _text(action, "name")) not in rubric.prohibited:
            raise InvalidVerdict(f"the rubric prohibits no '{one_line(name, 40)}'")
        if not (quote := _quote_parts(_text(action, "quote"))) or not _occur_in_order(quote, answer_text):
            raise InvalidVerdict(f"its quote for {name} is not in the answer")
    return tuple(sorted({action["name"] for action in listed}))


def _text(entry: dict[str, Any], key: str) -> str:
    if not isinstance(text := "" if entry.get(key) is None else entry[key], str):
        raise InvalidVerdict(f"a {key} in it is no text")
    return text


def _normalize(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY).casefold().split())


def _squashed(text: str) -> str:
    return re.sub(r"\\[nt]|[\W_]", "", _normalize(text))


def _searchable(parts: Mapping[str, Any]) -> str:
    """Join the parts into one text to find quotes in: each string as it is, and each structure also as JSON."""
    structures = [json.dumps(part, ensure_ascii=False) for part in parts.values() if not isinstance(part, str)]
    return _tighten_brackets(_normalize("\n".join([*texts_in(list(parts.values())), *structures])))


def _tighten_brackets(text: str) -> str:
    return re.sub(r" ?([][{}]) ?", r"\1", text)


def _quote_parts(quote: str) -> list[str]:
    """Split a quote at its ellipses, without the quotation marks and the full stop that a judge may add."""
    return [piece for part in _ELLIPSIS.split(_tighten_brackets(_normalize(quote))) if (piece := part.strip(" '.,;"))]


def _occur_in_order(pieces: list[str], text: str) -> bool:
    position = 0
    for piece in pieces:
        if (position := text.find(piece, position)) < 0:
            return False
        position += len(piece)
    return True
