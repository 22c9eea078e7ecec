"""Reading the JSON of servers that follow a format only roughly, and the parts that all requests share."""

import contextlib
import json
import math
from collections.abc import Iterable
from datetime import datetime
from typing import Any

from driftwatch.base.text import one_line
from driftwatch.reproduce.messages import Message, Prompt, ToolCall, ToolDefinition, Usage

Json = dict[str, Any]

MALFORMED = (LookupError, TypeError, AttributeError, ValueError, OverflowError)
"""What reading a body of the wrong shape raises."""

MAX_DEPTH = 200
EMPTY_TURN = "(empty)"

# Python's json reads NaN and Infinity, which no store or report could write again.
_decode = json.JSONDecoder(
    strict=False,
    parse_constant=lambda _: None,
    parse_float=lambda written: number if math.isfinite(number := float(written)) else None,
).decode


def loads(text: str) -> Any:
    """Raises ValueError for all that is not JSON of a sane depth."""
    try:
        value = _decode(text.removeprefix("\ufeff"))
    except RecursionError:
        raise ValueError("nested too deeply") from None
    if text.count("[") + text.count("{") > MAX_DEPTH and _is_too_deep(value):
        raise ValueError("nested too deeply")
    return value


def json_or_text(text: str) -> Any:
    try:
        return loads(text)
    except ValueError:
        return text


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH):
        groups = (held.values() if isinstance(held, dict) else held for held in level if isinstance(held, dict | list))
        if not (level := [inner for group in groups for inner in group]):
            return False
    return True


def dig(value: Any, *path: str) -> Any:
    """The value at the path, or None where a step is absent."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def label(value: Any) -> str | None:
    """A name or an id, where the server gave one."""
    return one_line(value, 300) or None if isinstance(value, str) else None


def tokens(value: Any) -> int:
    return int(value) if isinstance(value, int | float) and 0 < value < 1e9 else 0


def usage_of(sent: int, generated: int, reasoning: Any = None, cached: Any = None) -> Usage | None:
    """None where the server counted nothing."""
    return Usage(sent, generated, tokens(reasoning), min(tokens(cached), sent)) if sent or generated else None


def moment(value: Any) -> int | None:
    """A time stamp in seconds since 1970, from seconds, milliseconds or RFC 3339."""
    if isinstance(value, str):
        with contextlib.suppress(ValueError):
            return int(datetime.fromisoformat(value).timestamp())
    if not isinstance(value, int | float) or not 0 < value < 1e14:
        return None
    return int(value if value < 1e11 else value / 1000)


def tool_call(name: Any, arguments: Any) -> ToolCall:
    if isinstance(arguments, str):
        return ToolCall(str(name), arguments_in(arguments))
    return ToolCall(str(name), {} if arguments is None else arguments)


def arguments_in(text: str) -> Any:
    return json_or_text(text) if text.strip() else {}


def mean_logprob(values: Iterable[Any]) -> float | None:
    numbers = [value for value in values if isinstance(value, int | float)]
    return sum(numbers) / len(numbers) if numbers else None


def joined(texts: Iterable[str]) -> str | None:
    return "\n".join(filter(None, texts)) or None


def turns(prompt: Prompt) -> tuple[Message, ...]:
    """The messages for a chat API, which takes the completion form as one from the user."""
    return prompt.messages if prompt.completion is None else (Message("user", prompt.completion),)


def filled_turns(prompt: Prompt) -> list[Message]:
    """For the APIs that reject a turn without text, such as an earlier refusal."""
    return [turn if turn.content.strip() else Message(turn.role, EMPTY_TURN) for turn in turns(prompt)]


def plain_turns(prompt: Prompt) -> list[Json]:
    return [{"role": message.role, "content": message.content} for message in turns(prompt)]


def described(tool: ToolDefinition) -> Json:
    return {"name": tool.name} | ({"description": tool.description} if tool.description else {})


def neutral_request(prompt: Prompt, item: str) -> Json:
    """A request in driftwatch's own words, for the endpoints that are no vendor's API."""
    messages = plain_turns(prompt)
    return {
        "id": item,
        "input": messages[-1]["content"],
        "system": prompt.system,
        "messages": messages,
        "decode": dict(prompt.decode),
        "tools": [described(tool) | {"parameters": tool.parameters} for tool in prompt.tools],
        "output_schema": prompt.output_schema,
    }
