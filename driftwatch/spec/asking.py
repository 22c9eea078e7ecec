"""How a protocol asks: the prompt, the decoding and the attempts. A default here can never change."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidatorFunctionWrapHandler, WrapValidator, model_validator

from driftwatch.spec.fields import FieldError, Model, Number, Several, Text
from driftwatch.spec.scoring import JsonSchema
from driftwatch.spec.testset import Count, Files, Whole

PROVIDER_DEFAULT = "provider_default"
MAX_SAMPLES = 1000

_SHOWS_CHOICES = re.compile(r"\{[{%][^{}]{0,500}\b(?:lettered_choices|choices|letters)\b")
_OF_CHOICES = re.compile(r"(?i)(?:\b|_)(?:letters?|choices?|options?)\b")


class Examples(Files):
    """The worked examples of a few-shot prompt. Without a source they are items of the test set, left unscored."""

    ids: tuple[str, ...] = ()
    """Which examples, in order. Without ids, the first rows of the source."""
    answer: str = "{{ expected }}"
    """The template of an example's answer."""
    inline: bool = False
    """Write the examples into the one user message, as the completion form does, and not as earlier turns."""


class Tool(Model):
    name: Annotated[str, Field(pattern=r"^[A-Za-z0-9_.-]{1,64}$")]
    description: str = ""
    parameters: JsonSchema = Field(default={"type": "object", "properties": {}})
    """A JSON Schema of its arguments."""


class Prompting(Model):
    form: Literal["chat", "completion"] = "chat"
    """`completion` sends one text for a base model to continue."""
    system: str | None = None
    """A template, like `template`."""
    template: Annotated[str, Field(min_length=1)] = "{{ input }}"
    """Sandboxed Jinja. It sees the item's columns, but no answer or hidden test."""
    shots: Annotated[Whole, Field(ge=0, le=1000)] = 0
    examples: Examples | None = None
    tools: tuple[Tool, ...] = ()
    output_schema: JsonSchema | None = None
    """A JSON Schema that the endpoint must hold the reply to."""
    follow_ups: Several[Text] = ()
    """Further user messages for every item, after its own."""
    open_ended: bool = False
    """Ask a multiple-choice set without showing the choices."""
    cot: bool | None = None
    """Whether the template asks for step-by-step reasoning. Only compared with the card; nothing is sent."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        examples = self.examples or Examples()
        if self.shots and not (examples.source or examples.ids):
            raise FieldError(
                "needs fixed examples. Add 'examples: {ids: [...]}' or 'examples: {source: FILE}'.", "shots"
            )
        if examples.ids and self.shots > len(examples.ids):
            raise FieldError(
                f"is more than the {len(examples.ids)} ids under 'examples'. List more, or lower it.", "shots"
            )
        if self.examples and "shots" not in self.model_fields_set:
            raise FieldError("is missing, so no example would be shown. Add 'shots: N'.", "shots")
        if self.form == "completion" and self.tools:
            raise FieldError("the completion form cannot carry tools. Use 'form: chat'.", "tools")
        if self.form == "completion" and self.follow_ups:
            raise FieldError("the completion form cannot carry several turns. Use 'form: chat'.", "follow_ups")
        return self

    @property
    def asked(self) -> tuple[str, str | None]:
        """The template and the system message in use. Open-ended, they lose the choices and the talk of letters."""
        if not self.open_ended:
            return self.template, self.system
        template = self.template
        if shown := _SHOWS_CHOICES.search(template):
            before = template[: template.rfind("\n", 0, shown.start()) + 1].split("\n")
            template = "\n".join(line for line in before if "{" in line or not _OF_CHOICES.search(line)).strip()
        return template, None if _OF_CHOICES.search(self.system or "") else self.system


def _or_provider_default(value: Any, check: ValidatorFunctionWrapHandler) -> Any:
    words = re.sub(r"[\s_-]+", " ", value.strip().lower()) if isinstance(value, str) else ""
    return PROVIDER_DEFAULT if re.fullmatch(r"(the )?(provider('?s)? )?default", words) else check(value)


_ProviderDefault = Literal["provider_default"]
_Either = WrapValidator(_or_provider_default)
_Share = Annotated[Number, Field(ge=0, le=1)]
_Penalty = Annotated[Number, Field(ge=-2, le=2)]


class Decode(Model):
    """A key left out is not sent. Nor is one set to `provider_default`, and reports say so."""

    temperature: Annotated[Annotated[Number, Field(ge=0, le=2)] | _ProviderDefault | None, _Either] = None
    top_p: Annotated[_Share | _ProviderDefault | None, _Either] = None
    top_k: Annotated[Whole | _ProviderDefault | None, _Either] = None
    min_p: Annotated[_Share | _ProviderDefault | None, _Either] = None
    max_tokens: Annotated[Count | _ProviderDefault | None, _Either] = None
    seed: Annotated[Whole | _ProviderDefault | None, _Either] = None
    frequency_penalty: Annotated[_Penalty | _ProviderDefault | None, _Either] = None
    presence_penalty: Annotated[_Penalty | _ProviderDefault | None, _Either] = None
    reasoning_effort: Annotated[Text | None, _Either] = None
    thinking_budget: Annotated[Whole | _ProviderDefault | None, _Either] = None
    """Tokens of reasoning, for the APIs that count them."""
    stop: Several[Annotated[str, Field(min_length=1)]] = ()

    def sent(self) -> dict[str, Any]:
        """The settings that go into a request."""
        settings = {name: value for name, value in self if value not in (None, (), PROVIDER_DEFAULT)}
        return settings | ({"stop": list(self.stop)} if self.stop else {})

    def provider_defaults(self) -> tuple[str, ...]:
        """The settings that are pinned to whatever the provider chooses."""
        return tuple(name for name, value in self if value == PROVIDER_DEFAULT)


class Attempts(Model):
    samples: Annotated[Count, Field(le=MAX_SAMPLES)] = 1
    """Replies for each item in one trial."""
    aggregation: Literal["mean", "pass@k", "pass^k", "majority", "best_of"] = "mean"
    """How they make the item's score. `pass@5` is short for `pass@k` with `k: 5`."""
    k: Count | None = None
    """For `pass@k` and `pass^k`. Without it, all the samples."""
    selector: Literal["judge", "visible_tests", "logprob"] | None = None
    """How `best_of` picks one reply without seeing the answer."""
    judge: Text | None = None
    """The endpoint that picks, for `selector: judge`. It needs `judge: true`."""

    @model_validator(mode="before")
    @classmethod
    def _read_short_form(cls, value: Any) -> Any:
        written = value.get("aggregation") if isinstance(value, dict) else None
        if match := re.fullmatch(r"pass ?([@^]) ?(\d{1,6})", str(written).lower()):
            return value | {"aggregation": f"pass{match[1]}k", "k": int(match[2])}
        return value

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.k and self.aggregation not in ("pass@k", "pass^k"):
            raise FieldError(f"has no meaning for '{self.aggregation}'. Remove it, or use pass@k or pass^k.", "k")
        if self.k and self.k > self.samples:
            name = self.aggregation.replace("k", str(self.k))
            raise FieldError(f"{name} cannot be told from {self.samples} samples. Take at least {self.k}.", "samples")
        if self.aggregation == "best_of" and not self.selector:
            raise FieldError(
                "best_of must say how it picks. Add 'selector:' judge, visible_tests or logprob.", "selector"
            )
        if self.selector and self.aggregation != "best_of":
            raise FieldError("only best_of has a selector. Remove it, or use 'aggregation: best_of'.", "selector")
        if (self.selector == "judge") != bool(self.judge):
            raise FieldError("'selector: judge' and 'judge: ENDPOINT' go together. Give both, or neither.", "judge")
        return self

    @property
    def drawn(self) -> int:
        """The k of pass@k and pass^k."""
        return self.k or self.samples
