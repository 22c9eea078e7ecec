"""Runs work in child processes, for jobs that only killing can stop. A job and its answer are each a JSON line."""

import atexit
import contextlib
import json
import os
import queue
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def script_command(script: Path, *arguments: object) -> list[str]:
    # -P keeps the script's folder and the workspace, which may hold a vendor's files, off the import path.
    return [sys.executable, "-P", str(script), *map(str, arguments)]


class SubprocessPool:
    """Up to one worker for each core, started on demand. A worker times itself, and answers `timeout` as it exits."""

    def __init__(self, command: list[str]) -> None:
        self._command = command
        self._idle: queue.SimpleQueue[subprocess.Popen[bytes]] = queue.SimpleQueue()
        self._slots = threading.Semaphore(CORES)
        atexit.register(self._close)

    def ask(self, *job: Any) -> dict[str, Any]:
        """Send a job to a worker and return its answer, which is empty if the worker died."""
        answer: dict[str, Any] = {}
        with self._slots, contextlib.suppress(OSError, ValueError):
            worker = self._idle_worker() or self._start_worker()
            assert worker.stdin
            assert worker.stdout
            try:
                worker.stdin.write(json.dumps(job).encode() + b"\n")
                worker.stdin.flush()
                answer = json.loads(worker.stdout.readline())
            finally:
                if answer and "timeout" not in answer:
                    self._idle.put(worker)
                else:
                    _kill(worker)
        return answer

    def _idle_worker(self) -> subprocess.Popen[bytes] | None:
        with contextlib.suppress(queue.Empty):
            worker = self._idle.get_nowait()
            return worker if worker.poll() is None else None
        return None

    def _start_worker(self) -> subprocess.Popen[bytes]:
        pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
        # In its own session Ctrl-C does not reach it, which would spoil the grade that it is working on.
        return subprocess.Popen(self._command, stdin=pipe, stdout=pipe, stderr=nowhere, start_new_session=True)

    def _close(self) -> None:
        while not self._idle.empty():
            _kill(self._idle.get())


def _kill(worker: "subprocess.Popen[bytes]") -> None:
    worker.kill()
    worker.communicate()
