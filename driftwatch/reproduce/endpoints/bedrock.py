"""Amazon Bedrock's Converse API, with an API key or signed requests."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar
from urllib.parse import quote

from driftwatch.base.clock import utc_now
from driftwatch.reproduce.endpoints import claude, wire
from driftwatch.reproduce.endpoints.endings import ended
from driftwatch.reproduce.endpoints.events import Event, aws_frames
from driftwatch.reproduce.endpoints.sigv4 import Signer
from driftwatch.reproduce.endpoints.streams import Stream, update
from driftwatch.reproduce.endpoints.web import WebClient
from driftwatch.reproduce.endpoints.wire import Json, dig, tokens
from driftwatch.reproduce.exchange import Prompt, Reply, Usage
from driftwatch.spec.endpoint import Aws, Endpoint

_INPUT_COUNTS = ("inputTokens", "cacheReadInputTokens", "cacheWriteInputTokens")


class ConverseStream(Stream):
    def __init__(self) -> None:
        super().__init__()
        self._blocks: dict[int, Json] = {}
        self._content: list[Json] = []

    def events(self, chunks: Iterable[bytes]) -> Iterator[Event]:
        return aws_frames(chunks)

    def error_in(self, name: str, data: Any) -> Any:
        if name.endswith("Exception"):
            return {"type": name, "message": dig(data, "message") or dig(data, "Message") or name}
        return super().error_in(name, data)

    def add(self, name: str, data: Json) -> None:
        self.body.setdefault("output", {"message": {"role": "assistant", "content": self._content}})
        if name in ("contentBlockStart", "contentBlockDelta"):
            if (block := self._blocks.get(index := data["contentBlockIndex"])) is None:
                self._content.append(block := self._blocks.setdefault(index, data.get("start") or {}))
            self._add_delta(block, data.get("delta") or {})
        elif name in ("messageStop", "metadata"):
            update(self.body, data, but=("p",))  # It pads each event.
            self.finished = bool(self.body.get("stopReason"))

    def _add_delta(self, block: Json, delta: Json) -> None:
        self.append(block, "text", delta.get("text"))
        if "toolUse" in delta:
            self.append(block["toolUse"], "input", delta["toolUse"].get("input"), is_json=True)
        if thought := delta.get("reasoningContent"):
            held = block.setdefault("reasoningContent", {"reasoningText": {}})["reasoningText"]
            update(held, {"signature": thought.get("signature")})
            self.append(held, "text", thought.get("text"))


class Bedrock(WebClient):
    stream = ConverseStream
    options: ClassVar = {}
    request_id_header = "x-amzn-requestid"
    settings: ClassVar = {
        "temperature": "inferenceConfig.temperature",
        "top_p": "inferenceConfig.topP",
        "stop": "inferenceConfig.stopSequences",
        "max_tokens": "inferenceConfig.maxTokens",
        "top_k": "additionalModelRequestFields.top_k",
        "reasoning_effort": "outputConfig.effort",
    }

    def __init__(self, name: str, endpoint: Endpoint, root: Path) -> None:
        self._aws = endpoint.aws or Aws()
        if not endpoint.api_key and not _names_keys(self._aws) and os.environ.get("AWS_BEARER_TOKEN_BEDROCK"):
            endpoint = endpoint.model_copy(update={"api_key": "${AWS_BEARER_TOKEN_BEDROCK}"})
        super().__init__(name, endpoint, root)
        self._is_claude = claude.release(self.model) is not None
        # A gateway at another address may need no credentials at all.
        can_sign = _names_keys(self._aws) or "AWS_ACCESS_KEY_ID" in os.environ or self.host.endswith(".amazonaws.com")
        self._signer = self._new_signer() if can_sign and not self.key else None

    def _region(self, host: str = "") -> str:
        if "region" not in self._aws.model_fields_set:
            named = re.search(r"\.([a-z]{2}(?:-[a-z]+)+-\d+)\.", host)
            found = named[1] if named else os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION")
            if found:
                return found
        return self.expand(self._aws.region, "aws.region")

    def _new_signer(self) -> Signer:
        token = self._aws.session_token
        if not token and not _names_keys(self._aws) and os.environ.get("AWS_SESSION_TOKEN"):
            token = "${AWS_SESSION_TOKEN}"
        return Signer(
            "bedrock",
            self._region(self.host),
            self.header_value(self._aws.access_key_id, "aws.access_key_id"),
            self.header_value(self._aws.secret_access_key, "aws.secret_access_key"),
            token and self.header_value(token, "aws.session_token"),
        )

    def base_url(self) -> str:
        if self.endpoint.base_url:
            return super().base_url()
        return f"https://bedrock-runtime.{self._region()}.amazonaws.com"

    def full_url(self, base: str, host: str) -> str:
        return f"{base}/model/{quote(self.model, safe='')}/converse"

    def stream_url(self) -> str:
        return f"{self.url}-stream"

    def headers_for(self, url: str, body: bytes, prompt: Prompt) -> Mapping[str, str]:
        return self.headers | self._signer.headers(url, body, utc_now()) if self._signer else self.headers

    def setting(self, name: str, value: Any) -> Mapping[str, Any]:
        is_thinking = name == "thinking_budget" or (self._is_claude and claude.is_only_thinking(name, value))
        return {} if is_thinking else super().setting(name, value)

    def write(self, prompt: Prompt) -> Json:
        if prompt.logprobs:
            raise self.cannot_send("attempts.selector: logprob")
        body: Json = {
            "messages": [{"role": turn.role, "content": [{"text": turn.content}]} for turn in wire.filled_turns(prompt)]
        }
        body |= self._thinking(prompt)
        if prompt.system:
            body["system"] = [{"text": prompt.system}]
        if prompt.tools:
            specs = (wire.described(tool) | {"inputSchema": {"json": tool.parameters}} for tool in prompt.tools)
            body["toolConfig"] = {"tools": [{"toolSpec": spec} for spec in specs]}
        if prompt.output_schema is not None:
            structure = {"jsonSchema": {"schema": json.dumps(prompt.output_schema)}}
            body["outputConfig"] = {"textFormat": {"type": "json_schema", "structure": structure}}
        return body

    def _thinking(self, prompt: Prompt) -> Json:
        """Claude's own field, with an output limit that has room for it."""
        if not (self._is_claude or "thinking_budget" in prompt.decode):
            return {}
        may_adapt = not dig(self._extra, "additionalModelRequestFields", "thinking")
        if not (
            thinking := claude.thinking(self.model, prompt.decode, may_adapt=prompt.adaptive_thinking and may_adapt)
        ):
            return {}
        most = claude.max_tokens(self.model, prompt.decode, self.where("api"))
        limit = {"maxTokens": dig(self._extra, "inferenceConfig", "maxTokens") or most}
        return {"additionalModelRequestFields": {"thinking": thinking}, "inferenceConfig": limit}

    def read(self, payload: Json, prompt: Prompt) -> Reply:
        blocks = payload["output"]["message"]["content"]
        uses = [block["toolUse"] for block in blocks if "toolUse" in block]
        reply = Reply(
            text="".join(block.get("text", "") for block in blocks),
            reasoning=wire.joined(dig(block, "reasoningContent", "reasoningText", "text") for block in blocks),
            tool_calls=tuple(wire.tool_call(use["name"], use.get("input")) for use in uses),
            usage=self.usage(payload),
        )
        return ended(reply, payload.get("stopReason"))

    def usage(self, payload: Any) -> Usage | None:
        counted = dig(payload, "usage")
        return wire.usage_of(
            sum(tokens(dig(counted, name)) for name in _INPUT_COUNTS),
            tokens(dig(counted, "outputTokens")),
            cached=dig(counted, "cacheReadInputTokens"),
        )


def _names_keys(aws: Aws) -> bool:
    return "access_key_id" in aws.model_fields_set


CLIENT = Bedrock
