"""Reads a stored reply's ending and time stamp again from its raw body, by today's rules."""

from dataclasses import replace
from typing import Any

from driftwatch.reproduce.endpoints import wire
from driftwatch.reproduce.endpoints.client import CallFailed
from driftwatch.reproduce.endpoints.endings import ended
from driftwatch.reproduce.records import Execution

_ENDING_KEYS = ("finish_reason", "finishReason", "stop_reason", "stopReason")


def read_again(call: Execution) -> Execution:
    """For a call to an HTTP API. One whose raw body has been pruned stays as it is."""
    body: Any = wire.json_or_text(call.raw) if call.reply and call.raw else None
    if not (call.reply and isinstance(body, dict)):
        return call
    reply = replace(
        call.reply, created=call.reply.created or wire.moment(body.get("created") or body.get("created_at"))
    )
    first = next(iter(body.get("choices") or body.get("candidates") or ()), body)
    key = next((key for key in _ENDING_KEYS if isinstance(first, dict) and key in first), None)
    try:
        if key and reply.finish == "stop":
            reply = ended(reply, first[key])
    except CallFailed as failure:
        return replace(call, reply=None, error=failure.message)
    return replace(call, reply=reply, raw=None, request="")
