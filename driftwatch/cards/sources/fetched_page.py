"""A fetched document, with the facts that only the fetching code needs."""

from dataclasses import dataclass

from driftwatch.base.files import MB
from driftwatch.documents.source_file import SourceFile
from driftwatch.net.addresses import NetworkZone

MAX_BYTES = 100 * MB
"""The limit on one document, after decompression."""


@dataclass(frozen=True, slots=True)
class FetchedPage(SourceFile):
    zone: NetworkZone = NetworkZone.PUBLIC
    """The zone that the bytes came from, which decides where their links may lead."""
    language: str | None = None
    """The primary tag of the Content-Language header."""
    rendered: bool = False
    """Whether the body is the page as a browser rendered it."""
