"""The one error for a request that got no usable response."""

import ssl
from collections.abc import Iterator
from typing import Literal

from urllib3.exceptions import DecodeError, LocationValueError, ProxyError

from driftwatch.base.text import lowered
from driftwatch.net.retries import AttemptFailed

NetworkErrorKind = Literal[
    "connection",  # It could not be made, or it broke.
    "timeout",
    "certificate",
    "tls",  # The handshake failed for another reason.
    "blocked",  # By the address guard. Nothing was sent.
    "invalid_url",
    "redirects",  # There were too many.
    "too_large",
]


class NetworkError(AttemptFailed):
    """Its text is a few words for a person, and never holds the URL, which may be a secret."""

    def __init__(self, kind: NetworkErrorKind, reason: str) -> None:
        super().__init__(reason, retryable=kind in ("connection", "timeout"), timed_out=kind == "timeout")
        self.kind = kind


def invalid_url() -> NetworkError:
    return NetworkError("invalid_url", "its URL, or one that it redirects to, is not valid")


def classify(error: BaseException, fallback: str | None = None) -> NetworkError:
    """Turn an error of a socket, of TLS or of urllib3 into a NetworkError. `fallback` is for one with no reason."""
    if isinstance(error, LocationValueError | UnicodeError):
        return invalid_url()
    prefix = "through the proxy: " if isinstance(error, ProxyError) else ""
    for cause in _causes(error):
        if reason := getattr(cause, "verify_message", None):
            return NetworkError("certificate", f"{prefix}its TLS certificate was not accepted ({reason})")
        if isinstance(cause, TimeoutError):
            return NetworkError("timeout", f"{prefix}timed out")
        if isinstance(cause, DecodeError):
            return NetworkError("connection", "its compressed reply is damaged")
        if isinstance(cause, OSError) and isinstance(cause.strerror, str):
            return NetworkError(_kind_of(cause), prefix + lowered(cause.strerror))
    return NetworkError("connection", prefix + (fallback or f"the connection failed ({type(error).__name__})"))


def _kind_of(error: OSError) -> NetworkErrorKind:
    if type(error) is not ssl.SSLError:  # Its subclasses stand for a connection that broke.
        return "connection"
    # `reason` is OpenSSL's code, such as TLSV13_ALERT_CERTIFICATE_REQUIRED.
    return "certificate" if "CERTIFICATE" in (error.reason or "") else "tls"


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__
