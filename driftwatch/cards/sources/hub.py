"""Fetches cards from the Hugging Face Hub: a repository's README, and the scores in its `.eval_results`."""

import os
import re
from dataclasses import dataclass, replace
from urllib.parse import quote, unquote

from driftwatch.base.errors import InputError
from driftwatch.base.files import MB
from driftwatch.cards.sources.card_client import CardClient, FetchOptions, is_challenge, is_transient
from driftwatch.cards.sources.fetched_page import FetchedPage, NotFound
from driftwatch.cards.sources.source_names import base_url, name_of, without_query
from driftwatch.cards.sources.web_page import NoListing, as_fetched, list_rows, require_ok, validators
from driftwatch.documents.source_file import SourceFile, SourceUnreadable
from driftwatch.net.addresses import NetworkZone
from driftwatch.net.redirects import HttpReply

README = "README.md"
MAX_RESULT_FILES = 200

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
        return f"{base_url('HF_ENDPOINT', _HUB)}/{self.repo}/resolve/{quote(self.revision, safe='')}/{quote(self.path)}"

    def api(self, what: str) -> str:
        return f"{base_url('HF_ENDPOINT', _HUB)}/api/models/{self.repo}/{what}/{quote(self.revision, safe='')}"


def hub_file(source: str) -> HubFile | None:
    """Return the file that `hf:owner/name[@revision]` or a URL on the Hub stands for, or None for any other source."""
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


def hub_options(client: CardClient, *, with_token: bool) -> FetchOptions:
    return FetchOptions(authorization=client.authorization("huggingface") if with_token else None, robots=False)


def fetch_hub(
    client: CardClient, source: str, file: HubFile, previous: SourceFile | None, options: FetchOptions
) -> FetchedPage:
    hops = client.get(file.url, replace(options, headers=lambda url: validators(previous)))
    reply = hops[-1]
    if reply.status != 304:
        require_hub_ok(reply)
    commit = next((hop.headers["x-repo-commit"] for hop in hops if "x-repo-commit" in hop.headers), "")
    return replace(
        as_fetched(source, reply, previous),
        # Not where the redirects end: that changes with every commit, and relative links do not work from there.
        location=name_of(file.url),
        revision=commit if commit.isalnum() else None,
        extras=_fetch_results(client, file, previous, options) if file.path == README else (),
        # A company's mirror of the Hub serves strangers' cards from a private address.
        zone=NetworkZone.PUBLIC if reply.zone is NetworkZone.PRIVATE else reply.zone,
    )


def _fetch_results(
    client: CardClient, card: HubFile, previous: SourceFile | None, options: FetchOptions
) -> tuple[tuple[str, bytes], ...]:
    """Return every file of `.eval_results`, or raise: with a file missing, its scores would look withdrawn."""
    had_results = bool(previous and previous.extras)

    def require_listing(reply: HttpReply) -> None:
        if reply.status in (400, 401, 403, 405, 501) and not is_transient(reply):
            raise NoListing(f"the Hub refused to list {_RESULTS} (HTTP {reply.status})")
        require_hub_ok(reply)

    try:
        rows = list(list_rows(client, f"{card.api('tree')}/{_RESULTS}", options, require_listing))
    except NotFound:
        return ()
    except NoListing:
        if had_results:
            raise
        return ()  # Some mirrors serve files and no API.
    paths = sorted({path for row in rows if re.fullmatch(rf"\{_RESULTS}/[^/]+\.ya?ml", path := str(row.get("path")))})
    if len(paths) > MAX_RESULT_FILES:
        raise SourceUnreadable(f"{_RESULTS} holds more than the limit of {MAX_RESULT_FILES} files")
    files = []
    for path in paths:
        reply = client.get(replace(card, path=path).url, replace(options, max_bytes=MB))[-1]
        if not reply.ok:
            raise SourceUnreadable(f"the Hub answered HTTP {reply.status} for {path}")
        files.append((path, reply.body))
    return tuple(files)


def require_hub_ok(reply: HttpReply) -> None:
    """Raise SourceUnreadable, with the Hub's own reason, unless the reply is a document."""
    if reply.ok or is_challenge(reply):
        require_ok(reply)
        return
    if "invalid credentials" in reply.headers.get("x-error-message", "").lower():
        raise SourceUnreadable(
            "the Hub does not accept HF_TOKEN or tokens.huggingface", fix="Give a valid one, or none."
        )
    kind = NotFound if reply.status == 404 else SourceUnreadable
    if known := _ERRORS.get(reply.headers.get("x-error-code", "")):
        raise kind(known[0], fix=known[1])
    if reply.status in (401, 404):
        problem = f"the Hub answered HTTP {reply.status}: the repository or file is missing, private or gated"
        raise kind(problem, fix=f"Check the name, or {_ACCESS}.")
    require_ok(reply)
