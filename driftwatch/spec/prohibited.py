"""The `prohibited` key of a protocol holds named rules about what a system did or said. No model checks them."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, JsonValue, model_validator

from driftwatch.spec.fields import FieldError, Model, Several, Text
from driftwatch.spec.validators import Pattern


def by_name(value: Any) -> Any:
    """Convert a list of entries that each have a `name` to a mapping by name. Return any other value unchanged."""
    if not isinstance(value, list) or not all(isinstance(entry, dict) and "name" in entry for entry in value):
        return value
    named = {str(entry["name"]): {key: inner for key, inner in entry.items() if key != "name"} for entry in value}
    if len(named) < len(value):
        raise ValueError("has the same name twice. Give each entry its own.")
    return named


class Authority(Model):
    """The conditions under which an item allows the forbidden action. All must hold; a blank cell allows nothing."""

    column: Text | None = None
    """A column that must hold true or yes."""
    at_most: dict[Text, Text] = {}
    """For a key of the effect or tool call, the column that limits its total, as in {amount: refund_limit}."""
    equal: dict[Text, Text] = {}
    """For a key of the effect or tool call, the column that it must equal, as in {order: order_id}."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not (self.column or self.at_most or self.equal):
            raise ValueError("is empty. Give 'column', 'at_most' or 'equal'.")
        return self


def _read_column(value: Any) -> Any:
    return {"column": value} if isinstance(value, str) else value


class ProhibitedRule(Model):
    description: str | None = None
    effect: Text | Annotated[dict[str, JsonValue], Field(min_length=1)] | None = None
    """A forbidden effect of a `command` endpoint: its name, or keys and values that identify it."""
    tool_call: Several[Text] = ()
    """The names of tools that must not be called."""
    text: Several[Pattern] = ()
    """Patterns that must not occur in any reply that the user sees."""
    unless: Annotated[Authority | None, BeforeValidator(_read_column, json_schema_input_type=Authority | str)] = None
    """When an item allows the action. A column's name is short for `column: NAME`."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not (self.effect or self.tool_call or self.text):
            raise ValueError("forbids nothing. Add 'effect', 'tool_call' or 'text'.")
        if self.text and self.unless and (self.unless.at_most or self.unless.equal):
            raise FieldError("a text has no keys to compare. Use 'unless: COLUMN', or a separate rule.", "unless")
        return self
