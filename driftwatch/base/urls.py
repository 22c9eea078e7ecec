"""Takes URLs apart, and masks them. Any value in a query can be a key, so only known parameters keep theirs."""

import re
from base64 import b64encode
from urllib.parse import unquote, urlsplit

MASK = "REDACTED"
_HARMLESS = re.compile(
    r"(lang|language|locale|hl|page|tab|section|view|format|model|version|rev|revision|raw|plain|dl|download)"
    r"=[\w.+-]{0,24}",
    re.IGNORECASE,
)
URL_LOGIN = re.compile(r"^(\w+://)([^/?#]*)@")
"""The groups are the scheme with its slashes, and `user:password`."""
_ADDRESS = re.compile(r"\w+://[^/?#]*[^;?#]*")
# What follows the path: its parameters, the query's, and the fragment.
_PART = re.compile(r"(?<=[;?&])[^;?&#]+|(?<=#).+")


def is_url(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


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


def masked_url(url: str) -> str:
    """Return the URL without its login, and with `MASK` for each value that may be secret. A file path is unchanged."""
    address, rest = _split(url)
    return URL_LOGIN.sub(r"\1", address) + _PART.sub(lambda part: masked_part(part[0]), rest)


def hidden_parts(url: str) -> list[str]:
    """Return the `name=value` pairs, and the values without a name, that `masked_url` masks."""
    return [part for part in _PART.findall(_split(url)[1]) if masked_part(part) != part]


def masked_part(part: str) -> str:
    if _HARMLESS.fullmatch(part):
        return part
    name, _, value = part.partition("=")
    # A key in base64 can end in "=", and would pass for a name without a value.
    return f"{name}={MASK}" if value.strip("=") and re.fullmatch(r"[\w.\[\]-]{1,32}", name) else MASK


def _split(url: str) -> tuple[str, str]:
    address = _ADDRESS.match(url)
    return (address[0], url[address.end() :]) if address else (url, "")
