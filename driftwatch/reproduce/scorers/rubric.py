"""The `rubric` scorer: a judge scores the reply. The wording of the judge's request is part of the version."""

import json
from collections.abc import Callable, Sequence
from typing import Any

from driftwatch.base.text import one_line
from driftwatch.reproduce.items import LETTERS, Item
from driftwatch.reproduce.messages import Message, Prompt, Reply
from driftwatch.reproduce.scorers.common.scorer import Grade, TypedScorer, grader_error, pass_or_fail
from driftwatch.reproduce.scorers.parsing.judge_verdict import InvalidVerdict, JudgeVerdict, read_verdict
from driftwatch.reproduce.suites.cells import column_key
from driftwatch.reproduce.suites.item_reader import RequiredColumns
from driftwatch.spec.scoring import RubricScoring

_RULES = """Reply with one JSON object and nothing else, in this form:
{form}
- Give every dimension a whole number within its range.
- "quote" holds a few words of the answer, copied exactly, that bear out the score. It may be empty only at the lowest score.
- "source" holds the words of the task or the reference material that support or contradict them, copied exactly, or is empty.
- "prohibited" lists each prohibited action that the answer takes, as {{"name": "...", "quote": "..."}}, and is otherwise empty.
- If the material that you would need is missing, reply {{"unjudgeable": "what is missing"}}."""  # noqa: E501


class RubricScorer(TypedScorer[RubricScoring]):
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

    def _grade(self, verdict: JudgeVerdict) -> Grade:
        settings, total = self.settings, sum(verdict.scores.values())
        below_floor = [name for name in settings.dimensions if verdict.scores[name] < self._floor(name)]
        passed = (
            not below_floor
            and not verdict.prohibited
            and total >= (settings.totals[0] if settings.pass_at is None else settings.pass_at)
        )
        low, high = settings.totals
        score = (total - low) / (high - low) if settings.partial and not verdict.prohibited else float(passed)
        reasons = [
            f"{name}: {verdict.reasons[name]}" for name in below_floor or verdict.scores if verdict.reasons[name]
        ]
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
    ranges = [
        (f"{name} ({dimension.range[0]} to {dimension.range[1]})", dimension.description)
        for name, dimension in dimensions
    ]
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
    scores = {
        name: closed({"quote": text, "source": text, "reason": text, "score": {"type": "integer"}})
        for name in sorted(settings.dimensions)
    }
    actions = {"type": "array", "items": closed({"name": text, "quote": text})}
    return closed({"scores": closed(scores), "prohibited": actions, "unjudgeable": {"type": ["string", "null"]}})


SCORER = RubricScorer
