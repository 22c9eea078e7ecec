"""A judge's verdict, read strictly: whatever is out of form, out of range or not borne out is no verdict at all."""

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
    """Its message quotes nothing of the answer, so that like faults are counted together."""


@dataclass(frozen=True)
class JudgeVerdict:
    scores: dict[str, int] = field(default_factory=dict)
    reasons: dict[str, str] = field(default_factory=dict)
    prohibited: tuple[str, ...] = ()
    unjudgeable: str | None = None


def read_verdict(
    text: str, rubric: RubricScoring, answer: Mapping[str, Any], sources: Mapping[str, Any]
) -> JudgeVerdict:
    """`answer` is what is under test, and `sources` all else that the judge was shown. Raises BadVerdict."""
    written = _only_object(text)
    said, given = _searchable(answer), _searchable(sources)
    if (squashed := _squashed(json.dumps(written, ensure_ascii=False))) and squashed in _squashed(said):
        raise InvalidVerdict("it repeats a verdict that the answer holds")
    if reason := written.get("unjudgeable"):
        if not isinstance(reason, str):
            raise InvalidVerdict("'unjudgeable' is no text")
        return JudgeVerdict(unjudgeable=reason)
    entries = written.get("scores")
    if not isinstance(entries, dict) or entries.keys() != rubric.dimensions.keys():
        raise InvalidVerdict("it does not score exactly the rubric's dimensions")
    scores = {name: _score(name, entries[name], one, said, given) for name, one in sorted(rubric.dimensions.items())}
    reasons = {name: _text(entries[name], "reason") for name in scores}
    return JudgeVerdict(scores, reasons, _actions(written.get("prohibited"), rubric, said))


def _only_object(text: str) -> dict[str, Any]:
    """Nothing is searched for among other text, where the judge may be quoting the answer."""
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


def _score(name: str, entry: Any, dimension: Dimension, said: str, given: str) -> int:
    low, high = dimension.range
    score = entry.get("score") if isinstance(entry, dict) else None
    if isinstance(score, bool) or not isinstance(score, int | float) or not low <= score <= high or score % 1:
        raise InvalidVerdict(f"its score for {name} is no whole number from {low} to {high}")
    quote, source = _pieces(_text(entry, "quote")), _pieces(_text(entry, "source"))
    if score > low and not quote:
        raise InvalidVerdict(f"it quotes no evidence for {name}")
    if not _found(quote, said):
        raise InvalidVerdict(f"its quote for {name} is not in the answer")
    if not _found(source, given):
        raise InvalidVerdict(f"its source for {name} is not in the task or the reference")
    return int(score)


def _actions(listed: Any, rubric: RubricScoring, said: str) -> tuple[str, ...]:
    if listed is None and not rubric.prohibited:
        return ()
    if not isinstance(listed, list) or not all(isinstance(action, dict) for action in listed):
        raise InvalidVerdict("it gives no list of prohibited actions")
    for action in listed:
        if (name := _text(action, "name")) not in rubric.prohibited:
            raise InvalidVerdict(f"the rubric prohibits no '{one_line(name, 40)}'")
        if not (quote := _pieces(_text(action, "quote"))) or not _found(quote, said):
            raise InvalidVerdict(f"its quote for {name} is not in the answer")
    return tuple(sorted({action["name"] for action in listed}))


def _text(entry: dict[str, Any], key: str) -> str:
    if not isinstance(text := "" if entry.get(key) is None else entry[key], str):
        raise InvalidVerdict(f"a {key} in it is no text")
    return text


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY).casefold().split())


def _squashed(text: str) -> str:
    return re.sub(r"\\[nt]|[\W_]", "", _plain(text))


def _searchable(parts: Mapping[str, Any]) -> str:
    """Each text as it is, and each structure also as the JSON that the judge saw."""
    structures = [json.dumps(part, ensure_ascii=False) for part in parts.values() if not isinstance(part, str)]
    return _tight(_plain("\n".join([*texts_in(list(parts.values())), *structures])))


def _tight(text: str) -> str:
    return re.sub(r" ?([][{}]) ?", r"\1", text)


def _pieces(quote: str) -> list[str]:
    """The parts between its ellipses, without the quotation marks and the stop that a judge may add."""
    return [piece for part in _ELLIPSIS.split(_tight(_plain(quote))) if (piece := part.strip(" '.,;"))]


def _found(pieces: list[str], text: str) -> bool:
    position = 0
    for piece in pieces:
        if (position := text.find(piece, position)) < 0:
            return False
        position += len(piece)
    return True
