"""The worker threads of one run, and the signal that stops them."""

import threading
from collections.abc import Callable

from driftwatch.reproduce.records import Failure

# Threads beyond the concurrency stand in for those that wait to retry.
_SPARE_THREADS = 64


class RunStopped(Exception):
    """Raised in a worker to abandon its attempt, because the run has stopped."""


class WorkerPool:
    """Keeps `size` threads working. They are daemons, so that Ctrl-C never waits for a slow server."""

    def __init__(self, size: int) -> None:
        self.stopped = threading.Event()
        self.failure: Failure | None = None
        self.error: BaseException | None = None
        self._size = size
        self._step: Callable[[], bool] = lambda: False
        self._changed = threading.Condition()
        self._local = threading.local()
        self._threads = 0
        self._paused = 0

    def start(self, step: Callable[[], bool]) -> None:
        """Start the threads. Each calls `step` until it returns False."""
        self._step = step
        with self._changed:
            for _ in range(self._size):
                self._add_thread()

    def _add_thread(self) -> None:
        self._threads += 1
        threading.Thread(target=self._work, name="attempts", daemon=True).start()

    def _work(self) -> None:
        self._local.is_worker = True
        retired = False
        try:
            while not self.stopped.is_set() and self.run_guarded(self._step):
                if retired := self._leave_if_spare():
                    break
        finally:
            with self._changed:
                self._threads -= not retired
                self._changed.notify_all()

    def _leave_if_spare(self) -> bool:
        with self._changed:
            spare = self._threads - self._paused > self._size
            self._threads -= spare
            return spare

    def run_guarded(self, work: Callable[[], bool]) -> bool:
        """Call `work`. An exception stops the run, and is kept in `error` for the main thread to raise."""
        try:
            return work()
        except RunStopped:
            return False
        except BaseException as error:
            self.error = self.error or error
            self.stopped.set()
            return False

    def pause(self, seconds: float, *, replace: bool) -> None:
        """Sleep before a retry. With `replace`, another thread takes up new items meanwhile."""
        is_worker = getattr(self._local, "is_worker", False)
        with self._changed:
            self._paused += is_worker
            too_few = self._threads - self._paused < self._size
            if is_worker and replace and too_few and self._threads < 2 * self._size + _SPARE_THREADS:
                self._add_thread()
        stopped = self.stopped.wait(seconds)
        with self._changed:
            self._paused -= is_worker
        if stopped:
            raise RunStopped

    def stop(self, failure: Failure | None = None) -> None:
        """Let no more calls start. Only the first failure is kept."""
        with self._changed:
            if not self.stopped.is_set():
                self.failure = failure
                self.stopped.set()

    def wait(self, seconds: float) -> bool:
        """Wait up to `seconds`, and return whether all the threads have ended."""
        with self._changed:
            return self._changed.wait_for(lambda: not self._threads, seconds)
