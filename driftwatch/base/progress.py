"""How long work tells a watcher about itself. Only the CLI draws it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Progress:
    """Says nothing. Subclasses draw; their methods may be called from any thread."""

    @contextmanager
    def task(self, label: str, total: int) -> Iterator[Callable[[int], None]]:
        """A piece of work of `total` steps. Yields the function to call with each number of steps done."""
        yield lambda steps: None

    def note(self, message: str) -> None:
        """Something that only a person who is watching needs to see."""

    def warn(self, message: str) -> None:
        """Something that belongs in a cron log too."""
