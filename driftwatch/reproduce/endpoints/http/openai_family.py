"""The parts that OpenAI's three APIs share, at OpenAI, on Azure and on the servers that copy them."""

from collections.abc import Mapping
from typing import Any, ClassVar
from urllib.parse import quote

from driftwatch.base.json_object import Json, dig
from driftwatch.reproduce.endpoints.http import api_errors
from driftwatch.reproduce.endpoints.http.base_client import HttpModelClient
from driftwatch.reproduce.endpoints.http.credentials import is_access_token
from driftwatch.reproduce.endpoints.http.streams import Stream, update
from driftwatch.reproduce.endpoints.wire import as_label, as_timestamp, as_token_count, usage_of
from driftwatch.reproduce.messages import Prompt, Reply, Usage
from driftwatch.spec.secret import commands_in

# top_k and min_p are not OpenAI's own. vLLM, llama.cpp and OpenRouter take them, and OpenAI answers with an error.
SAMPLING = ("temperature", "top_p", "top_k", "min_p", "seed", "stop", "frequency_penalty", "presence_penalty")

STREAM_OPTIONS: Json = {"stream": True, "stream_options": {"include_usage": True}}

_AZURE_HOSTS = (".azure.com", ".azure.us", ".azure.cn")


class OpenAiClient(HttpModelClient):
    default_url = "https://api.openai.com/v1"
    path: ClassVar[str]

    @property
    def is_azure(self) -> bool:
        return self.host.endswith(_AZURE_HOSTS) or bool(self.api_version)

    def full_url(self, base: str) -> str:
        base = base.removesuffix(self.path)
        if "/openai" not in base.partition("//")[2] and (self.api_version or base.endswith(_AZURE_HOSTS)):
            deployment = "" if self.path == "/responses" else f"/deployments/{quote(self.model, safe='')}"
            base += f"/openai{deployment}" if self.api_version else "/openai/v1"
        return base + self.path + (f"?api-version={self.api_version}" if self.api_version else "")

    def catalogue(self) -> tuple[str, list[str]]:
        if self.is_azure:  # A deployment's name says nothing about its model, which only a reply names.
            served, base = self._last_reply.model or "", self.url.rpartition("/openai/")[0]
            return served, [f"{base}/openai/v1/models/{quote(served, safe='')}"] if served and base else []
        models = f"{self.url.removesuffix(self.path)}/models"
        return self.model, [f"{models}/{quote(self.model, safe='')}", models]

    def key_headers(self, key: str) -> dict[str, str]:
        if not self.is_azure or is_access_token(key):
            return super().key_headers(key)
        # What a command prints may be a key from a vault, or a gateway's token of some other form.
        return {"api-key": key} | (super().key_headers(key) if commands_in(self.endpoint.api_key) else {})

    @property
    def _is_ollama(self) -> bool:
        if fingerprint := self._last_reply.fingerprint:
            return "fp_ollama" in fingerprint
        return ":11434/" in self.url or "ollama" in self.host.split(".")

    def ignored(self, prompt: Prompt) -> tuple[str, ...]:
        if not self._is_ollama:
            return super().ignored(prompt)
        names = ("top_k", "min_p", *["max_tokens"] * (self.endpoint.max_tokens_field == "max_completion_tokens"))
        return tuple(name for name in prompt.decode if name in names)

    def reply_from(self, payload: Json, **content: Any) -> Reply:
        """Return a reply with this content, and the model, ids, time and usage that the payload states."""
        # OpenRouter's host and OpenAI's tier also tell backends apart.
        backend = (payload.get("system_fingerprint"), payload.get("provider"), payload.get("service_tier"))
        return Reply(
            model=as_label(payload.get("model")),
            fingerprint=" ".join(part[:100] for part in backend if part and isinstance(part, str)) or None,
            request_id=as_label(payload.get("id")),
            created=as_timestamp(payload.get("created_at" if self.path == "/responses" else "created")),
            usage=self.usage(payload),
            **content,
        )

    def usage(self, payload: Any) -> Usage | None:
        counted = dig(payload, "usage")
        sent = as_token_count(dig(counted, "prompt_tokens") or dig(counted, "input_tokens"))
        generated = as_token_count(dig(counted, "completion_tokens") or dig(counted, "output_tokens"))
        if sent:  # xAI counts reasoning only in the total.
            generated = max(generated, as_token_count(dig(counted, "total_tokens")) - sent)
        of_input = dig(counted, "prompt_tokens_details") or dig(counted, "input_tokens_details")
        of_output = dig(counted, "completion_tokens_details") or dig(counted, "output_tokens_details")
        cached = dig(of_input, "cached_tokens") or dig(counted, "prompt_cache_hit_tokens")
        return usage_of(sent, generated, dig(of_output, "reasoning_tokens"), cached)


class ChoiceStream(Stream):
    """A stream of Chat Completions or of Completions."""

    def add(self, name: str, data: Json) -> None:
        first = {key: self.body[key] for key in ("id", "created") if self.body.get(key)}
        update(self.body, data | first, skip=("choices", "object", "obfuscation"))
        for part in data.get("choices") or ():
            if part.get("index"):
                continue
            choice = self.body.setdefault("choices", [{}])[0]
            update(choice, part, skip=("delta", "message", "text", "logprobs"))
            for key, values in (part.get("logprobs") or {}).items():
                if isinstance(values, list):
                    choice.setdefault("logprobs", {}).setdefault(key, []).extend(values)
            self.add_to_choice(choice, part)
            self.finished |= bool(part.get("finish_reason") or part.get("error"))

    def add_to_choice(self, choice: Json, part: Json) -> None:
        self.append(choice, "text", part.get("text") or "")


def first_choice(payload: Json, prompt: Prompt) -> Json:
    """Return the first choice. Raises CallFailed if it holds an error."""
    choice: Json = payload["choices"][0]
    if choice.get("error"):
        raise api_errors.classify(200, {}, choice, prompt)
    return choice


def named_schema(schema: Mapping[str, Any]) -> Json:
    return {"name": "reply", "schema": schema, "strict": True}
