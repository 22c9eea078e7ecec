"""Fetches files from GitHub. A `blob` URL shows a file inside a web page; the file itself is on another host."""

import re
from dataclasses import dataclass
from urllib.parse import unquote, urlencode

from driftwatch.cards.sources.card_client import CardClient, FetchOptions
from driftwatch.cards.sources.fetched_page import FetchedPage
from driftwatch.cards.sources.source_names import base_url, without_query
from driftwatch.cards.sources.web_page import fetch_url
from driftwatch.documents.source_file import SourceFile

_FILE = re.compile(
    r"https?://(?:(?:www\.)?github\.com/([\w.-]+/[\w.-]+)/(?:blob|raw)|raw\.githubusercontent\.com/([\w.-]+/[\w.-]+))"
    r"/((?:refs/(?:heads|tags)/)?[^/]+)/(.+)",
    re.I,
)
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"


@dataclass(frozen=True)
class GitHubFile:
    """A file, in the parts of its URL. Where a branch has a slash, `path` starts with the rest of its name."""

    repo: str
    ref: str
    path: str

    @property
    def raw_url(self) -> str:
        base = base_url("DRIFTWATCH_GITHUB_RAW", "https://raw.githubusercontent.com")
        return f"{base}/{self.repo}/{self.ref}/{self.path}"

    @property
    def large_file_url(self) -> str:
        base = base_url("DRIFTWATCH_GITHUB_MEDIA", "https://media.githubusercontent.com/media")
        return f"{base}/{self.repo}/{self.ref}/{self.path}"

    @property
    def commits_url(self) -> str:
        query = urlencode({"sha": unquote(self.ref), "path": unquote(self.path), "per_page": 100})
        return f"{base_url('DRIFTWATCH_GITHUB_API', 'https://api.github.com')}/repos/{self.repo}/commits?{query}"


def github_file(url: str) -> GitHubFile | None:
    """Return the file that a GitHub URL stands for, or None for any other source."""
    # A raw URL with a query carries the token of a private repository, and works only as it stands.
    if not (match := _FILE.fullmatch(without_query(url))) or (match[2] and "?" in url):
        return None
    return GitHubFile(match[1] or match[2], match[3], match[4])


def fetch_github(
    client: CardClient, source: str, file: GitHubFile, previous: SourceFile | None, options: FetchOptions
) -> FetchedPage:
    fetched = fetch_url(client, source, file.raw_url, previous, options)
    if fetched.body.startswith(_LFS_POINTER):
        return fetch_url(client, source, file.large_file_url, previous, options)
    return fetched
