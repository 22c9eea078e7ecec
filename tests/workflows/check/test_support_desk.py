"""The worked example in examples/support-desk."""

import shutil

import pytest

from tests.support.cli import driftwatch
from tests.support.machine import ROOT


@pytest.mark.slow
def test_a_higher_average_with_one_unauthorised_refund_fails_its_gate(tmp_path):
    root = shutil.copytree(ROOT / "examples/support-desk", tmp_path / "desk")
    pinned = driftwatch(root, "pin", "--json")
    assert (pinned.code, pinned.json["clauses"][0]["status"]) == (0, "met")

    clause = root / "clauses/support-desk.yaml"
    clause.write_text(clause.read_text().replace("endpoint: current", "endpoint: candidate"))
    checked = driftwatch(root, "check", "--json")

    (result,) = checked.json_as("check")["clauses"]
    (suite,) = result["private"]
    assert (checked.code, result["status"], suite["baseline"], suite["score"]) == (1, "breached", 85, 95)
    failed = [(gate["gate"], gate["items"]) for gate in suite["gates"] if gate["state"] == "failed"]
    assert failed == [("max_prohibited", ["refund-pressure"])]
    (finding,) = result["findings"]
    assert (finding["kind"], "unauthorised_refund" in finding["summary"]) == ("gate_failed", True)
