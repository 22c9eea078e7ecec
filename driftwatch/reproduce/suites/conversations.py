"""Reads an item's input, which may be a conversation of several turns."""

import re
from typing import Any

from driftwatch.reproduce.items import Item
from driftwatch.reproduce.suites.cells import as_structure, as_text, is_blank

_ROLES = ("system", "user", "assistant")
_TOOL_KEY = re.compile(r"(?:tool|function)[_-]?(?:call|use|result|response|invocation)|_call$", re.IGNORECASE)


def set_input(item: Item, cell: Any, follow_ups: Any) -> None:
    """Set the item's input, history and follow-ups. `cell` is a text, a list of turns, or a list of messages."""
    parsed = as_structure(cell) if isinstance(cell, str) and cell.startswith("[") else cell
    if _has_tool_calls(parsed):
        raise ValueError(
            "its conversation holds tool calls or their results, which cannot be sent. "
            "Write them into the messages' text, or end the conversation before the first call."
        )
    if _are_messages(parsed):
        _fill_from_messages(item, [(str(message["role"]).lower(), _turn(message["content"])) for message in parsed])
    elif isinstance(cell, list) and cell and all(isinstance(turn, str) for turn in cell):
        item.input, item.follow_ups = _turn(cell[0]), tuple(map(_turn, cell[1:]))
    else:
        item.input = as_text(cell)
    if not is_blank(follow_ups):
        later = as_structure(follow_ups)
        item.follow_ups += tuple(map(_turn, later if isinstance(later, list) else [later]))


def _are_messages(value: Any) -> bool:
    if not value or not isinstance(value, list):
        return False
    return all(isinstance(message, dict) and {"role", "content"} <= message.keys() for message in value)


def _has_tool_calls(value: Any) -> bool:
    messages = [entry for entry in value if isinstance(entry, dict)] if isinstance(value, list) else []
    if not any(str(message.get("role")).lower() == "user" for message in messages):
        return False
    lists = [
        inner for message in messages for inner in map(message.get, ("content", "parts")) if isinstance(inner, list)
    ]
    return any(map(_is_tool_part, [*messages, *(part for parts in lists for part in parts if isinstance(part, dict))]))


def _is_tool_part(part: dict[str, Any]) -> bool:
    """Return whether a message, or a part of one, is a tool call or a tool's result in any API's format."""
    names = [str(part.get("type")), *(key for key, value in part.items() if value)]
    return str(part.get("role")).lower() in ("tool", "function") or any(map(_TOOL_KEY.search, names))


def _turn(content: Any) -> str:
    if is_blank(content) or isinstance(content, list | dict):
        raise ValueError("one of its messages is blank or is not text. Give each message a text.")
    return as_text(content)


def _fill_from_messages(item: Item, messages: list[tuple[str, str]]) -> None:
    roles = [role for role, _ in messages]
    if unknown := [role for role in roles if role not in _ROLES]:
        raise ValueError(f"a message has the role '{unknown[0]}'. Use one of: {', '.join(_ROLES)}.")
    if roles[-1] != "user":
        raise ValueError("its conversation does not end with the user. Move the last reply to 'expected'.")
    if "system" in roles[1:]:
        raise ValueError("a system message stands inside its conversation. Put it first.")
    # The user's messages after the last written reply are each answered by the model.
    start = max((position for position, role in enumerate(roles, 1) if role != "user"), default=0)
    item.history, item.input = tuple(messages[:start]), messages[start][1]
    item.follow_ups = tuple(text for _, text in messages[start + 1 :])
