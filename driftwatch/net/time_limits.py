"""A time limit on a whole call. A socket's timeout bounds each read, so a server that trickles never reaches it."""

import atexit
import contextlib
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Self, TypeVar

T = TypeVar("T")

_TICK_SECONDS = 0.1

_active: set["TimeLimit"] = set()
_starting = threading.Lock()
_watching = False


class TimeLimit:
    """A context manager. One background thread calls its `abort` once the time is up or `cancel` is set."""

    def __init__(self, seconds: float, cancel: threading.Event | None = None) -> None:
        self.deadline = time.monotonic() + seconds
        self.abort: Callable[[], object] | None = None
        """Breaks off the call, as by shutting its socket down. The call sets this when it has something to break."""
        self.expired = False
        """Whether `abort` was called."""
        self._cancel = cancel
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        if not _watching:
            _start_watching()
        _active.add(self)
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self.abort = None
        _active.remove(self)

    def restart(self, seconds: float) -> None:
        """Set the deadline to so many seconds from now."""
        self.deadline = time.monotonic() + seconds

    def seconds_left(self) -> float:
        return 0.0 if self._cancel and self._cancel.is_set() else max(0.0, self.deadline - time.monotonic())

    def expire(self) -> None:
        with self._lock, contextlib.suppress(OSError):
            if abort := self.abort:
                self.expired = True
                abort()


def within(seconds: float, work: Callable[[], T]) -> T:
    """Run work that cannot be aborted, such as a DNS look-up, and raise TimeoutError when the time is up.

    The work is left to end in its own thread, which does not delay the process's exit.
    """
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name="within", daemon=True).start()
    return outcome.result(min(seconds, threading.TIMEOUT_MAX))


def _start_watching() -> None:
    global _watching
    with _starting:
        if not _watching:
            threading.Thread(target=_watch, name="time limits", daemon=True).start()
            # A command endpoint has its own process group, so Ctrl-C does not reach it.
            atexit.register(_expire, everything=True)
            _watching = True


def _watch() -> None:
    while True:
        time.sleep(_TICK_SECONDS)
        _expire()


def _expire(*, everything: bool = False) -> None:
    for limit in _active.copy():
        if everything or not limit.seconds_left():
            limit.expire()
