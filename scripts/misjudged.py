"""A simulated workspace in which release 0.1.0 judged wrongly, for the tests of an upgrade.

Its store and lock are in tests/fixtures/misjudged-0.1.0/. They were written once, by that release's code:

PYTHONPATH=CHECKOUT_OF_THAT_RELEASE python scripts/misjudged.py
"""

import gzip
import itertools
import json
import shutil
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from driftwatch.spec.workspace import Workspace
from driftwatch.store.backups import back_up
from driftwatch.workflows.check import check
from driftwatch.workflows.pin import pin
from tests.support.cli import driftwatch
from tests.support.web import Request, Response, Server

FOLDER = Path(__file__).resolve().parents[1] / "tests/fixtures/misjudged-0.1.0"
START = datetime(2026, 10, 5, tzinfo=UTC)
ITEMS, RIGHT = 20, 18
CLAUSES = {
    "unnamed": "a suite that the contract does not name falls",
    "cut": "max_tokens cuts 8 replies",
    "suspended": "every reply is an error inside an HTTP 200",
    "misread": "8 right replies take a form that the scorer misreads",
    "reread": "4 right replies have that form from the start",
    "labelled": "a label passes 2 replies that are graded as wrong",
    "judged": "a judge with the default settings grades it",
    "real": "8 replies really turn wrong",
}


class Vendor:
    """Each clause has a model of its own name. Item n asks for the number n, and the last two are always wrong."""

    def __init__(self) -> None:
        self.changed = False
        self.alerts: list[Any] = []
        self._ids = itertools.count()

    def __call__(self, request: Request) -> Response:
        if request.path == "/hook":
            self.alerts.append(request.json["data"])
            return Response("ok")
        model, asked = request.json["model"], request.json["messages"][-1]["content"]
        text, ending = (_verdict(json.loads(asked)), "stop") if model == "judge" else self._answer(model, asked)
        choice = {"message": {"role": "assistant", "content": text}, "finish_reason": ending}
        return Response({"id": f"{id(self)}-{next(self._ids)}", "model": model, "choices": [choice]})

    def _answer(self, model: str, asked: str) -> tuple[str, str]:
        suite, number = asked.split()
        n = int(number)
        hit = self.changed and n < 8
        if model == "suspended" and self.changed:
            return "", "network_error"
        if model == "cut" and hit:
            return "", "length"
        if (model == "misread" and hit) or (model == "reread" and n < 4):
            return f"Final answer: {n}\n\nI checked it in 99 ways.", "stop"
        is_wrong = n >= RIGHT or (hit and (model == "real" or suite == "tickets"))
        return ("77" if is_wrong else str(n)), "stop"


def _verdict(shown: dict[str, str]) -> str:
    score = int(shown["answer"] == shown["reference"])
    return json.dumps({"scores": {"meets_rubric": {"quote": shown["answer"], "reason": "Compared.", "score": score}}})


def write_workspace(root: Path, url: str) -> None:
    endpoint = {"api": "openai-chat", "base_url": f"{url}/v1", "retries": 0}
    endpoints = {name: endpoint | {"model": name} for name in CLAUSES}
    endpoints["judge"] = endpoint | {"model": "judge", "judge": True}
    files: dict[str, Any] = {
        "driftwatch.yaml": {"endpoints": endpoints, "alerts": {"ops": {"type": "webhook", "url": f"{url}/hook"}}}
    }
    rubric = {"type": "rubric", "endpoint": "judge", "model": "judge", "rubric": "The number must be the reference."}
    for name, scorer in {"sums": {"type": "number"}, "tickets": {"type": "number"}, "essays": rubric}.items():
        files[f"suites/{name}.json"] = [{"id": n, "input": f"{name} {n}", "expected": str(n)} for n in range(ITEMS)]
        protocol = {"id": name, "test_set": {"source": f"suites/{name}.json"}, "decode": {"max_tokens": 64}}
        files[f"protocols/{name}.yaml"] = protocol | {"scorer": scorer}
    for name in CLAUSES:
        files[f"clauses/{name}.yaml"] = {
            "id": name,
            "contract": {"vendor": "Acme AI (simulated)", "breach_notice": "30 days", "credits": {"below 65": "10%"}},
            "endpoint": name,
            "pinned": {"protocol": "essays" if name == "judged" else "sums", "at_least": 65},
            "private": [{"protocol": "tickets", "max_drop": 1}] * (name == "unnamed"),
            "trials": {"baseline": 2, "max": 3},
        }
    for name, content in files.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(json.dumps(content))


def play(root: Path) -> None:
    """A pin, then two checks after the vendor changed, with labels on the last."""
    server = Server(vendor := Vendor())
    write_workspace(root, server.url)
    workspace = Workspace.open(root)
    pin(workspace, clock=lambda: START)
    vendor.changed = True
    check(workspace, clock=lambda: START + timedelta(weeks=1))
    summary = check(workspace, clock=lambda: START + timedelta(weeks=2))
    server.stop()
    (run,) = (clause.pinned.latest.run for clause in summary.clauses if clause.id == "labelled" and clause.pinned)
    (root / "labels.csv").write_text("id,label,reviewer\n18,pass,simulated\n19,pass,simulated\n")
    print(driftwatch(root, "review", "import", "labels.csv", "--run", run))
    print({clause.id: clause.status for clause in summary.clauses})
    back_up(workspace, root / "store.db")
    FOLDER.mkdir()
    (FOLDER / "store.db.gz").write_bytes(gzip.compress((root / "store.db").read_bytes(), mtime=0))
    shutil.copy(root / "driftwatch.lock", FOLDER)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        play(Path(folder))
