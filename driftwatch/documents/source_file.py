"""Defines a file as it came from its source, and the error for one that cannot be fetched or read."""

from dataclasses import dataclass

from driftwatch.base.errors import Unavailable


class SourceUnreadable(Unavailable):
    """A document could not be fetched or read. This is never evidence that it changed."""


@dataclass(frozen=True, slots=True)
class SourceFile:
    source: str
    """The source as the user wrote it: a URL, `hf:owner/name` or a path."""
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
    """Named files that belong to the document, such as a Hub repository's `.eval_results/*.yaml`."""
