"""Builds the prompt for an item from the protocol's templates and worked examples."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from driftwatch.base.errors import InputError
from driftwatch.reproduce.items import LETTERS, Item, lettered
from driftwatch.reproduce.messages import Message, Prompt, ToolDefinition
from driftwatch.reproduce.suites.cells import as_text, column_key
from driftwatch.reproduce.suites.item_reader import RequiredColumns
from driftwatch.spec.protocol import Examples, Protocol

if TYPE_CHECKING:
    from driftwatch.reproduce.prompt_templates import Template

_INPUT_ONLY = "{{ input }}"
_PUBLIC_ROLES = ("entry_point", "schema", "instructions")


class _False(str):
    """The cell "false". Every cell is text in any file format, but `{% if urgent %}` must not hold for this one."""

    def __bool__(self) -> bool:
        return False


class PromptBuilder:
    def __init__(self, protocol: Protocol) -> None:
        self.protocol, prompting = protocol, protocol.prompt
        self.examples = prompting.examples or Examples()
        template, system = prompting.templates
        self._question = None if template == _INPUT_ONLY else self._compile(template, "template")
        self._system = self._compile(system, "system") if system else None
        self._answer = self._compile(self.examples.answer, "examples", "answer") if prompting.shots else None
        self._built_in = {"id", "input", "slice"}
        if protocol.test_set.fields.choices or protocol.scorer.is_multiple_choice:
            self._built_in |= {"choices", "lettered_choices", "letters"}
        self._shown_tests: int = getattr(protocol.scorer, "shown_tests", 0)
        self._built_in |= {"shown_tests"} if self._shown_tests else set()
        self._decode = protocol.decode.sent()
        self._tools = tuple(
            ToolDefinition(tool.name, tool.description or None, tool.parameters) for tool in prompting.tools
        )
        self._shots: dict[str | None, list[tuple[str, str]]] = {}
        self._templates = [template for template in (self._question, self._system) if template]
        variables = frozenset(name for template in self._templates for name in template.variables)
        answer_variables = self._answer.variables if self._answer else frozenset()
        self.uses_input = self._question is None or "input" in variables
        self.examples_use_expected = "expected" in answer_variables
        self.columns = variables - self._built_in
        """The columns that the templates read by their own names."""
        self.example_columns = self.columns | (answer_variables - self._built_in - {"expected"})

    def _compile(self, text: str, *path: str) -> "Template":
        from driftwatch.reproduce.prompt_templates import Template  # Jinja is slow to import.

        return Template(text, self.protocol.where("prompt", *path))

    def check_leaks(self, required: RequiredColumns) -> None:
        """Raise InputError if a template would show the model an answer or a hidden test, or nothing of the item."""
        fields = self.protocol.test_set.fields
        read = [name for role, name in (required.hidden | required.optional).items() if role not in _PUBLIC_ROLES]
        secret = set(map(column_key, ("expected", fields.expected, *read, *required.answers)))
        for template in self._templates:
            if seen := sorted(name for name in template.variables if column_key(name) in secret):
                problem = f"cannot see '{seen[0]}', which holds an answer or a hidden test"
                raise InputError(problem, where=template.where, fix="Remove it from the template.")
        if self._question and not any(template.variables for template in self._templates):
            raise InputError("asks the same of every item", where=self._question.where, fix=f"Put {_INPUT_ONLY} in it.")
        if (files := getattr(self.protocol.scaffold, "files", None)) and column_key(files) in secret:
            where = self.protocol.where("scaffold", "files")
            raise InputError("names a column of answers or hidden tests", where=where, fix="Name another.")
        if column_key(fields.input) in secret:
            where = self.protocol.where("test_set", "fields", "input")
            raise InputError("names a column of answers or hidden tests", where=where, fix="Name another.")

    def set_examples(self, examples: Mapping[str | None, Sequence[Item]]) -> None:
        """Render the worked examples. They are given by part, or under None if all parts share them."""
        if answer := self._answer:
            self._shots |= {part: [self._shot(item, answer) for item in items] for part, items in examples.items()}

    def _shot(self, example: Item, answer: "Template") -> tuple[str, str]:
        expected = as_text(example.expected)
        if self.protocol.prompt.open_ended and example.choices and expected:
            expected = example.choices[LETTERS.index(expected)]
        return self._question_text(example), answer.render(self._values(example) | {"expected": expected}, example.id)

    def check(self, item: Item) -> None:
        """Raise now any error that `prompt` would raise for this item in the middle of a run."""
        if self.protocol.prompt.form == "completion" and (item.history or item.follow_ups):
            raise ValueError("it has several turns, which the completion form cannot carry. Use 'form: chat'.")
        if self.protocol.prompt.open_ended and not item.choices:
            raise ValueError("it has no choices to leave out. Name them in test_set.fields.choices.")
        for template in self._templates:
            template.render(self._values(item), item.id)

    def prompt(self, item: Item) -> Prompt:
        prompting = self.protocol.prompt
        question = self._question_text(item)
        shots = self._shots.get(item.part) or self._shots.get(None, [])
        systems = [self._system.render(self._values(item), item.id)] if self._system else []
        systems += [text for role, text in item.history if role == "system"]
        completion, messages = None, []
        if prompting.form == "completion":
            completion, systems = "\n\n".join([*systems, *map(_inline_example, shots), question]), []
        else:
            if self.examples.inline:
                question, shots = "\n\n".join([*map(_inline_example, shots), question]), []
            for asked, answered in shots:
                messages += [Message("user", asked), Message("assistant", answered)]
            history = [(role, text) for role, text in item.history if role != "system"]
            messages += [Message("user" if role == "user" else "assistant", text) for role, text in history]
            messages.append(Message("user", question))
        return Prompt(
            messages=tuple(messages),
            system="\n\n".join(systems) or None,
            completion=completion,
            decode=self._decode,
            tools=self._tools,
            output_schema=prompting.output_schema,
            logprobs=self.protocol.attempts.selector == "logprob",
        )

    def _question_text(self, item: Item) -> str:
        return self._question.render(self._values(item), item.id) if self._question else item.input

    def _values(self, item: Item) -> dict[str, Any]:
        values = {name: _False(cell) if cell == "false" else cell for name, cell in (item.shown or {}).items()}
        values |= {"id": item.id, "input": item.input, "slice": item.slice or ""}
        if item.choices:
            letters = list(LETTERS[: len(item.choices)])
            values |= {"choices": list(item.choices), "letters": letters, "lettered_choices": lettered(item.choices)}
        if self._shown_tests:
            values["shown_tests"] = (item.hidden or {})["test"][: self._shown_tests]
        return values


def _inline_example(shot: tuple[str, str]) -> str:
    question, answer = shot
    return question + ("" if question[-1:].isspace() or answer[:1].isspace() else " ") + answer
