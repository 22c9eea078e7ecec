"""Sends one HTTP request to a secret URL, and turns any failure into a DeliveryError."""

import json
from collections.abc import Mapping
from contextlib import closing
from typing import Any
from urllib.parse import urlsplit

from driftwatch.alerts.channels.sender import DeliveryError, connection_failure
from driftwatch.base import secrets
from driftwatch.base.errors import InputError
from driftwatch.base.text import one_line
from driftwatch.base.urls import basic_auth, split_login
from driftwatch.net.http_client import DEFAULT_HEADERS, HttpClient, HttpResponse, Timeouts, retry_after
from driftwatch.net.network_error import NetworkError
from driftwatch.spec.channels import check_url
from driftwatch.spec.secret import Secret, reveal

_BUSY_STATUSES = (408, 429, 502, 503, 504)
_QUOTED_BYTES = 120


def secret_url(written: Secret, where: str) -> str:
    """Return the URL that a setting stands for, and mask it in all output from now on."""
    url = reveal(written, where)
    try:
        parts = urlsplit(check_url(url))
        parts.port  # noqa: B018 - raises unless it is a number
    except ValueError:
        raise InputError("is not a URL", where=where, fix="Start it with https://.") from None
    for part in (parts.query, parts.password or ""):
        secrets.remember(part)
    return url


def try_url(channel: Any, where: str) -> str:
    """The `try_settings` of a channel whose only secret is its `url`."""
    secret_url(channel.url, f"{where}.url")
    return "its URL is set; nothing was posted"


def json_body(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


def post(url: str, body: bytes, timeout: float, headers: Mapping[str, str] = {}) -> None:
    send_request("POST", url, timeout, body, {"Content-Type": "application/json", **headers})


def send_request(
    method: str, url: str, timeout: float, body: bytes | None = None, headers: Mapping[str, str] = {}
) -> None:
    """Send a request, and raise DeliveryError unless a 2xx status arrives within `timeout` of the start."""
    url, login = split_login(url)
    headers = {**DEFAULT_HEADERS, **headers, **({"Authorization": basic_auth(login)} if login else {})}
    timeouts = Timeouts(timeout, timeout, timeout)
    try:
        with closing(HttpClient()) as client, client.request(method, url, headers, timeouts, body=body) as response:
            if not 200 <= response.status < 300:
                raise _status_error(url, response)
    except NetworkError as error:
        raise connection_failure(error) from None


def _status_error(url: str, response: HttpResponse) -> DeliveryError:
    status = response.status
    if 300 <= status < 400:
        detail = ", a redirect, which is not followed"
    else:
        detail = f" ({quoted})" if (quoted := _quotable_body(url, response)) else ""
    is_busy = status in _BUSY_STATUSES
    return DeliveryError(
        f"it answered HTTP {status}{detail}",
        retryable=is_busy or status >= 500,
        retry_after=retry_after(response.headers) or 0,
        channel_down=is_busy,  # Any other 5xx may be about this one message.
        status=status,
    )


def _quotable_body(url: str, response: HttpResponse) -> str:
    """Return the short reason that Slack and PagerDuty give. A longer body, or one that repeats the URL, gives ""."""
    try:
        start = next(response.chunks(), b"")
    except NetworkError:
        return ""
    text = one_line(secrets.redact(start.decode(errors="replace")))
    repeats_url = any(len(part) >= 8 and part in text for part in urlsplit(url).path.split("/"))
    return "" if len(start) > _QUOTED_BYTES or text.startswith("<") or repeats_url else text
