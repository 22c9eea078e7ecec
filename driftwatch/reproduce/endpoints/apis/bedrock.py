"""Amazon Bedrock's Converse API, with an API key or signed requests."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import count
from pathlib import Path
from typing import Any, ClassVar
from urllib.parse import quote

from driftwatch.base.clock import utc_now
from driftwatch.base.json_object import Json, dig
from driftwatch.reproduce.endpoints import turns, wire
from driftwatch.reproduce.endpoints.endings import with_finish
from driftwatch.reproduce.endpoints.http import claude
from driftwatch.reproduce.endpoints.http.aws import frames, sign
from driftwatch.reproduce.endpoints.http.base_client import HttpModelClient
from driftwatch.reproduce.endpoints.http.credentials import Credentials
from driftwatch.reproduce.endpoints.http.streams import Stream, update
from driftwatch.reproduce.messages import (
    Attachment,
    Message,
    Part,
    Prompt,
    Reply,
    ToolDefinition,
    ToolResult,
    ToolUse,
    Usage,
)
from driftwatch.spec.endpoint import Aws, Endpoint
from driftwatch.spec.secret import Secret

_INPUT_COUNTS = ("inputTokens", "cacheReadInputTokens", "cacheWriteInputTokens")
_SIGNING = ("aws.access_key_id", "aws.secret_access_key", "aws.session_token")
_PROFILE = re.compile(r"^(us|us-gov|eu|apac|jp|au|ca|global)\.")
_RUNTIME_HOST = re.compile(r"^https://bedrock-runtime(?=(-fips)?\.[\w-]+\.amazonaws\.com$)")


class ConverseStream(Stream):
    def events(self, chunks: Iterable[bytes]) -> Iterator[tuple[str, str]]:
        return frames(chunks)

    def error_in(self, name: str, data: Any) -> Any:
        if name.endswith("Exception"):
            return {"type": name, "message": dig(data, "message") or dig(data, "Message") or name}
        return super().error_in(name, data)

    def add(self, name: str, data: Json) -> None:
        output = self.body.setdefault("output", {"message": {"role": "assistant", "content": []}})
        if name in ("contentBlockStart", "contentBlockDelta"):
            if (index := data["contentBlockIndex"]) not in self.parts:
                self.parts[index] = data.get("start") or {}
                output["message"]["content"].append(self.parts[index])
            self._add_delta(self.parts[index], data.get("delta") or {})
        elif name in ("messageStop", "metadata"):
            update(self.body, data, skip=("p",))  # AWS pads each event with this field.
            self.finished = bool(self.body.get("stopReason"))

    def _add_delta(self, block: Json, delta: Json) -> None:
        self.append(block, "text", delta.get("text"))
        if "toolUse" in delta:
            self.append(block["toolUse"], "input", delta["toolUse"].get("input"), is_json=True)
        if thought := delta.get("reasoningContent"):
            reasoning = block.setdefault("reasoningContent", {"reasoningText": {}})["reasoningText"]
            update(reasoning, {"signature": thought.get("signature")})
            self.append(reasoning, "text", thought.get("text"))


class Bedrock(HttpModelClient):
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
        super().__init__(name, endpoint, root)
        self._is_claude = claude.release(self.model) is not None
        self._signing_region = self._region(self.host) if _SIGNING[0] in self.written_credentials() else None

    @staticmethod
    def implied_settings(endpoint: Endpoint) -> list[str]:
        host = os.path.expandvars(endpoint.base_url or "").split("//")[-1].partition("/")[0]
        credentials = aws_credentials(endpoint, needed=not host or host.endswith(".amazonaws.com"))
        needs_region = not host or "aws.access_key_id" in credentials
        texts = [secret for secret in credentials.values() if isinstance(secret, str)]
        return [*texts, written_region(endpoint, host)] if needs_region else texts

    def _region(self, host: str = "") -> str:
        return self.expand(written_region(self.endpoint, host), "aws.region")

    def written_credentials(self) -> dict[str, Secret]:
        # A gateway at another address may need no credentials at all.
        needed = self.host.endswith(".amazonaws.com")
        return super().written_credentials() | aws_credentials(self.endpoint, needed=needed)

    def base_url(self) -> str:
        if self.endpoint.base_url:
            return super().base_url()
        return f"https://bedrock-runtime.{self._region()}.amazonaws.com"

    def full_url(self, base: str) -> str:
        return f"{base}/model/{quote(self.model, safe='')}/converse"

    def stream_url(self) -> str:
        return f"{self.url}-stream"

    def catalogue(self) -> tuple[str, list[str]]:
        model = _PROFILE.sub("", self.model.rpartition("/")[2])
        base = _RUNTIME_HOST.sub("https://bedrock", self.url.rpartition("/model/")[0])
        return model, [f"{base}/foundation-models/{quote(model, safe='')}"]

    def api_headers(self, url: str, body: bytes, prompt: Prompt, credentials: Credentials) -> dict[str, str]:
        if not self._signing_region:
            return {}
        key_id, secret, token = (credentials.get(key, "") for key in _SIGNING)
        return sign(url, body, utc_now(), self._signing_region, key_id, secret, token)

    def setting(self, name: str, value: Any) -> Mapping[str, Any]:
        is_thinking = name == "thinking_budget" or (self._is_claude and claude.is_only_thinking(name, value))
        return {} if is_thinking else super().setting(name, value)

    def write(self, prompt: Prompt) -> Json:
        if prompt.logprobs:
            raise self.cannot_send("attempts.selector: logprob")
        names: set[str] = set()
        messages = [{"role": turn.role, "content": _content(turn, names)} for turn in turns.nonempty_turns(prompt)]
        body: Json = {"messages": messages} | self._thinking(prompt)
        if prompt.system:
            body["system"] = [{"text": prompt.system}]
        # Converse rejects a conversation that has calls unless some tool is declared.
        called = dict.fromkeys(call.name for message in prompt.messages for call in message.calls)
        if tools := prompt.tools or tuple(map(ToolDefinition, called)):
            specs = (wire.declare(tool, inputSchema={"json": tool.parameters}) for tool in tools)
            body["toolConfig"] = {"tools": [{"toolSpec": spec} for spec in specs]}
        if prompt.output_schema is not None:
            structure = {"jsonSchema": {"schema": json.dumps(prompt.output_schema)}}
            body["outputConfig"] = {"textFormat": {"type": "json_schema", "structure": structure}}
        return body

    def _thinking(self, prompt: Prompt) -> Json:
        """Return Claude's `thinking` field, with an output limit that has room for it."""
        if not (self._is_claude or "thinking_budget" in prompt.decode):
            return {}
        may_adapt = prompt.adaptive_thinking and not dig(self._extra, "additionalModelRequestFields", "thinking")
        if not (thinking := claude.thinking(self.model, prompt.decode, may_adapt=may_adapt)):
            return {}
        max_tokens = claude.max_tokens(self.model, prompt.decode, self.where("api"))
        limit = {"maxTokens": dig(self._extra, "inferenceConfig", "maxTokens") or max_tokens}
        return {"additionalModelRequestFields": {"thinking": thinking}, "inferenceConfig": limit}

    def read(self, payload: Json, prompt: Prompt) -> Reply:
        blocks = payload["output"]["message"]["content"]
        uses = [block["toolUse"] for block in blocks if "toolUse" in block]
        reply = Reply(
            text="".join(block.get("text", "") for block in blocks),
            reasoning=wire.join_texts(dig(block, "reasoningContent", "reasoningText", "text") for block in blocks),
            tool_calls=tuple(wire.tool_call(use["name"], use.get("input")) for use in uses),
            usage=self.usage(payload),
        )
        return with_finish(reply, payload.get("stopReason"))

    def usage(self, payload: Any) -> Usage | None:
        counted = dig(payload, "usage")
        sent, generated = wire.tokens_in(counted, *_INPUT_COUNTS), wire.tokens_in(counted, "outputTokens")
        return wire.usage_of(sent, generated, cached=dig(counted, "cacheReadInputTokens"))


def _content(message: Message, names: set[str]) -> list[Json]:
    """Write a message's blocks. `names` collects those of the request's documents, which must differ."""
    blocks = [_block(part, names) for part in message.parts]
    lacks_text = any("document" in block for block in blocks) and not any("text" in block for block in blocks)
    return [*blocks, {"text": turns.EMPTY}] if lacks_text else blocks


def _block(part: Part, names: set[str]) -> Json:
    match part:
        case Attachment():
            file = {"format": part.media_type.partition("/")[2], "source": {"bytes": turns.encoded(part)}}
            return {"document": file | {"name": _document_name(part, names)}} if part.is_pdf else {"image": file}
        case ToolUse():
            return {"toolUse": {"toolUseId": part.id, "name": part.name, "input": turns.arguments_of(part)}}
        case ToolResult():
            result = {"toolUseId": part.id, "content": [_block(inner, names) for inner in part.parts or [turns.EMPTY]]}
            return {"toolResult": result | ({"status": "error"} if part.is_error else {})}
    return {"text": part}


def _document_name(file: Attachment, taken: set[str]) -> str:
    """Return a new name, of only the characters that Converse allows."""
    stem = " ".join(re.findall(r"[A-Za-z0-9()\[\]-]+", (file.name or "").removesuffix(".pdf")[:190])) or "document"
    names = (stem if number == 1 else f"{stem} ({number})" for number in count(1))
    taken.add(name := next(name for name in names if name not in taken))
    return name


def written_region(endpoint: Endpoint, host: str) -> str:
    """Return the region that the file or the host's name gives, or else the variable that holds it."""
    aws = endpoint.aws or Aws()
    if "region" in aws.model_fields_set:
        return aws.region
    if named := re.search(r"\.([a-z]{2}(?:-[a-z]+)+-\d+)\.", host):
        return named[1]
    return _variable("AWS_REGION") or _variable("AWS_DEFAULT_REGION") or aws.region


def aws_credentials(endpoint: Endpoint, *, needed: bool) -> dict[str, Secret]:
    """Return, by their keys, the credentials that the file gives, or else the variables that hold them.

    Unless they are `needed`, there are none if the variables are not set.
    """
    aws = endpoint.aws or Aws()
    token, names_keys = aws.session_token, "access_key_id" in aws.model_fields_set
    if endpoint.api_key:
        return {}
    if not names_keys:
        if bearer := _variable("AWS_BEARER_TOKEN_BEDROCK"):
            return {"api_key": bearer}
        if not needed and not _variable("AWS_ACCESS_KEY_ID"):
            return {}
        token = token or _variable("AWS_SESSION_TOKEN")
    signing = zip(_SIGNING, (aws.access_key_id, aws.secret_access_key, token), strict=True)
    return {key: secret for key, secret in signing if secret}


def _variable(name: str) -> str | None:
    return f"${{{name}}}" if os.environ.get(name) else None


CLIENT = Bedrock
