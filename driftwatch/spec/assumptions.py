"""What a decision memo assumes: all that the runs themselves cannot tell."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PrivateAttr, model_validator

from driftwatch.base.errors import InputError
from driftwatch.spec.fields import FieldError, Model, Number, Several, Text
from driftwatch.spec.gates import Gates
from driftwatch.spec.loading import read_yaml, validate

Criterion = Literal["quality", "cost", "latency", "stability", "preference"]

_LARGEST = 1e15


def _plain_number(value: Any) -> Any:
    """Without a currency's sign, or separators of thousands where they can be nothing else."""
    if not isinstance(value, str):
        return value
    text = value.strip().strip("$€£¥ ")
    if re.fullmatch(r"\d{1,3}(([ '’\xa0\u202f_]\d{3})+(\.\d+)?|(,\d{3}){2,}|(,\d{3})+\.\d+)", text):
        return re.sub(r"[^\d.]", "", text)
    return text


def _read_count(value: Any) -> Any:
    """A count has no decimals, so 100,000 has one reading."""
    if isinstance(value, bool):
        raise ValueError("must be a number. Write it in digits, as in 100000.")
    is_grouped = isinstance(value, str) and re.fullmatch(r"\d{1,3}(,\d{3})+", value.strip())
    return value.replace(",", "") if is_grouped else _plain_number(value)


Amount = Annotated[Number, Field(ge=0, le=_LARGEST), BeforeValidator(_plain_number)]
Volume = Annotated[int, Field(ge=1, le=int(_LARGEST)), BeforeValidator(_read_count)]


class OwnCosts(Model):
    """What one of the two options costs."""

    per_request: Amount | None = None
    """What its run cost an item, by default."""
    monthly: Amount = 0
    """Fixed costs that only this option has."""
    one_off: Amount = 0
    """Assessment and migration, spread over `months`."""


class Costs(Model):
    current: OwnCosts = OwnCosts()
    """The first run of the comparison."""
    candidate: OwnCosts = OwnCosts()
    """The second."""
    shared: Amount = 0
    """Fixed costs a month that both have."""
    per_failure: Amount = 0
    """What a request that is not accepted costs you, in review or recontact."""
    months: Annotated[Amount, Field(ge=1)] = 12
    """Over how long one-off costs are spread."""
    currency: Text | None = None
    """That of all these amounts and of the endpoints' own prices. List prices count only where it is US dollars."""

    @property
    def in_dollars(self) -> bool:
        return bool(re.fullmatch(r"(?i)USD|(US ?)?\$|(US )?dollars?", self.currency or "USD"))


class Weights(Model):
    """Only their proportions matter."""

    quality: Amount = 0
    cost: Amount = 0
    latency: Amount = 0
    stability: Amount = 0
    """Needs two trials."""
    preference: Amount = 0
    """Needs --judge."""


class Assumptions(Model):
    """The file of `driftwatch compare --memo`. Agree on it before the runs."""

    gates: Gates = Gates()
    """As in a clause. No score makes up for one that fails."""
    weights: Weights | None = None
    """Of the scorecard. By default quality alone, or quality and cost alike where there is a `volume`."""
    volume: Volume | None = None
    """Requests a month."""
    costs: Costs = Costs()
    owner: Text | None = None
    """Who answers for the decision and the canary."""
    canary: Text | None = None
    """Its size, as in "5% of accounts for two weeks"."""
    rollback: Several[Text] = ()
    """The signals that reverse a switch."""
    reassess: Several[Text] = ()
    """A date, or the events that call for a new comparison."""
    not_tested: Several[Text] = ()
    """What you know the items leave out."""

    _locate: Callable[..., str] = PrivateAttr()

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.weights and not any(weight for _, weight in self.weights):
            raise FieldError("are all 0. Give one a weight, as in {quality: 60, cost: 40}.", "weights")
        if self.volume is None and (self.costs != Costs() or (self.weights and self.weights.cost)):
            raise FieldError(
                "is missing, and costs need it. Add the requests a month, as in 'volume: 100000'.", "volume"
            )
        return self

    def shares(self) -> dict[Criterion, float]:
        """The weights that are not 0, as fractions of their sum."""
        weights: dict[Any, float] = dict(self.weights or Weights(quality=1, cost=1 if self.volume else 0))
        return {name: weight / sum(weights.values()) for name, weight in weights.items() if weight}

    def where(self, *path: str) -> str:
        """The file, line and field of a value, for an error."""
        return self._locate(*path)


def load_assumptions(path: Path) -> Assumptions:
    parsed = read_yaml(path, str(path))
    assumptions = validate(Assumptions, parsed)
    if re.fullmatch(r"\d{1,3}\.\d{3}", written := parsed.spellings.get(("volume",), "")):
        fix = f"Write {written.replace('.', '')} or {assumptions.volume}."
        raise InputError(f"'{written}' can be read two ways", where=parsed.where("volume"), fix=fix)
    assumptions._locate = parsed.where
    return assumptions
