"""Finds the fenced code blocks in a reply, in the forms that models write them."""

import re
from typing import NamedTuple

_MAX_BLOCKS = 50

_FENCE = re.compile(r"^([ \t]*+)(?:[^\n`]*[:.] ?)?(```++|~~~++)[ \t]*+([\w+-]*+)[^\n`]*+$", re.MULTILINE)
_WHOLLY_FENCED = re.compile(r"```[a-zA-Z]*+(.*)```", re.DOTALL)
_AS_FENCES = (
    (re.compile(r"(?<=[^\s`])```[ \t]*+$", re.MULTILINE), "\n```"),
    (re.compile(r"^ ?(?:\[PYTHON\]|\[BEGIN\]|<code>) ?$", re.MULTILINE), "```python"),
    (re.compile(r"^ ?(?:\[/PYTHON\]|\[DONE\]|</code>) ?$", re.MULTILINE), "```"),
)


class FencedBlock(NamedTuple):
    language: str
    text: str


def unfenced(reply: str) -> str:
    """Return the block's content if the reply is one fenced block and nothing else. Otherwise return the reply."""
    fenced = _WHOLLY_FENCED.fullmatch(reply.strip())
    return fenced[1] if fenced else reply


def split_blocks(reply: str) -> tuple[str, list[FencedBlock]]:
    """Return the text before the first fence, and the blocks. The last block need not be closed."""
    for written, fence in _AS_FENCES:
        reply = written.sub(fence, reply)
    fences = _fences(reply)
    ends = [fence.start() for fence in fences[1::2]] + [len(reply)]
    blocks = [
        FencedBlock(opening[3].lower(), re.sub(rf"(?m)^{opening[1]}", "", reply[opening.end() + 1 : end]))
        for opening, end in zip(fences[: 2 * _MAX_BLOCKS : 2], ends, strict=False)
    ]
    return reply[: fences[0].start()] if fences else reply, blocks


def _fences(reply: str) -> list[re.Match[str]]:
    """Return the fences, without those inside a docstring."""
    fences, quotes, position = [], 0, 0
    for fence in _FENCE.finditer(reply):
        quotes, position = quotes + reply.count('"""', position, fence.start()), fence.start()
        if not (fence[1] and quotes % 2):
            fences.append(fence)
            quotes = 0
    return fences
