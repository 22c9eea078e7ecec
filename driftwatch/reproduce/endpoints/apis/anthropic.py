"""Anthropic's Messages API, at Anthropic and on Vertex."""

import re
from collections.abc import Mapping
from typing import Any, ClassVar
from urllib.parse import quote

from driftwatch.base.json_object import Json, dig
from driftwatch.reproduce.endpoints import turns, wire
from driftwatch.reproduce.endpoints.client import CallFailed, CallId, CallResult
from driftwatch.reproduce.endpoints.endings import with_finish
from driftwatch.reproduce.endpoints.http import api_errors, claude
from driftwatch.reproduce.endpoints.http.base_client import HttpModelClient
from driftwatch.reproduce.endpoints.http.credentials import Credentials, is_access_token
from driftwatch.reproduce.endpoints.http.streams import Stream, update
from driftwatch.reproduce.endpoints.wire import as_label
from driftwatch.reproduce.messages import Attachment, Message, Part, Prompt, Reply, ToolResult, ToolUse, Usage

# These decide what is sent for a protocol, so none can ever change.
VERSION = "2026-10-21"
VERSION_WITH_SAMPLING = "2023-06-01"
VERTEX_VERSION_WITH_SAMPLING = "vertex-2023-10-16"

_VERTEX = re.compile(r".+/projects/[^/]+/locations/[^/]+(?=$|/publishers/anthropic)")
_INPUT_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


class MessageStream(Stream):
    def add(self, name: str, data: Json) -> None:
        if name == "message_start":
            self.body = data["message"] | {"content": list(data["message"].get("content") or ())}
        elif name == "content_block_start":
            self.parts[data["index"]] = data["content_block"]
            self.body["content"].append(data["content_block"])
        elif name == "content_block_delta":
            block, delta = self.parts[data["index"]], data["delta"]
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
        **{name: name for name in (*claude.SAMPLING, "max_tokens")},
        "stop": "stop_sequences",
        "reasoning_effort": "output_config.effort",
    }

    _max_tokens: int | None = None
    _accepts_adaptive = True

    @property
    def _is_vertex(self) -> bool:
        return self.url.endswith(":rawPredict")

    def full_url(self, base: str) -> str:
        if vertex := _VERTEX.match(base):
            return f"{vertex[0]}/publishers/anthropic/models/{quote(self.model, safe='@')}:rawPredict"
        return base.removesuffix("/messages").removesuffix("/v1") + "/v1/messages"

    def stream_url(self) -> str:
        return self.url.removesuffix(":rawPredict") + ":streamRawPredict" if self._is_vertex else self.url

    def catalogue(self) -> tuple[str, list[str]]:
        url = f"{self.url.removesuffix('/messages')}/models/{quote(self.model, safe='')}"
        return self.model, [] if self._is_vertex else [url]

    def key_headers(self, key: str) -> dict[str, str]:
        # The SDK now sends a bearer token, and gateways built on its earlier releases read x-api-key.
        return super().key_headers(key) | ({} if self._is_vertex or is_access_token(key) else {"x-api-key": key})

    def api_headers(self, url: str, body: bytes, prompt: Prompt, credentials: Credentials) -> dict[str, str]:
        return {} if self._is_vertex else {"anthropic-version": self._version(prompt)}

    def identity(self, prompt: Prompt) -> dict[str, Any]:
        return super().identity(prompt) | {"api_version": self._version(prompt)}

    def _version(self, prompt: Prompt) -> str:
        """Return the API version. The newer one has no sampling fields, so a prompt that has any gets the older."""
        samples = any(name in prompt.decode for name in claude.SAMPLING)
        older = VERTEX_VERSION_WITH_SAMPLING if self._is_vertex else VERSION_WITH_SAMPLING
        return self.api_version or (older if samples else VERSION)

    def setting(self, name: str, value: Any) -> Mapping[str, Any]:
        return {} if claude.is_only_thinking(name, value) else super().setting(name, value)

    def send(self, body: str, prompt: Prompt, call_id: CallId) -> CallResult:
        """Send, and send again if the server rejects a default that we filled in, as other makers' models may."""
        outcome = super().send(body, prompt, call_id)
        while isinstance(failure := outcome.result, CallFailed) and failure.fault in ("item", "setting"):
            self._learn_from(failure, prompt)
            if (revised := self.encode(prompt, call_id)) == body:
                break
            outcome = super().send(body := revised, prompt, call_id)
        return outcome

    def _learn_from(self, failure: CallFailed, prompt: Prompt) -> None:
        """Lower the default `max_tokens`, or stop asking for adaptive thinking, if the error is about either."""
        text, is_claude = failure.message, claude.release(self.model) is not None
        # Claude's context has room for our default, so its error must name the limit.
        is_about_limit = api_errors.names_max_tokens(text) or (not is_claude and api_errors.is_too_long(text))
        if "max_tokens" not in prompt.decode and (failure.limit or is_about_limit):
            limit = failure.limit or claude.SMALLEST_LIMIT
            self._max_tokens = min(limit, self._max_tokens or limit)
        elif not is_claude and ("adaptive" in text or "thinking" in text):
            self._accepts_adaptive = False

    def write(self, prompt: Prompt) -> Json:
        if prompt.logprobs:
            raise self.cannot_send("attempts.selector: logprob")
        limit = claude.max_tokens(self.model, prompt.decode, self.where("api"))
        if self._max_tokens and self._max_tokens > prompt.decode.get("thinking_budget", 0):
            limit = min(limit, self._max_tokens)
        messages = [{"role": turn.role, "content": _content(turn)} for turn in turns.nonempty_turns(prompt)]
        body: Json = {"anthropic_version": self._version(prompt)} if self._is_vertex else {"model": self.model}
        body |= {"max_tokens": self._extra.get("max_tokens", limit), "messages": messages}
        may_adapt = prompt.adaptive_thinking and self._accepts_adaptive and "thinking" not in self._extra
        if thinking := claude.thinking(self.model, prompt.decode, may_adapt=may_adapt):
            body["thinking"] = thinking
        if prompt.system:
            body["system"] = prompt.system
        if prompt.tools:
            body["tools"] = [wire.declare(tool, input_schema=tool.parameters) for tool in prompt.tools]
        if prompt.output_schema is not None:
            body["output_config"] = {"format": {"type": "json_schema", "schema": prompt.output_schema}}
        return body

    def read(self, payload: Json, prompt: Prompt) -> Reply:
        blocks = [(block.get("type", "text"), block) for block in payload["content"]]
        uses = [block for kind, block in blocks if kind == "tool_use"]
        reply = Reply(
            text="".join(block["text"] for kind, block in blocks if kind == "text"),
            reasoning=wire.join_texts(block.get("thinking") for kind, block in blocks if kind == "thinking"),
            tool_calls=tuple(wire.tool_call(use["name"], use.get("input")) for use in uses),
            model=as_label(payload.get("model")),
            request_id=as_label(payload.get("id")),
            usage=self.usage(payload),
        )
        return with_finish(reply, payload.get("stop_reason"))

    def usage(self, payload: Any) -> Usage | None:
        counted = dig(payload, "usage")
        sent, generated = wire.tokens_in(counted, *_INPUT_COUNTS), wire.tokens_in(counted, "output_tokens")
        thoughts = dig(counted, "output_tokens_details", "thinking_tokens")
        return wire.usage_of(sent, generated, thoughts, dig(counted, "cache_read_input_tokens"))


def _content(message: Message) -> str | list[Json]:
    return message.content if isinstance(message.content, str) else list(map(_block, message.content))


def _block(part: Part) -> Json:
    match part:
        case Attachment():
            source = {"type": "base64", "media_type": part.media_type, "data": turns.encoded(part)}
            title = {"title": part.name} if part.name else {}
            return {"type": "document" if part.is_pdf else "image", "source": source} | title
        case ToolUse():
            return {"type": "tool_use", "id": part.id, "name": part.name, "input": turns.arguments_of(part)}
        case ToolResult():
            given = {"content": _content(Message.of("user", part.parts)), "is_error": part.is_error}
            return {"type": "tool_result", "tool_use_id": part.id} | {key: one for key, one in given.items() if one}
    return {"type": "text", "text": part}


CLIENT = Anthropic
