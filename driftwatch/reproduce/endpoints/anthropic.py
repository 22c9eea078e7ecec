"""Anthropic's Messages API."""

from collections.abc import Mapping
from typing import Any, ClassVar

from driftwatch.reproduce.endpoints import wire
from driftwatch.reproduce.endpoints.client import CallFailed
from driftwatch.reproduce.endpoints.web import WebClient
from driftwatch.reproduce.endpoints.wire import Json, dig, label, tokens
from driftwatch.reproduce.exchange import Finish, Prompt, Reply

# These decide what is sent for a protocol, so none can ever change.
VERSION = "2026-10-21"
VERSION_WITH_SAMPLING = "2023-06-01"
REQUIRED_MAX_TOKENS = 4096

_SAMPLING = ("temperature", "top_p", "top_k")
_INPUT_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
_FINISHES: Mapping[str, Finish] = {
    "max_tokens": "truncated",
    "model_context_window_exceeded": "truncated",
    "pause_turn": "truncated",
    "refusal": "refused",
    "tool_use": "tool_calls",
}


class Anthropic(WebClient):
    default_url = "https://api.anthropic.com"
    request_id_header = "request-id"
    settings: ClassVar = {
        **{name: name for name in (*_SAMPLING, "max_tokens")},
        "stop": "stop_sequences",
        "reasoning_effort": "output_config.effort",
    }

    def full_url(self, base: str, host: str) -> str:
        return base.removesuffix("/messages").removesuffix("/v1") + "/v1/messages"

    def api_headers(self) -> dict[str, str]:
        # The SDK now sends a bearer token, and gateways built on its earlier releases read x-api-key.
        return super().api_headers() | ({"x-api-key": self.key} if self.key else {})

    def headers_for(self, body: bytes, prompt: Prompt) -> Mapping[str, str]:
        named = any(header.lower() == "anthropic-version" for header in self.headers)
        return self.headers if named else {**self.headers, "anthropic-version": self._version(prompt)}

    def identity(self, prompt: Prompt) -> dict[str, Any]:
        return super().identity(prompt) | {"api_version": self._version(prompt)}

    def _version(self, prompt: Prompt) -> str:
        """The newer version has no sampling fields at all."""
        samples = any(name in prompt.decode for name in _SAMPLING)
        return self.api_version or (VERSION_WITH_SAMPLING if samples else VERSION)

    def setting(self, name: str, value: Any) -> Mapping[str, Any]:
        if name == "thinking_budget":
            return {"thinking": wire.claude_thinking(value)}
        return super().setting(name, value)

    def write(self, prompt: Prompt) -> Json:
        if prompt.logprobs:
            raise self.cannot_send("attempts.selector: logprob")
        body: Json = {"model": self.model, "max_tokens": REQUIRED_MAX_TOKENS, "messages": wire.plain_turns(prompt)}
        if prompt.system:
            body["system"] = prompt.system
        if prompt.tools:
            body["tools"] = [wire.described(tool) | {"input_schema": tool.parameters} for tool in prompt.tools]
        if prompt.output_schema is not None:
            body["output_config"] = {"format": {"type": "json_schema", "schema": prompt.output_schema}}
        return body

    def read(self, payload: Json, prompt: Prompt) -> Reply:
        reason = str(payload.get("stop_reason"))
        if reason == "schema_enforcement_failed":
            raise CallFailed("passing", f"HTTP 200, but the reply ended with '{reason}'")
        blocks = [(block.get("type", "text"), block) for block in payload["content"]]
        counted = payload.get("usage")
        return Reply(
            text="".join(block["text"] for kind, block in blocks if kind == "text"),
            reasoning=wire.joined(block.get("thinking") for kind, block in blocks if kind == "thinking"),
            finish=_FINISHES.get(reason, "stop"),
            tool_calls=tuple(
                wire.tool_call(block["name"], block.get("input")) for kind, block in blocks if kind == "tool_use"
            ),
            model=label(payload.get("model")),
            request_id=label(payload.get("id")),
            usage=wire.usage_of(
                sum(tokens(dig(counted, name)) for name in _INPUT_COUNTS),
                tokens(dig(counted, "output_tokens")),
                dig(counted, "output_tokens_details", "thinking_tokens"),
            ),
        )


CLIENT = Anthropic
