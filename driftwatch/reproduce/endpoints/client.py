"""The interface of every endpoint, and the ways in which a call can fail."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

from driftwatch.base.embedded_files import without_base64
from driftwatch.base.files import MB
from driftwatch.base.secrets import redact
from driftwatch.base.text import one_line
from driftwatch.reproduce.endpoints.prices import price_of
from driftwatch.reproduce.messages import Prompt, Reply, Usage
from driftwatch.spec.endpoint import Endpoint, Price
from driftwatch.spec.secret import expand

MAX_REPLY_BYTES = 8 * MB
"""A reply of 128,000 tokens takes about half a megabyte."""

Fault = Literal[
    # Retried:
    "transient",
    "rate_limit",  # Also an overloaded server. It is waited out.
    # Costs one attempt:
    "item",  # The server rejects this one request.
    "unrecorded",  # There is no recorded reply for it.
    "sandbox",
    # Can stop the run:
    "setting",  # The server rejects a pinned setting.
    "forbidden",
    "auth",
    "quota",
    "model_retired",
    "address",  # The URL, its certificate or the program is wrong.
]

RetirementDays = dict[Literal["catalogue", "replies"], date | None]
"""The day of shutdown that each source gives, or None if it gives none. A source that could not be read is absent."""


@dataclass(eq=False)
class CallFailed(Exception):
    """A call to a model gave no reply. `fault` decides whether it is retried."""

    fault: Fault
    message: str
    wait: float | None = None
    """The seconds that the server asked us to wait."""
    setting: str | None = None
    """The key under `decode` that the server rejected. With the fault `item`, a `max_tokens` past the context."""
    limit: int | None = None
    """The highest `max_tokens` that the server allows, where its error states it."""
    slow: bool = False
    """Whether the time ran out after the server took the request, so a whole reply may have been billed."""
    too_large: bool = False
    """Whether the reply was too large to read to its end, so its tokens are not known."""

    def __post_init__(self) -> None:
        self.message = one_line(without_base64(one_line(redact(self.message), 4000)), 400)
        super().__init__(self.message)


class CallId(NamedTuple):
    item: str
    attempt: int
    """Counted from 0, over all the run's trials."""
    turn: int


@dataclass(slots=True)
class CallResult:
    """The reply or the failure of one execution, with its raw data. Secrets are masked."""

    result: Reply | CallFailed
    raw: str | None = None
    status: int | None = None
    """The HTTP status, or a command's exit code."""
    request_id: str | None = None
    sent: str | None = None
    """The request's body as it went out, where the client added to it."""
    billed: Usage | None = None
    """The tokens that a failed call is known or estimated to have used."""


class ModelClient:
    """The base class of the client of each API. It is thread-safe.

    A subclass must implement `identity`, `encode` and `send`. One for an HTTP API extends `HttpModelClient` instead.
    """

    free = False
    """Whether replies cost nothing and come at once."""
    stateful = False
    """Whether the system remembers earlier calls. If so, conversations run one at a time, and cannot be resumed."""

    def __init__(self, name: str, endpoint: Endpoint, root: Path) -> None:
        self.name = name
        self.endpoint = endpoint
        self.root = root
        self.model = self.expand(endpoint.model or "", "model")

    @staticmethod
    def implied_settings(endpoint: Endpoint) -> list[str]:
        """Return the settings, such as `${AWS_REGION}`, that apply in this environment without being in the file."""
        return []

    @cached_property
    def price(self) -> Price | None:
        """The user's own price, or else a `ListPrice` where one is known."""
        return price_of(self.endpoint)

    def where(self, key: str) -> str:
        """Return the place of one of the endpoint's keys in driftwatch.yaml, for errors."""
        return f"driftwatch.yaml: endpoints.{self.name}.{key}"

    def expand(self, text: str, key: str) -> str:
        return expand(text, where=self.where(key))

    def sign_in(self) -> None:
        """Run the commands that print the endpoint's secrets. Raises InputError where one fails."""

    def identity(self, prompt: Prompt) -> dict[str, Any]:
        """Return the settings that decide which system answers, without secrets. A run resumes only if they match."""
        raise NotImplementedError

    def attempts_recorded(self, items: Iterable[str]) -> int | None:
        """Return the number of attempts that can be given for each item, or None if there is no limit."""
        return None

    def ignored(self, prompt: Prompt) -> tuple[str, ...]:
        """Return the prompt's decode settings that the endpoint is known to ignore. Replies can add to them."""
        return ()

    def encode(self, prompt: Prompt, call_id: CallId) -> str:
        """Return the request's body. Raises InputError for a setting that the API has no field for."""
        raise NotImplementedError

    def preview(self, prompt: Prompt, call_id: CallId) -> str:
        """Return the body as `send` would post it."""
        return self.encode(prompt, call_id)

    def send(self, body: str, prompt: Prompt, call_id: CallId) -> CallResult:
        """Run the model at most once. A failure is returned, not raised, unless a secret's command fails."""
        raise NotImplementedError

    def retirement_days(self) -> RetirementDays:
        """Ask when the model is shut down, and add what the replies so far have said. No model is run."""
        return {}

    def close_connections(self) -> None:
        """Close idle connections. The client can still be used."""
