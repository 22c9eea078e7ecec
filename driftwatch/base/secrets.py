"""Remembers the secrets that this process has read, so that they can be masked in every output."""

import json
import threading
from urllib.parse import quote

from driftwatch.base.text import printable
from driftwatch.base.urls import masked_url

MASK = "[redacted]"
# A shorter value is a placeholder such as "none" or a port, and masking it would mangle ordinary text.
_SHORTEST = 8

_urls: dict[str, str] = {}
_known: tuple[str, ...] = ()
_adding = threading.Lock()


def remember(secret: str) -> str:
    """Mark a value as secret, and return it."""
    global _known
    if len(secret) >= _SHORTEST and secret not in _known:
        spellings = {secret, quote(secret, safe=""), json.dumps(secret)[1:-1]}
        with _adding:
            _known = tuple(sorted({*_known, *spellings}, key=len, reverse=True))
    return secret


def remember_url(url: str) -> None:
    """Mask this URL from now on. Its values may be ordinary words, so they are masked only within the whole URL."""
    global _urls
    if (masked := masked_url(url)) != url and url not in _urls:
        spellings = _urls | {url: masked, json.dumps(url)[1:-1]: json.dumps(masked)[1:-1]}
        _urls = {one: spellings[one] for one in sorted(spellings, key=len, reverse=True)}


def redact(text: str) -> str:
    """Return the text with every remembered secret and URL masked."""
    for url, masked in _urls.items() if "://" in text else ():
        text = text.replace(url, masked)
    for secret in _known:
        text = text.replace(secret, MASK)
    return text


def showable(text: str) -> str:
    """Return the text without secrets or control characters."""
    return printable(redact(text))
