"""Lists a file's commits on the Hugging Face Hub or on GitHub."""

from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Any

from driftwatch.cards.sources import github, hub
from driftwatch.cards.sources.archives.edition import Edition, read_time
from driftwatch.cards.sources.card_client import CardClient, FetchOptions
from driftwatch.cards.sources.fetch_errors import NotFound
from driftwatch.cards.sources.fetched_page import FetchedPage
from driftwatch.cards.sources.source_names import name_of
from driftwatch.cards.sources.source_routes import Target
from driftwatch.documents.source_file import SourceUnreadable


def on_hub(client: CardClient, target: Target, file: hub.HubFile) -> list[Edition]:
    options = hub.hub_options(client, with_token=target.trusted)

    def fetch(commit: str, at: datetime) -> tuple[datetime, FetchedPage | None]:
        try:
            page = hub.fetch_hub(client, target.source, replace(file, revision=commit), None, options)
        except NotFound:
            return at, None
        # Under the location of the live card, its links name the documents that are watched today.
        return at, replace(page, location=name_of(file.url))

    listed = [_commit(row, "id", "date") for row in hub.commits(client, file, options)]
    return [Edition("hub", commit, at, partial(fetch, commit, at)) for commit, at in reversed(listed)]


def on_github(client: CardClient, target: Target, file: github.GitHubFile) -> list[Edition]:
    options = FetchOptions(authorization=client.authorization("github") if target.trusted else None)

    def fetch(commit: str, at: datetime) -> tuple[datetime, FetchedPage | None]:
        try:
            page = github.fetch_github(client, target.source, replace(file, ref=commit), None, options)
        except NotFound:
            return at, None
        return at, replace(page, location=file.raw_url)

    listed = [_commit(row, "sha", "commit", "committer", "date") for row in github.commits(client, file, options)]
    return [Edition("github", commit, at, partial(fetch, commit, at)) for commit, at in reversed(listed)]


def _commit(row: dict[str, Any], id_key: str, *date_path: str) -> tuple[str, datetime]:
    date: Any = row
    for key in date_path:
        date = date.get(key) if isinstance(date, dict) else None
    if not (isinstance(commit := row.get(id_key), str) and commit.isalnum()):
        raise SourceUnreadable("its history holds a commit without an id")
    return commit, read_time(date)
