"""The assumptions file of a decision memo holds the facts that runs cannot measure, such as costs and volume."""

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
    """Remove a currency sign, and thousands separators where they cannot be decimal marks."""
    if not isinstance(value, str):
        return value
    text = value.strip().strip("$€£¥ ")
    if re.fullmatch(r"\d{1,3}(([ '’\xa0\u202f_]\d{3})+(\.\d+)?|(,\d{3}){2,}|(,\d{3})+\.\d+)", text):
        return re.sub(r"[^\d.]", "", text)
    return text


def _read_count(value: Any) -> Any:
    """Read a whole number. It has no decimals, so the comma in 100,000 is not ambiguous."""
    if isinstance(value, bool):
        raise ValueError("must be a number. Write it in digits, as in 100000.")
    is_grouped = isinstance(value, str) and re.fullmatch(r"\d{1,3}(,\d{3})+", value.strip())
    return value.replace(",", "") if is_grouped else _plain_number(value)


Amount = Annotated[Number, Field(ge=0, le=_LARGEST), BeforeValidator(_plain_number)]
Volume = Annotated[int, Field(ge=1, le=int(_LARGEST)), BeforeValidator(_read_count)]


class OwnCosts(Model):
    """The costs of one of the two options."""

    per_request: Amount | None = None
    """The cost of one request. By default, the cost per item of this option's run."""
    monthly: Amount = 0
    """The fixed monthly costs that only this option has."""
    one_off: Amount = 0
    """One-off costs, such as assessment and migration. They are spread over `months`."""


class Costs(Model):
    current: OwnCosts = OwnCosts()
    """The costs of the option in use, which is the first run of the comparison."""
    candidate: OwnCosts = OwnCosts()
    """The costs of the alternative, which is the second run."""
    shared: Amount = 0
    """The fixed monthly costs that both options have."""
    per_failure: Amount = 0
    """Your cost for each reply that is not accepted, such as a review or a second contact."""
    months: Annotated[Amount, Field(ge=1)] = 12
    """The number of months over which one-off costs are spread."""
    currency: Text | None = None
    """The currency of these amounts and of the endpoints' prices. List prices are used only if it is US dollars."""

    @property
    def in_dollars(self) -> bool:
        return bool(re.fullmatch(r"(?i)USD|(US ?)?\$|(US )?dollars?", self.currency or "USD"))


class Weights(Model):
    """The weight of each criterion in the scorecard. Only their proportions matter."""

    quality: Amount = 0
    cost: Amount = 0
    latency: Amount = 0
    stability: Amount = 0
    """The weight of stable results between trials. It needs at least two trials."""
    preference: Amount = 0
    """The weight of a judge's preference. It needs `--judge`."""


class Assumptions(Model):
    """The file of `driftwatch compare --memo`. Agree on it before the runs."""

    gates: Gates = Gates()
    """Hard gates, written as in a clause. No score makes up for a gate that fails."""
    weights: Weights | None = None
    """The scorecard's weights. By default only quality counts; with a `volume`, quality and cost count equally."""
    volume: Volume | None = None
    """The number of requests a month."""
    costs: Costs = Costs()
    owner: Text | None = None
    """The person who is responsible for the decision and the canary."""
    canary: Text | None = None
    """The size of the trial rollout, as in "5% of accounts for two weeks"."""
    rollback: Several[Text] = ()
    """The signals on which you would undo a switch."""
    reassess: Several[Text] = ()
    """A date, or the events that call for a new comparison."""
    not_tested: Several[Text] = ()
    """The cases that you know the suite does not cover."""

    _locate: Callable[..., str] = PrivateAttr()

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.weights and not any(weight for _, weight in self.weights):
            raise FieldError("are all 0. Give one a weight, as in {quality: 60, cost: 40}.", "weights")
        if self.volume is None and (self.costs != Costs() or (self.weights and self.weights.cost)):
            raise FieldError("is missing, and costs need it. Add the requests a month: 'volume: 100000'.", "volume")
        return self

    def shares(self) -> dict[Criterion, float]:
        """Return the weights that are not 0, as fractions of their sum."""
        weights: dict[Any, float] = dict(self.weights or Weights(quality=1, cost=1 if self.volume else 0))
        return {name: weight / sum(weights.values()) for name, weight in weights.items() if weight}

    def where(self, *path: str) -> str:
        """Return the file, line and key of a value, for an error message."""
        return self._locate(*path)


def load_assumptions(path: Path) -> Assumptions:
    parsed = read_yaml(path, str(path))
    assumptions = validate(Assumptions, parsed)
    if re.fullmatch(r"\d{1,3}\.\d{3}", written := parsed.spellings.get(("volume",), "")):
        fix = f"Write {written.replace('.', '')} or {assumptions.volume}."
        raise InputError(f"'{written}' can be read two ways", where=parsed.where("volume"), fix=fix)
    assumptions._locate = parsed.where
    return assumptions
