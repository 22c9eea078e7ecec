"""The outcomes of a fetch: the document, or one of the failures that callers tell apart from the rest."""

from dataclasses import dataclass

from driftwatch.documents.source_file import SourceFile, SourceUnreadable
from driftwatch.net.addresses import NetworkZone


@dataclass(frozen=True, slots=True)
class FetchedPage(SourceFile):
    zone: NetworkZone = NetworkZone.PUBLIC
    """The zone that the bytes came from, which decides where their links may lead."""
    language: str | None = None
    """The primary tag of the Content-Language header."""
    rendered: bool = False
    """Whether the body is the page as a browser rendered it."""


class OutOfBounds(SourceUnreadable):
    """A link or redirect leads to a place that its page may not reach. No request was sent there."""


class NotFound(SourceUnreadable):
    """The server answered 404: the document does not exist, which is more than a failure to serve it."""


class TooManyRedirects(SourceUnreadable):
    """The redirects did not end within the limit."""
