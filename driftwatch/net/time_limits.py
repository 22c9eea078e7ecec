"""A limit on a whole call. A socket's timeout bounds each read, so a server that trickles would never meet it."""

import atexit
import contextlib
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from types import TracebackType
from typing import Self, TypeVar

T = TypeVar("T")

_TICK = 0.1

_open: dict[int, "TimeLimit"] = {}
_starting = threading.Lock()
_watching = False


class TimeLimit:
    """While it is entered, one thread watches it with all the others, and calls `abort` when the time is up."""

    def __init__(self, seconds: float) -> None:
        self.at = time.monotonic() + seconds
        self.abort: Callable[[], object] | None = None
        self.missed = False
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        if not _watching:
            _start_watching()
        _open[threading.get_ident()] = self
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        with self._lock:
            self.abort = None
        del _open[threading.get_ident()]

    def move(self, seconds: float) -> None:
        """The time is now up in so many seconds."""
        self.at = time.monotonic() + seconds

    def expire(self) -> None:
        with self._lock, contextlib.suppress(OSError):
            if self.abort:
                self.missed = True
                self.abort()


def within(seconds: float, work: Callable[[], T]) -> T:
    """Raises TimeoutError when the time is up. It is for work that cannot be aborted, such as a DNS look-up.

    The work is left to end in its own thread, which does not hold up the process's exit.
    """
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name="within", daemon=True).start()
    return outcome.result(seconds)


def on_expiry(abort: Callable[[], object]) -> None:
    """Say how to break off the call that this thread is making."""
    _open[threading.get_ident()].abort = abort


def _start_watching() -> None:
    global _watching
    with _starting:
        if not _watching:
            threading.Thread(target=_watch, name="deadlines", daemon=True).start()
            # A command has its own process group, so Ctrl-C does not reach it.
            atexit.register(_expire, float("inf"))
            _watching = True


def _watch() -> None:
    while True:
        time.sleep(_TICK)
        _expire(time.monotonic())


def _expire(now: float) -> None:
    for deadline in _open.copy().values():
        if deadline.at <= now:
            deadline.expire()
