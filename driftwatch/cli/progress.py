"""Shows progress on stderr: bars on a terminal, and only warnings anywhere else."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from driftwatch.base.progress import Progress
from driftwatch.base.text import one_line
from driftwatch.cli.output import warn


class WarningsOnly(Progress):
    def warn(self, message: str) -> None:
        warn(f"warning: {message}")


class Bars(WarningsOnly):
    def __init__(self) -> None:
        from rich import console, progress

        self._bars = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeRemainingColumn(),
            console=console.Console(stderr=True),
            transient=True,
            redirect_stdout=False,
        )
        self._lock = threading.Lock()

    @contextmanager
    def task(self, label: str, total: int) -> Iterator[Callable[[int], None]]:
        with self._lock:
            task = self._bars.add_task(one_line(label, 50), total=total)
            self._bars.start()
        try:
            yield lambda steps: self._bars.advance(task, steps)
        finally:
            with self._lock:
                self._bars.remove_task(task)
                if not self._bars.tasks:
                    self._bars.stop()

    def note(self, message: str) -> None:
        warn(message)


def stderr_progress() -> Progress:
    return Bars() if sys.stderr.isatty() else WarningsOnly()
