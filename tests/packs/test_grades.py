"""Grades that more than a rule had a hand in are checked offline too."""

import csv
import json
import zipfile

import pytest

from tests.support.judging import RUBRIC, fair
from tests.support.stores import shrink
from tests.support.web import Response

pytestmark = pytest.mark.slow


def verified(buyer):
    assert buyer("pack", "acme", "--json").json["warnings"] == []
    found = buyer("verify", "acme.zip", "--json").json
    assert (found["problems"], found["differences"], buyer.vendor.requests) == ([], [], [])
    return found


def pinned_alone(buyer):
    del shrink(buyer).clause["headline"], buyer.clause["private"], buyer.settings["alerts"]
    buyer.clause["trials"] = {"baseline": 1, "max": 1}
    return buyer


def test_a_judges_stored_replies_stand_in_for_it(buyer, serve):
    judge = serve(fair)
    buyer.settings["endpoints"]["j"] = {"api": "openai-chat", "base_url": judge.url, "model": "m", "judge": True}
    pinned_alone(buyer).write_protocol("code", scorer=RUBRIC, attempts={"samples": 2, "aggregation": "pass@k"})
    buyer.look("pin")
    judge.requests.clear()
    assert (verified(buyer)["checked"]["grades"], judge.requests) == (40, [])


def test_labels_and_missing_and_added_items_are_accounted_for(buyer):
    pinned_alone(buyer).write_protocol("code", {"grows": True})
    buyer.look("pin")
    buyer.write_suite("code", 22)
    buyer.api = lambda question: question == "code 5" and Response({"error": "down"}, 500)
    buyer.look()
    buyer("review", "export", "last", "-o", "labels.csv")
    with (buyer.root / "labels.csv").open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    with (buyer.root / "labels.csv").open("w", newline="") as file:
        csv.writer(file).writerows([header, *([*row[:4], "fail", *row[5:]] for row in rows if row[1] == "code 0")])
    assert buyer("review", "import", "labels.csv", "--by", "Ada").code == 0
    assert "--cards-only" in buyer("pack", "acme").err
    buyer.look("check", "--cards-only")
    assert "the buyer gave 1 label" in json.dumps(verified(buyer)["notes"])


def test_code_is_graded_again_in_the_sandbox(buyer, verify):
    row = {"input": "def f():\n", "test": "def check(f):\n    assert f() == 1", "entry_point": "f"}
    outputs = ("    return 1", "    raise RuntimeError('no')")
    pinned_alone(buyer).write("suites/code.jsonl", (json.dumps(row) + "\n") * 2)
    buyer.write("said.jsonl", "".join(json.dumps({"id": n, "output": text}) + "\n" for n, text in enumerate(outputs)))
    buyer.write_protocol("code", scorer="python_tests")
    buyer.settings["endpoints"]["acme"] = {"api": "replay", "file": "said.jsonl"}
    buyer.look("pin")
    assert verified(buyer)["checked"]["grades"] == 2
    with zipfile.ZipFile(buyer.root / "acme.zip") as pack:
        files = {name: pack.read(name).replace(b"raise RuntimeError('no')", b"return 1") for name in pack.namelist()}
    assert "is stated as failed (0), but comes out as passed" in verify(files, forged=True)["problems"][0]
