"""The login in a URL, and the origin that it belongs to."""

import re
from base64 import b64encode
from urllib.parse import unquote, urlsplit

URL_LOGIN = re.compile(r"^(\w+://)([^/?#]*)@")
"""The groups are the scheme with its slashes, and `user:password`."""


def split_login(url: str) -> tuple[str, str | None]:
    """Return the URL without its `user:password@`, and that pair, decoded."""
    if not (login := URL_LOGIN.match(url)):
        return url, None
    user, _, password = login[2].partition(":")
    return URL_LOGIN.sub(r"\1", url), f"{unquote(user)}:{unquote(password)}"


def basic_auth(login: str) -> str:
    """Return the value of an Authorization header for `user:password`."""
    return f"Basic {b64encode(login.encode()).decode()}"


def origin_of(url: str) -> str:
    """Return the scheme, host and port: the unit that credentials, robots.txt and rate limits belong to."""
    parts = urlsplit(url)
    default_port = ":443" if parts.scheme == "https" else ":80"
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2].lower().removesuffix(default_port)}"
