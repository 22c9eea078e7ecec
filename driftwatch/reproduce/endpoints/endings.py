"""Maps a server's reason for a reply's end to a `Finish`.

One table serves all APIs, since gateways pass on the reasons of the vendor behind them. Case does not matter.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from driftwatch.reproduce.endpoints.client import CallFailed
from driftwatch.reproduce.messages import Finish, Reply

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
