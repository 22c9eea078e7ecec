"""A buyer's workspace and a scripted vendor, joined by real HTTP and SMTP."""

import json
import shutil
import tempfile
from pathlib import Path

from tests.support.cli import driftwatch
from tests.support.days import skip_days
from tests.support.web import Response

GREEDY = "Measured zero-shot with greedy decoding."
BEST_OF_THREE = "Measured zero-shot with best-of-three sampling."


def card(score="84.0", note=GREEDY, *, model="Acme Coder", updated="2026-11-02", more=""):
    return f"""<!doctype html><html><head><title>{model}</title></head><body><h1>{model}</h1><h2>Evaluation</h2>
<table><tr><th>Benchmark</th><th>{model}</th><th>{model} Mini</th></tr>
<tr><td>HumanEval</td><td>{score}<sup>1</sup></td><td>71.3</td></tr>
<tr><td>HumanEval+</td><td>78.7</td><td>65.2</td></tr></table>
<p><sup>1</sup> {note}</p>{more}<p>Last updated {updated}</p></body></html>"""


# The first pin of each workspace that a test process has seen, by all that the pin depends on.
_PINS = {}
_PIN_FOLDER = tempfile.TemporaryDirectory()
_last_port = 0


def _serve_on_the_last_port(serve, respond):
    """A pin holds the vendor's URL, so it can be reused only if the vendor keeps its port."""
    global _last_port
    try:
        server = serve(respond, _last_port)
    except OSError:
        server = serve(respond)
    _last_port = server.server_port
    return server


class Buyer:
    """The vendor answers the first `right[suite]` of each suite's 100 items correctly, every time."""

    def __init__(self, root, serve, mailbox):
        self.root, self.mailbox = root, mailbox
        self.pages = {"/card": card()}
        self.right = {"code": 85, "tickets": 90}
        self.served = None
        self.api = None
        """A Response that the API gives to every request, or a function of the question that may give one."""
        self.hook_status = 200
        self.vendor = _serve_on_the_last_port(serve, self._vendor)
        self.hook = serve(lambda request: Response("ok", self.hook_status))
        self.settings = {
            "endpoints": {
                name: {"api": "openai-chat", "base_url": f"{self.vendor.url}/v1", "model": model, "retries": 0}
                for name, model in (("acme", "acme-coder"), ("acme-2", "acme-coder-2"))
            },
            "alerts": {
                "ops": {"type": "webhook", "url": f"{self.hook.url}/hook"},
                "buyers": {
                    "type": "email",
                    "to": ["procurement@example.com"],
                    "from": "driftwatch@example.com",
                    "smtp": {"host": "127.0.0.1", "port": mailbox.port, "security": "none"},
                },
            },
        }
        self.clause = {
            "id": "acme",
            "contract": {"vendor": "Acme AI"},
            "endpoint": "acme",
            "headline": {
                "sources": [f"{self.vendor.url}/card"],
                "model": "Acme Coder",
                "benchmark": "HumanEval",
                "cited": 84.0,
            },
            "pinned": {"protocol": "code", "at_least": 84.0},
            "private": [{"protocol": "tickets", "binding": True, "max_drop": 1.0}],
            "trials": {"baseline": 2, "max": 3},
        }
        for suite in self.right:
            self.write_suite(suite)
            self.write_protocol(suite)

    def write(self, name, content):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(content if isinstance(content, str) else json.dumps(content, indent=1))

    def write_suite(self, suite, size=100):
        rows = ({"id": f"{suite}-{n}", "input": f"{suite} {n}", "expected": "yes"} for n in range(size))
        self.write(f"suites/{suite}.jsonl", "".join(json.dumps(row) + "\n" for row in rows))

    def write_protocol(self, suite, test_set=(), **keys):
        protocol = {"id": suite, "test_set": {"source": f"suites/{suite}.jsonl", **dict(test_set)}}
        self.write(
            f"protocols/{suite}.yaml", protocol | {"decode": {"temperature": 0}, "scorer": {"type": "exact"}} | keys
        )

    def _vendor(self, request):
        if request.method == "GET":
            page = self.pages.get(request.path, Response("gone", 404))
            return page if isinstance(page, Response) else Response(page, headers={"Content-Type": "text/html"})
        question = request.json["messages"][-1]["content"]
        if failure := self.api(question) if callable(self.api) else self.api:
            return failure
        suite, _, number = question.partition(" ")
        right = self.right.get(suite)
        correct = right is not None and int(number) in (range(right) if isinstance(right, int) else right)
        choice = {"message": {"role": "assistant", "content": "yes" if correct else "no"}, "finish_reason": "stop"}
        return Response({"model": self.served or request.json["model"], "choices": [choice]})

    def save(self):
        self.write("driftwatch.yaml", self.settings)
        self.write("clauses/acme.yaml", self.clause)

    def __call__(self, *arguments):
        """Run a command on the files as they now are. What the servers heard before is forgotten."""
        self.save()
        for heard in (self.vendor.requests, self.hook.requests, self.mailbox.messages, self.mailbox.recipients):
            heard.clear()
        return driftwatch(self.root, *arguments)

    def look(self, command="check", *arguments):
        """Its exit code, and the state of each finding of the first clause, which is kept as `result`."""
        self.last = self(command, *arguments, "--json")
        self.result = self.last.json_as("check")["clauses"][0]
        return self.last.code, {one["id"].split("/", 1)[1]: one["state"] for one in self.result["findings"]}

    def confirm(self, *arguments, days=3):
        """Check on each of the next days, as a confirmation takes. Returns what `look` does for the last."""
        for _ in range(days):
            skip_days(1)
            found = self.look("check", *arguments)
        return found

    def pin(self):
        """Pin, and expect no finding. The store and lock are copied if an earlier test pinned the same workspace."""
        self.save()
        files = {str(path.relative_to(self.root)): path.read_text() for path in sorted(self.root.glob("*/*.*"))}
        key = repr([files, self.settings | {"alerts": None}, self.pages, self.right, self.served, self.api])
        if key in _PINS:
            folder, self.last = _PINS[key]
            shutil.copytree(folder, self.root, dirs_exist_ok=True)
            self.result = self.last.json["clauses"][0]
            return
        assert self.look("pin") == (0, {})
        folder = Path(tempfile.mkdtemp(dir=_PIN_FOLDER.name))
        shutil.copytree(self.root / ".driftwatch", folder / ".driftwatch")
        shutil.copy(self.root / "driftwatch.lock", folder)
        _PINS[key] = folder, self.last

    def finding(self, kind):
        return next(one for one in self.result["findings"] if one["kind"] == kind)

    @property
    def paid(self):
        return sum(request.method == "POST" for request in self.vendor.requests)

    @property
    def news(self):
        """For each POST to the webhook, what it says of each finding."""
        posts = (request.json["data"]["findings"] for request in self.hook.requests)
        return [{one["id"].split("/", 1)[1]: one["news"] for one in findings} for findings in posts]

    def drift(self):
        self.pages["/card"] = card("87.0", BEST_OF_THREE)
        self.right["tickets"] = 88
