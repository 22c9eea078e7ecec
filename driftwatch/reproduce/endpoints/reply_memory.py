"""Bounds the memory that replies take from their first byte until they are stored, whatever the concurrency.

Each call may hold `FREE_BYTES`, and reserves any more from one shared pool. When the pool is empty, calls stop reading
until other replies have been stored. The oldest reservation can always grow, so the calls cannot deadlock.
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
    """One call's share of the pool."""

    size: int = 0
    waited: float = 0.0
    """The seconds spent waiting for the pool. They count towards neither the call's latency nor its time limit."""


_changed = threading.Condition()
_reservations: list[MemoryReservation] = []
_thread = threading.local()


@contextmanager
def reserve() -> Iterator[MemoryReservation]:
    """Open an empty reservation for the call that this thread makes, which `make_room` grows."""
    reservation = _thread.reservation = MemoryReservation()
    try:
        yield reservation
    finally:
        _thread.reservation = None
        if reservation in _reservations:
            with _changed:
                _reservations.remove(reservation)
                _changed.notify_all()


def make_room(size: int, time_limit: TimeLimit | None = None) -> None:
    """Wait until this thread's call may hold `size` bytes. The time limit is paused meanwhile."""
    own: MemoryReservation | None = getattr(_thread, "reservation", None)
    if own is None or (wanted := size - FREE_BYTES) <= own.size:
        return

    def has_room() -> bool:
        return _reservations[0] is own or sum(other.size for other in _reservations) - own.size + wanted <= _POOL_BYTES

    with _changed:
        if own not in _reservations:
            _reservations.append(own)
        if not has_room():
            started, left = time.monotonic(), time_limit.seconds_left() if time_limit else 0
            if time_limit:
                time_limit.restart(math.inf)
            _changed.wait_for(has_room)
            own.waited += time.monotonic() - started
            if time_limit:
                time_limit.restart(left)
        own.size = wanted


def require_size(size: int, limit: int = MAX_REPLY_BYTES) -> None:
    """Raise CallFailed if a reply has grown past the limit."""
    if size > limit:
        raise CallFailed("item", f"the reply is larger than the limit of {limit // MB} MB", too_large=True)
