"""Fetches a card's bytes from a URL, the Hugging Face Hub, GitHub or a file.

`source_routes` picks the way, `card_client` makes the requests, and `archives/` lists earlier versions.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from driftwatch.cards.claim import Card
from driftwatch.documents.source_file import SourceFile

if TYPE_CHECKING:
    from driftwatch.spec.secret import Tokens


def fetch(source: str, root: Path | None = None, previous: SourceFile | None = None) -> SourceFile:
    """Return what the source serves now. A file must lie inside `root`; `previous` allows a conditional request."""
    from driftwatch.cards.sources.card_client import CardClient
    from driftwatch.cards.sources.source_routes import Target, fetch_target

    with CardClient() as client:
        return fetch_target(client, Target(source), root, previous)


def load_card(
    source: str,
    *,
    follow: bool = True,
    benchmarks: Mapping[str, Sequence[str]] = {},
    tokens: "Tokens | None" = None,
) -> Card:
    """Fetch a card, render it if scripts build it, and read it with the methodology documents that it links to."""
    from driftwatch.cards.sources.card_loading import load

    return load(source, follow, benchmarks, tokens)
