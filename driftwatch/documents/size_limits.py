"""Limits on what is read, set far above any real card so that only a broken file meets them."""

from driftwatch.documents.served import SourceUnreadable

MOST_BYTES = 100 * 2**20
MOST_MARKUP_BYTES = 20 * 2**20
MOST_MARKDOWN_CHARACTERS = 2 * 2**20
MOST_DEPTH = 200
MOST_CELLS = 200_000
MOST_CLAIMS = 50_000


def too_large(source: str, what: str) -> SourceUnreadable:
    return SourceUnreadable(
        f"the card {what}, which is past the limit",
        where=source,
        fix="Watch a smaller document that holds the same results.",
    )
