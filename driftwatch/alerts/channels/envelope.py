"""What a channel is given to send, and the error that it raises when it cannot."""

from collections.abc import Collection
from dataclasses import dataclass

from driftwatch.alerts.message import AlertMessage
from driftwatch.net.network_error import NetworkError
from driftwatch.net.retries import AttemptFailed
from driftwatch.spec.workspace import SETTINGS_FILE


@dataclass(frozen=True)
class Envelope:
    """One alert on its way to one channel."""

    id: str
    """The alert's id. It is the same at every attempt, so that a receiver can drop a repeat."""
    message: AlertMessage
    where: str
    """The channel's place in driftwatch.yaml."""
    reached: Collection[str] = ()
    """The recipients or events that earlier attempts delivered to."""
    follows: str | None = None
    """The id of the previous alert in the same thread."""
    pdf: bytes | None = None
    """The report to attach. It is empty if one was asked for and could not be made."""


class DeliveryError(AttemptFailed):
    """An alert or a heartbeat was not accepted, or not by all of its recipients."""

    def __init__(
        self,
        reason: str,
        *,
        retryable: bool = False,
        timed_out: bool = False,
        retry_after: float = 0,
        channel_down: bool = False,
        status: int | None = None,
        reached: Collection[str] = (),
    ) -> None:
        super().__init__(reason, retryable=retryable, timed_out=timed_out, retry_after=retry_after)
        self.channel_down = channel_down
        """Whether the channel failed, and not just this message, so that its later alerts need not be tried now."""
        self.status = status
        """The HTTP status or SMTP code, if there was one."""
        self.reached = reached
        """The recipients or events that this attempt did deliver to."""


def connection_failure(error: NetworkError, prefix: str = "") -> DeliveryError:
    return DeliveryError(f"{prefix}{error}", retryable=error.retryable, timed_out=error.timed_out, channel_down=True)


def place_of(channel: str) -> str:
    """Return the channel's place in driftwatch.yaml, as errors name it."""
    return f"{SETTINGS_FILE}: alerts.{channel}"
