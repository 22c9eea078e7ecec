"""What a source served, and the failure to get a readable card from it."""

from dataclasses import dataclass

from driftwatch.base.errors import Unavailable


class SourceUnreadable(Unavailable):
    """The card could not be had or understood. This is never evidence that it changed."""


@dataclass(frozen=True, slots=True)
class SourceFile:
    source: str
    """As the user wrote it: a URL, `hf:owner/name` or a path."""
    location: str
    """The URL or path that the bytes came from in the end. Relative links start here."""
    body: bytes
    content_type: str | None = None
    """The whole header, charset included."""
    etag: str | None = None
    last_modified: str | None = None
    revision: str | None = None
    """The commit or archive capture, where the source names one."""
    extras: tuple[tuple[str, bytes], ...] = ()
    """Named files that belong to the card, such as a Hub repository's `.eval_results/*.yaml`."""
