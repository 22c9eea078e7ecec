"""What every channel takes, and how it says that it failed."""

from collections.abc import Collection
from dataclasses import dataclass

from driftwatch.alerts.message import Message
from driftwatch.spec.workspace import SETTINGS_FILE


@dataclass(frozen=True)
class Envelope:
    id: str
    """The same at every attempt, so that a receiver can drop a repeat."""
    message: Message
    where: str
    """The channel's place in driftwatch.yaml."""
    reached: Collection[str] = ()
    """The recipients or events that were accepted already."""
    follows: str | None = None
    """The id of the alert before it in its thread."""
    pdf: bytes | None = None
    """Empty if it was asked for and could not be had."""


class Undelivered(Exception):
    def __init__(
        self, reason: str, *, passing: bool = False, down: bool = False, wait: float = 0, reached: Collection[str] = ()
    ) -> None:
        super().__init__(reason)
        self.passing = passing
        """It may work in a moment."""
        self.down = down
        """The channel failed, not this message, so the alerts behind it need not be tried now."""
        self.wait = wait
        """The seconds for which the receiver asks to be left alone."""
        self.reached = reached


def place_of(channel: str) -> str:
    return f"{SETTINGS_FILE}: alerts.{channel}"
