"""Hard gates: conditions that no average can make up for."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from driftwatch.spec.fields import Model, Number, Points, Several, Text

_PERCENTILE = re.compile(r"p(100|[1-9]\d?(\.\d+)?)")
_SECONDS_IN = {"ms": 0.001, "s": 1, "sec": 1, "seconds": 1, "min": 60}


def _read_percentile(name: str) -> str:
    spelt = {"median": "p50", "max": "p100"}.get(name.strip().lower(), name.strip().lower())
    if not _PERCENTILE.fullmatch(spelt):
        raise ValueError(f"'{name}' is not a percentile. Write it as p50, p95 or p99.9.")
    return spelt


def _read_seconds(value: Any) -> Any:
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([a-z]+)", value.strip().lower()) if isinstance(value, str) else None
    return float(match[1]) * _SECONDS_IN[match[2]] if match and match[2] in _SECONDS_IN else value


def _as_text(value: Any) -> Any:
    return str(value).lower() if isinstance(value, int | float) else value


Percentile = Annotated[str, AfterValidator(_read_percentile)]
Latency = Annotated[Number, Field(gt=0), BeforeValidator(_read_seconds)]
Name = Annotated[Text, BeforeValidator(_as_text)]
Fact = Annotated[Text | bool | float, BeforeValidator(_as_text)]
"""Compared as text, in any letter case."""


class Gates(Model):
    """A gate that fails raises `gate_failed`. One that lacks evidence keeps the suite from being met."""

    max_prohibited: Annotated[int, Field(ge=0)] | None = None
    """The most items that may end in a prohibited outcome in one check. 0 by default, unless the rate is given."""
    max_prohibited_rate: Points | None = None
    """In per cent. It passes only when the exact 95% upper bound on the rate is no higher."""
    slices: dict[Name, Points] = {}
    """The lowest score for each required slice."""
    max_latency: dict[Percentile, Latency] = {}
    """In seconds, by percentile, as in {p95: 2.5}."""
    max_cost_per_accepted: Annotated[Number, Field(gt=0)] | None = None
    """The cost of all attempts over the items that passed, in the currency of the endpoint's price."""
    max_unknown: Points | None = None
    """The most items, in per cent, that may be left without a grade."""
    facts: dict[Name, Annotated[Several[Fact], Field(min_length=1)]] = {}
    """For each fact that the endpoint must declare, the values that are accepted, as in {region: [eu, uk]}."""
