"""What calls cost, before and after."""

import json
import math
from dataclasses import replace

from driftwatch.reproduce.messages import Prompt, Reply, Usage
from driftwatch.spec.endpoint import Price

ASSUMED_OUTPUT_TOKENS = 1024
"""For a protocol without `max_tokens`."""

_BYTES_PER_TOKEN = 4
_TOKENS_PER_MESSAGE = 4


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
