"""A source's name: what the user wrote, less the credentials in it. Only the name is stored.

It is the source's identity in locks and stores, so its rules never change. Outputs show it as `base.urls` masks it.
"""

import re
from collections.abc import Iterable
from urllib.parse import unquote, urlsplit

from driftwatch.base import secrets
from driftwatch.base.urls import MASK

_USER = re.compile(r"^(\w+://)([^/?#]*)@")
# A password with an unescaped / ? or # makes no valid URL, but its error message must not repeat it either.
_BROKEN_USER = re.compile(r"^(\w+://)([^/?#@:\[]*:(?!\d*(?:[/?#]|$))[^@]*)@")
_PARAMETER = re.compile(r"(?<=[?&])([^=&#]+)=([^&#]+)")
_SECRET_NAME = re.compile(
    r"(.*[-_])?(token|secret|password|passwd|pwd|signature|sig|credential|auth|jwt|(api|access)[-_]?(key|token))", re.I
)
_SHORTEST_KEY = 20  # `key=` as often names a page as it unlocks one


def is_url(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def name_of(source: str) -> str:
    """Without a user, a password or the value of a secret parameter. It stays the same when those are rotated."""
    source = source.strip()
    if "://" not in source:
        return source
    bare = (_USER if _USER.match(source) else _BROKEN_USER).sub(r"\1", source)
    return _PARAMETER.sub(lambda match: f"{match[1]}={MASK}" if _is_secret(match) else match[0], bare)


def _is_secret(parameter: re.Match[str]) -> bool:
    name, value = parameter.groups()
    return bool(_SECRET_NAME.fullmatch(name)) or (name.lower() == "key" and len(value) >= _SHORTEST_KEY)


def remember_secrets(url: str) -> None:
    """Mask the URL's credentials in all that this process prints, whoever prints it."""
    found = [match[2] for match in _PARAMETER.finditer(url) if _is_secret(match) and match[2] != MASK]
    if user := _USER.match(url):
        name, _, password = user[2].partition(":")
        found.append(password or name)
    for secret in found:
        secrets.remember(secret)
        secrets.remember(unquote(secret))


def mask_sources(sources: Iterable[str]) -> None:
    """Show these sources masked in all that this process prints, draws or sends."""
    for source in sources:
        for spelling in (source, name_of(source)):
            secrets.remember_url(spelling)
            secrets.remember_url(spelling.partition("#")[0])


def split_login(url: str) -> tuple[str, str | None]:
    """The URL without its `user:password@`, and that pair, decoded."""
    if not (user := _USER.match(url)):
        return url, None
    name, _, password = user[2].partition(":")
    return _USER.sub(r"\1", url), f"{unquote(name)}:{unquote(password)}"


def origin_of(url: str) -> str:
    """Scheme, host and port: the unit that credentials, robots.txt and rate limits belong to."""
    parts = urlsplit(url)
    default_port = ":443" if parts.scheme == "https" else ":80"
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2].lower().removesuffix(default_port)}"


def without_query(url: str) -> str:
    return re.split("[?#]", url, maxsplit=1)[0] if is_url(url) else url
