"""The request fields that Claude's releases need, at Anthropic and on Bedrock."""

import re
from collections.abc import Mapping
from typing import Any

from driftwatch.base.errors import InputError
from driftwatch.base.json_object import Json

SAMPLING = ("temperature", "top_p", "top_k")
SMALLEST_LIMIT = 4096
"""The `max_tokens` that every release allows."""

_ROOM_TO_THINK = 32_000
"""The `max_tokens` that every release that can think allows."""
_FIRST_TO_THINK = (3, 7)
_FIRST_ADAPTIVE = (4, 6)
_NEWEST = (99, 0)
_NAME = re.compile(r"claude-(?:[a-z]+-)?(?:v?(\d)(?:[-.](\d{1,2}))?(?!\d)|latest|preview)")


def release(model: str) -> tuple[int, int] | None:
    """Return Claude's version in a name such as claude-3-5-haiku or us.anthropic.claude-opus-4-6-v1, or None."""
    if not (found := _NAME.search(model.lower())):
        return None
    return (int(found[1]), int(found[2] or 0)) if found[1] else _NEWEST


def thinking(model: str, decode: Mapping[str, Any], *, may_adapt: bool) -> Json | None:
    """Return the `thinking` field for the settings. A name that is not Claude's is taken for a current release."""
    budget, effort = decode.get("thinking_budget"), decode.get("reasoning_effort")
    if budget:
        return {"type": "enabled", "budget_tokens": budget}
    if budget == 0 or effort == "none":
        return {"type": "disabled"}
    # Thinking rules out these settings, while an effort by itself does not.
    samples = decode.get("temperature", 1) != 1 or decode.get("top_p", 1) < 0.95 or "top_k" in decode
    adapts = may_adapt and (release(model) or _NEWEST) >= _FIRST_ADAPTIVE
    return {"type": "adaptive"} if effort and adapts and not samples else None


def is_only_thinking(name: str, value: Any) -> bool:
    """Whether a pinned setting is sent through the `thinking` field alone."""
    return name == "thinking_budget" or (name, value) == ("reasoning_effort", "none")


def max_tokens(model: str, decode: Mapping[str, Any], where: str) -> int:
    """Return the pinned limit, or else one with room to think. Raises InputError if a pinned one leaves no room."""
    budget: int = decode.get("thinking_budget", 0)
    if (pinned := decode.get("max_tokens")) is None:
        can_think = (release(model) or _NEWEST) >= _FIRST_TO_THINK
        return max(_ROOM_TO_THINK if can_think else 0, budget + SMALLEST_LIMIT)
    if pinned <= budget:
        problem = f"the protocol's max_tokens of {pinned:,} must be more than its thinking_budget of {budget:,}"
        fix = f"Raise max_tokens to {budget + SMALLEST_LIMIT:,}, or lower the budget."
        raise InputError(problem, where=where, fix=fix)
    return int(pinned)
