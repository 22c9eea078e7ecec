"""A check grades code in the sandbox that graded its baseline."""

import json
import shutil

import pytest

from tests.support.machine import need
from tests.support.running import chat

pytestmark = pytest.mark.slow

# WebAssembly has no files, so it fails this program.
NEEDS_A_FILE = "def f():\n    return open('/tmp/x', 'w').write('1')"


@pytest.fixture
def coder(buyer, monkeypatch):
    monkeypatch.delenv("DRIFTWATCH_SANDBOX", raising=False)
    del buyer.clause["headline"], buyer.clause["private"]
    rows = ({"id": n, "input": f"Write f, {n}.", "test": "assert f() == 1"} for n in range(3))
    buyer.write("suites/code.jsonl", "\n".join(map(json.dumps, rows)))
    buyer.write_protocol("code", scorer={"type": "python_tests"})
    buyer.api = chat(NEEDS_A_FILE)
    return buyer


def pin_in(sandbox, buyer, monkeypatch):
    with monkeypatch.context() as chosen:
        chosen.setenv("DRIFTWATCH_SANDBOX", sandbox)
        buyer("pin")


def test_a_pin_in_webassembly_is_checked_there(coder, monkeypatch):
    pin_in("wasm", coder, monkeypatch)
    coder.look()
    assert (coder("show", "last", "--json").json["sandbox"], coder.result["pinned"]["change"]) == ("wasm", 0)


def test_a_sandbox_that_stops_working_is_no_breach(coder, monkeypatch, tmp_path_factory):
    need(shutil.which("bwrap"), "needs bubblewrap")
    pin_in("bubblewrap", coder, monkeypatch)
    monkeypatch.setenv("PATH", str(tmp_path_factory.mktemp("empty")))
    assert coder.look() == (3, {"evidence_incomplete": "new"})
    assert (coder.result["status"], coder.paid) == ("undecided", 0)
    assert "the pin's sandbox does not work" in coder.finding("evidence_incomplete")["summary"]
