"""A vendor's web site and a Hugging Face Hub, to serve on loopback, and the cards that they publish."""

import hashlib
import re
from urllib.parse import parse_qs, unquote, urlsplit

from driftwatch.cards.sources.card_client import CardClient
from driftwatch.cards.sources.source_routes import Target, fetch_target
from tests.support.web import Response


def fetch(source, root=None, previous=None):
    with CardClient() as client:
        return fetch_target(client, Target(source), root, previous)


def site(pages):
    """Serves `pages` by path, as they are at each request: a body, a Response, or a function of the request."""

    def respond(request):
        page = pages.get(urlsplit(request.path).path, Response("not found", 404))
        return page(request) if callable(page) else page if isinstance(page, Response) else Response(page)

    return respond


def paths(server):
    """What the server was asked for, robots.txt aside."""
    return [request.path for request in server.requests if request.path != "/robots.txt"]


def card(score="84.0", note="HumanEval is run zero-shot with greedy decoding.", more=""):
    return f"""<!DOCTYPE html><html><head><title>Acme Coder</title></head><body><h1>Acme Coder</h1>
<p>Acme Coder is a model that writes programs, and it is offered to all of our customers through the API.</p>
<h2>Evaluation</h2>
<table><tr><th>Benchmark</th><th>Acme Coder</th><th>Rival 7B</th></tr>
<tr><td>HumanEval</td><td>{score}<sup>1</sup></td><td>70.1</td></tr>
<tr><td>GSM8K</td><td>91.2</td><td>80.5</td></tr></table>
<p><sup>1</sup> {note}</p>{more}</body></html>"""


class Hub:
    """One repository, acme/coder, with the Hub's redirects, headers and paged listings."""

    def __init__(self, token=None):
        self.token, self.commits = token, []

    def commit(self, date, files):
        before = self.commits[-1]["files"] if self.commits else {}
        self.commits.append({"id": f"{len(self.commits) + 1:x}" * 40, "date": date, "files": before | files})

    def __call__(self, request):
        url = urlsplit(request.path)
        sent = request.headers["Authorization"]
        if self.token and sent != f"Bearer {self.token}":
            bad = {"X-Error-Message": "Invalid credentials in Authorization header"}
            return Response("", 401, bad if sent else {"X-Error-Code": "GatedRepo"})
        route = r"(?:/api/(models|resolve-cache/models))?/acme/coder/(?:(resolve|tree|commits)/)?([^/]+)/?(.*)"
        if not (match := re.fullmatch(route, url.path)):
            return Response("", 404, {"X-Error-Code": "RepoNotFound"})
        _, action, revision, path = match.groups()
        known = {commit["id"]: commit for commit in self.commits} | {"main": self.commits[-1]}
        if not (commit := (known | {"refs/pr/1": self.commits[0]}).get(unquote(revision))):
            return Response("", 404, {"X-Error-Code": "RevisionNotFound"})
        if action == "commits":
            return self._commits(url)
        found = [name for name in commit["files"] if name == path or name.startswith(f"{path}/")]
        if not found:
            return Response("", 404, {"X-Error-Code": "EntryNotFound"})
        if action == "tree":
            return Response([{"type": "file", "path": name} for name in found])
        if action == "resolve":
            cached = f"/api/resolve-cache/models/acme/coder/{commit['id']}/{path}"
            return Response("", 307, {"Location": cached, "X-Repo-Commit": commit["id"]})
        body = commit["files"][path]
        etag = f'"{hashlib.sha1(body.encode()).hexdigest()}"'
        return Response(status=304) if request.headers["If-None-Match"] == etag else Response(body, 200, {"ETag": etag})

    def _commits(self, url):
        page = int(parse_qs(url.query).get("p", [0])[0])
        rows = [{"id": commit["id"], "date": commit["date"]} for commit in reversed(self.commits)]
        more = {"Link": f'<{url.path}?p={page + 1}>; rel="next"'} if rows[2 * page + 2 :] else {}
        return Response(rows[2 * page : 2 * page + 2], 200, more)
