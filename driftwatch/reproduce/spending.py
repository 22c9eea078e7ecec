"""What calls cost, before and after, and the caps on it."""

import json
import math
import threading
from dataclasses import replace

from driftwatch.reproduce.exchange import Prompt, Reply, Usage
from driftwatch.spec.endpoint import Price

ASSUMED_OUTPUT_TOKENS = 1024
"""For a protocol without `max_tokens`."""

_BYTES_PER_TOKEN = 4
_TOKENS_PER_MESSAGE = 4
_POLL = 0.2
_ROUNDING = 1e-9


def estimated_tokens(text: str) -> int:
    return math.ceil(len(text.encode(errors="replace")) / _BYTES_PER_TOKEN)


def expected_usage(prompt: Prompt) -> Usage:
    """The prompt's estimated size, and the whole of its output budget."""
    texts = [prompt.system or "", prompt.completion or "", *(message.content for message in prompt.messages)]
    texts += [json.dumps([tool.name, tool.description, tool.parameters]) for tool in prompt.tools]
    sent = estimated_tokens("".join(texts)) + _TOKENS_PER_MESSAGE * len(prompt.messages)
    return Usage(sent, prompt.decode.get("max_tokens", ASSUMED_OUTPUT_TOKENS))


def used(reply: Reply, expected: Usage) -> Usage:
    """As the endpoint counted it, or else estimated from the texts. A cut that shows no text used the whole budget."""
    written = estimated_tokens(reply.text + (reply.reasoning or ""))
    return reply.usage or Usage(expected.input, written or (expected.output if reply.finish == "truncated" else 0))


def used_in_vain(prompt: Prompt, counted: Usage | None, characters: int, *, slow: bool) -> Usage | None:
    """What a failed call is taken to have used, from what the server counted and the characters that it streamed.

    After a time-out the model may have gone on unseen, so the whole output budget counts.
    """
    if not (counted or characters or slow):
        return None
    expected, counted = expected_usage(prompt), counted or Usage()
    output = max(counted.output, math.ceil(characters / _BYTES_PER_TOKEN), expected.output if slow else 0)
    return replace(counted, input=counted.input or expected.input, output=output)


def cost_of(usage: Usage, price: Price) -> float:
    cached = price.input if price.cached_input is None else price.cached_input
    return ((usage.input - usage.cached) * price.input + usage.cached * cached + usage.output * price.output) / 1e6


class Budget:
    """A cap that calls in flight cannot overrun, because each first sets aside the most that it can cost."""

    def __init__(self, name: str, cap: float, spent: float) -> None:
        self.name = name
        self.cap = cap
        self.spent = spent
        self._changed = threading.Condition(threading.Lock())
        self._held = 0.0
        self._calls = 0
        self._shortfall: float | None = None
        """By how much a call has cost more than expected, at worst. Until one has ended, calls go singly."""

    def hold(self, expected: float, halted: threading.Event) -> float | None:
        """The amount set aside. None if the cap leaves too little, or the run halts first."""
        with self._changed:
            while not halted.is_set():
                amount = expected + (self._shortfall or 0.0)
                fits = self.spent + self._held + amount <= self.cap + _ROUNDING
                if fits and (self._shortfall is not None or not self._calls):
                    self._held += amount
                    self._calls += 1
                    return amount
                if not self._calls:
                    return None
                self._changed.wait(_POLL)
            return None

    def settle(self, held: float, expected: float, cost: float | None) -> None:
        with self._changed:
            self._held -= held
            self._calls -= 1
            if cost is not None:
                self.spent += cost
                self._shortfall = max(self._shortfall or 0.0, cost - expected)
            self._changed.notify_all()
