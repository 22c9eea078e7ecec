"""Finds the numbers that a card or report prints anywhere, whatever they mean there."""

import functools
import re
from collections.abc import Iterator

from driftwatch.cards.document_hints import read_card_document
from driftwatch.cards.sources.fetched_page import FetchedPage
from driftwatch.documents.document import Document, Table


@functools.lru_cache(maxsize=8)
def numbers_in(page: FetchedPage) -> tuple[frozenset[str], bool]:
    """Return a page's numbers as written, and whether all of it could be read. Raises SourceUnreadable."""
    document = read_card_document(page)
    return frozenset(re.findall(r"\d+(?:[.,]\d+)*", "\n".join(_texts(document)))), document.complete


def _texts(document: Document) -> Iterator[str]:
    yield document.front_matter
    for block in document.blocks:
        if isinstance(block, Table):
            yield block.caption
            yield from (cell.text + "".join(cell.markers) + f" {cell.text}" for row in block.rows for cell in row)
        else:
            yield block.text


def digits_of(number: str | float) -> str:
    """Return a number's significant digits, which are the same for 84, 84.0, 0.84 and 84,0."""
    return re.sub(r"\D", "", number if isinstance(number, str) else f"{number:.9f}").strip("0")
