"""OpenAI's Responses API."""

import math
from typing import ClassVar

from driftwatch.reproduce.endpoints import openai_family as family
from driftwatch.reproduce.endpoints import wire
from driftwatch.reproduce.endpoints.client import CallFailed
from driftwatch.reproduce.endpoints.wire import Json, dig, label, tokens
from driftwatch.reproduce.exchange import Finish, Prompt, Reply, Usage


class OpenAiResponses(family.OpenAiClient):
    path = "/responses"
    settings: ClassVar = {
        "temperature": "temperature",
        "top_p": "top_p",
        "max_tokens": "max_output_tokens",
        "reasoning_effort": "reasoning.effort",
    }

    def write(self, prompt: Prompt) -> Json:
        # Unless told not to, the vendor keeps each request, and with it the buyer's private items.
        body: Json = {"model": self.model, "input": wire.plain_turns(prompt), "store": False}
        if prompt.system:
            body["instructions"] = prompt.system
        if prompt.tools:
            body["tools"] = [
                {"type": "function", **wire.described(tool), "parameters": tool.parameters, "strict": False}
                for tool in prompt.tools
            ]
        if prompt.output_schema is not None:
            body["text"] = {"format": {"type": "json_schema", **family.named_schema(prompt.output_schema)}}
        if prompt.logprobs:
            body["include"] = ["message.output_text.logprobs"]
        return body

    def read(self, payload: Json, prompt: Prompt) -> Reply:
        if payload.get("status") in ("failed", "cancelled", "queued", "in_progress"):
            raise CallFailed("passing", f"HTTP 200, but the response is '{payload['status']}'")
        self._check_echo(payload, prompt)
        output = payload["output"]
        messages = [item for item in _of_type(output, "message") if item.get("phase") != "commentary"]
        parts = [part for message in messages for part in message["content"]]
        texts = _of_type(parts, "output_text")
        refusal = "".join(part["refusal"] for part in _of_type(parts, "refusal"))
        thoughts = (
            part["text"]
            for item in _of_type(output, "reasoning", assumed=False)
            for part in item.get("content") or item.get("summary") or ()
        )
        calls = _of_type(output, "function_call", assumed=False)
        counted = payload.get("usage")
        usage = wire.usage_of(
            tokens(dig(counted, "input_tokens")),
            tokens(dig(counted, "output_tokens")),
            dig(counted, "output_tokens_details", "reasoning_tokens"),
        )
        return Reply(
            text="".join(part["text"] for part in texts) or refusal,
            reasoning=wire.joined(thoughts),
            finish="refused" if refusal else _cut_short(payload, usage, prompt) or ("tool_calls" if calls else "stop"),
            tool_calls=tuple(wire.tool_call(call["name"], call.get("arguments")) for call in calls),
            model=label(payload.get("model")),
            fingerprint=family.fingerprint(payload),
            request_id=label(payload.get("id")),
            usage=usage,
            logprob=wire.mean_logprob(token.get("logprob") for part in texts for token in part.get("logprobs") or ()),
        )

    def _check_echo(self, payload: Json, prompt: Prompt) -> None:
        """This API repeats the settings that it used, so one that it ignored can be caught."""
        for name, pinned in prompt.decode.items():
            used = dig(payload, *self.settings[name].split("."))
            numbers = isinstance(used, int | float) and isinstance(pinned, int | float)
            if used is not None and not (math.isclose(used, pinned, abs_tol=1e-6) if numbers else used == pinned):
                raise CallFailed("setting", f"{name} is pinned to {pinned}, but the reply says that {used} was used")


def _of_type(items: list[Json], wanted: str, *, assumed: bool = True) -> list[Json]:
    """`assumed` takes those that state no type as well."""
    return [item for item in items if item.get("type", wanted if assumed else None) == wanted]


def _cut_short(payload: Json, usage: Usage | None, prompt: Prompt) -> Finish | None:
    if payload.get("status") == "incomplete":
        return "filtered" if dig(payload, "incomplete_details", "reason") == "content_filter" else "truncated"
    # llama.cpp calls a reply that ran out of tokens `completed`.
    return "truncated" if usage and usage.output >= prompt.decode.get("max_tokens", math.inf) else None


CLIENT = OpenAiResponses
