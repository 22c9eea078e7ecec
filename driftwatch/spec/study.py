"""A study file lists the runs to compare, and the margin and error rate to judge them by."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from driftwatch.spec.fields import Count, FieldError, Id, Model, Number, Points, Several, Text
from driftwatch.spec.scaffolds import Direct, Scaffolding

MAX_CELLS = 2000
AS_WRITTEN, OPEN_ENDED = "as_written", "open_ended"

_FORMATS = {"multiplechoice": AS_WRITTEN, "mc": AS_WRITTEN, "mcq": AS_WRITTEN, "choice": AS_WRITTEN}
_FORMATS |= {"aswritten": AS_WRITTEN, "openended": OPEN_ENDED, "open": OPEN_ENDED, "oe": OPEN_ENDED}


def format_named(value: Any) -> Any:
    return _FORMATS.get(re.sub(r"[\s_-]", "", value).casefold(), value) if isinstance(value, str) else value


QuestionFormat = Annotated[Literal["as_written", "open_ended"], BeforeValidator(format_named)]
Names = Annotated[Several[Text], Field(min_length=1)]


class Study(Model):
    """A grid of runs: every endpoint under every scaffold, protocol and format."""

    id: Id
    description: str | None = None
    endpoints: Names
    protocols: Names
    scaffolds: Annotated[Several[Scaffolding], Field(min_length=1)] = (Direct(),)
    """The scaffolds to run. Each is compared with `direct`, or with the first if `direct` is not listed."""
    formats: Annotated[Several[QuestionFormat], Field(min_length=1)] = ("as_written",)
    """`open_ended` asks the multiple-choice protocols without their choices."""
    trials: Annotated[Count, Field(le=1000)] = 1
    margin: Points = 2.0
    """A difference of at most this many points counts as equivalent."""
    alpha: Annotated[Number, Field(gt=0, lt=0.5)] = 0.05
    """The false-positive rate of each statistical test."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        levels = {"endpoints": self.endpoints, "protocols": self.protocols, "formats": self.formats}
        cells = 1
        for key, names in (levels | {"scaffolds": tuple(scaffold.type for scaffold in self.scaffolds)}).items():
            cells *= len(names)
            if cells > MAX_CELLS:
                raise FieldError(f"makes more than the limit of {MAX_CELLS:,} cells. Split the study.", key)
            for index, name in enumerate(names):
                if name in names[:index]:
                    raise FieldError(f"'{name}' is named twice. Remove one.", key, index)
        return self
