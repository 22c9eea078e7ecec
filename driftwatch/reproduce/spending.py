"""What calls cost, before and after, and the caps on it."""

import json
import math
import threading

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
    """As the endpoint counted it, or else estimated from the texts."""
    return reply.usage or Usage(expected.input, estimated_tokens(reply.text + (reply.reasoning or "")))


def cost_of(usage: Usage, price: Price) -> float:
    return (usage.input * price.input + usage.output * price.output) / 1e6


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
