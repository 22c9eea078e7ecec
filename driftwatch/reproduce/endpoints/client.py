"""The interface of every endpoint, and the ways in which a call can fail."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

from driftwatch.base.files import MB
from driftwatch.base.secrets import redact
from driftwatch.base.text import one_line
from driftwatch.reproduce.endpoints.prices import price_of
from driftwatch.reproduce.messages import Prompt, Reply, Usage
from driftwatch.reproduce.reasoning import split_reasoning
from driftwatch.spec.endpoint import Endpoint, Price
from driftwatch.spec.variables import expand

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


class CallFailed(Exception):
    """A call to a model gave no reply. `fault` decides whether it is retried."""

    def __init__(
        self,
        fault: Fault,
        message: str,
        wait: float | None = None,
        *,
        setting: str | None = None,
        limit: int | None = None,
        slow: bool = False,
        too_large: bool = False,
    ) -> None:
        self.fault = fault
        self.message = one_line(redact(message), 400)
        self.wait = wait
        """The seconds that the server asked us to wait."""
        self.setting = setting
        """The key under `decode` that the server rejected. With the fault `item`, a `max_tokens` past the context."""
        self.limit = limit
        """The highest `max_tokens` that the server allows, where its error states it."""
        self.slow = slow
        """Whether the time ran out after the server took the request, so a whole reply may have been billed."""
        self.too_large = too_large
        """Whether the reply was too large to read to its end, so its tokens are not known."""
        super().__init__(self.message)


class CallId(NamedTuple):
    """The item, attempt and turn that a call belongs to."""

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
        """Fill in the variables in the value of one of the endpoint's keys."""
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

    def close_connections(self) -> None:
        """Close idle connections. The client can still be used."""


def normalize_reply(reply: Reply) -> Reply:
    """Split off inline reasoning, make the text encodable, and mark a reply that ends in its reasoning as truncated.

    It needs only the reply, and changes nothing the second time, so it can be applied to stored replies.
    """
    text, thoughts, unclosed = _without_lone_surrogates(reply.text), [reply.reasoning], False
    while (split := split_reasoning(text)).answer != text:
        text, unclosed = split.answer, split.unclosed
        thoughts.append(split.reasoning)
    reasoning = "\n".join(filter(None, thoughts)) or None
    # A stop sequence inside the reasoning ends the reply with `stop`, although the answer never began.
    has_reasoned = unclosed or (reasoning or "").strip() or (reply.usage and reply.usage.reasoning)
    has_answered = text.strip() or reply.tool_calls or reply.effects is not None
    finish = "truncated" if reply.finish == "stop" and has_reasoned and not has_answered else reply.finish
    if (text, reasoning, finish) == (reply.text, reply.reasoning, reply.finish):
        return reply
    return replace(reply, text=text, reasoning=reasoning, finish=finish)


def _without_lone_surrogates(text: str) -> str:
    """Replace the half of a surrogate pair that a reply cut inside an emoji ends in."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text
