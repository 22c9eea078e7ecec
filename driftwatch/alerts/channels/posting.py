"""One POST of JSON to a secret URL, and what its answer means."""

import json
from collections.abc import Mapping
from urllib.parse import urlsplit

import requests
import urllib3

from driftwatch.alerts.channels.envelope import DeliveryError, broken_off
from driftwatch.base import secrets
from driftwatch.base.errors import InputError
from driftwatch.base.text import one_line
from driftwatch.net.sessions import new_session, retry_after
from driftwatch.net.time_limits import within
from driftwatch.spec.channels import check_url
from driftwatch.spec.secret import Secret, reveal

_BUSY = (408, 429, 502, 503, 504)
_QUOTED_BYTES = 120


def secret_url(written: Secret, where: str) -> str:
    url = reveal(written, where)
    try:
        parts = urlsplit(check_url(url))
        parts.port  # noqa: B018 - raises unless it is a number
    except ValueError:
        raise InputError("is not a URL", where=where, fix="Start it with https://.") from None
    for part in (parts.query, parts.password or ""):
        secrets.remember(part)
    return url


def json_body(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


def post(url: str, body: bytes, timeout: float, headers: Mapping[str, str] | None = None) -> None:
    call("POST", url, timeout, body, {"Content-Type": "application/json", **(headers or {})})


def call(
    method: str, url: str, timeout: float, body: bytes | None = None, headers: Mapping[str, str] | None = None
) -> None:
    """Only a 2xx answer counts, and only if it comes within `timeout` of the start."""
    login = requests.utils.get_auth_from_url(url)

    def exchange() -> None:
        with new_session() as session:
            # Or requests reads a redirect's whole body, even when told not to follow it.
            session.get_redirect_target = lambda resp: None  # type: ignore[method-assign]
            auth = login if any(login) else None
            with session.request(
                method, url, data=body, headers=headers, auth=auth, timeout=timeout, allow_redirects=False, stream=True
            ) as response:
                if not 200 <= response.status_code < 300:
                    raise _refusal(url, response)

    try:
        within(timeout, exchange)
    except (OSError, urllib3.exceptions.HTTPError) as error:
        through = "through the proxy: " if isinstance(error, requests.exceptions.ProxyError) else ""
        raise broken_off(error, through) from None


def _refusal(url: str, response: requests.Response) -> DeliveryError:
    status = response.status_code
    if 300 <= status < 400:
        detail = ", a redirect, which is not followed"
    else:
        detail = f" ({quoted})" if (quoted := _first_words(url, response)) else ""
    busy = status in _BUSY
    # Any other 5xx may be about this one message, so the alerts behind it are still tried.
    retryable = busy or status >= 500
    wait = retry_after(response.headers) or 0
    return DeliveryError(f"it answered HTTP {status}{detail}", retryable=retryable, down=busy, wait=wait, status=status)


def _first_words(url: str, response: requests.Response) -> str:
    """Slack and PagerDuty say why in a few words. A longer answer, or one that repeats the URL, is not quoted."""
    try:
        start = response.raw.read1(_QUOTED_BYTES + 1, decode_content=True)
    except (OSError, urllib3.exceptions.HTTPError):
        return ""
    text = one_line(secrets.redact(start.decode(errors="replace")))
    echoes = any(len(part) >= 8 and part in text for part in urlsplit(url).path.split("/"))
    return "" if len(start) > _QUOTED_BYTES or text.startswith("<") or echoes else text
