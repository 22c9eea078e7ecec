"""Reads the day on which a model is shut down, from the vendor's catalogue of models or from a reply."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, date, datetime
from email.utils import parsedate_to_datetime
from typing import Any, Literal

from driftwatch.base.json_object import dig
from driftwatch.net.http_client import HttpClient, Timeouts
from driftwatch.reproduce.endpoints.client import MAX_REPLY_BYTES, RetirementDays
from driftwatch.reproduce.endpoints.wire import MALFORMED, as_timestamp, json_or_text

_TIMEOUTS = Timeouts(connect=5, silence=10, total=15)
_FIELDS = (
    ("shutdown_date",),  # OpenAI and Azure
    ("retires_at",),  # Anthropic
    ("expiration_date",),  # OpenRouter
    ("modelDetails", "modelLifecycle", "endOfLifeTime"),  # Bedrock
    ("modelStatus", "retirementTime"),  # Gemini, in a reply
)
_NEVER = date(2090, 1, 1)
"""OpenRouter gives 31 Dec 2098 for some models that have no end."""


def look_up(client: HttpClient, url: str, headers: Mapping[str, str], model: str) -> RetirementDays:
    """Read a page that describes the model, or lists it among others. Raises NetworkError if there is no response."""
    with client.request("GET", url, headers, _TIMEOUTS) as response:
        if response.status != 200:
            return {}
        page = json_or_text(response.read(MAX_REPLY_BYTES).decode(errors="replace"))
    if isinstance(models := dig(page, "data"), list):
        entry = next((entry for entry in models if dig(entry, "id") == model), None)
        return stated_in("catalogue", entry, {}) if entry else {}
    return stated_in("catalogue", page, response.headers) if dig(page, "id") or dig(page, "modelDetails") else {}


def stated_in(source: Literal["catalogue", "replies"], body: Any, headers: Mapping[str, str]) -> RetirementDays:
    """Return the first day in the body or in a `Sunset` header. Return nothing if all that is stated is unreadable."""
    stated = [value for value in (*(dig(body, *path) for path in _FIELDS), headers.get("Sunset")) if value]
    if not stated:
        return {source: None}
    first = min(filter(None, map(_as_day, stated)), default=None)
    return {source: first if first < _NEVER else None} if first else {}


def _as_day(value: Any) -> date | None:
    """Return the day in UTC of a date, of a time in RFC 3339 or HTTP's form, or of the seconds since 1970."""
    if not isinstance(value, str):
        seconds = None if isinstance(value, bool) else as_timestamp(value)
        return datetime.fromtimestamp(seconds, UTC).date() if seconds else None
    for read in (datetime.fromisoformat, parsedate_to_datetime):
        with suppress(*MALFORMED):
            moment = read(value)
            day = (moment.astimezone(UTC) if moment.tzinfo else moment).date()
            return day if day.year > 1970 else None  # A time that was never set can come as a zero.
    return None
