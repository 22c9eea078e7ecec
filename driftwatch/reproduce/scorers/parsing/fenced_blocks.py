"""Fenced blocks in a reply, as models write them."""

import re
from typing import NamedTuple

_MOST_BLOCKS = 50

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
    """What the fence holds, of a reply that is one fenced block and nothing else."""
    fenced = _WHOLLY_FENCED.fullmatch(reply.strip())
    return fenced[1] if fenced else reply


def split_blocks(reply: str) -> tuple[str, list[FencedBlock]]:
    """What stands before the first fence, and the blocks. The last one need not be closed."""
    for written, fence in _AS_FENCES:
        reply = written.sub(fence, reply)
    fences = _fences(reply)
    ends = [fence.start() for fence in fences[1::2]] + [len(reply)]
    blocks = [
        FencedBlock(opening[3].lower(), re.sub(rf"(?m)^{opening[1]}", "", reply[opening.end() + 1 : end]))
        for opening, end in zip(fences[: 2 * _MOST_BLOCKS : 2], ends, strict=False)
    ]
    return reply[: fences[0].start()] if fences else reply, blocks


def _fences(reply: str) -> list[re.Match[str]]:
    """Without those that a docstring holds."""
    fences, quotes, position = [], 0, 0
    for fence in _FENCE.finditer(reply):
        quotes, position = quotes + reply.count('"""', position, fence.start()), fence.start()
        if not (fence[1] and quotes % 2):
            fences.append(fence)
            quotes = 0
    return fences
