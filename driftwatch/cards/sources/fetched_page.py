"""What a source served, with what only the fetching side needs to know about it."""

from dataclasses import dataclass

from driftwatch.base.files import MB
from driftwatch.documents.source_file import SourceFile
from driftwatch.net.addresses import NetworkZone

MAX_BYTES = 100 * MB
"""Of one document, after decompression."""


@dataclass(frozen=True, slots=True)
class FetchedPage(SourceFile):
    zone: NetworkZone = NetworkZone.PUBLIC
    """Where the bytes really came from, which decides where their links may lead."""
    language: str | None = None
    """The primary tag of the Content-Language header."""
    rendered: bool = False
    """The body is the page as a browser built it."""
