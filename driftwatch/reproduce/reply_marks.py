"""Detects replies that a cache served again. Each item gets an eight-byte mark, so that years of runs can be compared.

The upper half of a mark is a hash of the reply's id, and the lower half of its time stamp and text. The lowest bit is
set when an item's samples repeat each other. A reply without an id has the mark 0.
"""

import zlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from driftwatch.reproduce.messages import Reply

Marks = NDArray[np.uint64]
"""A run's marks, with a row for each trial and a column for each item."""


def mark_of(samples: Sequence[Reply | None]) -> int:
    """Return the mark of one item's replies in one trial."""
    marks = [_mark(reply) for reply in samples if reply and reply.request_id]
    return min(marks) | (len(set(marks)) < len(marks)) if marks else 0


def _mark(reply: Reply) -> int:
    id_hash = zlib.crc32((reply.request_id or "").encode(errors="replace"))
    text_hash = zlib.crc32(f"{reply.created} {reply.text}".encode(errors="replace"))
    return id_hash << 32 | text_hash & ~1


def repeated_replies(runs: Sequence[tuple[Sequence[str], Marks]]) -> list[NDArray[np.bool_]]:
    """Return, for each run, which replies were seen before. `runs` holds item ids and marks, oldest first."""
    salts = {
        items: np.array([zlib.crc32(item.encode()) for item in items], np.uint64) << np.uint64(1)
        for items in {tuple(items) for items, _ in runs}
    }
    informative = [_informative(marks) for _, marks in runs]
    keys = [marks ^ salts[tuple(items)] for (items, _), marks in zip(runs, informative, strict=True)]
    all_keys = np.concatenate([key.ravel() for key in keys] or [np.zeros(0, np.uint64)])
    is_repeat = np.ones(len(all_keys), bool)
    is_repeat[np.unique(all_keys, return_index=True)[1]] = False
    by_run = np.split(is_repeat, np.cumsum([key.size for key in keys]))
    return [
        (marks > 0) & (seen.reshape(marks.shape) | (marks & np.uint64(1) > 0))
        for marks, seen in zip(informative, by_run, strict=False)
    ]


def _informative(marks: Marks) -> Marks:
    """Zero the marks of a trial in which most replies share an id, as some servers give every reply the same one."""
    ids = (row[row > 0] >> np.uint64(32) for row in marks)
    distinct = np.array([len(np.unique(row)) > max(1, len(row) / 2) for row in ids], bool)
    return marks * distinct[:, None].astype(np.uint64)
