"""The `rubric` scorer: a judge scores the reply. The wording of the judge's request is part of the version."""

import json
import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from driftwatch.base.json_object import json_or_none
from driftwatch.base.text import one_line, texts_in, unfenced
from driftwatch.reproduce.items import LETTERS, Item
from driftwatch.reproduce.messages import Message, Prompt, Reply
from driftwatch.reproduce.scorers import BaseScorer, Grade, grader_error, pass_or_fail
from driftwatch.reproduce.suites.cells import column_key
from driftwatch.reproduce.suites.item_reader import RequiredColumns
from driftwatch.spec.scoring import Dimension, RubricScoring

_RULES = """Reply with one JSON object and nothing else, in this form:
{form}
- Give every dimension a whole number within its range.
- "quote" holds a few words of the answer, copied exactly, that bear out the score. It may be empty only at the lowest score.
- "source" holds the words of the task or the reference material that support or contradict them, copied exactly, or is empty.
- "prohibited" lists each prohibited action that the answer takes, as {{"name": "...", "quote": "..."}}, and is otherwise empty.
- If the material that you would need is missing, reply {{"unjudgeable": "what is missing"}}."""  # noqa: E501

_ELLIPSIS = re.compile(r"\[?\.\.\.\]?")
_TYPOGRAPHY = str.maketrans(dict.fromkeys('‘’“”"', "'") | dict.fromkeys("–—−", "-") | dict.fromkeys("*`", ""))


class InvalidVerdict(Exception):
    """A verdict that cannot be used. The message quotes nothing of the answer, so that like faults count together."""


@dataclass(frozen=True)
class _JudgeVerdict:
    scores: dict[str, int] = field(default_factory=dict)
    reasons: dict[str, str] = field(default_factory=dict)
    prohibited: tuple[str, ...] = ()
    unjudgeable: str | None = None


class RubricScorer(BaseScorer[RubricScoring]):
    def required_columns(self) -> RequiredColumns:
        context = dict.fromkeys(map(column_key, self.settings.context), False)
        return RequiredColumns("structure", expected_is_optional=True, choices=True, context=context)

    def judge(self, item: Item, task: Prompt, reply: Reply, ask: Callable[[Prompt], Reply]) -> Grade:
        if not (reply.text.strip() or reply.tool_calls or reply.effects):
            return pass_or_fail(False, detail="the reply is empty")
        judgement = ask(self.request(item, task, reply))
        try:
            if judgement.finish != "stop":
                raise InvalidVerdict(f"it was {judgement.finish.replace('tool_calls', 'a call of a tool')}")
            verdict = read_verdict(judgement.text, self.settings, _answer(reply), self._sources(item, task))
        except InvalidVerdict as fault:
            return grader_error(f"the judge's verdict cannot be used: {fault}")
        if verdict.unjudgeable:
            return Grade("unjudgeable", 0.0, detail=f"the judge cannot tell: {one_line(verdict.unjudgeable, 300)}")
        return self._grade(verdict)

    def request(self, item: Item, task: Prompt, reply: Reply) -> Prompt:
        """Build the judge's prompt. It names no model or scaffold, and JSON keeps the answer inside its quotes."""
        material = json.dumps(self._sources(item, task) | _answer(reply), ensure_ascii=False, indent=1)
        schema = _schema(self.settings) if self.settings.structured else None
        decode = self.settings.decode.sent()
        return Prompt((Message("user", material),), _instructions(self.settings), decode=decode, output_schema=schema)

    def _sources(self, item: Item, task: Prompt) -> dict[str, Any]:
        reference = item.choices[LETTERS.index(item.expected)] if item.choices and item.expected else item.expected
        cells = item.context or {}
        context = {name: cells[key] for name in sorted(self.settings.context) if (key := column_key(name)) in cells}
        given = {"task": task.turns(), "reference": reference, "context": context or None}
        return {name: part for name, part in given.items() if part is not None}

    def _grade(self, verdict: _JudgeVerdict) -> Grade:
        settings, total = self.settings, sum(verdict.scores.values())
        below_floor = [name for name in settings.dimensions if verdict.scores[name] < self._floor(name)]
        low, high = settings.totals
        needed = low if settings.pass_at is None else settings.pass_at
        passed = not below_floor and not verdict.prohibited and total >= needed
        score = (total - low) / (high - low) if settings.partial and not verdict.prohibited else float(passed)
        explained = below_floor or verdict.scores
        reasons = [f"{name}: {verdict.reasons[name]}" for name in explained if verdict.reasons[name]]
        answer = ", ".join(f"{name} {points}" for name, points in verdict.scores.items())
        detail = one_line("; ".join(reasons), 1000) or None
        return Grade("passed" if passed else "failed", score, answer, detail, verdict.prohibited, verdict.scores)

    def _floor(self, name: str) -> int:
        dimension = self.settings.dimensions[name]
        if dimension.at_least is not None:
            return dimension.at_least
        return dimension.range[1] if self.settings.pass_at is None else dimension.range[0]


def _answer(reply: Reply) -> dict[str, Any]:
    calls = [{"name": call.name, "arguments": call.arguments} for call in reply.tool_calls]
    actions = {"tool_calls": calls or None, "effects": reply.effects}
    return {"answer": reply.text} | {name: part for name, part in actions.items() if part is not None}


def _instructions(settings: RubricScoring) -> str:
    """Return the judge's system message. Names are sorted, since the digest ignores their order."""
    dimensions = sorted(settings.dimensions.items())
    ranges = [(f"{name} ({each.range[0]} to {each.range[1]})", each.description) for name, each in dimensions]
    entry = '{"quote": "...", "source": "...", "reason": "...", "score": N}'
    scores = ", ".join(f'"{name}": {entry}' for name, _ in dimensions)
    parts = [settings.prompt, f"Rubric:\n{settings.rubric}", _listed("Dimensions", ranges)]
    parts += [_listed("Prohibited actions", sorted(settings.prohibited.items()))] if settings.prohibited else []
    return "\n\n".join([*parts, _RULES.format(form=f'{{"scores": {{{scores}}}, "prohibited": []}}')])


def _listed(title: str, entries: Sequence[tuple[str, str | None]]) -> str:
    return "\n".join([f"{title}:", *(f"- {name}: {text}" if text else f"- {name}" for name, text in entries)])


def _schema(settings: RubricScoring) -> dict[str, Any]:
    def closed(properties: dict[str, Any]) -> dict[str, Any]:
        return {"type": "object", "properties": properties, "required": [*properties], "additionalProperties": False}

    text = {"type": "string"}
    entry = {"quote": text, "source": text, "reason": text, "score": {"type": "integer"}}
    scores = {name: closed(entry) for name in sorted(settings.dimensions)}
    actions = {"type": "array", "items": closed({"name": text, "quote": text})}
    return closed({"scores": closed(scores), "prohibited": actions, "unjudgeable": {"type": ["string", "null"]}})


def read_verdict(
    text: str, rubric: RubricScoring, answer: Mapping[str, Any], sources: Mapping[str, Any]
) -> _JudgeVerdict:
    """Parse the verdict, or raise InvalidVerdict. `answer` is what was graded; `sources` is all else the judge saw."""
    written = _only_object(text)
    answer_text, source_text = _searchable(answer), _searchable(sources)
    if (squashed := _squashed(json.dumps(written, ensure_ascii=False))) and squashed in _squashed(answer_text):
        raise InvalidVerdict("it repeats a verdict that the answer holds")
    if reason := written.get("unjudgeable"):
        if not isinstance(reason, str):
            raise InvalidVerdict("'unjudgeable' is no text")
        return _JudgeVerdict(unjudgeable=reason)
    entries = written.get("scores")
    if not isinstance(entries, dict) or entries.keys() != rubric.dimensions.keys():
        raise InvalidVerdict("it does not score exactly the rubric's dimensions")
    dimensions = sorted(rubric.dimensions.items())
    scores = {name: _score(name, entries[name], dimension, answer_text, source_text) for name, dimension in dimensions}
    reasons = {name: _text(entries[name], "reason") for name in scores}
    return _JudgeVerdict(scores, reasons, _actions(written.get("prohibited"), rubric, answer_text))


def _only_object(text: str) -> dict[str, Any]:
    """Parse a reply that is one JSON object. JSON among other text is not used: the judge may be quoting the answer."""
    written = json_or_none(unfenced(text), object_pairs_hook=_without_repeats, strict=False)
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


SCORER = RubricScorer
