"""Reads cards that are files."""

import re
from pathlib import Path
from urllib.parse import unquote

from driftwatch.base.errors import InputError
from driftwatch.base.files import read_bytes
from driftwatch.base.text import one_line
from driftwatch.cards.sources.fetched_page import FetchedPage
from driftwatch.cards.sources.source_names import name_of
from driftwatch.documents.source_file import MAX_FILE_BYTES, SourceUnreadable
from driftwatch.net.addresses import NetworkZone
from driftwatch.spec.paths import confined

_FILE_URL = re.compile(r"file://(localhost)?(?=/)", re.I)
_HOST_AND_PATH = re.compile(r"(www\.[\w.-]+|[\w.-]+\.(com|org|net|ai|io|co|dev))(/|$)")


def locate(source: str, root: Path | None) -> Path:
    """Return the path of a source that is a file. With a `root`, the file must lie inside it."""
    written = unquote(source[url.end() :]) if (url := _FILE_URL.match(source)) else source
    if "://" in written or "\0" in written or not written:
        raise InputError(
            f"{name_of(source)!r} is no source", fix="Give an http(s) URL, hf:owner/name or the path of a file."
        )
    try:
        path = confined(root, written) if root else Path(written).resolve()
        path.exists()
    except (OSError, RuntimeError) as error:  # Too long a name, no permission, or a loop of links.
        reason = getattr(error, "strerror", None) or "its links form a loop"
        raise InputError(f"cannot be read ({reason})", where=one_line(source, 200), fix="Check the path.") from None
    return path


def fetch_file(source: str, root: Path | None) -> FetchedPage:
    path = locate(source, root)
    if root and not path.is_file():
        # A watched file that has gone is an outage like any other. A pipe would hang the check.
        raise SourceUnreadable("no such file", where=source, fix=_missing_fix(source))
    if not Path(source).exists() and not path.exists():
        raise InputError("no such file", where=source, fix=_missing_fix(source))
    if path.is_file() and path.stat().st_size > MAX_FILE_BYTES:
        raise SourceUnreadable(
            f"larger than the limit of {MAX_FILE_BYTES >> 20} MB", fix="Check that this is the card."
        )
    # A pipe such as /dev/stdin opens only under the name that it was given.
    body = read_bytes(path if path.exists() else Path(source), MAX_FILE_BYTES, shown=source)
    return FetchedPage(source, str(path), body, zone=NetworkZone.FILE)


def _missing_fix(source: str) -> str:
    if _HOST_AND_PATH.match(source):
        return f"For a web page, write https://{source}."
    return "Check the path. A card on the Hub is written hf:owner/name."
