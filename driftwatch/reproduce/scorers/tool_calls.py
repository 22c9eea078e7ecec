"""The `tool_calls` scorer: the reply makes the expected tool calls."""

import re
from collections.abc import Sequence
from typing import Any

from driftwatch.reproduce.items import Item
from driftwatch.reproduce.messages import Reply
from driftwatch.reproduce.scorers.common.argument_defaults import with_defaults
from driftwatch.reproduce.scorers.common.json_matching import canonical_text, json_matches
from driftwatch.reproduce.scorers.common.scorer import Grade, TypedScorer, pass_or_fail
from driftwatch.reproduce.suites.cells import as_structure
from driftwatch.reproduce.suites.item_reader import RequiredColumns
from driftwatch.spec.scoring import ToolCallsScoring


class _Anything:
    def __eq__(self, other: object) -> bool:
        return True


_ANY = _Anything()


def _expected_calls(expected: Any) -> list[dict[str, Any]]:
    """Parse the expected calls. A name alone stands for a call with any arguments, and `[]` for no call."""
    calls = []
    for written in expected if isinstance(expected, list) else [expected]:
        call = written.get("function", written) if isinstance(written, dict) else {"name": written}
        name = call.get("name") if isinstance(call, dict) else None
        if not isinstance(name, str) or not re.fullmatch(r"[\w.-]+", name) or call.keys() - {"name", "arguments"}:
            raise ValueError('its answer is no list of calls. Write [{"name": "refund", "arguments": {"order": 7}}].')
        calls.append({key: as_structure(value) for key, value in call.items()})
    return calls


def _pair_off(expected: Sequence[Any], found: Sequence[Any], subset: bool) -> bool:
    """Return whether expected and found values can be matched one to one, in any order."""
    owners: dict[int, int] = {}

    def place(wanted: int, tried: set[int]) -> bool:
        for position, value in enumerate(found):
            if position not in tried and json_matches(expected[wanted], value, subset):
                tried.add(position)
                if position not in owners or place(owners[position], tried):
                    owners[position] = wanted
                    return True
        return False

    return len(expected) == len(found) and all(place(wanted, set()) for wanted in range(len(expected)))


class ToolCallsScorer(TypedScorer[ToolCallsScoring]):
    def required_columns(self) -> RequiredColumns:
        return RequiredColumns("structure")

    def check(self, item: Item) -> None:
        offered = [tool.name for tool in self.protocol.prompt.tools]
        for call in _expected_calls(item.expected):
            if offered and call["name"] not in offered:
                raise ValueError(f"the expected tool '{call['name']}' is not offered. Add it to prompt.tools.")

    def grade(self, item: Item, reply: Reply) -> Grade:
        subset = self.settings.match == "subset"
        expected = [{"arguments": _ANY} | call for call in _expected_calls(item.expected)]
        made = [{"name": call.name, "arguments": call.arguments} for call in reply.tool_calls]
        if not made and not reply.text.strip():
            return pass_or_fail(False, detail="the reply is empty")
        # An argument that is left out has its default. Under `subset`, one that is not expected may have any value.
        made, expected = self._with_defaults(made), expected if subset else self._with_defaults(expected)
        if self.settings.ordered:
            return pass_or_fail(json_matches(expected, made, subset), canonical_text(made))
        return pass_or_fail(_pair_off(expected, made, subset), canonical_text(sorted(made, key=canonical_text)))

    def _with_defaults(self, calls: list[dict[str, Any]]) -> list[dict[str, Any]]:
        schemas = {tool.name: tool.parameters for tool in self.protocol.prompt.tools}
        return [call | {"arguments": with_defaults(call["arguments"], schemas.get(call["name"], {}))} for call in calls]


SCORER = ToolCallsScorer
