"""Hands records to the store in batches, from one thread, so that no call waits for the disk."""

import threading
from collections import Counter
from collections.abc import Callable, Sequence

from driftwatch.reproduce.records import RunRecord
from driftwatch.reproduce.runner.rate_limiter import RateLimiter
from driftwatch.reproduce.runner.worker_pool import WorkerPool

_LONGEST_DELAY = 0.1

Save = Callable[[Sequence[RunRecord]], None]


class BatchWriter:
    def __init__(self, save: Save, crew: WorkerPool) -> None:
        self._save = save
        self._lock = threading.Lock()
        self._records: list[RunRecord] = []
        self._owed: Counter[RateLimiter] = Counter()
        self._due = threading.Event()
        self._stored = threading.Event()
        """Set once the records that now wait are in the store."""
        self._closed = False
        self._thread = threading.Thread(target=crew.guarded, args=(self._work,), name="keeper", daemon=True)
        self._thread.start()

    def keep(self, record: RunRecord, gate: RateLimiter | None = None) -> None:
        """`gate` is told once the record is stored."""
        with self._lock:
            if not self._closed:
                self._records.append(record)
                if gate:
                    self._owed[gate] += 1
                    if gate.backed_up and not self._due.is_set():
                        self._due.set()
                return
        if gate:
            gate.saved(1)

    def flush(self) -> None:
        """Wait until all that was handed in is stored, or never will be."""
        with self._lock:
            stored = self._stored
            self._due.set()
        while not stored.wait(_LONGEST_DELAY) and self._thread.is_alive():
            pass

    def close(self) -> None:
        """Store what is left. Calls that are still in flight are lost."""
        with self._lock:
            self._closed = True
        self._due.set()
        self._thread.join()
        _release(self._owed)

    def _work(self) -> bool:
        while True:
            self._due.wait(_LONGEST_DELAY)
            with self._lock:
                self._due.clear()
                records, owed, stored, closed = self._records, self._owed, self._stored, self._closed
                self._records, self._owed, self._stored = [], Counter(), threading.Event()
            try:
                if records:
                    self._save(records)
            finally:
                records.clear()
                _release(owed)
                stored.set()
            if closed:
                return True


def _release(owed: Counter[RateLimiter]) -> None:
    for gate, calls in owed.items():
        gate.saved(calls)
