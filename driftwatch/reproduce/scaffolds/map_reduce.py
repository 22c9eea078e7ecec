"""Map-reduce: split the task, answer each question alone, and combine. The plain form loses a task's options."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace

from driftwatch.reproduce.call_costs import expected_usage
from driftwatch.reproduce.items import Item, lettered
from driftwatch.reproduce.messages import Message, Prompt, Reply, Usage
from driftwatch.reproduce.scaffolds.scaffold import AskModel, TypedScaffold, aside, task_text
from driftwatch.spec import scaffolds

_OPTION = re.compile(r"^[ \t]{0,8}(\(?([A-Za-z])[.)][ \t]+\S.*)", re.MULTILINE)
_BULLET = re.compile(r"^\s*(?:[-*•]|\d{1,2}[.)])\s+")


class MapReduceScaffold(TypedScaffold[scaffolds.MapReduce]):
    least_calls = 3

    def opening(self, prompt: Prompt) -> Prompt:
        return aside(prompt, None, f"{self.settings.split}\n\n{task_text(prompt)}")

    def solve(self, item: Item, prompt: Prompt, ask: AskModel) -> Reply:
        listed = _questions(ask(self.opening(prompt), "split").text) or [item.input]
        options, notes = self._options(item, prompt), []
        for question in listed[: self.settings.max_questions]:
            asked = f"{question}\n\n{options}" if options else question
            notes.append(f"Question: {question}\nNotes: {ask(aside(prompt, prompt.system, asked), 'map').text}")
        return ask(self._combination(prompt, notes), "combine")

    def most(self, prompt: Prompt) -> list[Usage]:
        whole, questions = expected_usage(self._combination(prompt, ())), self.settings.max_questions
        each = Usage(whole.input + whole.output // questions, whole.output)
        last = Usage(whole.input + (1 + questions) * whole.output, whole.output)
        return [expected_usage(self.opening(prompt)), *[each] * questions, last]

    def _options(self, item: Item, prompt: Prompt) -> str:
        """As the task prints them; else the item's own, unless it is asked without them."""
        if self.settings.type == "map_reduce" or self.protocol.prompt.open_ended:
            return ""
        return _printed_options(prompt.messages[-1].content) or lettered(item.choices)

    def _combination(self, prompt: Prompt, notes: Sequence[str]) -> Prompt:
        *earlier, question = prompt.messages
        text = "\n\n".join([*notes, self.settings.combine, question.content])
        return replace(prompt, messages=(*earlier, Message("user", text)))


def _questions(text: str) -> list[str]:
    """A JSON list, or else the lines."""
    try:
        listed = json.loads(text[text.index("[") : text.rindex("]") + 1])
        values = [next(iter(one.values()), "") if isinstance(one, dict) else one for one in listed]
    except (ValueError, RecursionError):
        values = []
    if not (questions := [one.strip() for one in values if isinstance(one, str) and one.strip()]):
        lines = (_BULLET.sub("", line).strip(' \t",[]') for line in text.splitlines())
        questions = [line for line in lines if line and not line.startswith("```") and not line.endswith(":")]
    return questions


def _printed_options(question: str) -> str:
    """The last run of lines lettered from A, since worked examples may stand before it."""
    lines: list[str] = []
    for line, letter in _OPTION.findall(question):
        if letter in "Aa":
            lines = []
        if ord(letter.upper()) - ord("A") == len(lines):
            lines.append(line.rstrip())
    return "\n".join(lines) if len(lines) > 1 else ""
