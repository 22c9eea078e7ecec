"""The base class of the clients of the HTTP APIs."""

import json
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, ClassVar
from urllib.parse import quote, unquote, urlsplit

from driftwatch.base import secrets
from driftwatch.base.errors import InputError
from driftwatch.base.json_object import Json
from driftwatch.base.urls import basic_auth
from driftwatch.net.http_client import DEFAULT_HEADERS, HttpClient, HttpResponse
from driftwatch.net.network_error import NetworkError
from driftwatch.reproduce import call_costs
from driftwatch.reproduce.endpoints import masking
from driftwatch.reproduce.endpoints.client import CallFailed, CallId, CallResult, ModelClient, RetirementDays
from driftwatch.reproduce.endpoints.endings import normalize_reply
from driftwatch.reproduce.endpoints.http import api_errors, claude, retirement
from driftwatch.reproduce.endpoints.http.credentials import CredentialManager, Credentials
from driftwatch.reproduce.endpoints.http.negotiation import STREAMING, Negotiation, RequestOptions
from driftwatch.reproduce.endpoints.http.streams import Stream
from driftwatch.reproduce.endpoints.http.transport import ModelRequest, Relayed
from driftwatch.reproduce.endpoints.turns import CannotCarry
from driftwatch.reproduce.endpoints.wire import MALFORMED, json_or_text
from driftwatch.reproduce.messages import Prompt, Reply, Usage
from driftwatch.spec.endpoint import Endpoint
from driftwatch.spec.secret import Secret, has_variable, reveal

SLOW_SECONDS = 60
"""A call that fails after so long is treated as one that timed out."""

_JSON_HEADERS = DEFAULT_HEADERS | {"Content-Type": "application/json", "Accept": "application/json"}
_HEADER_VALUE = re.compile(r"[\x20-\x7e]*")
_GEMINI = re.compile(r"gemini-(\d+)(?:\.(\d+))?(-flash-lite)?")
_encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False, check_circular=False).encode


class HttpModelClient(ModelClient):
    """Posts a prompt as JSON, and turns the response into a reply or a classified failure.

    A subclass sets `default_url`, `settings` and `stream`, and implements `full_url`, `write`, `read` and `usage`.
    """

    default_url: ClassVar[str]
    settings: ClassVar[Mapping[str, str]]
    """The dotted path in a request of each setting that the API takes."""
    request_id_header: ClassVar[str] = "x-request-id"
    stream: ClassVar[type[Stream]]
    """The class that joins the API's stream events."""
    options: ClassVar[Json] = {"stream": True}
    """The fields that are added to a request where the server takes them."""

    def __init__(self, name: str, endpoint: Endpoint, root: Path) -> None:
        super().__init__(name, endpoint, root)
        self.api_version = quote(self.expand(endpoint.api_version or "", "api_version"))
        self._login, self.host, self.url, query = self._parse_base_url()
        self._extra = self._expand_all(endpoint.extra_body, "extra_body")
        self._credentials = CredentialManager(self.written_credentials(), self._header_value)
        self._http = HttpClient(endpoint.slots)
        self._urls_with_query = {url: _with_query(url, query) for url in (self.url, self.stream_url())}
        try:
            self._http.check_url(self._urls_with_query[self.url])
        except NetworkError:
            fix = "Check it, and the proxy variables (HTTPS_PROXY, HTTP_PROXY, ALL_PROXY)."
            raise InputError("cannot be used as a URL", where=self.where("base_url"), fix=fix) from None
        self._last_reply, self._query = Reply(""), query
        self._retirement: RetirementDays = {}
        wanted = {"stream", *self.options} - self._extra.keys()
        wanted -= set() if endpoint.stream and "stream" in wanted else STREAMING
        self._negotiation = Negotiation(wanted, separate_url=len(self._urls_with_query) > 1)
        self._relaying = Negotiation(wanted - STREAMING, separate_url=False)

    def base_url(self) -> str:
        return self.expand(self.endpoint.base_url or self.default_url, "base_url")

    def full_url(self, base: str) -> str:
        """Return the URL to post to. `base` has no final slash."""
        raise NotImplementedError

    def stream_url(self) -> str:
        """Return the URL to post to for a stream. Only `url` is part of the endpoint's identity."""
        return self.url

    def catalogue(self) -> tuple[str, list[str]]:
        """Return the model's id in the vendor's catalogue, and the URLs that may describe it, to be tried in turn."""
        return self.model, []

    def written_credentials(self) -> dict[str, Secret]:
        """Return the secrets as the file writes them, by their keys under the endpoint."""
        custom = {f"headers.{header}": value for header, value in self.endpoint.headers.items()}
        return custom | {"api_key": self.endpoint.api_key} if self.endpoint.api_key else custom

    def sign_in(self) -> None:
        self._credentials.credentials()

    def key_headers(self, key: str) -> dict[str, str]:
        return {"Authorization": f"Bearer {key}"}

    def api_headers(self, url: str, body: bytes, prompt: Prompt, credentials: Credentials) -> dict[str, str]:
        """Return the headers that the API needs besides its key."""
        return {}

    def write(self, prompt: Prompt) -> Json:
        """Return the request's body, without the settings in `prompt.decode`."""
        raise NotImplementedError

    def read(self, payload: Json, prompt: Prompt) -> Reply:
        """Return the reply. Raises CallFailed for a failure inside a 200, and one of `MALFORMED` for a wrong shape."""
        raise NotImplementedError

    def usage(self, payload: Any) -> Usage | None:
        """Return the token counts in a body, which may have any shape."""
        raise NotImplementedError

    def setting(self, name: str, value: Any) -> Mapping[str, Any]:
        """Return the dotted paths and values that stand for one pinned setting."""
        if name not in self.settings:
            raise self.cannot_send(f"decode.{name}")
        return {self.settings[name]: value}

    def cannot_send(self, pinned: str) -> InputError:
        """Return the error for a pinned setting that the API has no field for."""
        problem = f"the protocol pins {pinned}, for which '{self.endpoint.api}' has no field"
        fix = "A pinned setting is never dropped: remove it from the protocol, or use an API that takes it."
        return InputError(problem, where=self.where("api"), fix=fix)

    def identity(self, prompt: Prompt) -> dict[str, Any]:
        identity = {"url": secrets.redact(self.url), "extra_body": secrets.redact(_encode(self._extra))}
        return identity if prompt.adaptive_thinking else {**identity, "adaptive_thinking": False}

    def ignored(self, prompt: Prompt) -> tuple[str, ...]:
        # The model asked for may be an alias of the one served.
        models = (self.model, self._last_reply.model or "")
        is_ignored = any(_ignores_sampling(model, self.host) for model in models)
        return tuple(name for name in prompt.decode if name in claude.SAMPLING) if is_ignored else ()

    def encode(self, prompt: Prompt, call_id: CallId) -> str:
        try:
            body = self.write(prompt)
        except CannotCarry as part:
            problem = f"item '{call_id.item}' has {part}, which '{self.endpoint.api}' cannot carry"
            fix = "Nothing of an item is dropped: use an API that takes it, such as openai-responses."
            raise InputError(problem, where=self.where("api"), fix=fix) from None
        for name, pinned in prompt.decode.items():
            for path, value in self.setting(name, pinned).items():
                *parents, last = path.split(".")
                parent_object = body
                for parent in parents:
                    parent_object = parent_object.setdefault(parent, {})
                parent_object[last] = value
        return _encode(self._with_extra(body, self._extra, "extra_body") if self._extra else body)

    def preview(self, prompt: Prompt, call_id: CallId) -> str:
        return self._with_options(self.encode(prompt, call_id), self._negotiation.options(prompt.logprobs))

    def send(self, body: str, prompt: Prompt, call_id: CallId) -> CallResult:
        # Streams leave out some log-probabilities: llama.cpp omits those of the last and of held-back tokens.
        return self._negotiation.send(
            lambda options: self._credentials.send(partial(self._post, body, prompt, options)),
            prefer_unstreamed=prompt.logprobs,
        )

    def relay(self, body: str, prompt: Prompt, relayed: Relayed) -> CallResult:
        """Like `send`, for a body that another program wrote. That program decides whether the reply is a stream."""
        return self._relaying.send(
            lambda options: self._credentials.send(partial(self._post, body, prompt, options, relayed=relayed)),
            prefer_unstreamed=False,
        )

    def retirement_days(self) -> RetirementDays:
        model, urls = self.catalogue()
        with suppress(NetworkError):
            for url in urls:
                headers = self._headers(url, b"", Prompt(), self._credentials.credentials())
                if found := retirement.look_up(self._http, _with_query(url, self._query), headers, model):
                    return self._retirement | found
        return dict(self._retirement)

    def close_connections(self) -> None:
        self._http.close()

    def _with_options(self, body: str, options: RequestOptions) -> str:
        added = {name: value for name, value in self.options.items() if name in options}
        return f"{body[:-1]},{_encode(added)[1:]}" if added else body

    def _headers(self, url: str, body: bytes, prompt: Prompt, credentials: Credentials) -> dict[str, str]:
        keyed = self.key_headers(key) if (key := credentials.get("api_key")) else {}
        standard = _JSON_HEADERS | self._login | keyed | self.api_headers(url, body, prompt, credentials)
        if not self.endpoint.headers:
            return standard
        custom = {header: credentials[f"headers.{header}"] for header in self.endpoint.headers}
        replaced = {header.lower() for header in custom}
        return {header: value for header, value in standard.items() if header.lower() not in replaced} | custom

    def _with_relayed(self, own: dict[str, str], given: Mapping[str, str], prompt: Prompt) -> dict[str, str]:
        """Add another program's headers. Its API version holds, unless the endpoint or sampling needs ours."""
        taken = {name.lower() for name in self.endpoint.headers}
        if self.api_version or any(name in prompt.decode for name in claude.SAMPLING) or "anthropic-version" not in own:
            taken.add("anthropic-version")
        return own | {name: value for name, value in given.items() if name not in taken}

    def _post(
        self,
        body: str,
        prompt: Prompt,
        options: RequestOptions,
        credentials: Credentials,
        relayed: Relayed | None = None,
    ) -> CallResult:
        body, is_streamed = self._with_options(body, options), "stream" in options or (relayed and relayed.forward)
        url, data = self.stream_url() if is_streamed else self.url, body.encode()
        headers = self._headers(url, data, prompt, credentials)
        headers = self._with_relayed(headers, relayed.headers, prompt) if relayed else headers
        started, stream = time.monotonic(), self.stream()
        request = ModelRequest(self._http, stream, self.endpoint.timeout, relayed)
        raw = payload = None
        result: Reply | CallFailed
        try:
            response, raw = request.post(self._urls_with_query[url], data, headers)
            raw = secrets.redact(raw)
            result = self._parse_response(response, payload := json_or_text(raw), raw, prompt)
        except CallFailed as failure:
            result = failure.with_traceback(None)  # Its frames hold what was read.
        outcome = CallResult(result, raw, sent=body)
        if request.response:
            outcome.status = request.response.status
            outcome.request_id = secrets.redact(request.response.headers.get(self.request_id_header, "")) or None
        if isinstance(result, CallFailed):
            if raw is None and stream.body and not result.too_large:
                outcome.raw = secrets.redact(stream.as_json())
            result.slow |= result.fault == "transient" and time.monotonic() - started >= SLOW_SECONDS
            counted = self.usage(payload or stream.body)
            may_have_run_on = result.slow and not (payload and counted)
            outcome.billed = call_costs.failed_call_usage(prompt, counted, stream.generated, slow=may_have_run_on)
        return outcome

    def _parse_response(self, response: HttpResponse, payload: Any, raw: str, prompt: Prompt) -> Reply:
        if response.status >= 300 or (isinstance(payload, dict) and payload.get("error")):
            if finish := api_errors.finish_for_error(response.status, payload):
                return Reply("", finish=finish, usage=self.usage(payload))
            raise api_errors.classify(response.status, response.headers, payload, prompt)
        try:
            self._last_reply = reply = normalize_reply(self.read(payload, prompt))
        except MALFORMED:
            problem = f"HTTP {response.status}, but no reply in the form of '{self.endpoint.api}': {raw[:120]!a}"
            raise CallFailed("transient", problem) from None
        if not self._retirement.get("replies"):  # Not every back end may have been told yet.
            self._retirement |= retirement.stated_in("replies", payload, response.headers)
        return reply

    def _parse_base_url(self) -> tuple[dict[str, str], str, str, str]:
        """Return the login header, host, URL and query. A login or a query may be secret, so the URL holds neither."""
        try:
            parts = urlsplit(self.base_url())
        except ValueError:
            parts = urlsplit("")
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise InputError("is no URL", where=self.where("base_url"), fix="Write it as https://HOST/PATH.")
        login, _, location = parts.netloc.rpartition("@")
        basic = {"Authorization": basic_auth(unquote(login))}
        secrets.remember(basic["Authorization"].removeprefix("Basic "))
        secrets.remember(unquote(parts.password or ""))
        for parameter in parts.query.split("&"):
            name, _, value = parameter.partition("=")
            if masking.names_a_secret(name):
                masking.mask(unquote(value))
        url = self.full_url(f"{parts.scheme}://{location}{parts.path.rstrip('/')}")
        return basic if login else {}, parts.hostname, url, parts.query

    def _header_value(self, written: Secret, key: str) -> str:
        if isinstance(written, str):
            value = self._expand_masked(written, key, secret=masking.names_a_secret(key))
        else:
            masking.mask(value := reveal(written, self.where(key)))
        if not _HEADER_VALUE.fullmatch(value):
            problem = "holds a line break or a character that no header can carry"
            raise InputError(problem, where=self.where(key), fix="Copy it again, as one line of plain text.")
        return value

    def _expand_masked(self, written: str, key: str, *, secret: bool) -> str:
        """Fill in variables, and mask the result unless it is plainly no secret."""
        value = self.expand(written, key)
        if secret or (has_variable(written) and (masking.names_a_secret(written) or not masking.is_a_word(value))):
            masking.mask(value)
        return value

    def _expand_all(self, value: Any, key: str) -> Any:
        if isinstance(value, dict):
            return {name: self._expand_all(inner, f"{key}.{name}") for name, inner in value.items()}
        if isinstance(value, list):
            return [self._expand_all(inner, key) for inner in value]
        if isinstance(value, str):
            return self._expand_masked(value, key, secret=masking.is_a_credential(key, value))
        return value

    def _with_extra(self, body: Json, extra: Json, key: str) -> Json:
        """Merge `extra_body` into a request. Raises InputError where it would replace a field."""
        merged = dict(body)
        for name, value in extra.items():
            if isinstance(value, dict) and isinstance(body.get(name), dict):
                merged[name] = self._with_extra(body[name], value, f"{key}.{name}")
            elif merged.setdefault(name, value) != value:
                where = self.where(f"{key}.{name}")
                raise InputError("would replace what the protocol pins", where=where, fix="Remove it.")
        return merged


def _with_query(url: str, query: str) -> str:
    return f"{url}{'&' if '?' in url else '?'}{query}" if query else url


def _ignores_sampling(model: str, host: str) -> bool:
    if found := _GEMINI.search(model.lower()):
        return (int(found[1]), int(found[2] or 0)) >= ((3, 5) if found[3] else (3, 6))
    # Anthropic answers these settings with an error, but OpenRouter silently drops them.
    return f".{host}".endswith(".openrouter.ai") and (claude.release(model) or (0, 0)) >= (4, 7)
