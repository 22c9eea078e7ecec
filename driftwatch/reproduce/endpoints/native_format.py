"""Reads a reply in driftwatch's own format, which a command prints and a replay's row holds."""

import json
from typing import Any

from driftwatch.base.json_object import Json
from driftwatch.reproduce.confidence import read_confidence
from driftwatch.reproduce.endpoints import wire
from driftwatch.reproduce.endpoints.client import normalize_reply
from driftwatch.reproduce.endpoints.endings import finish_of
from driftwatch.reproduce.endpoints.wire import as_label, as_token_count, dig
from driftwatch.reproduce.messages import Reply


def read_reply(row: Json, output: Any) -> Reply:
    """Return the reply in a row. Raises one of `MALFORMED` for bad tool calls, and CallFailed for a bad ending."""
    functions = [call.get("function", call) for call in row.get("tool_calls") or ()]
    calls = tuple(wire.tool_call(function["name"], function.get("arguments")) for function in functions)
    usage, finish = row.get("usage"), finish_of(row.get("finish_reason") or "stop")
    reply = Reply(
        text=output if isinstance(output, str) else "" if output is None else json.dumps(output, ensure_ascii=False),
        reasoning=row["reasoning"] if isinstance(row.get("reasoning"), str) else None,
        finish=finish if finish not in ("stop", "tool_calls") else "tool_calls" if calls else "stop",
        tool_calls=calls,
        effects=row.get("effects"),
        model=as_label(row.get("model")),
        usage=wire.usage_of(as_token_count(dig(usage, "input_tokens")), as_token_count(dig(usage, "output_tokens"))),
        logprob=wire.mean_logprob([row.get("logprob")]),
        confidence=read_confidence(row["confidence"]) if "confidence" in row else None,
    )
    return normalize_reply(reply)


def holds_reply(row: Json, output: Any) -> bool:
    """Whether the row has an output, a tool call or effects."""
    return output is not None or bool(row.get("tool_calls")) or row.get("effects") is not None
