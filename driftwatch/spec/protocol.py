"""A protocol is all that turns an endpoint into a number: items, prompt, settings, scaffold and scorer."""

from collections.abc import Callable, Collection
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, PrivateAttr, model_validator

from driftwatch.spec.decode_settings import Decode
from driftwatch.spec.fields import FieldError, Id, Model, Text
from driftwatch.spec.prohibited import ProhibitedRule, by_name
from driftwatch.spec.prompting import Prompting
from driftwatch.spec.sampling import Attempts
from driftwatch.spec.scaffolds import Direct, Scaffolding
from driftwatch.spec.scoring import RubricScoring, Scoring
from driftwatch.spec.testset import TestSet
from driftwatch.spec.validators import Pattern


class Protocol(Model):
    id: Id
    description: str | None = None
    method: str | None = None
    """Where the method comes from, and how this protocol differs from it."""
    extends: Text | None = None
    """The id or path of a protocol to inherit from. This file then holds only the keys that differ."""
    test_set: TestSet
    prompt: Prompting = Field(default_factory=Prompting)
    decode: Decode = Field(default_factory=Decode)
    attempts: Attempts = Field(default_factory=Attempts)
    scaffold: Scaffolding = Field(default_factory=Direct)
    scorer: Annotated[Scoring, Field(discriminator="type")]
    prohibited: Annotated[dict[Id, ProhibitedRule], BeforeValidator(by_name)] = Field(default={}, max_length=100)
    """Named rules for outcomes that fail an attempt, whatever the scorer's grade."""
    confidence: Pattern | None = None
    """A pattern for a reply's stated confidence, as 0.8, 80 or 80%. The first group of its last match is used."""

    _locate: Callable[..., str] | None = PrivateAttr(default=None)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.attempts.selector == "visible_tests" and not self.scorer.runs_code:
            raise FieldError("only code has visible tests. Use judge or logprob.", "attempts", "selector")
        if self.scorer.needs_tool_calls and self.prompt.form == "completion":
            raise FieldError("the completion form makes no tool calls. Use 'form: chat'.", "prompt", "form")
        if self.scaffold.type != "direct" and self.prompt.form == "completion":
            raise FieldError("needs a conversation. Use 'form: chat' under 'prompt'.", "scaffold")
        if self.scaffold.acts_in_text and self.prompt.output_schema:
            raise FieldError("leaves the model no way to act. Use the scorer's 'schema'.", "prompt", "output_schema")
        if self.prompt.open_ended and not self.scorer.grades_open_ended:
            raise FieldError("is for multiple-choice sets. Score with 'choice' or 'rubric'.", "prompt", "open_ended")
        if self.prompt.open_ended and not self.prompt.templates[0]:
            raise FieldError("shows the choices on its first line. Put the question before them.", "prompt", "template")
        return self

    def where(self, *path: str | int) -> str:
        """Return the file, line and key of a value, for an error message."""
        return self._locate(*path) if self._locate else f"{self.id}: {'.'.join(map(str, path))}"

    @property
    def rubric(self) -> RubricScoring | None:
        return self.scorer if isinstance(self.scorer, RubricScoring) else None

    @property
    def judges(self) -> dict[str, tuple[str, str]]:
        """The endpoints that the protocol uses as judges, each with the path of the key that names it."""
        selector = {self.attempts.judge: ("attempts", "judge")} if self.attempts.judge else {}
        return selector | ({self.rubric.endpoint: ("scorer", "endpoint")} if self.rubric else {})

    def prohibited_names(self) -> tuple[str, ...]:
        """Return the names of the prohibited outcomes: first the rules', then those that the rubric's judge reports."""
        return tuple(dict.fromkeys((*self.prohibited, *(self.rubric.prohibited if self.rubric else ()))))

    def facets(self, ignored: Collection[str] = ()) -> dict[str, bool | int | float | str]:
        """Return the protocol's settings under the names of a claim's facets, without the `ignored` decode settings."""
        sent = {name: value for name, value in self.decode.sent().items() if name not in ignored}
        # pass@1 from several samples is their mean, and cards call it that.
        is_mean = self.attempts.aggregation in ("pass@k", "pass^k") and self.attempts.effective_k == 1
        facets = {
            "shots": self.prompt.shots,
            "cot": self.prompt.cot,
            **{name: sent.get(name) for name in ("temperature", "top_p", "reasoning_effort", "max_tokens")},
            "greedy": sent["temperature"] == 0 if "temperature" in sent else None,
            "samples": self.attempts.samples,
            "aggregation": "mean" if is_mean else self.attempts.aggregation,
            "tools": bool(self.prompt.tools),
            "scaffold": self.scaffold.type,
        }
        return {name: value for name, value in facets.items() if value is not None}
