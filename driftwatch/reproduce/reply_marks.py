"""Marks by which a reply that a cache gives again is known: eight bytes an item, so that years of them are compared.

The upper half of a mark stands for the reply's id, and the lower for its time stamp and text. The lowest bit says that
an item's samples repeat each other. A reply without an id has the mark 0.
"""

import zlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from driftwatch.reproduce.messages import Reply

Marks = NDArray[np.uint64]
"""Trials by items."""


def mark_of(samples: Sequence[Reply | None]) -> int:
    """The mark of one item's replies in one trial."""
    marks = [_mark(reply) for reply in samples if reply and reply.request_id]
    return min(marks) | (len(set(marks)) < len(marks)) if marks else 0


def _mark(reply: Reply) -> int:
    name, rest = (
        zlib.crc32(text.encode(errors="replace")) for text in (reply.request_id or "", f"{reply.created} {reply.text}")
    )
    return name << 32 | rest & ~1


def repeated_replies(runs: Sequence[tuple[Sequence[str], Marks]]) -> list[NDArray[np.bool_]]:
    """For each run, given by its items and marks and in time order: the results whose reply was given before."""
    salts = {
        items: np.array([zlib.crc32(item.encode()) for item in items], np.uint64) << np.uint64(1)
        for items in {tuple(items) for items, _ in runs}
    }
    telling = [_telling(marks) for _, marks in runs]
    keys = [marks ^ salts[tuple(items)] for (items, _), marks in zip(runs, telling, strict=True)]
    every = np.concatenate([key.ravel() for key in keys] or [np.zeros(0, np.uint64)])
    again = np.ones(len(every), bool)
    again[np.unique(every, return_index=True)[1]] = False
    each = np.split(again, np.cumsum([key.size for key in keys]))
    return [
        (marks > 0) & (seen.reshape(marks.shape) | (marks & np.uint64(1) > 0))
        for marks, seen in zip(telling, each, strict=False)
    ]


def _telling(marks: Marks) -> Marks:
    """Some servers give every reply the same id, which then tells nothing."""
    ids = (row[row > 0] >> np.uint64(32) for row in marks)
    distinct = np.array([len(np.unique(row)) > max(1, len(row) / 2) for row in ids], bool)
    return marks * distinct[:, None].astype(np.uint64)
