"""A workspace with one protocol and one endpoint, and a simulated model that doubles numbers."""

import json
import sqlite3
import threading
import zlib
from contextlib import closing

from driftwatch.measure.job import start_job
from driftwatch.measure.runs.take_run import run_job
from driftwatch.reproduce.plan import prepare
from driftwatch.spec.workspace import Workspace
from driftwatch.store.jobs import JobKind
from tests.support.cli import driftwatch
from tests.support.web import Response


def chat(text, finish="stop", *, message=None, **fields):
    choice = {"message": {"role": "assistant", "content": text, **(message or {})}, "finish_reason": finish}
    return Response({"choices": [choice], **fields})


def number_in(request):
    return int(request.json["messages"][-1]["content"])


def doubling(request):
    return chat(str(2 * number_in(request)))


def error(status, message="no", headers=None, **fields):
    return Response({"error": {"message": message, **fields}}, status, headers or {})


def in_turn(*responses):
    """Answers with each of them, and then with the last for ever."""
    left = list(responses)
    return lambda request: left.pop(0) if len(left) > 1 else left[0]


def all_that_is_stored(root):
    with closing(sqlite3.connect(root / ".driftwatch/store.db")) as database:
        blobs = [zlib.decompress(data) for (data,) in database.execute("SELECT data FROM blob")]
    return b"".join([*blobs, *(path.read_bytes() for path in (root / ".driftwatch").iterdir())])


class Overlap:
    """Wraps a responder, and notes the most requests that it had at once."""

    def __init__(self, respond):
        self.respond, self.now, self.most, self.lock = respond, 0, 0, threading.Lock()

    def __call__(self, request):
        with self.lock:
            self.now += 1
            self.most = max(self.most, self.now)
        try:
            return self.respond(request)
        finally:
            with self.lock:
                self.now -= 1


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


class Desk:
    """The protocol is `p` and the endpoint `e`, unless they are named."""

    def __init__(self, root):
        self.root = root
        self.settings = {"endpoints": {}}
        (root / "protocols").mkdir(exist_ok=True)

    def endpoint(self, server=None, name="e", **keys):
        usual = {"api": "openai-chat", "base_url": f"{server.url}/v1", "model": "m"} if server else {}
        self.settings["endpoints"][name] = usual | keys
        return self.set()

    def replay(self, rows, **keys):
        write_rows(self.root / "outputs.jsonl", rows)
        return self.endpoint(api="replay", file="outputs.jsonl", **keys)

    def set(self, **settings):
        self.settings |= settings
        (self.root / "driftwatch.yaml").write_text(json.dumps(self.settings, indent=1))
        return self

    def protocol(self, items, name="p", **keys):
        """`items` are rows, or a number of them to double."""
        if isinstance(items, int):
            items = [{"input": str(n), "expected": str(2 * n)} for n in range(items)]
        write_rows(self.root / f"{name}.jsonl", items)
        protocol = {"id": name, "test_set": {"source": f"{name}.jsonl"}, "scorer": {"type": "exact"}} | keys
        (self.root / f"protocols/{name}.yaml").write_text(json.dumps(protocol, indent=1))
        return self

    def cli(self, *arguments):
        return driftwatch(self.root, *arguments)

    def run(self, *options, code=0):
        self.result = self.cli("run", "p", "--endpoint", "e", "--json", *options)
        assert self.result.code == code, self.result.err
        return self.result.json["error"] if code == 2 else self.result.json_as("run")

    def show(self, *options):
        return self.cli("show", "last", "--json", *options).json_as("show")

    def attempt(self, *options):
        return self.show(*options)["items"][0]["attempts"][0]

    def job(self, **options):
        return start_job(Workspace.open(self.root), JobKind.CHECK, **options)

    def run_job(self, **options):
        return run_job(Workspace.open(self.root), self.plan(), "e", **options)

    def plan(self, name="p"):
        return prepare(self.root, name)
