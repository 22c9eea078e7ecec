"""What every channel takes, and how it says that it failed."""

import ssl
from collections.abc import Collection
from dataclasses import dataclass

from driftwatch.alerts.message import AlertMessage
from driftwatch.net.sessions import causes, describe_failure
from driftwatch.spec.workspace import SETTINGS_FILE


@dataclass(frozen=True)
class Envelope:
    id: str
    """The same at every attempt, so that a receiver can drop a repeat."""
    message: AlertMessage
    where: str
    """The channel's place in driftwatch.yaml."""
    reached: Collection[str] = ()
    """The recipients or events that were accepted already."""
    follows: str | None = None
    """The id of the alert before it in its thread."""
    pdf: bytes | None = None
    """Empty if it was asked for and could not be had."""


class DeliveryError(Exception):
    def __init__(
        self,
        reason: str,
        *,
        retryable: bool = False,
        timed_out: bool = False,
        down: bool = False,
        wait: float = 0,
        status: int | None = None,
        reached: Collection[str] = (),
    ) -> None:
        super().__init__(reason)
        self.retryable = retryable
        """It may work in a moment."""
        self.timed_out = timed_out
        self.down = down
        """The channel failed, not this message, so the alerts behind it need not be tried now."""
        self.wait = wait
        """The seconds for which the receiver asks to be left alone."""
        self.status = status
        """The HTTP status or SMTP code of the answer, if there was one."""
        self.reached = reached


def broken_off(error: BaseException, prefix: str = "") -> DeliveryError:
    """A connection that failed. That may pass, unless TLS itself was refused."""
    chain = list(causes(error))
    timed_out = any(isinstance(cause, TimeoutError) for cause in chain)
    lasting = any(type(cause) in (ssl.SSLError, ssl.SSLCertVerificationError) for cause in chain)
    return DeliveryError(prefix + describe_failure(error), retryable=not lasting, timed_out=timed_out, down=True)


def place_of(channel: str) -> str:
    return f"{SETTINGS_FILE}: alerts.{channel}"
