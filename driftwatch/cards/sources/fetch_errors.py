"""The failures to fetch a source that callers tell apart from the rest."""

from driftwatch.documents.source_file import SourceUnreadable


class OutOfBounds(SourceUnreadable):
    """A link or redirect leads to a place that its page may not reach. No request was sent there."""


class NotFound(SourceUnreadable):
    """The server answered 404: the document does not exist, which is more than a failure to serve it."""


class TooManyRedirects(SourceUnreadable):
    """The redirects did not end within the limit."""
