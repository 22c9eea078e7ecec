"""Parses a stored reply again from its raw body, by today's rules for its answer, its ending and its time stamp."""

from dataclasses import replace
from typing import Any

from driftwatch.base.text import texts_in
from driftwatch.reproduce.endpoints import wire
from driftwatch.reproduce.endpoints.client import CallFailed, normalize_reply
from driftwatch.reproduce.endpoints.endings import with_finish
from driftwatch.reproduce.messages import Reply
from driftwatch.reproduce.records import Execution

_ENDING_KEYS = ("finish_reason", "finishReason", "stop_reason", "stopReason")


def reparse_execution(call: Execution) -> Execution:
    """Return the execution with its reply parsed again and its bodies dropped. A pruned one keeps its reply."""
    reply, raw, call = call.reply, call.raw, replace(call, raw=None, request="")
    if reply is None or not raw:
        return call
    body = wire.json_or_text(raw)
    reply = _with_whole_answer(reply, body)
    if not isinstance(body, dict):
        return replace(call, reply=reply)
    reply = replace(reply, created=reply.created or wire.as_timestamp(body.get("created") or body.get("created_at")))
    first = next(
        (body[key][0] for key in ("choices", "candidates") if isinstance(body.get(key), list) and body[key]), body
    )
    key = next((key for key in _ENDING_KEYS if isinstance(first, dict) and key in first), None)
    try:
        return replace(call, reply=with_finish(reply, first[key]) if key and reply.finish == "stop" else reply)
    except CallFailed as failure:
        return replace(call, reply=None, error=failure.message)


def _with_whole_answer(reply: Reply, body: Any) -> Reply:
    """Redo the split of inline reasoning, where today's rules give another answer."""
    if thought := reply.reasoning:
        sources = (text for text in texts_in(body) if text != thought and thought in text and text.endswith(reply.text))
        if source := next(sources, None):
            # Reasoning that never seemed to end was taken for a cut.
            was_cut = reply.finish == "truncated" and not reply.text
            again = normalize_reply(
                replace(reply, text=source, reasoning=None, finish="stop" if was_cut else reply.finish)
            )
            if again.text != normalize_reply(reply).text:
                return again
    return reply
