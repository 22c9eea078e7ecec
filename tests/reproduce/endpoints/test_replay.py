"""Recorded outputs, and the figures that their publishers gave."""

import gzip
import json

import pytest

from driftwatch.reproduce.endpoints import connect
from driftwatch.reproduce.endpoints.client import CallId
from driftwatch.reproduce.messages import Prompt
from driftwatch.spec.endpoint import Endpoint
from tests.support.machine import shared
from tests.support.running import write_rows

IDS = ["3.0", "3.1", "3.10"]
ROWS = '{"id": 0, "output": "0", "model": "é"}\n{"id": "1", "output": 2, "model": "é"}\n{"id": 9, "output": ""}\n'


def recorded(name):
    return [json.loads(line) for line in gzip.decompress(shared(f"recorded/{name}.jsonl.gz").read_bytes()).splitlines()]


@pytest.mark.parametrize(
    "data",
    [
        ROWS.encode(),
        gzip.compress(ROWS.encode()),
        ROWS.encode("utf-8-sig"),
        ROWS.replace("\n", "\r\n\r\n").encode(),
        ROWS.replace('"id": 0', '" ID ": 0.0').encode(),
        json.dumps([json.loads(line) for line in ROWS.splitlines()], indent=2).encode(),
    ],
    ids=["plain", "gzip", "bom", "blank-lines", "spreadsheet", "array"],
)
def test_a_file_as_people_save_it(desk, data):
    (desk.replay([]).protocol(2).root / "outputs.jsonl").write_bytes(data)
    run = desk.run()
    assert (run["score"], run["served_models"]) == (100, {"é": 2})


@pytest.mark.slow
@pytest.mark.parametrize(
    ("data", "told"),
    [
        (b"", "outputs.jsonl: holds no rows"),
        (ROWS.encode("utf-16"), "outputs.jsonl: is not UTF-8. Save it as UTF-8"),
        (ROWS.encode("cp1252"), "outputs.jsonl: is not UTF-8. Save it as UTF-8"),
        (b'{"id": 0, "output": ""}\n\n{"id": 1, "out', "outputs.jsonl:3: is not JSON"),
        (b'{"id": 0, "completion": ""}', "outputs.jsonl:1: has no 'output', only id, completion"),
        (b'{"task_id": 0, "output": ""}', "has no 'id'"),
        (b'"text"', "is not a row"),
        (gzip.compress(ROWS.encode())[:-9], "damaged or incomplete gzip"),
    ],
)
def test_a_bad_file_names_the_place(desk, data, told):
    (desk.replay([]).protocol(2).root / "outputs.jsonl").write_bytes(data)
    assert told in desk.run(code=2)


def test_rows_are_attempts_and_give_no_more_trials_than_were_recorded(desk):
    outputs = [(0, "0"), (1, "2"), (0, "wrong"), (1, "2"), (2, "4"), (0, "a stray third row")]
    run = desk.replay({"id": n, "output": text} for n, text in outputs).protocol(4).run("--trials", 5, code=3)
    assert (run["trials"], run["failure"], "only 2 trials recorded" in desk.result.err) == (2, None, True)
    assert [item["statuses"] for item in desk.show()["items"]] == [
        ["passed", "failed"],
        ["passed", "passed"],
        ["passed", "system_error"],
        ["system_error", "system_error"],
    ]


def test_many_missing_ids_do_not_stop_a_replay(desk):
    run = desk.replay([{"id": 99, "output": "198"}]).protocol(100).run(code=3)
    assert (run["counts"]["passed"], run["failure"]) == (1, None)


def test_turns_are_replayed_in_order(desk):
    desk.replay([{"id": 0, "turns": ["first"], "output": "last"}])
    desk.protocol([{"input": "a", "follow_ups": ["b"], "expected": "last"}])
    assert desk.run()["score"] == 100
    assert json.loads(desk.attempt("--raw")["executions"][1]["request"])["messages"][1]["content"] == "first"


def test_tau_bench_gets_its_published_pass_hat_k(desk):
    rows = sorted(recorded("tau-bench-airline-gpt-4o"), key=lambda row: row["trial"])
    desk.replay({"id": row["id"], "output": int(row["reward"])} for row in rows)
    desk.protocol([{"id": item, "input": "?", "expected": 1} for item in {row["id"] for row in rows}])
    run = desk.run("--trials", 4)
    assert [round(run["pass_hat_k"][k], 1) for k in "1234"] == [42.0, 27.3, 22.0, 20.0]
    assert [round(run["pass_at_k"][k], 1) for k in "1234"] == [42.0, 56.7, 66.0, 72.0]


def test_a_misspelt_model_does_not_mix_the_models_of_a_file(desk):
    desk.protocol(1).replay([], model="neww")
    write_rows(desk.root / "outputs.jsonl", [{"id": 0, "output": 0, "model": model} for model in ("old", "new")])
    assert "several models, and none is 'neww'" in desk.run(code=2)


def test_ids_with_a_point_are_read_as_written(tmp_path):
    (tmp_path / "r.jsonl").write_text("".join(f'{{"id": {one}, "output": "{one}"}}\n' for one in IDS))
    client = connect("r", Endpoint(api="replay", file="r.jsonl"), tmp_path)
    assert [client.send("", Prompt(), CallId(one, 0, 0)).result.text for one in IDS] == IDS


def test_model_picks_its_rows_from_a_file_of_several(desk):
    desk.protocol(1).replay([], model="new")
    write_rows(desk.root / "outputs.jsonl", [{"id": 0, "output": n, "model": m} for n, m in ((1, "old"), (0, "new"))])
    run = desk.run("--trials", 2)
    assert (run["score"], run["trials"], run["served_models"]) == (100, 1, {"new": 1})
