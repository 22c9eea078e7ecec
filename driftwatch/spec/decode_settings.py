"""The `decode` key of a protocol. Digests leave defaults out, so a default here can never change."""

import re
from typing import Annotated, Any, Literal

from pydantic import Field, ValidatorFunctionWrapHandler, WrapValidator

from driftwatch.spec.fields import Count, Model, Number, Several, Text, Whole

PROVIDER_DEFAULT = "provider_default"
ROOMY_BUDGET = 16_384
"""A `max_tokens` that is enough for most reasoning, and that most models accept. Unused tokens cost nothing."""


def larger_budget(budget: int | None) -> int:
    """Return the `max_tokens` to try after a reply was cut at `budget`. None stands for the provider's own limit."""
    return max(ROOMY_BUDGET, 4 * (budget or 0))


def _or_provider_default(value: Any, check: ValidatorFunctionWrapHandler) -> Any:
    words = re.sub(r"[\s_-]+", " ", value.strip().lower()) if isinstance(value, str) else ""
    return PROVIDER_DEFAULT if re.fullmatch(r"(the )?(provider('?s)? )?default", words) else check(value)


_ProviderDefault = Literal["provider_default"]
_OrDefault = WrapValidator(_or_provider_default)
_Share = Annotated[Number, Field(ge=0, le=1)]
_Penalty = Annotated[Number, Field(ge=-2, le=2)]


class Decode(Model):
    """The settings of a request. A key that is left out is not sent. Nor is `provider_default`, which reports note."""

    temperature: Annotated[Annotated[Number, Field(ge=0, le=2)] | _ProviderDefault | None, _OrDefault] = None
    top_p: Annotated[_Share | _ProviderDefault | None, _OrDefault] = None
    top_k: Annotated[Whole | _ProviderDefault | None, _OrDefault] = None
    min_p: Annotated[_Share | _ProviderDefault | None, _OrDefault] = None
    max_tokens: Annotated[Count | _ProviderDefault | None, _OrDefault] = None
    seed: Annotated[Whole | _ProviderDefault | None, _OrDefault] = None
    frequency_penalty: Annotated[_Penalty | _ProviderDefault | None, _OrDefault] = None
    presence_penalty: Annotated[_Penalty | _ProviderDefault | None, _OrDefault] = None
    reasoning_effort: Annotated[Text | None, _OrDefault] = None
    thinking_budget: Annotated[Whole | _ProviderDefault | None, _OrDefault] = None
    """The limit on reasoning tokens, for the APIs that take one."""
    stop: Several[Annotated[str, Field(min_length=1)]] = ()

    def sent(self) -> dict[str, Any]:
        settings = {name: value for name, value in self if value not in (None, (), PROVIDER_DEFAULT)}
        return settings | ({"stop": list(self.stop)} if self.stop else {})

    def provider_defaults(self) -> tuple[str, ...]:
        """Return the names of the settings that are explicitly left to the provider."""
        return tuple(name for name, value in self if value == PROVIDER_DEFAULT)
