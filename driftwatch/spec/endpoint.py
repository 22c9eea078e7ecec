"""The keys of an endpoint in driftwatch.yaml, and the table of APIs."""

import re
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple, Self

from pydantic import Field, JsonValue, model_validator

from driftwatch.base.urls import is_url
from driftwatch.spec.fields import Arguments, FieldError, Model, Number, Text
from driftwatch.spec.gates import Fact, Name
from driftwatch.spec.secret import Secret, has_variable

MAX_CONCURRENCY = 512

_HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")
_HTTP_KEYS = ("base_url", "api_key", "headers", "extra_body")


class ApiSpec(NamedTuple):
    """The keys and defaults of one API. Its client is the module of the same name in reproduce/endpoints/apis/."""

    keys: tuple[str, ...] = _HTTP_KEYS
    """The keys of `Endpoint` that it takes, among those that not every API takes."""
    required: str = "model"
    provider: str | None = None
    """The id in genai-prices of the provider that is called where there is no `base_url`."""
    concurrency: int = 8


APIS = {
    "openai-chat": ApiSpec((*_HTTP_KEYS, "api_version", "max_tokens_field"), provider="openai"),
    "openai-completions": ApiSpec((*_HTTP_KEYS, "api_version"), provider="openai"),
    "openai-responses": ApiSpec((*_HTTP_KEYS, "api_version"), provider="openai"),
    "anthropic": ApiSpec((*_HTTP_KEYS, "api_version"), provider="anthropic"),
    "gemini": ApiSpec(provider="google"),
    "bedrock": ApiSpec((*_HTTP_KEYS, "aws"), provider="aws"),
    "command": ApiSpec(("command", "reset"), required="command", concurrency=1),
    "replay": ApiSpec(("file",), required="file"),
}

if TYPE_CHECKING:  # Type checkers cannot read a Literal that is built from a table.
    Api = str
else:
    Api = Literal[*APIS]


class Price(Model):
    """What a million tokens cost, in the currency of `max_cost`."""

    input: Annotated[Number, Field(ge=0)]
    """Per million tokens sent."""
    output: Annotated[Number, Field(ge=0)]
    """Per million tokens generated, reasoning included."""
    cached_input: Annotated[Number, Field(ge=0)] | None = None
    """Per million tokens sent that the provider read from its prompt cache. As `input` by default."""


class Aws(Model):
    """Where Bedrock is called, and the credentials that sign requests when there is no `api_key`."""

    region: Text = "${AWS_REGION}"
    """As in us-east-1."""
    access_key_id: Secret = Field("${AWS_ACCESS_KEY_ID}", repr=False)
    """The access key's id."""
    secret_access_key: Secret = Field("${AWS_SECRET_ACCESS_KEY}", repr=False)
    """The access key's secret."""
    session_token: Secret | None = Field(None, repr=False)
    """For temporary credentials. With the default keys, AWS_SESSION_TOKEN is used where it is set."""


class Endpoint(Model):
    """A model, or your whole system, behind an API. `${NAME}` may stand in any text."""

    api: Api
    """The API that the endpoint serves, which decides the form of the requests."""
    model: Text | None = None
    """The model to ask for; on Azure, the deployment."""
    base_url: Text | None = None
    """The URL that the API's paths follow, as in https://api.acme.example/v1. By default, that of the API's maker."""
    api_key: Secret | None = Field(None, repr=False)
    """The key or access token, best written as ${NAME} or {command: ...}."""
    headers: dict[str, Secret] = Field({}, repr=False)
    """More request headers. They replace the API's own of the same name, and are never stored."""
    api_version: Text | None = None
    """Anthropic's `anthropic-version` header, or Azure's `api-version` parameter."""
    extra_body: dict[str, JsonValue] = Field({})
    """Fields added to every request, such as OpenRouter's `provider`. They cannot replace a pinned setting."""
    max_tokens_field: Literal["max_tokens", "max_completion_tokens"] | None = None
    """The name of the output budget: max_completion_tokens at OpenAI and Azure, max_tokens elsewhere, by default."""
    aws: Aws | None = None
    """Region and credentials, for `bedrock`."""
    file: Text | None = None
    """For `replay`: recorded outputs, as JSONL rows {id, output}, gzipped or not."""
    command: Arguments | None = None
    """For `command`: the program and its arguments. It reads one JSON request and prints one JSON reply."""
    reset: Arguments | None = None
    """For `command`: a program that puts your system back in its first state, run before each item."""
    concurrency: Annotated[int, Field(ge=1, le=MAX_CONCURRENCY)] | None = None
    """Requests in flight at once, over all clauses: 8 by default, and 1 for `command`."""
    requests_per_minute: Annotated[Number, Field(gt=0)] | None = None
    """The most requests to start in a minute, over all clauses."""
    tokens_per_minute: Annotated[Number, Field(gt=0)] | None = None
    """The most tokens, in and out, to use in a minute, over all clauses."""
    timeout: Annotated[Number, Field(gt=0, le=86_400)] = 600
    """Seconds of silence that end a call. A stream may last 20 times as long in all, and any other call this long."""
    stream: bool = True
    """Whether an HTTP API is asked to stream its replies. A server that cannot stream is detected without it."""
    retries: Annotated[int, Field(ge=0, le=100)] = 4
    """How often a call that failed for a temporary reason is made again; after a time-out, at most once."""
    price: Price | None = None
    """For costs and spending caps. Without it, the list price in US dollars, where provider and model are known."""
    context_window: Annotated[int, Field(gt=0)] | None = None
    """The model's limit in tokens, for servers that shorten a prompt without saying so."""
    judge: bool = False
    """Whether a protocol may name this endpoint as its judge, and so send it replies."""
    facts: dict[Name, Fact] = {}
    """Facts about the endpoint from the vendor's documents, for gates to check, as in {region: eu}."""

    @property
    def slots(self) -> int:
        """The requests that may be in flight at once."""
        return self.concurrency or APIS[self.api].concurrency

    @property
    def is_http(self) -> bool:
        return "base_url" in APIS[self.api].keys

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        needed = APIS[self.api].required
        if not getattr(self, needed):
            raise FieldError(f"is missing. An endpoint with 'api: {self.api}' needs '{needed}: ...'.", needed)
        for key, value in self:
            apis = [name for name, api in APIS.items() if key in api.keys]
            if value and apis and self.api not in apis:
                raise FieldError(f"has no use with 'api: {self.api}'. Remove it, or use: {', '.join(apis)}.", key)
        if self.reset and self.slots > 1:
            raise FieldError("must be 1 with 'reset', or one item's reset would undo another's effects.", "concurrency")
        url = self.base_url
        if url and not has_variable(url) and not is_url(url):
            raise FieldError("is no URL. Start it with https:// or http://.", "base_url")
        for name in self.headers:
            if not _HEADER_NAME.fullmatch(name):
                raise FieldError("cannot be a header's name. Use letters, digits and hyphens.", "headers", name)
        return self
