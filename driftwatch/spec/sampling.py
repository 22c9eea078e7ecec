"""The `attempts` key of a protocol. Digests leave defaults out, so a default here can never change."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from driftwatch.spec.fields import Count, FieldError, Model, Text

MAX_SAMPLES = 1000


class Attempts(Model):
    samples: Annotated[Count, Field(le=MAX_SAMPLES)] = 1
    """The number of replies for each item in one trial."""
    aggregation: Literal["mean", "pass@k", "pass^k", "majority", "best_of"] = "mean"
    """How an item's samples combine into its score. `pass@5` is short for `pass@k` with `k: 5`."""
    k: Count | None = None
    """The k of `pass@k` and `pass^k`. By default, the number of samples."""
    selector: Literal["judge", "visible_tests", "logprob"] | None = None
    """How `best_of` picks one reply, without seeing the expected answer."""
    judge: Text | None = None
    """The endpoint that picks the reply, for `selector: judge`. It needs `judge: true` in driftwatch.yaml."""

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
            raise FieldError("best_of must say how it picks. Choose judge, visible_tests or logprob.", "selector")
        if self.selector and self.aggregation != "best_of":
            raise FieldError("only best_of has a selector. Remove it, or use 'aggregation: best_of'.", "selector")
        if (self.selector == "judge") != bool(self.judge):
            raise FieldError("'selector: judge' and 'judge: ENDPOINT' go together. Give both, or neither.", "judge")
        return self

    @property
    def effective_k(self) -> int:
        return self.k or self.samples
