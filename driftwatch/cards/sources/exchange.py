"""One request and its reply: bounded in time and size, with no redirect followed and no retry made."""

import re
import time
from collections.abc import Mapping
from dataclasses import dataclass

import requests
import urllib3

from driftwatch.base.files import MB
from driftwatch.cards.sources.connections import CONNECT_SECONDS, RequestTerms, current_call
from driftwatch.documents.source_file import SourceUnreadable
from driftwatch.net.addresses import NetworkZone
from driftwatch.net.sessions import describe_failure, retry_after

_CHUNK = 256 * 1024
_ERROR_BYTES = 16 * 1024
_TRANSIENT = frozenset({408, 425, 429, 500, 502, 503, 504, 520, 521, 522, 523, 524})


class NoReply(SourceUnreadable):
    """The connection failed before the reply was whole."""

    def __init__(self, error: BaseException) -> None:
        reason = describe_failure(error)
        if isinstance(error, urllib3.exceptions.DecodeError):
            reason = "its compressed reply is damaged"
        elif isinstance(error, urllib3.exceptions.ProtocolError):
            reason = "the reply was cut short"
        super().__init__(f"could not be fetched: {reason}")
        # Waiting out a second timeout would make a dead source slow, and a certificate does not mend itself.
        self.worth_retrying = reason != "timed out" and not isinstance(error, requests.exceptions.SSLError)


@dataclass(frozen=True, slots=True)
class HttpReply:
    url: str
    status: int
    headers: Mapping[str, str]
    """Ignores case."""
    body: bytes
    zone: NetworkZone

    @property
    def ok(self) -> bool:
        return self.status in (200, 203)

    @property
    def is_challenge(self) -> bool:
        return self.headers.get("cf-mitigated", "").lower() == "challenge" or "x-amzn-waf-action" in self.headers

    @property
    def is_transient(self) -> bool:
        limited = self.status == 403 and self.asked_wait is not None  # GitHub's way to say 429
        return (self.status in _TRANSIENT or limited) and not self.is_challenge

    @property
    def asked_wait(self) -> float | None:
        """Seconds, from Retry-After or else the rate-limit headers of the Hub or of GitHub."""
        if (seconds := retry_after(self.headers)) is not None:
            return seconds
        if hub := re.search(r"\br=0; ?t=(\d{1,9})", self.headers.get("ratelimit", "")):
            return float(hub[1])
        reset = self.headers.get("x-ratelimit-reset", "")
        if self.headers.get("x-ratelimit-remaining") == "0" and re.fullmatch(r"\d{1,12}", reset):
            return max(0.0, int(reset) - time.time())
        return None


def exchange(
    session: requests.Session,
    url: str,
    headers: Mapping[str, str],
    call: RequestTerms,
    limit: int,
    *,
    cut: bool = False,
) -> HttpReply:
    """GET the URL. A body past `limit` is refused or, with `cut`, shortened."""
    token = current_call.set(call)
    try:
        timeout = (call.patience(CONNECT_SECONDS), call.silence)
        request = session.prepare_request(requests.Request("GET", url, headers))
        with session.send(
            request, proxies=session.proxies, stream=True, allow_redirects=False, timeout=timeout
        ) as response:
            wanted = 200 <= response.status_code < 300
            body = _read(response, limit, cut) if wanted else _read(response, _ERROR_BYTES, True)
            return HttpReply(url, response.status_code, response.headers, body, call.reached)
    except ValueError:
        raise SourceUnreadable("is no valid URL, or leads to one that is not") from None
    except (OSError, urllib3.exceptions.HTTPError) as error:
        raise NoReply(error) from None
    finally:
        current_call.reset(token)


def _read(response: requests.Response, limit: int, cut: bool) -> bytes:
    too_large = SourceUnreadable(f"larger than the limit of {limit / MB:g} MB", fix="Check that this is the card.")
    if not cut and (response.raw.length_remaining or 0) > limit:
        raise too_large
    body = bytearray()
    for chunk in response.raw.stream(_CHUNK, decode_content=True):
        body += chunk
        if len(body) > limit:
            if cut:
                break
            raise too_large
    return bytes(body[:limit] if cut else body)
