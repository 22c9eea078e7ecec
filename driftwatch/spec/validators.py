"""Field types for the regular expressions and JSON Schemas that a protocol holds."""

import math
import re
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from driftwatch.base.text import one_line

MAX_PATTERN_LENGTH = 2000
MAX_REPEATS = 20_000


def check_pattern(pattern: str) -> str:
    import regex

    if len(pattern) > MAX_PATTERN_LENGTH:
        raise ValueError(f"is longer than the limit of {MAX_PATTERN_LENGTH:,} characters. Shorten it.")
    if _expanded_repeats(pattern) > MAX_REPEATS:
        raise ValueError(f"has counted repeats that multiply to more than {MAX_REPEATS:,}. Use + or * in their place.")
    try:
        regex.compile(pattern)
    except (regex.error, OverflowError, RecursionError, ValueError, KeyError) as error:
        fix = "Write it in single quotes, with a \\ before a literal bracket."
        raise ValueError(f"is not a regular expression ({error}). {fix}") from None
    return pattern


def _expanded_repeats(pattern: str) -> int:
    """Return an upper bound on the copies of one piece that compiling makes, since it expands counted repeats."""
    repeats = re.findall(r"([\w\].]?)\{(\d+)[,}]", re.sub(r"\s", "", pattern))
    of_groups = math.prod(max(int(times), 1) for single, times in repeats if not single)
    return of_groups * max((int(times) or 1 for single, times in repeats if single), default=1)


def check_schema(schema: Any) -> Any:
    from jsonschema import Draft202012Validator, SchemaError, validators

    if not isinstance(schema, dict):
        raise ValueError('is not a JSON Schema. Write an object, as in {"type": "object"}.')
    try:
        validators.validator_for(schema, Draft202012Validator).check_schema(schema)
    except (SchemaError, TypeError, AttributeError) as error:
        reason = one_line(getattr(error, "message", ""), 200)
        raise ValueError(f"is not a valid JSON Schema ({reason}). Correct it.") from None
    return schema


JsonSchema = Annotated[dict[str, Any], AfterValidator(check_schema)]
Pattern = Annotated[str, Field(min_length=1), AfterValidator(check_pattern)]
