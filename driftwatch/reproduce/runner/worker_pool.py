"""The threads of one run, and how it halts."""

import threading
from collections.abc import Callable

from driftwatch.reproduce.records import Failure

# Threads beyond the concurrency stand in for those that wait to retry.
_SPARE_THREADS = 64


class RunStopped(Exception):
    """The run is over, so this attempt is left unmade."""


class WorkerPool:
    """Keeps `size` threads at work. They are daemons, so that Ctrl-C never waits for a slow server."""

    def __init__(self, size: int) -> None:
        self.halted = threading.Event()
        self.failure: Failure | None = None
        self.error: BaseException | None = None
        self._size = size
        self._step: Callable[[], bool] = lambda: False
        self._changed = threading.Condition()
        self._member = threading.local()
        self._threads = 0
        self._paused = 0

    def start(self, step: Callable[[], bool]) -> None:
        """Each thread calls `step` until it returns False."""
        self._step = step
        with self._changed:
            for _ in range(self._size):
                self._hire()

    def _hire(self) -> None:
        self._threads += 1
        threading.Thread(target=self._work, name="attempts", daemon=True).start()

    def _work(self) -> None:
        self._member.is_one = True
        retired = False
        try:
            while not self.halted.is_set() and self.guarded(self._step):
                if retired := self._retire():
                    break
        finally:
            with self._changed:
                self._threads -= not retired
                self._changed.notify_all()

    def _retire(self) -> bool:
        with self._changed:
            spare = self._threads - self._paused > self._size
            self._threads -= spare
            return spare

    def guarded(self, work: Callable[[], bool]) -> bool:
        """Do the work. What it raises halts the run, and is raised again by whoever waits for the run."""
        try:
            return work()
        except RunStopped:
            return False
        except BaseException as error:
            self.error = self.error or error
            self.halted.set()
            return False

    def pause(self, seconds: float, *, replace: bool) -> None:
        """Sleep before a retry. With `replace`, another thread takes up new items meanwhile."""
        is_member = getattr(self._member, "is_one", False)
        with self._changed:
            self._paused += is_member
            short_handed = self._threads - self._paused < self._size
            if is_member and replace and short_handed and self._threads < 2 * self._size + _SPARE_THREADS:
                self._hire()
        halted = self.halted.wait(seconds)
        with self._changed:
            self._paused -= is_member
        if halted:
            raise RunStopped

    def halt(self, failure: Failure | None = None) -> None:
        """Start no more calls. The first failure is the one reported."""
        with self._changed:
            if not self.halted.is_set():
                self.failure = failure
                self.halted.set()

    def wait(self, seconds: float) -> bool:
        """True once all the threads have ended."""
        with self._changed:
            return self._changed.wait_for(lambda: not self._threads, seconds)
