"""The rules for where a reply's answer begins and why the reply ended. Stored replies are read by them again.

One table of reasons serves all APIs, since gateways pass on those of the vendor behind them. Case does not matter.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from driftwatch.base.text import texts_in
from driftwatch.reproduce.endpoints import wire
from driftwatch.reproduce.endpoints.client import CallFailed
from driftwatch.reproduce.messages import Finish, Reply
from driftwatch.reproduce.reasoning import split_reasoning
from driftwatch.reproduce.records import Execution

_REASONS: Mapping[Finish | None, str] = {
    "stop": "stop end_turn stop_sequence eos eos_token end done complete completed finished ok success",
    "tool_calls": "tool_calls tool_call tool_use function_call",
    "truncated": "length max_tokens max_output_tokens model_length model_context_window_exceeded pause_turn"
    " continuation truncated",
    "refused": "refusal refused",
    "filtered": "content_filter content_filtered filtered guardrail_intervened sensitive error_toxic safety recitation"
    " language blocklist prohibited_content spii escalation model_armor image_safety image_prohibited_content"
    " image_recitation",
    "malformed": "malformed malformed_model_output malformed_tool_use malformed_function_call unexpected_tool_call",
    None: "error network_error abort cancelled failed queued in_progress insufficient_system_resource server_timeout"
    " compaction schema_enforcement_failed max_messages steered reasoning_deadline_exceeded other"
    " finish_reason_unspecified malformed_response missing_thought_signature too_many_tool_calls pup_limited_disabled"
    " no_image image_other",
}

ENDINGS: Mapping[str, Finish | None] = {word: finish for finish, words in _REASONS.items() for word in words.split()}
"""The finish for each reason. None stands for a server's failure, after which the text must not be graded."""

_ENDING_KEYS = ("finish_reason", "finishReason", "stop_reason", "stopReason")


def finish_of(reason: Any) -> Finish:
    """Return the finish for a reason. Raises CallFailed for one that is a failure, or that is not known."""
    if finish := ENDINGS.get(word := str(reason).lower()):
        return finish
    unknown = "" if word in ENDINGS else ", which is no known ending"
    raise CallFailed("transient", f"the reply ended with '{str(reason)[:60]}'{unknown}")


def with_finish(reply: Reply, reason: Any) -> Reply:
    """Return the reply with its finish set. Raises CallFailed if it is empty and the server gave no reason."""
    if reason in (None, "") and not (reply.text.strip() or reply.tool_calls or reply.reasoning):
        raise CallFailed("transient", "the reply is empty, and gives no reason for its end")
    finish = finish_of(reason or "stop")
    if finish in ("stop", "tool_calls"):
        finish = "tool_calls" if reply.tool_calls else "stop"
    if finish == "stop" and str(reason).lower() == "stop_sequence" and not reply.text.strip():
        finish = "truncated"  # Our stop string fired before any answer, perhaps in reasoning that is not shown.
    return replace(reply, finish="refused" if reply.finish == "refused" else finish)


def normalize_reply(reply: Reply) -> Reply:
    """Split off inline reasoning, make the text encodable, and mark a reply that ends in its reasoning as truncated.

    It needs only the reply, and changes nothing the second time, so it can be applied to stored replies.
    """
    text, thoughts, unclosed = _without_lone_surrogates(reply.text), [reply.reasoning], False
    while (split := split_reasoning(text)).answer != text:
        text, unclosed = split.answer, split.unclosed
        thoughts.append(split.reasoning)
    reasoning = "\n".join(filter(None, thoughts)) or None
    # A stop sequence inside the reasoning ends the reply with `stop`, although the answer never began.
    has_reasoned = unclosed or (reasoning or "").strip() or (reply.usage and reply.usage.reasoning)
    has_answered = text.strip() or reply.tool_calls or reply.effects is not None
    finish = "truncated" if reply.finish == "stop" and has_reasoned and not has_answered else reply.finish
    if (text, reasoning, finish) == (reply.text, reply.reasoning, reply.finish):
        return reply
    return replace(reply, text=text, reasoning=reasoning, finish=finish)


def _without_lone_surrogates(text: str) -> str:
    """Replace the half of a surrogate pair that a reply cut inside an emoji ends in."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text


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
    choices = body.get("choices") or body.get("candidates")
    first = choices[0] if choices and isinstance(choices, list) else body
    key = next((key for key in _ENDING_KEYS if isinstance(first, dict) and key in first), None)
    try:
        return replace(call, reply=with_finish(reply, first[key]) if key and reply.finish == "stop" else reply)
    except CallFailed as failure:
        return replace(call, reply=None, error=failure.message)


def _with_whole_answer(reply: Reply, body: Any) -> Reply:
    """Redo the split of inline reasoning, where today's rules give another answer."""
    if not (thought := reply.reasoning):
        return reply
    sources = (text for text in texts_in(body) if text != thought and thought in text and text.endswith(reply.text))
    if not (source := next(sources, None)):
        return reply
    was_cut = reply.finish == "truncated" and not reply.text  # Reasoning that never seemed to end was taken for a cut.
    again = normalize_reply(replace(reply, text=source, reasoning=None, finish="stop" if was_cut else reply.finish))
    return again if again.text != normalize_reply(reply).text else reply
