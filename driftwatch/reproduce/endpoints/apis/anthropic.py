"""Anthropic's Messages API, at Anthropic and on Vertex."""

import re
from collections.abc import Mapping
from typing import Any, ClassVar
from urllib.parse import quote

from driftwatch.reproduce.endpoints import wire
from driftwatch.reproduce.endpoints.client import CallFailed, CallId, CallResult
from driftwatch.reproduce.endpoints.endings import ended
from driftwatch.reproduce.endpoints.http import api_errors, claude, rejections
from driftwatch.reproduce.endpoints.http.base_client import HttpModelClient
from driftwatch.reproduce.endpoints.http.credentials import Credentials, is_access_token
from driftwatch.reproduce.endpoints.http.streams import Stream, update
from driftwatch.reproduce.endpoints.wire import Json, dig, label, tokens
from driftwatch.reproduce.messages import Prompt, Reply, Usage

# These decide what is sent for a protocol, so none can ever change.
VERSION = "2026-10-21"
VERSION_WITH_SAMPLING = "2023-06-01"
VERTEX_VERSION_WITH_SAMPLING = "vertex-2023-10-16"

_VERTEX = re.compile(r".+/projects/[^/]+/locations/[^/]+(?=$|/publishers/anthropic)")
_SAMPLING = ("temperature", "top_p", "top_k")
_INPUT_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


class MessageStream(Stream):
    def __init__(self) -> None:
        super().__init__()
        self._blocks: dict[int, Json] = {}

    def add(self, name: str, data: Json) -> None:
        if name == "message_start":
            self.body = data["message"] | {"content": list(data["message"].get("content") or ())}
        elif name == "content_block_start":
            self._blocks[data["index"]] = data["content_block"]
            self.body["content"].append(data["content_block"])
        elif name == "content_block_delta":
            block, delta = self._blocks[data["index"]], data["delta"]
            for key in ("text", "thinking"):
                self.append(block, key, delta.get(key))
            self.append(block, "input", delta.get("partial_json") or None, is_json=True)
            update(block, {"signature": delta.get("signature")})
        elif name == "message_delta":
            update(self.body, data["delta"])
            self.body["usage"] = counted = self.body.get("usage") or {}
            update(counted, {key: count for key, count in (data.get("usage") or {}).items() if count})
            self.finished = bool(self.body.get("stop_reason"))
        elif name == "message_stop":
            self.closed = True


class Anthropic(HttpModelClient):
    stream = MessageStream
    default_url = "https://api.anthropic.com"
    request_id_header = "request-id"
    settings: ClassVar = {
        **{name: name for name in (*_SAMPLING, "max_tokens")},
        "stop": "stop_sequences",
        "reasoning_effort": "output_config.effort",
    }

    _most_tokens: int | None = None
    _adapts = True

    @property
    def _is_vertex(self) -> bool:
        return self.url.endswith(":rawPredict")

    def full_url(self, base: str, host: str) -> str:
        if vertex := _VERTEX.match(base):
            return f"{vertex[0]}/publishers/anthropic/models/{quote(self.model, safe='@')}:rawPredict"
        return base.removesuffix("/messages").removesuffix("/v1") + "/v1/messages"

    def stream_url(self) -> str:
        return self.url.removesuffix(":rawPredict") + ":streamRawPredict" if self._is_vertex else self.url

    def key_headers(self, key: str) -> dict[str, str]:
        # The SDK now sends a bearer token, and gateways built on its earlier releases read x-api-key.
        return super().key_headers(key) | ({} if self._is_vertex or is_access_token(key) else {"x-api-key": key})

    def api_headers(self, url: str, body: bytes, prompt: Prompt, credentials: Credentials) -> dict[str, str]:
        return {} if self._is_vertex else {"anthropic-version": self._version(prompt)}

    def identity(self, prompt: Prompt) -> dict[str, Any]:
        return super().identity(prompt) | {"api_version": self._version(prompt)}

    def _version(self, prompt: Prompt) -> str:
        """The newer version has no sampling fields at all."""
        samples = any(name in prompt.decode for name in _SAMPLING)
        older = VERTEX_VERSION_WITH_SAMPLING if self._is_vertex else VERSION_WITH_SAMPLING
        return self.api_version or (older if samples else VERSION)

    def setting(self, name: str, value: Any) -> Mapping[str, Any]:
        return {} if claude.is_only_thinking(name, value) else super().setting(name, value)

    def send(self, body: str, prompt: Prompt, place: CallId) -> CallResult:
        """Other makers' models also speak this API, and may reject what is filled in where the protocol is silent."""
        answer = super().send(body, prompt, place)
        while isinstance(failure := answer.result, CallFailed) and failure.fault in ("item", "setting"):
            self._learn_from(failure, prompt)
            if (revised := self.encode(prompt, place)) == body:
                break
            answer = super().send(body := revised, prompt, place)
        return answer

    def _learn_from(self, failure: CallFailed, prompt: Prompt) -> None:
        words = failure.message
        if "max_tokens" not in prompt.decode and (failure.limit or _is_short_of_room(words, self.model)):
            most = failure.limit or claude.SMALLEST_LIMIT
            self._most_tokens = min(most, self._most_tokens or most)
        elif claude.release(self.model) is None and ("adaptive" in words or "thinking" in words):
            self._adapts = False

    def write(self, prompt: Prompt) -> Json:
        if prompt.logprobs:
            raise self.cannot_send("attempts.selector: logprob")
        most = claude.max_tokens(self.model, prompt.decode, self.where("api"))
        if self._most_tokens and self._most_tokens > prompt.decode.get("thinking_budget", 0):
            most = min(most, self._most_tokens)
        messages = [{"role": turn.role, "content": turn.content} for turn in wire.filled_turns(prompt)]
        body: Json = {"anthropic_version": self._version(prompt)} if self._is_vertex else {"model": self.model}
        body |= {"max_tokens": self._extra.get("max_tokens", most), "messages": messages}
        thinking = claude.thinking(
            self.model,
            prompt.decode,
            may_adapt=prompt.adaptive_thinking and self._adapts and "thinking" not in self._extra,
        )
        if thinking:
            body["thinking"] = thinking
        if prompt.system:
            body["system"] = prompt.system
        if prompt.tools:
            body["tools"] = [wire.described(tool) | {"input_schema": tool.parameters} for tool in prompt.tools]
        if prompt.output_schema is not None:
            body["output_config"] = {"format": {"type": "json_schema", "schema": prompt.output_schema}}
        return body

    def read(self, payload: Json, prompt: Prompt) -> Reply:
        blocks = [(block.get("type", "text"), block) for block in payload["content"]]
        reply = Reply(
            text="".join(block["text"] for kind, block in blocks if kind == "text"),
            reasoning=wire.joined(block.get("thinking") for kind, block in blocks if kind == "thinking"),
            tool_calls=tuple(
                wire.tool_call(block["name"], block.get("input")) for kind, block in blocks if kind == "tool_use"
            ),
            model=label(payload.get("model")),
            request_id=label(payload.get("id")),
            usage=self.usage(payload),
        )
        return ended(reply, payload.get("stop_reason"))

    def usage(self, payload: Any) -> Usage | None:
        counted = dig(payload, "usage")
        return wire.usage_of(
            sum(tokens(dig(counted, name)) for name in _INPUT_COUNTS),
            tokens(dig(counted, "output_tokens")),
            dig(counted, "output_tokens_details", "thinking_tokens"),
            dig(counted, "cache_read_input_tokens"),
        )


def _is_short_of_room(words: str, model: str) -> bool:
    """Claude's context always has room for the default limit, unless the error says otherwise."""
    return rejections.names_max_tokens(words) or (claude.release(model) is None and api_errors.is_too_long(words))


CLIENT = Anthropic
