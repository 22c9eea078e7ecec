import gzip
import io
import json
import tarfile

import pytest

from driftwatch.base.files import sha256
from tests.support.machine import shared
from tests.support.scoring import as_jsonl, write_protocol
from tests.support.web import Response

ROWS = [{"input": "2 + 2?", "expected": 4}, {"input": "3 + 3?", "expected": 6}]
DATA = as_jsonl(ROWS).encode()


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("DRIFTWATCH_CACHE", str(tmp_path / ".cache"))


def tar_of(members):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return packed.getvalue()


def test_list_names_the_library_and_a_broken_protocol(cli, tmp_path):
    write_protocol(tmp_path, ROWS, decode={"temperature": "hot"})
    result = cli("protocols", "list", "--json")
    entries = {entry["id"]: entry for entry in result.json_as("protocols-list")["protocols"]}
    assert (result.code, "decode.temperature" in entries["p"]["error"]) == (2, True)
    assert (entries["humaneval-greedy"]["origin"], entries["humaneval-greedy"]["data_at_hand"]) == ("library", False)


def test_show_gives_the_request_that_run_sends(cli, tmp_path, serve):
    server = serve(lambda request: Response({"content": [{"type": "text", "text": "4"}], "stop_reason": "end_turn"}))
    endpoint = {"api": "anthropic", "base_url": server.url, "model": "acme", "concurrency": 1}
    (tmp_path / "driftwatch.yaml").write_text(json.dumps({"version": 1, "endpoints": {"acme": endpoint}}))
    write_protocol(tmp_path, ROWS, prompt={"system": "Add."}, decode={"max_tokens": 5, "stop": ["."]})
    shown = cli("protocols", "show", "p", "--endpoint", "acme", "--json").json_as("protocols-show")
    assert server.requests == []
    assert cli("run", "p", "--endpoint", "acme", "--json").json["digest"] == shown["digest"]
    assert server.requests[0].json == shown["request"]["body"]


def test_show_needs_no_workspace_or_key(cli, tmp_path):
    write_protocol(tmp_path, ROWS)
    assert '"content": "2 + 2?"' in cli("protocols", "show", "protocols/p.yaml").out
    (tmp_path / "driftwatch.yaml").write_text("endpoints:\n  a: {api: gemini, model: m, api_key: '${UNSET_KEY}'}\n")
    assert '"text": "2 + 2?"' in cli("protocols", "show", "p", "--endpoint", "a").out


def test_diff_names_fields_and_items(cli, tmp_path):
    write_protocol(tmp_path, ROWS)
    write_protocol(tmp_path, [ROWS[0], ROWS[0], ROWS[1]], name="q", decode={"seed": 1})
    result = cli("protocols", "diff", "p", "q", "--json")
    assert [change["field"] for change in result.json_as("protocols-diff")["changes"]] == ["items", "decode.seed"]
    assert (result.code, result.json["items"]) == (1, {"added": ["2"], "removed": [], "changed": ["1"]})
    assert "1 added: 2" in cli("protocols", "diff", "p", "q").out
    assert cli("protocols", "diff", "p", "p").code == 0


def test_a_set_is_downloaded_once_and_again_if_its_copy_is_damaged(cli, tmp_path, serve):
    server = serve(lambda request: Response(DATA))
    write_protocol(tmp_path, test_set={"source": f"{server.url}/sums.jsonl", "sha256": sha256(DATA)})
    assert ([cli("protocols", "show", "p").code for _ in range(2)], len(server.requests)) == ([0, 0], 1)
    (tmp_path / ".cache/datasets" / sha256(DATA)).write_bytes(DATA[:-9])
    assert (cli("protocols", "show", "p", "--json").json["items"], len(server.requests)) == (2, 2)


@pytest.mark.parametrize(("response", "told"), [(Response(status=404), "404"), (Response("<html>"), "pinned sha256")])
def test_a_failed_download_names_the_command_that_mends_it(cli, tmp_path, serve, response, told):
    url = serve(lambda request: response).url
    write_protocol(tmp_path, test_set={"source": f"{url}/sums.jsonl?token=private", "sha256": sha256(DATA)})
    failed = cli("protocols", "show", "p")
    assert (failed.code, told in failed.err, "private" in failed.err) == (3, True, False)
    assert f"Get {url}/sums.jsonl another way, then run `driftwatch datasets add sums.jsonl`" in failed.err
    (tmp_path / "any name").write_bytes(DATA)
    assert [cli("datasets", "add", "any name").code, cli("protocols", "show", "p").code] == [0, 0]


def test_a_download_that_is_cut_off_is_tried_again(cli, tmp_path, serve):
    cut = Response(DATA[:9], headers={"Content-Length": len(DATA), "Connection": "close"})
    responses = iter([cut, Response(gzip.compress(DATA), headers={"Content-Encoding": "gzip"})])
    url = serve(lambda request: next(responses)).url
    write_protocol(tmp_path, test_set={"source": f"{url}/sums.jsonl", "sha256": sha256(DATA)})
    assert cli("protocols", "show", "p", "--json").json["items"] == 2


def test_an_archive_is_downloaded_once_for_all_its_parts(cli, tmp_path, serve):
    members = {"data/a.jsonl": DATA, "./data/b.jsonl": DATA * 2}
    server = serve(lambda request: Response(tar_of(members)))
    parts = {"a": sha256(DATA), "b": sha256(DATA * 2)}
    write_protocol(tmp_path, test_set={"source": f"{server.url}/all.tar#data/{{part}}.jsonl", "parts": parts})
    shown = cli("protocols", "show", "p", "--json").json
    assert (shown["items"], shown["request"]["item"], len(server.requests)) == (6, "a/0", 1)


def test_library_files_are_known_by_hash(cli, tmp_path):
    (tmp_path / "renamed").write_bytes(shared("benchmarks/gsm8k/test.jsonl").read_bytes())
    result = cli("datasets", "add", "missing.csv", "renamed", "--json")
    assert (result.code, "missing.csv: no such file" in result.err) == (2, True)
    assert result.json_as("datasets")["datasets"][0]["protocols"] == ["gsm8k-8-shot", "gsm8k-zero-shot"]
    assert "renamed" in cli("datasets", "list").out


def test_gpqa_takes_the_user_s_copy(cli, tmp_path):
    assert "`driftwatch datasets add gpqa_diamond.csv`" in cli("protocols", "show", "gpqa-diamond").err
    header = "Question,Correct Answer,Incorrect Answer 1,Incorrect Answer 2,Incorrect Answer 3,Explanation\n"
    for rows, code in ((197, 2), (198, 0)):
        (tmp_path / "gpqa_diamond.csv").write_text(header + "Made up?,right,x,y,z,secret\n" * rows)
        assert "serves gpqa-diamond" in cli("datasets", "add", "gpqa_diamond.csv").out
        assert (shown := cli("protocols", "show", "gpqa-diamond")).code == code
    assert (". right" in shown.out, "secret" in shown.out) == (True, False)


@pytest.mark.slow
def test_all_of_mmlu_comes_from_the_user_s_archive(cli, tmp_path):
    listed = {entry["id"]: entry for entry in cli("protocols", "list", "--json").json["protocols"]}
    subjects, row = list(listed["mmlu"]["test_set"]["parts"]), b"Made up?,1,2,3,4,B\n"
    members = {f"data/dev/{subject}_dev.csv": row * 5 for subject in subjects}
    members |= {f"data/test/{name}_test.csv": row * (266 if name == "anatomy" else 246) for name in subjects}
    (tmp_path / "data.tar").write_bytes(tar_of(members))
    assert cli("datasets", "add", "data.tar").code == 0
    shown = cli("protocols", "show", "mmlu", "--json").json
    assert (shown["items"], shown["subset"], len(shown["request"]["body"]["messages"])) == (14042, None, 12)
