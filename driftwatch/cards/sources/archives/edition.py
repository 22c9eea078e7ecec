"""One earlier version of a source."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime

from driftwatch.cards.sources.fetched_page import FetchedPage
from driftwatch.documents.source_file import SourceUnreadable


class NoArchive(SourceUnreadable):
    """No archive has this source's history, so trying again will not help."""


@dataclass(frozen=True)
class Edition:
    origin: str
    """`hub`, `github`, `git` or `wayback`. The values are stored."""
    revision: str
    at: datetime
    fetch: Callable[[], tuple[datetime, FetchedPage | None]]
    """Returns the true date, which an archive may give only now, and the page, or None if it did not exist then."""


def read_time(written: object) -> datetime:
    try:
        at = datetime.fromisoformat(str(written))
        return at.replace(tzinfo=at.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError):
        raise SourceUnreadable("its history holds a date that cannot be read") from None
