"""What every endpoint can do, and the ways in which a call can fail."""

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
SLOW_SECONDS = 60
"""A call that fails after so long is treated as one that timed out."""

Fault = Literal[
    "transient",
    "rate_limit",
    "item",
    "unrecorded",
    "setting",
    "forbidden",
    "auth",
    "quota",
    "model_retired",
    "address",
    "sandbox",
]
"""`passing` is worth a retry, and `rate_limit`, which includes an overloaded server, is worth waiting out. `item`,
`unrecorded` and `sandbox` cost one attempt. The rest can end the run."""


class CallFailed(Exception):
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
        """The server took the request and the time ran out, so a whole reply may have been billed."""
        self.too_large = too_large
        """The reply was not read to its end, so its tokens are not known."""
        super().__init__(self.message)


class CallId(NamedTuple):
    """Which call this is."""

    item: str
    attempt: int
    """Counted from 0, over all the run's trials."""
    turn: int


@dataclass(slots=True)
class CallResult:
    """All that came back from one execution, with secrets masked."""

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
    """Safe to use from many threads."""

    free = False
    """Its replies cost nothing, and come at once."""
    stateful = False
    """It remembers earlier calls, so conversations take turns, and none can be taken up in the middle."""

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
        return f"driftwatch.yaml: endpoints.{self.name}.{key}"

    def expand(self, text: str, key: str) -> str:
        return expand(text, where=self.where(key))

    def sign_in(self) -> None:
        """Run the commands that print its secrets. Raises InputError where one fails."""

    def identity(self, prompt: Prompt) -> dict[str, Any]:
        """What decides who answers, without secrets. It is stored, and a run resumes only while it is the same."""
        raise NotImplementedError

    def attempts_recorded(self, items: Iterable[str]) -> int | None:
        """The attempts that it can give for each item, where there is an end to them."""
        return None

    def ignored(self, prompt: Prompt) -> tuple[str, ...]:
        """The prompt's decode settings that this endpoint is known to ignore. Its replies can make more known."""
        return ()

    def encode(self, prompt: Prompt, place: CallId) -> str:
        """The request's body. Raises InputError for a setting that the API has no field for."""
        raise NotImplementedError

    def preview(self, prompt: Prompt, place: CallId) -> str:
        """The body as `send` would post it."""
        return self.encode(prompt, place)

    def send(self, body: str, prompt: Prompt, place: CallId) -> CallResult:
        """One execution: the model is run at most once, and only a secret's command that fails raises an exception."""
        raise NotImplementedError

    def close_connections(self) -> None:
        """Close idle connections. The client can still be used."""


def normalize_reply(reply: Reply) -> Reply:
    """The reply with inline reasoning set apart, text that can be encoded, and a cut inside the reasoning marked.

    It needs nothing but the reply, and changes nothing the second time, so it can be applied to stored replies.
    """
    text, thoughts, unclosed = _whole_characters(reply.text), [reply.reasoning], False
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


def _whole_characters(text: str) -> str:
    """A reply cut inside an emoji can end in half a surrogate pair."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text
