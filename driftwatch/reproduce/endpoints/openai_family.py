"""What OpenAI's three APIs share, at OpenAI, on Azure and on the servers that copy them."""

from collections.abc import Mapping
from typing import Any, ClassVar
from urllib.parse import quote

from driftwatch.reproduce.endpoints import failures
from driftwatch.reproduce.endpoints.client import CallFailed
from driftwatch.reproduce.endpoints.web import WebClient
from driftwatch.reproduce.endpoints.wire import Json, dig, tokens, usage_of
from driftwatch.reproduce.exchange import Finish, Prompt, Usage

# top_k and min_p are not OpenAI's own. vLLM, llama.cpp and OpenRouter take them, and OpenAI rejects them aloud.
SAMPLING = ("temperature", "top_p", "top_k", "min_p", "seed", "stop", "frequency_penalty", "presence_penalty")

FINISHES: Mapping[str, Finish] = {
    "length": "truncated",
    "max_tokens": "truncated",
    "model_length": "truncated",
    "content_filter": "filtered",
    "refusal": "refused",
}

_AZURE_HOSTS = (".azure.com", ".azure.us", ".azure.cn")


class OpenAiClient(WebClient):
    default_url = "https://api.openai.com/v1"
    path: ClassVar[str]

    @property
    def is_azure(self) -> bool:
        return self.host.endswith(_AZURE_HOSTS) or bool(self.api_version)

    def full_url(self, base: str, host: str) -> str:
        base = base.removesuffix(self.path)
        if "/openai" not in base.partition("//")[2] and (self.api_version or base.endswith(_AZURE_HOSTS)):
            deployment = "" if self.path == "/responses" else f"/deployments/{quote(self.model, safe='')}"
            base += f"/openai{deployment}" if self.api_version else "/openai/v1"
        return base + self.path + (f"?api-version={self.api_version}" if self.api_version else "")

    def api_headers(self) -> dict[str, str]:
        return {"api-key": self.key} if self.key and self.is_azure else super().api_headers()


def first_choice(payload: Json, prompt: Prompt) -> Json:
    choice: Json = payload["choices"][0]
    if choice.get("error"):
        raise failures.classify(200, {}, choice, prompt)
    if choice.get("finish_reason") in ("error", "abort", "insufficient_system_resource"):
        raise CallFailed("passing", f"HTTP 200, but the reply ended with '{choice['finish_reason']}'")
    return choice


def chat_usage(payload: Json) -> Usage | None:
    usage = payload.get("usage")
    reasoning = dig(usage, "completion_tokens_details", "reasoning_tokens")
    return usage_of(tokens(dig(usage, "prompt_tokens")), tokens(dig(usage, "completion_tokens")), reasoning)


def fingerprint(payload: Json) -> str | None:
    """With the host that OpenRouter chose and the tier that OpenAI served, which also tell backends apart."""
    parts = (payload.get("system_fingerprint"), payload.get("provider"), payload.get("service_tier"))
    return " ".join(part[:100] for part in parts if part and isinstance(part, str)) or None


def named_schema(schema: Mapping[str, Any]) -> Json:
    return {"name": "reply", "schema": schema, "strict": True}
