"""Scorers of structured results: JSON replies, tool calls and a system's effects."""

import json
import re
from collections.abc import Sequence
from typing import Any, NoReturn

from driftwatch.base.text import one_line
from driftwatch.reproduce.items import Item
from driftwatch.reproduce.messages import Reply
from driftwatch.reproduce.scorers.checker_client import check_apart
from driftwatch.reproduce.scorers.defaults import with_defaults
from driftwatch.reproduce.scorers.fenced_blocks import unfenced
from driftwatch.reproduce.scorers.grade import Grade, TextScorer, TypedScorer, verdict
from driftwatch.reproduce.scorers.typography import as_seen
from driftwatch.reproduce.suites.cells import as_data, as_structure
from driftwatch.reproduce.suites.item_reader import RequiredColumns
from driftwatch.spec.digest import one_spelling
from driftwatch.spec.scoring import EffectsScoring, JsonSchemaScoring, ToolCallsScoring, check_schema


def matches(expected: Any, found: Any, subset: bool) -> bool:
    """As JSON has it: 1 equals 1.0, but not true."""
    if isinstance(expected, dict) and isinstance(found, dict):
        has_keys = expected.keys() <= found.keys() if subset else expected.keys() == found.keys()
        return has_keys and all(matches(value, found[key], subset) for key, value in expected.items())
    if isinstance(expected, list) and isinstance(found, list | tuple):
        return len(expected) == len(found) and all(matches(*pair, subset) for pair in zip(expected, found, strict=True))
    if isinstance(expected, str) and isinstance(found, str):
        return as_seen(expected) == as_seen(found)
    return isinstance(expected, bool) == isinstance(found, bool) and bool(expected == found)


def _pair_off(expected: Sequence[Any], found: Sequence[Any], subset: bool) -> bool:
    """Whether each expected value can have a found one to itself, in any order."""
    owners: dict[int, int] = {}

    def place(wanted: int, tried: set[int]) -> bool:
        for position, value in enumerate(found):
            if position not in tried and matches(expected[wanted], value, subset):
                tried.add(position)
                if position not in owners or place(owners[position], tried):
                    owners[position] = wanted
                    return True
        return False

    return len(expected) == len(found) and all(place(wanted, set()) for wanted in range(len(expected)))


def _spelled(value: Any) -> str:
    return json.dumps(one_spelling(value), sort_keys=True, ensure_ascii=False)


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")


class JsonSchemaScorer(TextScorer[JsonSchemaScoring]):
    slow = True

    @property
    def _shared(self) -> dict[str, Any] | None:
        own = self.settings.json_schema
        return self.protocol.prompt.output_schema if own is None else own

    def needs(self) -> RequiredColumns:
        return RequiredColumns(
            "structure", expected_is_optional=True, hidden={"schema": "schema"} if self._shared is None else {}
        )

    def check(self, item: Item) -> None:
        if item.hidden:
            try:
                check_schema(item.hidden["schema"])
            except ValueError as error:
                raise ValueError(f"its schema {error}") from None

    def grade_text(self, item: Item, text: str) -> Grade:
        try:
            value = as_data(json.loads(unfenced(text), parse_constant=_refuse_constant))
        except (ValueError, RecursionError) as error:
            return verdict(False, detail=f"the reply is not JSON ({one_line(str(error), 100)})")
        result = check_apart("schema", item.hidden["schema"] if item.hidden else self._shared, value)
        if isinstance(result, Grade):
            return result
        if result["fault"]:
            return verdict(False, _spelled(value), one_line(result["fault"], 300))
        # A cell that holds no list or object was read as text.
        found = _spelled(value) if isinstance(item.expected, str) and not isinstance(value, str) else value
        if item.expected is None or matches(item.expected, found, self.settings.match == "subset"):
            return verdict(True, _spelled(value))
        return verdict(False, _spelled(value), "it fits the schema, but is not the expected value")


def _expected_calls(expected: Any) -> list[dict[str, Any]]:
    """A name alone stands for a call with any arguments, and `[]` for no call."""
    calls = []
    for written in expected if isinstance(expected, list) else [expected]:
        call = written.get("function", written) if isinstance(written, dict) else {"name": written}
        name = call.get("name") if isinstance(call, dict) else None
        if not isinstance(name, str) or not re.fullmatch(r"[\w.-]+", name) or call.keys() - {"name", "arguments"}:
            raise ValueError('its answer is no list of calls. Write [{"name": "refund", "arguments": {"order": 7}}].')
        calls.append({key: as_structure(value) for key, value in call.items()})
    return calls


class ToolCallsScorer(TypedScorer[ToolCallsScoring]):
    def needs(self) -> RequiredColumns:
        return RequiredColumns("structure")

    def check(self, item: Item) -> None:
        offered = [tool.name for tool in self.protocol.prompt.tools]
        for call in _expected_calls(item.expected):
            if offered and call["name"] not in offered:
                raise ValueError(
                    f"it expects a call of '{call['name']}', which is not offered. Add it to prompt.tools."
                )

    def grade(self, item: Item, reply: Reply) -> Grade:
        subset = self.settings.match == "subset"
        expected = [{"arguments": _ANY} | call for call in _expected_calls(item.expected)]
        made = [{"name": call.name, "arguments": call.arguments} for call in reply.tool_calls]
        if not made and not reply.text.strip():
            return verdict(False, detail="the reply is empty")
        # An argument that is left out has its default. Under `subset`, one that is not expected may have any value.
        made, expected = self._completed(made), expected if subset else self._completed(expected)
        if self.settings.ordered:
            return verdict(matches(expected, made, subset), _spelled(made))
        return verdict(_pair_off(expected, made, subset), _spelled(sorted(made, key=_spelled)))

    def _completed(self, calls: list[dict[str, Any]]) -> list[dict[str, Any]]:
        schemas = {tool.name: tool.parameters for tool in self.protocol.prompt.tools}
        return [call | {"arguments": with_defaults(call["arguments"], schemas.get(call["name"], {}))} for call in calls]


class _Anything:
    def __eq__(self, other: object) -> bool:
        return True


_ANY = _Anything()


class EffectsScorer(TypedScorer[EffectsScoring]):
    def needs(self) -> RequiredColumns:
        return RequiredColumns("structure")

    def check(self, item: Item) -> None:
        if not isinstance(item.expected, list | dict):
            raise ValueError('its answer is no JSON list or object. Write the effects, as in {"refunded": 20} or [].')

    def grade(self, item: Item, reply: Reply) -> Grade:
        if reply.effects is None:
            return Grade("unjudgeable", 0.0, detail="the endpoint reported no effects")
        return verdict(matches(item.expected, reply.effects, self.settings.match == "subset"), _spelled(reply.effects))
