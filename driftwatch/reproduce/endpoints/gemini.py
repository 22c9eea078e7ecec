"""Google's generateContent, in the Gemini API and on Vertex."""

import re
from collections.abc import Mapping
from typing import Any, ClassVar
from urllib.parse import quote

from driftwatch.reproduce.endpoints import wire
from driftwatch.reproduce.endpoints.client import CallFailed
from driftwatch.reproduce.endpoints.web import WebClient
from driftwatch.reproduce.endpoints.wire import Json, dig, label, tokens
from driftwatch.reproduce.exchange import Finish, Prompt, Reply

_FILTERS = ("SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "LANGUAGE", "ESCALATION", "MODEL_ARMOR")
_FINISHES: Mapping[str, Finish] = {
    "MAX_TOKENS": "truncated",
    "CONTINUATION": "truncated",
    **dict.fromkeys(_FILTERS, "filtered"),
}
_FIELDS = {
    "temperature": "temperature",
    "top_p": "topP",
    "top_k": "topK",
    "seed": "seed",
    "stop": "stopSequences",
    "max_tokens": "maxOutputTokens",
    "frequency_penalty": "frequencyPenalty",
    "presence_penalty": "presencePenalty",
    "reasoning_effort": "thinkingConfig.thinkingLevel",
    "thinking_budget": "thinkingConfig.thinkingBudget",
}


class Gemini(WebClient):
    default_url = "https://generativelanguage.googleapis.com"
    settings: ClassVar = {name: f"generationConfig.{field}" for name, field in _FIELDS.items()}

    def full_url(self, base: str, host: str) -> str:
        base = base.removesuffix("/models")
        if not re.search(r"/v\d\w*(/|$)", base.partition("//")[2]):
            base += "/v1beta" if self.model.endswith("-latest") else "/v1"
        if re.search(r"/locations/[^/]+$", base):
            base += "/publishers/google"
        return f"{base}/models/{quote(self.model.removeprefix('models/'), safe='@')}:generateContent"

    def api_headers(self) -> dict[str, str]:
        is_vertex = "/projects/" in self.url
        return {"x-goog-api-key": self.key} if self.key and not is_vertex else super().api_headers()

    def setting(self, name: str, value: Any) -> Mapping[str, Any]:
        return super().setting(name, value.upper() if name == "reasoning_effort" else value)

    def write(self, prompt: Prompt) -> Json:
        contents = [
            {"role": "user" if message.role == "user" else "model", "parts": [{"text": message.content}]}
            for message in wire.turns(prompt)
        ]
        config: Json = {"responseLogprobs": True} if prompt.logprobs else {}
        if prompt.output_schema is not None:
            config |= {"responseMimeType": "application/json", "responseJsonSchema": prompt.output_schema}
        body: Json = {"contents": contents, "generationConfig": config}
        if prompt.system:
            body["systemInstruction"] = {"role": "user", "parts": [{"text": prompt.system}]}
        if prompt.tools:
            functions = [wire.described(tool) | {"parametersJsonSchema": tool.parameters} for tool in prompt.tools]
            body["tools"] = [{"functionDeclarations": functions}]
        return body

    def read(self, payload: Json, prompt: Prompt) -> Reply:
        blocked = dig(payload, "promptFeedback", "blockReason")
        candidate = {"finishReason": "SAFETY"} if blocked else payload["candidates"][0]
        reason = str(candidate.get("finishReason"))
        if reason in ("OTHER", "MALFORMED_RESPONSE"):
            raise CallFailed("passing", f"HTTP 200, but the reply ended with '{reason}'")
        parts = dig(candidate, "content", "parts") or ()
        functions = [part["functionCall"] for part in parts if "functionCall" in part]
        counted = payload.get("usageMetadata")
        thoughts = tokens(dig(counted, "thoughtsTokenCount"))
        generated = tokens(dig(counted, "candidatesTokenCount")) + thoughts
        chosen = dig(candidate, "logprobsResult", "chosenCandidates") or ()
        return Reply(
            text="".join(part.get("text", "") for part in parts if not part.get("thought")),
            reasoning=wire.joined(part.get("text") for part in parts if part.get("thought")),
            finish=_FINISHES.get(reason, "tool_calls" if functions else "stop"),
            tool_calls=tuple(wire.tool_call(function["name"], function.get("args")) for function in functions),
            model=label(payload.get("modelVersion")),
            request_id=label(payload.get("responseId")),
            usage=wire.usage_of(tokens(dig(counted, "promptTokenCount")), generated, thoughts),
            logprob=wire.mean_logprob(
                [token.get("logProbability", 0) for token in chosen] or [candidate.get("avgLogprobs")]
            ),
        )


CLIENT = Gemini
