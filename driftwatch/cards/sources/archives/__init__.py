"""Finds earlier versions of a source in the Hub, GitHub, a git repository or the Wayback Machine."""

from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from driftwatch.base.json_object import dig
from driftwatch.base.urls import is_url
from driftwatch.cards.sources.archives import git, wayback
from driftwatch.cards.sources.archives.edition import Edition, read_time
from driftwatch.cards.sources.card_client import CardClient, FetchOptions
from driftwatch.cards.sources.fetched_page import FetchedPage, NotFound
from driftwatch.cards.sources.github import GitHubFile, fetch_github, github_file
from driftwatch.cards.sources.hub import HubFile, fetch_hub, hub_file, hub_options, require_hub_ok
from driftwatch.cards.sources.local_files import locate
from driftwatch.cards.sources.source_names import name_of
from driftwatch.cards.sources.source_routes import Target
from driftwatch.cards.sources.web_page import list_rows
from driftwatch.documents.source_file import SourceUnreadable


def editions(client: CardClient, target: Target, root: Path) -> list[Edition]:
    """Return the source's earlier versions, oldest first. Only the list is fetched."""
    source = target.source
    if on_hub := hub_file(source):
        return _hub_commits(client, target, on_hub)
    if on_github := github_file(source):
        return _github_commits(client, target, on_github)
    if is_url(source):
        return wayback.captures(client, source)
    return git.versions(locate(source, root), source)


def _hub_commits(client: CardClient, target: Target, file: HubFile) -> list[Edition]:
    options = hub_options(client, with_token=target.trusted)

    def fetch(commit: str, at: datetime) -> tuple[datetime, FetchedPage | None]:
        try:
            page = fetch_hub(client, target.source, replace(file, revision=commit), None, options)
        except NotFound:
            return at, None
        # Under the location of the live card, its links name the documents that are watched today.
        return at, replace(page, location=name_of(file.url))

    listed = [_commit(row, "id", "date") for row in list_rows(client, file.api("commits"), options, require_hub_ok)]
    return [Edition("hub", commit, at, partial(fetch, commit, at)) for commit, at in reversed(listed)]


def _github_commits(client: CardClient, target: Target, file: GitHubFile) -> list[Edition]:
    options = FetchOptions(authorization=client.authorization("github") if target.trusted else None)

    def fetch(commit: str, at: datetime) -> tuple[datetime, FetchedPage | None]:
        try:
            page = fetch_github(client, target.source, replace(file, ref=commit), None, options)
        except NotFound:
            return at, None
        return at, replace(page, location=file.raw_url)

    rows = list_rows(client, file.commits_url, options)
    listed = [_commit(row, "sha", "commit", "committer", "date") for row in rows]
    return [Edition("github", commit, at, partial(fetch, commit, at)) for commit, at in reversed(listed)]


def _commit(row: dict[str, Any], id_key: str, *date_path: str) -> tuple[str, datetime]:
    if not (isinstance(commit := row.get(id_key), str) and commit.isalnum()):
        raise SourceUnreadable("its history holds a commit without an id")
    return commit, read_time(dig(row, *date_path))
