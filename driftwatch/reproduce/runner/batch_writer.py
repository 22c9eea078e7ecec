"""Saves a run's records in batches from one thread, so that no call waits for the disk."""

import threading
from collections import Counter
from collections.abc import Callable, Sequence

from driftwatch.reproduce.records import RunRecord
from driftwatch.reproduce.runner.rate_limiter import RateLimiter
from driftwatch.reproduce.runner.worker_pool import WorkerPool

_LONGEST_DELAY = 0.1

Save = Callable[[Sequence[RunRecord]], None]


class BatchWriter:
    def __init__(self, save: Save, pool: WorkerPool) -> None:
        self._save = save
        self._lock = threading.Lock()
        self._records: list[RunRecord] = []
        self._unsaved: Counter[RateLimiter] = Counter()
        self._due = threading.Event()
        self._stored = threading.Event()
        """Set once the records that are queued now have been saved."""
        self._closed = False
        self._thread = threading.Thread(target=pool.run_guarded, args=(self._work,), name="writer", daemon=True)
        self._thread.start()

    def add(self, record: RunRecord, limiter: RateLimiter | None = None) -> None:
        """Queue a record. Once it is saved, `limiter` counts one unsaved call fewer."""
        with self._lock:
            if not self._closed:
                self._records.append(record)
                if limiter:
                    self._unsaved[limiter] += 1
                    if limiter.backed_up and not self._due.is_set():
                        self._due.set()
                return
        if limiter:
            limiter.mark_saved(1)

    def flush(self) -> None:
        """Wait until the queued records are saved, or the writer has failed."""
        with self._lock:
            stored = self._stored
            self._due.set()
        while not stored.wait(_LONGEST_DELAY) and self._thread.is_alive():
            pass

    def close(self) -> None:
        """Save what is queued and end the thread. Records that are added later are dropped."""
        with self._lock:
            self._closed = True
        self._due.set()
        self._thread.join()
        _release(self._unsaved)

    def _work(self) -> bool:
        while True:
            self._due.wait(_LONGEST_DELAY)
            with self._lock:
                self._due.clear()
                records, unsaved, stored, closed = self._records, self._unsaved, self._stored, self._closed
                self._records, self._unsaved, self._stored = [], Counter(), threading.Event()
            try:
                if records:
                    self._save(records)
            finally:
                records.clear()
                _release(unsaved)
                stored.set()
            if closed:
                return True


def _release(unsaved: Counter[RateLimiter]) -> None:
    for limiter, calls in unsaved.items():
        limiter.mark_saved(calls)
