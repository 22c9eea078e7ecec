"""Bounds the memory of replies from their first byte until they are stored, whatever the concurrency.

Each call may hold a little, and what it holds beyond that comes from one pool. When the pool is empty, calls stop
reading until others have been stored. The one that drew on it first always goes on, so they cannot block each other.
"""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from driftwatch.base.files import MB
from driftwatch.net.time_limits import TimeLimit
from driftwatch.reproduce.endpoints.client import MAX_REPLY_BYTES, CallFailed

FREE_BYTES = 64 * 1024
_POOL_BYTES = 16 * MB


@dataclass(eq=False)
class MemoryReservation:
    drawn: int = 0
    waited: float = 0.0
    """These seconds are ours, and no part of the call's latency or of its time limit."""


_changed = threading.Condition()
_drawing: list[MemoryReservation] = []
_own = threading.local()


@contextmanager
def claim() -> Iterator[MemoryReservation]:
    """For the call that this thread makes."""
    own = _own.claim = MemoryReservation()
    try:
        yield own
    finally:
        _own.claim = None
        if own in _drawing:
            with _changed:
                _drawing.remove(own)
                _changed.notify_all()


def make_room(size: int, deadline: TimeLimit | None = None) -> None:
    """Wait until this thread's call may hold `size` bytes."""
    own: MemoryReservation | None = getattr(_own, "claim", None)
    if own is None or (wanted := size - FREE_BYTES) <= own.drawn:
        return

    def has_room() -> bool:
        return _drawing[0] is own or sum(one.drawn for one in _drawing) - own.drawn + wanted <= _POOL_BYTES

    with _changed:
        if own not in _drawing:
            _drawing.append(own)
        if not has_room():
            with _clock_stopped(own, deadline):
                _changed.wait_for(has_room)
        own.drawn = wanted


@contextmanager
def _clock_stopped(own: MemoryReservation, deadline: TimeLimit | None) -> Iterator[None]:
    started = time.monotonic()
    left = deadline.at - started if deadline else 0.0
    if deadline:
        deadline.move(math.inf)
    yield
    own.waited += time.monotonic() - started
    if deadline:
        deadline.move(left)


def require_size(size: int, limit: int = MAX_REPLY_BYTES) -> None:
    if size > limit:
        raise CallFailed("item", f"the reply is larger than the limit of {limit // MB} MB", too_large=True)
