"""Finds earlier versions of a source in the Hub, GitHub, a git repository or the Wayback Machine."""

from pathlib import Path

from driftwatch.cards.sources import github, hub
from driftwatch.cards.sources.archives import commits, git, wayback
from driftwatch.cards.sources.archives.edition import Edition
from driftwatch.cards.sources.card_client import CardClient
from driftwatch.cards.sources.local_files import locate
from driftwatch.cards.sources.source_names import is_url
from driftwatch.cards.sources.source_routes import Target


def editions(client: CardClient, target: Target, root: Path) -> list[Edition]:
    """Return the source's earlier versions, oldest first. Only the list is fetched."""
    source = target.source
    if on_hub := hub.hub_file(source):
        return commits.on_hub(client, target, on_hub)
    if on_github := github.github_file(source):
        return commits.on_github(client, target, on_github)
    if is_url(source):
        return wayback.captures(client, source)
    return git.versions(locate(source, root), source)
