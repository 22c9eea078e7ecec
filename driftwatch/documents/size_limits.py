"""Sets the limits on what is read, far above any real document, so that only a broken file meets them."""

from driftwatch.documents.source_file import SourceUnreadable

MAX_FILE_BYTES = 100 * 2**20
MAX_TEXT_BYTES = 20 * 2**20
MAX_MARKDOWN_CHARACTERS = 2 * 2**20
MAX_DEPTH = 200
MAX_CELLS = 200_000


def too_large(source: str, what: str) -> SourceUnreadable:
    return SourceUnreadable(
        f"the file {what}, which is past the limit",
        where=source,
        fix="Give a smaller file that holds the part that matters.",
    )
