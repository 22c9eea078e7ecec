"""A rubric's dimensions are the qualities that its judge scores. All their keys are in the digest."""

import re
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, model_validator

from driftwatch.spec.fields import FieldError, Id, Model, Text, Whole
from driftwatch.spec.prohibited import by_name


def _read_range(value: Any) -> Any:
    match = re.fullmatch(r"(\d+) ?(?:-|–|to|\.\.) ?(\d+)", value.strip()) if isinstance(value, str) else None
    return match.groups() if match else value


def _read_dimensions(value: Any) -> Any:
    if not isinstance(value, list):
        return value
    return by_name([{"name": entry} if isinstance(entry, str) else entry for entry in value])


class Dimension(Model):
    description: Text | None = None
    """The meaning of each score, for the judge."""
    range: Annotated[tuple[Whole, Whole], BeforeValidator(_read_range)] = (0, 1)
    """The lowest and the highest score, in whole numbers."""
    at_least: Whole | None = None
    """The lowest score on this dimension with which an item can pass."""

    @model_validator(mode="before")
    @classmethod
    def _read_short_forms(cls, value: Any) -> Any:
        if isinstance(value, dict) and "max" in value and "range" not in value:
            others = {key: inner for key, inner in value.items() if key not in ("min", "max")}
            return others | {"range": (value.get("min", 0), value["max"])}
        if isinstance(value, list | str):
            return {"range" if isinstance(_read_range(value), list | tuple) else "description": value}
        return value

    @model_validator(mode="after")
    def _check(self) -> Self:
        low, high = self.range
        if low >= high:
            raise FieldError("must go from low to high. Write the lowest score first, as in [0, 2].", "range")
        if self.at_least is not None and not low <= self.at_least <= high:
            raise FieldError(f"is outside the range. Write a score from {low} to {high}.", "at_least")
        return self


Dimensions = Annotated[dict[Id, Dimension], BeforeValidator(_read_dimensions)]
