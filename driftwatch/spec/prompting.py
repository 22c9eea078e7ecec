"""The `prompt` key of a protocol. Digests leave defaults out, so a default here can never change."""

import re
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from driftwatch.spec.fields import FieldError, Model, Several, Text, Whole
from driftwatch.spec.testset import Files
from driftwatch.spec.validators import JsonSchema

_SHOWS_CHOICES = re.compile(r"\{[{%][^{}]{0,500}\b(?:lettered_choices|choices|letters)\b")
_MENTIONS_CHOICES = re.compile(r"(?i)(?:\b|_)(?:letters?|choices?|options?)\b")


class Examples(Files):
    """The worked examples of a few-shot prompt. Without a `source` they come from the test set, and are not scored."""

    ids: tuple[str, ...] = ()
    """The ids of the examples, in order. By default, the first rows of the source."""
    answer: str = "{{ expected }}"
    """The template of an example's answer."""
    inline: bool = False
    """Put the examples into the user message, as the completion form does, instead of into earlier turns."""


class Tool(Model):
    name: Annotated[str, Field(pattern=r"^[A-Za-z0-9_.-]{1,64}$")]
    description: str = ""
    parameters: JsonSchema = Field(default={"type": "object", "properties": {}})
    """The JSON Schema of the tool's arguments."""


class Prompting(Model):
    form: Literal["chat", "completion"] = "chat"
    """`chat` sends messages. `completion` sends one text for a base model to continue."""
    system: str | None = None
    """The system message. It is a template, like `template`."""
    template: Annotated[str, Field(min_length=1)] = "{{ input }}"
    """The user message, as a sandboxed Jinja template. It can use the item's columns, but no answer or hidden test."""
    shots: Annotated[Whole, Field(ge=0, le=1000)] = 0
    """The number of worked examples before the question."""
    examples: Examples | None = None
    tools: tuple[Tool, ...] = ()
    output_schema: JsonSchema | None = None
    """A JSON Schema for the reply, which the endpoint is asked to enforce."""
    follow_ups: Several[Text] = ()
    """Further user messages for every item. They are sent after the item's own follow-ups."""
    open_ended: bool = False
    """Ask a multiple-choice set without showing the choices."""
    cot: bool | None = None
    """Whether the template asks for step-by-step reasoning. This is only compared with the card, and not sent."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        examples = self.examples or Examples()
        if self.shots and not (examples.source or examples.ids):
            raise FieldError("needs fixed examples. Add 'ids: [...]' or 'source: FILE' under 'examples'.", "shots")
        if examples.ids and self.shots > len(examples.ids):
            raise FieldError(f"is more than the {len(examples.ids)} ids under 'examples'. List more ids.", "shots")
        if self.examples and "shots" not in self.model_fields_set:
            raise FieldError("is missing, so no example would be shown. Add 'shots: N'.", "shots")
        if self.form == "completion" and self.tools:
            raise FieldError("the completion form cannot carry tools. Use 'form: chat'.", "tools")
        if self.form == "completion" and self.follow_ups:
            raise FieldError("the completion form cannot carry several turns. Use 'form: chat'.", "follow_ups")
        return self

    @property
    def templates(self) -> tuple[str, str | None]:
        """The user and system templates in use. `open_ended` removes the choices and any mention of them."""
        if not self.open_ended:
            return self.template, self.system
        template = self.template
        if shown := _SHOWS_CHOICES.search(template):
            before = template[: template.rfind("\n", 0, shown.start()) + 1].split("\n")
            template = "\n".join(line for line in before if "{" in line or not _MENTIONS_CHOICES.search(line)).strip()
        return template, None if _MENTIONS_CHOICES.search(self.system or "") else self.system
