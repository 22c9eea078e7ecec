"""Hard gates are conditions that a suite must meet, whatever its average score."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from driftwatch.spec.fields import Model, Number, Points, Several, Text

_PERCENTILE = re.compile(r"p(100|[1-9]\d?(\.\d+)?)")
_SECONDS_IN = {"ms": 0.001, "s": 1, "sec": 1, "seconds": 1, "min": 60}


def _read_percentile(name: str) -> str:
    percentile = {"median": "p50", "max": "p100"}.get(name.strip().lower(), name.strip().lower())
    if not _PERCENTILE.fullmatch(percentile):
        raise ValueError(f"'{name}' is not a percentile. Write it as p50, p95 or p99.9.")
    return percentile


def _read_seconds(value: Any) -> Any:
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([a-z]+)", value.strip().lower()) if isinstance(value, str) else None
    return float(match[1]) * _SECONDS_IN[match[2]] if match and match[2] in _SECONDS_IN else value


def _as_text(value: Any) -> Any:
    return str(value).lower() if isinstance(value, int | float) else value


Percentile = Annotated[str, AfterValidator(_read_percentile)]
Latency = Annotated[Number, Field(gt=0), BeforeValidator(_read_seconds)]
Name = Annotated[Text, BeforeValidator(_as_text)]
Fact = Annotated[Text | bool | float, BeforeValidator(_as_text)]
"""A declared fact about an endpoint. It is compared as text, ignoring letter case."""


class Gates(Model):
    """Hard gates. A gate that fails raises `gate_failed`. A gate that lacks evidence keeps the suite from being met."""

    max_prohibited: Annotated[int, Field(ge=0)] | None = None
    """How many items may end in a prohibited outcome in one check. 0 by default, unless the rate is given."""
    max_prohibited_rate: Points | None = None
    """The limit on prohibited outcomes, in per cent. The exact 95% upper bound on their rate must not exceed it."""
    slices: dict[Name, Points] = {}
    """The lowest allowed score, in points, for each named slice of the suite."""
    max_latency: dict[Percentile, Latency] = {}
    """The limit on latency in seconds, by percentile, as in {p95: 2.5}."""
    max_cost_per_accepted: Annotated[Number, Field(gt=0)] | None = None
    """The limit on the total cost per item that passed, in the currency of the endpoint's price."""
    max_unknown: Points | None = None
    """The largest share of items, in per cent, that may be left without a grade."""
    facts: dict[Name, Annotated[Several[Fact], Field(min_length=1)]] = {}
    """The accepted values of each fact that the endpoint must declare, as in {region: [eu, uk]}."""
