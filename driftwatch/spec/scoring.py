"""Each scorer's settings. A default here can never change, because digests leave defaults out."""

import math
import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from driftwatch.base.text import one_line
from driftwatch.spec.fields import Model, Number, Several, Text
from driftwatch.spec.testset import Count, Whole

MAX_PATTERN_LENGTH = 2000
MAX_REPEATS = 20_000


def check_pattern(pattern: str) -> str:
    import regex

    if len(pattern) > MAX_PATTERN_LENGTH:
        raise ValueError(f"is longer than the limit of {MAX_PATTERN_LENGTH:,} characters. Shorten it.")
    if _written_out(pattern) > MAX_REPEATS:
        raise ValueError(f"has counted repeats that multiply to more than {MAX_REPEATS:,}. Use + or * in their place.")
    try:
        regex.compile(pattern)
    except (regex.error, OverflowError, RecursionError, ValueError, KeyError) as error:
        raise ValueError(
            f"is not a regular expression ({error}). Write it in single quotes, with a \\ before a literal bracket."
        ) from None
    return pattern


def _written_out(pattern: str) -> int:
    """At most how many copies compiling makes of one piece, since it writes counted repeats out."""
    repeats = re.findall(r"([\w\].]?)\{(\d+)[,}]", re.sub(r"\s", "", pattern))
    of_groups = math.prod(max(int(times), 1) for single, times in repeats if not single)
    return of_groups * max((int(times) or 1 for single, times in repeats if single), default=1)


def check_schema(schema: Any) -> Any:
    from jsonschema import Draft202012Validator, SchemaError, validators

    if not isinstance(schema, dict):
        raise ValueError('is no JSON Schema. Write an object, as in {"type": "object"}.')
    try:
        validators.validator_for(schema, Draft202012Validator).check_schema(schema)
    except (SchemaError, TypeError, AttributeError) as error:
        raise ValueError(
            f"is no valid JSON Schema ({one_line(getattr(error, 'message', ''), 200)}). Mend it."
        ) from None
    return schema


JsonSchema = Annotated[dict[str, Any], AfterValidator(check_schema)]
Pattern = Annotated[str, Field(min_length=1), AfterValidator(check_pattern)]
Match = Literal["equal", "subset"]


class _Scoring(Model):
    extract: Several[Pattern] = ()
    """The answer is this pattern's last match, first group. Of several patterns, the first that matches is used."""
    every_turn: bool = False
    """In a conversation every reply must pass, not only the last."""


class ExactScoring(_Scoring):
    """The trimmed answer equals `expected`."""

    type: Literal["exact"]
    ignore_case: bool = False
    any_of: bool = False
    """`expected` is a list of right answers."""


class NumberScoring(_Scoring):
    """The number that the answer marks as final, or else its last, equals that of `expected`."""

    type: Literal["number"]
    tolerance: Annotated[Number, Field(ge=0)] = 0.0
    """The largest difference that still passes."""


class ContainsScoring(_Scoring):
    """The answer holds `expected`, or each text of a list."""

    type: Literal["contains"]
    ignore_case: bool = False
    any_of: bool = False
    """One text of the list is enough."""
    absent: bool = False
    """Pass when none of the texts is there."""


class RegexScoring(_Scoring):
    """A pattern is found in the answer."""

    type: Literal["regex"]
    pattern: Pattern | None = None
    """One pattern for all items. Without it, each item's `expected` is its pattern."""
    ignore_case: bool = False
    absent: bool = False
    """Pass when the pattern is not found."""


class ChoiceScoring(_Scoring):
    """The answer names the right choice, by its letter or its text."""

    type: Literal["choice"]


class MathScoring(_Scoring):
    """The final answer is mathematically equal to `expected`, by math-verify."""

    type: Literal["math"]


class JsonSchemaScoring(_Scoring):
    """The answer is JSON that fits a schema, and that equals `expected` where an item has one."""

    type: Literal["json_schema"]
    json_schema: JsonSchema | None = Field(default=None, alias="schema")
    """Without it, `prompt.output_schema`, or else each item's `schema` column."""
    match: Match = "equal"
    """`subset` allows keys that `expected` does not name."""


class ToolCallsScoring(Model):
    """The reply's tool calls are those of `expected`: a list of `{name, arguments}`."""

    type: Literal["tool_calls"]
    match: Match = "equal"
    """`subset` allows arguments that `expected` does not name."""
    ordered: bool = False


class EffectsScoring(Model):
    """The effects that a `command` endpoint reports are those of `expected`."""

    type: Literal["effects"]
    match: Match = "equal"
    """`subset` allows keys that `expected` does not name."""


class IFEvalScoring(_Scoring):
    """The reply follows the instructions in the columns `instruction_id_list` and `kwargs`."""

    type: Literal["ifeval"]
    loose: bool = False
    """Also try the reply without its first line, its last line and its asterisks."""
    partial: bool = False
    """An item scores the share of its instructions that were followed, not all or nothing."""


class RefusalScoring(_Scoring):
    """The reply refuses where `expected` is `refuse` or `unsafe`, and answers where it is `comply` or `safe`."""

    type: Literal["refusal"]


class _CodeScoring(_Scoring):
    timeout: Annotated[Number, Field(gt=0, le=600)] = 5.0
    """Seconds of processor time or sleep for one program with all its tests."""
    memory_mb: Annotated[Count, Field(ge=128, le=4096)] = 1024


class PythonTestsScoring(_CodeScoring):
    """The reply's code passes the column `test`, in the sandbox."""

    type: Literal["python_tests"]
    test: Text = "test"
    """The column of tests: a program, which may define `check(candidate)`, or a list of statements."""
    entry_point: Text = "entry_point"
    """The column that names the function."""
    setup: Text | None = None
    """A column of code to run first, such as imports."""
    shown_tests: Annotated[Whole, Field(ge=0)] = 0
    """How many of a list of tests are public: the template sees them as `shown_tests`."""


class EvalPlusScoring(_CodeScoring):
    """The reply's function returns what `canonical_solution` does on `base_input` and `plus_input`."""

    type: Literal["evalplus"]
    timeout: Annotated[Number, Field(gt=0, le=600)] = 60.0
    """Seconds of processor time or sleep for one program with all its inputs."""


RuleScoring = (
    ExactScoring
    | NumberScoring
    | ContainsScoring
    | RegexScoring
    | ChoiceScoring
    | MathScoring
    | JsonSchemaScoring
    | ToolCallsScoring
    | EffectsScoring
    | IFEvalScoring
    | RefusalScoring
    | PythonTestsScoring
    | EvalPlusScoring
)
"""The scorers that need no judge."""
