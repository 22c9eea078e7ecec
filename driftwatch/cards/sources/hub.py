"""Cards on the Hugging Face Hub: a repository's README, and the scores that lie beside it."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import quote, unquote

from driftwatch.base.errors import InputError
from driftwatch.base.files import MB
from driftwatch.cards.sources.card_client import CardClient, FetchOptions, is_challenge, is_transient
from driftwatch.cards.sources.fetch_errors import NotFound
from driftwatch.cards.sources.fetched_page import FetchedPage
from driftwatch.cards.sources.listings import NoListing, listing
from driftwatch.cards.sources.source_names import is_url, name_of, remember_secrets, without_query
from driftwatch.cards.sources.web_page import as_fetched, require_ok, validators
from driftwatch.documents.source_file import SourceFile, SourceUnreadable
from driftwatch.net.addresses import NetworkZone
from driftwatch.net.redirects import HttpReply

README = "README.md"
MOST_RESULT_FILES = 200

_HUB = "https://huggingface.co"
_RESULTS = ".eval_results"
_NAME = r"\w[\w.-]*"
_SOURCE = re.compile(rf"hf:(?://)? ?((?:{_NAME}/)?{_NAME})/?(?:@(\S+))?", re.I | re.A)
_FILE = re.compile(rf"/({_NAME}/{_NAME})/(?:blob|resolve|raw)/([^/]+)/(.+)", re.A)
_MODEL_PAGE = re.compile(rf"https://(?:www\.)?(?:huggingface\.co|hf\.co)/(({_NAME})/{_NAME})/?", re.A)
_NOT_OWNERS = frozenset({"api", "blog", "collections", "datasets", "docs", "learn", "papers", "posts", "spaces"})
_ACCESS = "set HF_TOKEN to a token that may read it"
_ERRORS = {
    "RepoNotFound": ("the Hub has no such repository, or it is private", f"Check the name, or {_ACCESS}."),
    "RevisionNotFound": ("the repository has no such revision", "Check what follows the @."),
    "EntryNotFound": ("the repository has no such file", "Check that it has a model card."),
    "GatedRepo": ("the repository is gated", f"Accept its terms on the Hub, and {_ACCESS}."),
    "EgressLimitReached": ("the Hub's download limit is reached", "Try again later."),
}


@dataclass(frozen=True)
class HubFile:
    repo: str
    revision: str = "main"
    path: str = README

    @property
    def url(self) -> str:
        return f"{_endpoint()}/{self.repo}/resolve/{quote(self.revision, safe='')}/{quote(self.path)}"

    def api(self, what: str) -> str:
        return f"{_endpoint()}/api/models/{self.repo}/{what}/{quote(self.revision, safe='')}"


def _endpoint() -> str:
    endpoint = os.environ.get("HF_ENDPOINT", "").strip().rstrip("/") or _HUB
    if not is_url(endpoint):
        raise InputError("is no URL", where="HF_ENDPOINT", fix=f"Write it as in {_HUB}, or unset it.")
    remember_secrets(endpoint)
    return endpoint


def hub_file(source: str) -> HubFile | None:
    """The file that `hf:owner/name[@revision]` or a URL on the Hub stands for. None for any other source."""
    if source.lower().startswith("hf:"):
        if not (named := _SOURCE.fullmatch(source)) or ".." in source:
            raise InputError("is no Hub repository", where=source, fix="Write hf:owner/name or hf:owner/name@revision.")
        return HubFile(named[1], named[2] or "main")
    url = without_query(source)
    if (page := _MODEL_PAGE.fullmatch(url)) and page[2] not in _NOT_OWNERS:
        return HubFile(page[1])
    for base in (_HUB, name_of(os.environ.get("HF_ENDPOINT", "")).rstrip("/") or _HUB):
        if url.startswith(base) and (file := _FILE.fullmatch(url.removeprefix(base))):
            revision, path = unquote(file[2]), unquote(file[3])
            return None if ".." in (revision, *path.split("/")) else HubFile(file[1], revision, path)
    return None


def hub_ask(client: CardClient, *, with_token: bool) -> FetchOptions:
    return FetchOptions(authorization=client.authorization("huggingface") if with_token else None, robots=False)


def fetch_hub(
    client: CardClient, source: str, file: HubFile, previous: SourceFile | None, ask: FetchOptions
) -> FetchedPage:
    hops = client.get(file.url, replace(ask, headers=lambda url: validators(previous)))
    answer = hops[-1]
    if answer.status != 304:
        require_hub_ok(answer)
    commit = next((hop.headers["x-repo-commit"] for hop in hops if "x-repo-commit" in hop.headers), "")
    return replace(
        as_fetched(source, answer, previous),
        # Not where the redirects end: that changes with every commit, and relative links do not work from there.
        location=name_of(file.url),
        revision=commit if commit.isalnum() else None,
        extras=_results(client, file, previous, ask) if file.path == README else (),
        # A company's mirror of the Hub serves strangers' cards from a private address.
        zone=NetworkZone.PUBLIC if answer.zone is NetworkZone.PRIVATE else answer.zone,
    )


def _results(
    client: CardClient, card: HubFile, previous: SourceFile | None, ask: FetchOptions
) -> tuple[tuple[str, bytes], ...]:
    """All of `.eval_results`, or a failure: with a file missing, its scores would look withdrawn."""
    held = bool(previous and previous.extras)

    def require_listing(answer: HttpReply) -> None:
        if answer.status in (400, 401, 403, 405, 501) and not is_transient(answer):
            raise NoListing(f"the Hub refused to list {_RESULTS} (HTTP {answer.status})")
        require_hub_ok(answer)

    try:
        rows = list(listing(client, f"{card.api('tree')}/{_RESULTS}", ask, require_listing))
    except NotFound:
        return ()
    except NoListing:
        if held:
            raise
        return ()  # Some mirrors serve files and no API.
    paths = sorted({path for row in rows if re.fullmatch(rf"\{_RESULTS}/[^/]+\.ya?ml", path := str(row.get("path")))})
    if len(paths) > MOST_RESULT_FILES:
        raise SourceUnreadable(f"{_RESULTS} holds more than the limit of {MOST_RESULT_FILES} files")
    files = []
    for path in paths:
        answer = client.get(replace(card, path=path).url, replace(ask, max_bytes=MB))[-1]
        if not answer.ok:
            raise SourceUnreadable(f"the Hub answered HTTP {answer.status} for {path}")
        files.append((path, answer.body))
    return tuple(files)


def commits(client: CardClient, file: HubFile, ask: FetchOptions) -> Iterator[dict[str, Any]]:
    """The repository's commits, newest first."""
    return listing(client, file.api("commits"), ask, require_hub_ok)


def require_hub_ok(answer: HttpReply) -> None:
    if answer.ok or is_challenge(answer):
        require_ok(answer)
        return
    if "invalid credentials" in answer.headers.get("x-error-message", "").lower():
        raise SourceUnreadable(
            "the Hub does not accept HF_TOKEN or tokens.huggingface", fix="Give a valid one, or none."
        )
    kind = NotFound if answer.status == 404 else SourceUnreadable
    if told := _ERRORS.get(answer.headers.get("x-error-code", "")):
        raise kind(told[0], fix=told[1])
    if answer.status in (401, 404):
        problem = f"the Hub answered HTTP {answer.status}: the repository or file is missing, private or gated"
        raise kind(problem, fix=f"Check the name, or {_ACCESS}.")
    require_ok(answer)
