"""One module for each type of alert channel in `spec.channels.Channel`, named after it. Each exports a `SENDER`.

The other modules are shared: `envelope`, `plain_text`, `posting`, and for email `email_body` and `smtp_login`.
"""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any, NamedTuple

from driftwatch.alerts.channels.envelope import Envelope
from driftwatch.spec.channels import Channel


class Sender(NamedTuple):
    """The two functions of a channel's module. Each takes the channel's settings first."""

    send: Callable[[Any, Envelope], None]
    """Returns once the receiver has accepted the alert, and raises DeliveryError otherwise."""
    try_settings: Callable[[Any, str], str]
    """Checks the settings, given their place in the file, without sending anything. Returns what was checked."""


def sender_for(channel: Channel) -> Sender:
    """Import the module of the channel's type, and return its `SENDER`."""
    sender: Sender = resolve_name(f"{__name__}.{channel.type.replace('-', '_')}:SENDER")
    return sender
