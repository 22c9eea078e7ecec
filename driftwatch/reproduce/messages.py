"""Prompts and replies, in a form that is the same for every API."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

Finish = Literal["stop", "tool_calls", "truncated", "refused", "filtered", "malformed"]
"""Why a reply ended. `refused` is the API's own flag: a refusal in ordinary prose ends with `stop`.

`malformed` means that the API could not parse the model's output, such as a tool call.
"""


@dataclass(frozen=True, slots=True)
class Message:
    role: Literal["user", "assistant"]
    content: str


@dataclass(frozen=True, slots=True)
class ToolDefinition:
    name: str
    description: str | None = None
    parameters: Mapping[str, Any] = field(default_factory=lambda: {"type": "object", "properties": {}})
    """A JSON Schema."""


@dataclass(frozen=True, slots=True)
class Prompt:
    """One request: `messages` in the chat form, or `completion` for a model to continue."""

    messages: tuple[Message, ...] = ()
    system: str | None = None
    completion: str | None = None
    decode: Mapping[str, Any] = field(default_factory=dict)
    """The settings to send, such as temperature, max_tokens and stop (a list). Provider defaults are left out."""
    tools: tuple[ToolDefinition, ...] = ()
    output_schema: Mapping[str, Any] | None = None
    """A JSON Schema for the reply, which the API is asked to enforce."""
    logprobs: bool = False
    adaptive_thinking: bool = True
    """Whether a `reasoning_effort` also turns thinking on, for models where that is a separate setting."""

    def turns(self) -> list[dict[str, str]]:
        """Return the whole prompt as a list of roles and contents, for a judge."""
        chat = [(message.role, message.content) for message in self.messages]
        turns = [("system", self.system), *chat, ("user", self.completion)]
        return [{"role": role, "content": text} for role, text in turns if text is not None]


@dataclass(frozen=True, slots=True)
class ToolCall:
    name: str
    arguments: Any
    """Parsed JSON, or the model's text where that is not JSON."""


@dataclass(frozen=True, slots=True)
class Usage:
    input: int = 0
    """Tokens sent, cached ones included."""
    output: int = 0
    """Tokens generated, reasoning included."""
    reasoning: int = 0
    cached: int = 0
    """The tokens sent that the provider read from its prompt cache."""


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    """The answer, without reasoning."""
    reasoning: str | None = None
    finish: Finish = "stop"
    tool_calls: tuple[ToolCall, ...] = ()
    effects: Any = None
    """The actions that a `command` endpoint reports, as JSON."""
    model: str | None = None
    """The model served, as the endpoint names it."""
    fingerprint: str | None = None
    request_id: str | None = None
    """The id in the reply's own body."""
    usage: Usage | None = None
    logprob: float | None = None
    """The mean log-probability of the reply's tokens, if the prompt asked for it."""
    confidence: float | None = None
    """The chance of being right that a `command` endpoint gives, from 0 to 1."""
    created: int | None = None
    """The time stamp in the reply's own body, in seconds since 1970."""

    @property
    def size(self) -> int:
        """The approximate size in bytes."""
        actions = repr((self.tool_calls, self.effects)) if self.tool_calls or self.effects else ""
        return len(self.text) + len(self.reasoning or "") + len(actions)
