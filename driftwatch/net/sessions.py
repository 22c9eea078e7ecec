"""HTTP without the traps of a default `requests` session."""

import math
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

import requests

from driftwatch import __version__
from driftwatch.base.text import lowered
from driftwatch.net.certificates import custom_authorities

USER_AGENT = f"driftwatch/{__version__}"


def new_session() -> requests.Session:
    """A session that follows the proxy and CA variables, but never sends what `.netrc` holds."""
    session = requests.Session()
    session.headers["User-Agent"] = USER_AGENT
    session.auth = lambda request: request
    session.verify = custom_authorities() or True
    return session


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that a server asks us to wait. `headers` must ignore case."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        try:
            seconds = float(headers[name]) * unit
        except (KeyError, ValueError):
            continue
        if math.isfinite(seconds):
            return max(0.0, seconds)
    try:
        until = parsedate_to_datetime(headers["retry-after"])
    except (KeyError, ValueError):
        return None
    return max(0.0, (until.replace(tzinfo=until.tzinfo or UTC) - datetime.now(UTC)).total_seconds())


def causes(error: BaseException | None) -> Iterator[BaseException]:
    """An error, and then each one that led to it."""
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__


def describe_failure(error: BaseException) -> str:
    """Why a connection failed, in a few words and without its URL, which may be a secret."""
    for cause in causes(error):
        if reason := getattr(cause, "verify_message", None):
            return f"its TLS certificate was not accepted ({reason})"
        if isinstance(cause, TimeoutError | requests.Timeout):
            return "timed out"
        if isinstance(cause, OSError) and isinstance(cause.strerror, str):
            return lowered(cause.strerror)
    return f"the connection failed ({type(error).__name__})"
