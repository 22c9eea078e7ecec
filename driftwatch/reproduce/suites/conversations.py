"""Items of several turns."""

from typing import Any

from driftwatch.reproduce.items import Item
from driftwatch.reproduce.suites.cells import as_structure, as_text, is_blank

_ROLES = ("system", "user", "assistant")


def fill(item: Item, asked: Any, follow_ups: Any) -> None:
    """`asked` is a text, a list of the user's turns, or a list of `{role, content}`."""
    if isinstance(asked, str) and asked.startswith("[") and _are_messages(parsed := as_structure(asked)):
        asked = parsed
    if _are_messages(asked):
        _fill_from_messages(item, [(str(message["role"]).lower(), _turn(message["content"])) for message in asked])
    elif isinstance(asked, list) and asked and all(isinstance(turn, str) for turn in asked):
        item.input, item.follow_ups = _turn(asked[0]), tuple(map(_turn, asked[1:]))
    else:
        item.input = as_text(asked)
    if not is_blank(follow_ups):
        later = as_structure(follow_ups)
        item.follow_ups += tuple(map(_turn, later if isinstance(later, list) else [later]))


def _are_messages(value: Any) -> bool:
    if not value or not isinstance(value, list):
        return False
    return all(isinstance(message, dict) and {"role", "content"} <= message.keys() for message in value)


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
