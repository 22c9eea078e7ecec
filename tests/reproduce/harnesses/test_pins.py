"""A harness's protocol through the commands: what its digest covers, and what may name code."""

import json
import sys
import zipfile

import pytest

from tests.support.buyer import BEST_OF_THREE, card
from tests.support.harnesses import edit, write
from tests.support.leaks import leaked
from tests.support.web import Response

pytestmark = pytest.mark.slow


def said(result):
    return " ".join((result.out + result.err).split())


@pytest.mark.parametrize(
    ("file", "old", "new", "field"),
    [
        ("tasks/sums.jsonl", '"103"', '"0"', "test_set items: edited s3"),
        ("tasks/run.py", "output == row", "output >= row", "harness.files.tasks/run.py: was"),
        ("tasks/rules/strict.txt", "a", "b", "harness.files.tasks/rules/strict.txt: was"),
        ("tasks/helpers.py", "1", "2", "harness.files.tasks/helpers.py: was"),
        ("tasks/run.txt", "a", "b", "harness.files.tasks/run.txt: was"),
        ("graders/check.js", "a", "b", "harness.files.graders/check.js: was"),
        ("driftwatch.yaml", '"easy"', '"hard"', "harness.env.MODE: was"),
        ("protocols/sums.yaml", '"level": 1', '"level": 2', "harness.args.level: was 1, is 2"),
        ("protocols/sums.yaml", '"temperature": 0', '"temperature": 1', "decode.temperature: was 0, is 1"),
        ("driftwatch.yaml", "other-1", "other-2", "harness.roles.grader: was 'other-1', is 'other-2'"),
        ("driftwatch.yaml", '"tasks/run.py"', '"tasks/run.py", "--easy"', "harness.command: was"),
    ],
)
def test_a_change_is_refused_by_name_before_anything_is_spent(tmp_path, workspace, vendor, cli, file, old, new, field):
    task = {"args": {"level": 1}, "roles": {"grader": "other"}}
    workspace("command", own="import helpers", task=task, decode={"temperature": 0})
    write(tmp_path, {"tasks/helpers.py": 'N, RULES = 1, "rules/*.txt"', "tasks/rules/strict.txt": "a"})
    write(tmp_path, {"tasks/run.txt": "a", "graders/check.js": "a"})
    edit(tmp_path / "tasks/sums.jsonl", '"s1"', '"s1", "check": "file://../graders/check.js"')
    edit(tmp_path / "driftwatch.yaml", '"HF_HOME"', '"MODE": "easy", "HF_HOME"')
    assert cli("pin").code == 0
    vendor.requests.clear()
    edit(tmp_path / file, old, new)
    checked = cli("check")
    assert (checked.code, vendor.requests) == (2, [])
    assert field in said(checked)
    assert "regrades" not in said(checked)
    assert cli("pin", "--reason", "meant").code == 0
    assert len(vendor.requests) == 8


def test_another_task_and_other_line_endings_change_no_digest(tmp_path, workspace, cli):
    workspace("command")
    before = cli("protocols", "show", "sums", "--json").json_as("protocols-show")["digest"]
    write(tmp_path, {"tasks/another.py": "x = 1", "tasks/logs/old.json": "{}"})
    for name in ("run.py", "sums.jsonl"):
        (path := tmp_path / "tasks" / name).write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert cli("protocols", "show", "sums", "--json").json["digest"] == before


@pytest.mark.parametrize(
    ("task", "message"),
    [
        ({"task": "elsewhere/items.jsonl"}, "is not in a folder of tasks"),
        ({"task": "tasks/../../items.jsonl"}, "is no task"),
        ({"task": "--help"}, "is no task"),
        ({"args": {"solver": "/etc/solver.py"}}, "names a place outside the workspace"),
        ({"args": {"text": ["file://code.js"]}}, "names a place outside the workspace"),
        ({"name": "our"}, "harnesses: has no entry 'our'. Did you mean 'ours'?"),
        ({"command": "sh"}, "harness.command: unknown key"),
        ({"roles": {"user": "acme"}}, "'acme' is not marked as a judge"),
        ({"roles": {"model": "other"}}, "is the model under test"),
        ({"items": ["s99"]}, "the task has no item 's99'"),
    ],
)
def test_a_protocol_names_no_program_and_no_code_of_its_own(tmp_path, workspace, vendor, run, task, message):
    workspace("command", task=task)
    write(tmp_path, {"elsewhere/items.jsonl": '{"id": 1}'})
    result = run()
    assert (result.code, vendor.requests) == (2, [])
    assert message in said(result)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"scorer": {"type": "exact"}}, "scorer: is the harness's to decide"),
        ({"prompt": {"system": "Hi"}}, "prompt: is the harness's to decide"),
        ({"test_set": {"limit": 3}}, "test_set.limit: is the harness's to decide"),
        ({"attempts": {"samples": 3, "aggregation": "majority"}}, "a harness gives only grades"),
    ],
)
def test_no_key_is_ignored_in_silence(workspace, run, keys, message):
    workspace("command", **keys)
    assert message in said(run())


def test_doctor_names_a_missing_harness_and_how_to_install_it(tmp_path, workspace, cli):
    workspace("command", task={"roles": {"grader": "other"}})
    healthy = cli("doctor")
    assert (healthy.code, "other answers" in healthy.out) == (0, True)
    settings = json.loads((tmp_path / "driftwatch.yaml").read_text())
    write(
        tmp_path, {"driftwatch.yaml": settings | {"harnesses": {"ours": {"type": "Inspect", "command": "/no/inspect"}}}}
    )
    assert "harnesses.ours.command: there is no program '/no/inspect'. Install it with `pip" in said(cli("doctor"))


def test_a_program_without_a_file_of_items_is_rehearsed(tmp_path, workspace, vendor, adder, run, cli):
    workspace("command", items=4, task={"task": "sums", "limit": 3})
    assert "3 items" in run("--dry-run").out
    assert vendor.requests == []
    result = run("--json").json
    assert (result["counts"]["scheduled"], len(vendor.requests)) == (3, 3)
    assert result["subset"] == "A subset of the test set: 3 of 4 items."


def test_items_that_change_between_starts_are_refused(workspace, run):
    own = 'def solve(row):\n    return {"input": os.urandom(4).hex(), "score": ask(row["input"]) == row["target"]}'
    workspace("command", own=own, task={"task": "sums"})
    assert "its items differ from one start of the harness to the next" in said(run())


def test_a_swe_bench_report_is_read(workspace, run, cli):
    own = """
    for number in range(1, 6):
        ask(f"What is {number} + 100?")
    report = {"resolved_ids": ["s1"], "unresolved_ids": ["s2"], "empty_patch_ids": ["s3"], "error_ids": ["s4"]}
    Path("acme.run.json").write_text(json.dumps(report))
    Path("predictions.jsonl").write_text('{"instance_id": "s1", "model_patch": ""}')
    sys.exit()
    """
    workspace("command", items=5, own=own)
    run()
    statuses = [item["status"] for item in cli("show", "last", "--json").json["items"]]
    assert statuses == ["passed", "failed", "failed", "grader_error", "grader_error"]


@pytest.mark.parametrize(
    ("own", "code", "message"),
    [
        ('sys.exit("No module named agent")', 3, "ended with code 1, after printing: No module named agent"),
        ('solve = lambda row: {"score": 7}', 2, "has no 'score' from 0 to 1"),
        ('solve = lambda row: {"id": "same", "score": 1}', 2, "row 2: repeats the id 'same'"),
        ("import time; time.sleep(60)", 3, "did nothing for 1 s, and was ended"),
    ],
)
def test_a_harness_that_fails_gives_no_score(tmp_path, workspace, run, own, code, message):
    workspace("command", own=own)
    edit(tmp_path / "driftwatch.yaml", '"type"', f'"timeout": {1 if "sleep" in own else 60}, "type"')
    result = run()
    assert result.code == code
    assert message in said(result)


def test_samples_are_separate_starts(workspace, adder, run):
    workspace("command", items=2, attempts={"samples": 2, "aggregation": "pass^k"})
    answers = iter(["101", "102", "101", "0"])
    adder.answer = lambda number, request: next(answers)
    assert run("--json").json["score"] == 50


def test_from_the_pin_on_it_is_a_run_like_any_other(tmp_path, workspace, adder, cli):
    workspace("command", items=100, decode={"temperature": 0}, test_set={"name": "HumanEval"})
    clause = json.loads((tmp_path / "clauses/acme.yaml").read_text())
    clause |= {"headline": {"sources": ["card.html"], "model": "Acme Coder", "benchmark": "HumanEval"}}
    clause |= {"pinned": {"protocol": "sums", "at_least": 70}, "trials": {"baseline": 2, "check": 2, "max": 3}}
    write(tmp_path, {"clauses/acme.yaml": clause, "card.html": card("75.0")})
    assert cli("pin").code == 0
    baseline = cli("show", "last", "--json").json["run"]

    # The card gains by best-of-three and tools, while the model gets worse.
    write(tmp_path, {"card.html": card("85.0", f"{BEST_OF_THREE} Measured with tools.")})
    adder.answer = lambda number, request: "0" if number % 2 == 0 else str(number + 100)
    (result,) = cli("check", "--json").json_as("check")["clauses"]
    assert (result["pinned"]["latest"]["score"], result["pinned"]["suspected"]) == (50, ["at_least"])
    assert "headline_divergence" in {finding["kind"] for finding in result["findings"]}
    latest = result["pinned"]["latest"]["run"]

    explanation = cli("explain", "acme", "--json").json
    assert {part["facet"]: part["effect"] for part in explanation["parts"]} == {"model": -25, "attempts": 0}
    assert "Which tools could the model use?" in explanation["questions"]

    assert "-25.0" in cli("compare", baseline, latest).out.replace("−", "-")
    assert cli("map", baseline, latest, "-o", "map.html").code == 0
    assert cli("report", "-o", "report.html").code == 0
    report = (tmp_path / "report.html").read_text()
    assert "tasks/run.py" in report
    assert ">scaffold<" not in report
    assert "- Task: tasks/sums.jsonl" in cli("clause", "text", "acme").out
    assert "a harness grades its own replies" in cli("regrade", latest).err

    assert cli("pack", "acme", "-o", "pack.zip").code == 0
    edit(tmp_path / "driftwatch.yaml", sys.executable, "/gone")
    verified = cli("verify", "pack.zip")
    assert verified.code == 0, verified.out
    assert "These are a harness's, and are not made again." in said(verified)
    with zipfile.ZipFile(tmp_path / "pack.zip") as pack:
        assert not [name for name in pack.namelist() if name.endswith(".py")]


@pytest.mark.parametrize("task", ["tasks/sums.jsonl", "sums"])
def test_a_private_task_and_what_it_prints_reach_no_vendor_s_copy(tmp_path, workspace, serve, adder, cli, task):
    hook = serve(lambda request: Response("ok"))
    own = 'if Path(__file__).parents[1].joinpath("crash").exists():\n    sys.exit("cannot parse: Project Heron")'
    workspace("command", items=40, own=own, task={"task": task, "args": {"client": "Project Heron"}})
    edit(tmp_path / "tasks/sums.jsonl", "What is", "For Project Heron, what is")
    edit(tmp_path / "clauses/acme.yaml", '"pinned": {\n  "protocol": "sums"\n }', '"private": [{"protocol": "sums"}]')
    edit(
        tmp_path / "driftwatch.yaml",
        '"endpoints"',
        f'"alerts": {{"a": {{"type": "webhook", "url": "{hook.url}"}}}}, "endpoints"',
    )
    assert cli("pin").code == 0
    adder.answer = lambda number, request: "Project Heron is secret"
    copies = []
    for code in (1, 3):
        assert cli("check").code == code
        copies += [tmp_path / f"{code}.html", tmp_path / f"{code}.zip"]
        assert cli("report", "--for-vendor", "-o", copies[-2]).code == 0
        cli("pack", "acme", "-o", copies[-1])
        write(tmp_path, {"crash": ""})
    assert "Project Heron" in said(cli("status"))
    assert len(hook.requests) == 2
    copies = [path for path in copies if path.exists()]
    assert len(copies) >= 3
    assert leaked([*copies, *(request.body for request in hook.requests)], ["Project Heron", "tasks/run.py"]) == []


def test_calls_that_name_no_item_are_forecast_and_packed(tmp_path, workspace, cli, run):
    own = 'def solve(row):\n    return {"score": [ask("Add: " + row["input"][8:]) for _ in "12"][0] == row["target"]}'
    workspace("command", own=own)
    assert cli("pin").code == 0
    forecast = run("--dry-run", "--json").json
    assert (forecast["basis"], forecast["output_tokens"]) == ("measured", 8 * 2 * 2)
    assert cli("pack", "acme", "-o", "pack.zip").code == cli("verify", "pack.zip").code == 0


def test_the_replies_of_a_harness_that_crashed_are_not_bought_again(tmp_path, workspace, vendor, run):
    own = """
    def solve(row, solve=solve):
        if row["id"] == "s6" and not Path(os.environ["DRIFTWATCH_WORKSPACE"], "repaired").exists():
            sys.exit("out of disk")
        return solve(row)
    """
    workspace("command", own=own)
    assert (run().code, len(vendor.requests)) == (3, 5)
    write(tmp_path, {"repaired": ""})
    assert (run("--json").json["score"], len(vendor.requests)) == (75, 8)
