"""The `decode` key of a protocol. Digests leave defaults out, so a default here can never change."""

import re
from typing import Annotated, Any, Literal

from pydantic import Field, ValidatorFunctionWrapHandler, WrapValidator

from driftwatch.spec.fields import Count, Model, Number, Several, Text, Whole

PROVIDER_DEFAULT = "provider_default"
ROOMY_BUDGET = 16_384
"""Enough for most reasoning, and no more than most models without it accept."""


def larger_budget(budget: int | None) -> int:
    """The one to try after `budget` cut a reply. None is the provider's own limit."""
    return max(ROOMY_BUDGET, 4 * (budget or 0))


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
