"""The interface through which long work reports its progress. Only the CLI displays it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Progress:
    """Reports nothing. Subclasses display progress, and their methods may be called from any thread."""

    @contextmanager
    def task(self, label: str, total: int) -> Iterator[Callable[[int], None]]:
        """Start a task of `total` steps, and yield the function to call with each number of steps done."""
        yield lambda steps: None

    def note(self, message: str) -> None:
        """Report something that only a person at the terminal needs to see."""

    def warn(self, message: str) -> None:
        """Report something that belongs in a cron log too."""
