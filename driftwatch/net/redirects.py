"""GET requests that follow redirects one hop at a time, so that the caller can check each hop."""

from collections.abc import Mapping
from dataclasses import dataclass
from http.cookiejar import CookieJar
from urllib.parse import urljoin
from urllib.request import Request

from driftwatch.base.urls import basic_auth, origin_of, split_login
from driftwatch.net.addresses import NetworkZone
from driftwatch.net.http_client import DEFAULT_HEADERS, HttpClient, Timeouts
from driftwatch.net.network_error import NetworkError, invalid_url

_REDIRECTS = (301, 302, 303, 307, 308)
_ERROR_BODY_BYTES = 16 * 1024


@dataclass(frozen=True, slots=True)
class HttpReply:
    """A response that has been read in full."""

    url: str
    status: int
    headers: Mapping[str, str]
    """Names match in any letter case."""
    body: bytes
    zone: NetworkZone

    @property
    def ok(self) -> bool:
        return self.status in (200, 203)

    @property
    def location(self) -> str | None:
        """The target of a redirect, as the server wrote it."""
        written = self.headers.get("location") if self.status in _REDIRECTS else None
        return written.encode("latin-1").decode(errors="replace") if written else None


class RedirectChain:
    """One URL and its redirects. Cookies last as long as the chain, and credentials go to the first origin alone."""

    def __init__(self, client: HttpClient, url: str, max_redirects: int, authorization: str | None = None) -> None:
        """A login in the URL takes the place of `authorization`."""
        self.url, login = split_login(url.partition("#")[0])
        self.origin = self._first_origin = _origin(self.url)
        self._authorization = basic_auth(login) if login else authorization
        self._client, self._cookies = client, CookieJar()
        self._redirects, self._max_redirects = 0, max_redirects

    def get(
        self,
        timeouts: Timeouts,
        max_bytes: int,
        headers: Mapping[str, str] = {},
        *,
        truncate: bool = False,
        allowed_zones: frozenset[NetworkZone] | None = None,
    ) -> HttpReply:
        """Request the current URL. Unless the status is 2xx, only the start of the body is read."""
        self._cookies.add_cookie_header(request := Request(self.url))
        headers = {**DEFAULT_HEADERS, **headers, **dict(request.header_items())}
        is_first_origin = self.origin in (self._first_origin, self._first_origin.replace("http:", "https:", 1))
        if self._authorization and is_first_origin:
            headers["Authorization"] = self._authorization
        with self._client.request("GET", self.url, headers, timeouts, allowed_zones=allowed_zones) as response:
            self._cookies.extract_cookies(response.raw, request)  # type: ignore[arg-type]
            if not 200 <= response.status < 300:
                max_bytes, truncate = _ERROR_BODY_BYTES, True
            body = response.read(max_bytes, truncate=truncate)
        return HttpReply(self.url, response.status, response.headers, body, response.zone)

    def follow(self, location: str) -> None:
        """Make the target of a redirect the current URL. A login in it is dropped."""
        self._redirects += 1
        if self._redirects > self._max_redirects:
            raise NetworkError("redirects", f"redirects more than {self._max_redirects} times")
        try:
            self.url = split_login(urljoin(self.url, location.strip()).partition("#")[0])[0]
        except ValueError:
            raise invalid_url() from None
        self.origin = _origin(self.url)


def _origin(url: str) -> str:
    try:
        return origin_of(url)
    except ValueError:
        raise invalid_url() from None
