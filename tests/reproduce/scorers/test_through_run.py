"""Faults that users of other harnesses met, from the endpoint's reply to the printed score."""

import json

import pytest

from tests.support.scoring import write_protocol
from tests.support.web import Response

CODE = {"input": "Write f.", "test": "assert f() == 1"}


def chat(text, finish="stop"):
    return Response({"choices": [{"message": {"content": text}, "finish_reason": finish}]})


@pytest.fixture
def run(cli, tmp_path, serve):
    def run_with(reply, row, *, verdict=None, **keys):
        server = serve(lambda request: verdict if request.json["model"] == "judge" else reply)
        usual = {"api": "openai-chat", "base_url": server.url, "retries": 0}
        endpoints = {"acme": usual | {"model": "acme"}, "judge": usual | {"model": "judge", "judge": True}}
        (tmp_path / "driftwatch.yaml").write_text(json.dumps({"version": 1, "endpoints": endpoints}))
        return cli("run", write_protocol(tmp_path, [{"input": "?"} | row], **keys), "--endpoint", "acme", "--json")

    return run_with


def test_reasoning_is_not_graded(run):
    assert run(chat("<think>Answer: A</think>Answer: C"), {"expected": "C"}, scorer="choice").json["score"] == 100
    assert run(chat("<think>Answer: A</think>I cannot tell"), {"expected": "A"}, scorer="choice").json["score"] == 0


def test_reasoning_that_was_cut_off_is_no_answer(run):
    counts = run(chat("<think>maybe 12", "length"), {"expected": 12}, scorer="number").json["counts"]
    assert (counts["passed"], counts["truncated"]) == (0, 1)


@pytest.mark.parametrize("verdict", [chat("Looks fine"), Response({"error": {"message": "bad request"}}, 400)])
def test_a_judge_s_failure_is_no_verdict_on_the_model(run, verdict):
    attempts = {"samples": 2, "aggregation": "best_of", "selector": "judge", "judge": "judge"}
    result = run(chat("7"), {"expected": 7}, verdict=verdict, attempts=attempts)
    assert (result.code, result.json["counts"]["failed"], result.json["counts"]["unknown"]) == (3, 0, 1)


def test_a_run_records_its_sandbox(run, monkeypatch):
    monkeypatch.setenv("DRIFTWATCH_SANDBOX", "wasm")
    result = run(chat("def f():\n    return 1"), CODE, scorer="python_tests").json
    assert (result["score"], result["sandbox"]) == (100, "wasm")


@pytest.mark.slow
def test_without_a_sandbox_no_item_counts_as_failed(run, monkeypatch):
    monkeypatch.setenv("DRIFTWATCH_SANDBOX", "none")
    result = run(chat("def f():\n    return 1"), CODE, scorer="python_tests")
    assert (result.code, result.json["counts"]["failed"], "no sandbox works" in result.err) == (3, 0, True)
