"""What a scaffold is. How each words its requests is part of what its name means, so that can never change."""

from collections.abc import Callable
from dataclasses import replace
from typing import Generic, TypeVar, cast

from driftwatch.reproduce.call_costs import estimated_tokens, expected_usage
from driftwatch.reproduce.items import Item
from driftwatch.reproduce.messages import Message, Prompt, Reply, Usage
from driftwatch.reproduce.scorers import Scorer
from driftwatch.spec.protocol import Protocol

AskModel = Callable[[Prompt, str | None], Reply]
"""Makes one recorded call. The text names the step that the call serves."""

SettingsT = TypeVar("SettingsT")

MAX_OBSERVATION_LENGTH = 2000


class Scaffold:
    """As it stands, `direct`. One is shared by all the threads of a run."""

    min_calls = 1
    repeatable = True
    """The same replies always lead to the same next request."""

    def __init__(self, protocol: Protocol) -> None:
        self.protocol = protocol

    def check(self, item: Item) -> None:
        """Raise a ValueError, with the fix, for an item that it cannot take."""

    def start(self, scorer: Scorer) -> None:
        """Get ready, or raise `Unavailable`."""

    def first_request(self, prompt: Prompt) -> Prompt:
        """Its first request."""
        return prompt

    def solve(self, item: Item, prompt: Prompt, ask: AskModel) -> Reply:
        """The reply that the user gets: one of those that `ask` returned."""
        return ask(prompt, None)

    def max_usage(self, prompt: Prompt) -> list[Usage]:
        """Each call of its longest course, if every reply used its whole budget."""
        return [expected_usage(prompt)]


class TypedScaffold(Scaffold, Generic[SettingsT]):
    @property
    def settings(self) -> SettingsT:
        return cast(SettingsT, self.protocol.scaffold)


def next_turn(prompt: Prompt, reply: Reply, follow_up: str) -> Prompt:
    """The next turn of a conversation."""
    return replace(prompt, messages=(*prompt.messages, Message("assistant", reply.text), Message("user", follow_up)))


def with_instructions(prompt: Prompt, instructions: str) -> Prompt:
    return replace(prompt, system="\n\n".join(filter(None, (prompt.system, instructions))))


def side_prompt(prompt: Prompt, system: str | None, text: str) -> Prompt:
    """A conversation of its own. The task's tools, schema and stop strings are meant for the answer, not for this."""
    decode = {name: value for name, value in prompt.decode.items() if name != "stop"}
    return Prompt((Message("user", text),), system=system, decode=decode, adaptive_thinking=prompt.adaptive_thinking)


def task_text(prompt: Prompt) -> str:
    """The question, after any earlier turns."""
    if len(prompt.messages) == 1:
        return prompt.messages[0].content
    return "\n\n".join(f"{message.role.capitalize()}: {message.content}" for message in prompt.messages)


def shorten_observation(text: str) -> str:
    half = MAX_OBSERVATION_LENGTH // 2
    return text if len(text) <= MAX_OBSERVATION_LENGTH else f"{text[:half]}\n[...]\n{text[-half:]}"


def loop_usage(opening: Prompt, calls: int) -> list[Usage]:
    """A loop in which each call sends all the earlier replies and observations again."""
    first = expected_usage(opening)
    step = first.output + estimated_tokens(" " * MAX_OBSERVATION_LENGTH)
    return [Usage(first.input + call * step, first.output) for call in range(calls)]
