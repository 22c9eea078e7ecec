"""The commands that a newcomer meets first."""

import subprocess
import sys
import zipfile

import pytest

from driftwatch.cli.catalogue import COMMANDS
from driftwatch.spec.decisions import read_decisions
from tests.support.buyer import card
from tests.support.machine import ROOT
from tests.support.web import Response


@pytest.mark.slow
def test_the_demo_runs_from_a_built_wheel_in_another_folder(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path)

    def run(*arguments):
        # `-m` puts the current folder, and so the wheel's files, first on the path.
        command = [sys.executable, "-m", "driftwatch", *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout

    lines = run("demo").splitlines()
    assert lines[0].startswith("Simulated")
    assert lines[-8].startswith("headline_divergence")
    assert lines[-7].startswith("The card went from 84.0 to 87.0, with a changed method; the pinned score held")
    assert lines[-7].endswith("your own tasks fell 2.0 points, to 90.0.")
    waterfall = ["the card at the pin", "the model", "best-of-three, at most", "unexplained", "the card now"]
    assert [line.split("  ")[0] for line in lines[-5:]] == waterfall
    alerts = [line.partition("an alert goes out ")[2] for line in lines if "an alert goes out" in line]
    assert alerts == ["(warning, not confirmed)", "(critical, confirmed)"]
    assert "best-of-three" in (tmp_path / "driftwatch-demo/report.html").read_text()
    assert "humaneval-greedy" in run("protocols", "list")


def test_the_demo_does_not_write_into_a_folder_in_use(tmp_path, cli):
    (tmp_path / "mine.txt").touch()
    assert (cli("demo", ".").code, [path.name for path in tmp_path.iterdir()]) == (2, ["mine.txt"])


@pytest.mark.slow
def test_init_writes_a_workspace_that_works_and_replaces_nothing(tmp_path, cli):
    assert "clauses/example.yaml" in cli("-C", "new", "init", "--json").json_as("init")["written"]
    assert [cli("-C", "new", command).code for command in ("status", "doctor", "pin", "check", "report")] == [0] * 5
    edited = tmp_path / "new/cards/example.md"
    edited.write_text(edited.read_text().replace("84.0", "87.0"))
    assert cli("-C", "new", "init").code == 0
    result = cli("-C", "new", "check")
    assert (result.code, "example/headline_changed" in result.out) == (1, True)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help_with_an_example(cli, command):
    result = cli(command, "--help")
    assert (result.code, f"driftwatch {command}" in result.out, "Example" in result.out) == (0, True, True)


def test_help_imports_nothing_heavy():
    program = "import sys; from driftwatch.cli.root import run; run(['--help']); print(*sys.modules, file=sys.stderr)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stderr.split()
    assert not {"pydantic", "requests", "numpy", "sqlalchemy", "rich"} & set(loaded)


def test_a_wrong_call_exits_2_and_says_what_to_do(cli):
    assert (cli("chek").code, "Did you mean 'check'?" in cli("chek").err) == (2, True)
    result = cli("check", "--json")
    assert (result.code, "driftwatch init" in result.err, result.json["schema"]) == (2, True, 1)


@pytest.mark.slow
def test_a_dry_run_counts_requests_and_cost_and_sends_nothing(buyer):
    buyer.settings["endpoints"]["acme"]["price"] = {"input": 1, "output": 2}
    result = buyer("pin", "--dry-run", "--drop", "3", "--json").json_as("check")
    first = result["forecasts"][0]
    assert (result["requests"], first["quiet_year"]["requests"], first["outlook"]["wanted_drop"]) == (400, 5200, 3)
    assert first["quiet_year"]["cost"] == pytest.approx(26 * first["baseline"]["cost"], rel=0.01)
    assert (buyer.vendor.requests, (buyer.root / "driftwatch.lock").exists()) == ([], False)

    pin = buyer("pin", "--json").json_as("check")
    assert (pin["requests"], 0 < pin["cost"] < result["cost"], pin["forecasts"][0]["pinned"]) == (400, True, True)
    check = buyer("check", "--dry-run", "--json").json_as("check")
    assert (check["requests"], check["largest_check"]["requests"], buyer.vendor.requests) == (200, 600, [])


@pytest.mark.slow
def test_pin_warns_of_a_threshold_inside_the_noise(buyer):
    answers = iter(range(10**6))
    wrong = Response({"choices": [{"message": {"content": "no"}, "finish_reason": "stop"}]})
    buyer.api = lambda question: question == "code 0" and next(answers) % 2 and wrong
    buyer.clause["pinned"]["at_least"] = 84.5
    assert "at_least (84.5) lies inside the noise" in buyer("pin").err


def test_doctor_sends_one_request_a_protocol_and_alerts_nobody(buyer):
    result = buyer("doctor", "--json")
    assert (result.code, result.json_as("doctor")["ok"], buyer.paid) == (0, True, 2)
    assert (buyer.hook.requests, buyer.mailbox.messages) == ([], [])


def test_doctor_names_all_that_is_wrong(buyer):
    buyer.settings["endpoints"]["acme"]["api_key"] = "${DRIFTWATCH_UNSET}"
    buyer.pages.clear()
    buyer.mailbox.stop()
    result = buyer("doctor", "--json")
    failed = {one["name"]: one["detail"] for one in result.json_as("doctor")["checks"] if not one["ok"]}
    assert (result.code, list(failed)) == (2, ["card of acme", "code on acme", "tickets on acme", "channel buyers"])
    assert "DRIFTWATCH_UNSET is not set" in failed["code on acme"]


@pytest.mark.slow
def test_ack_records_who_why_and_until_and_keeps_comments(pinned):
    pinned.pages["/card"] = card("84.5")
    pinned.look()
    assert "Did you mean 'acme/headline_changed'?" in pinned("ack", "acme/headline_change").err
    pinned.write("decisions.yaml", "# Ours.\n")
    result = pinned(
        "ack", "acme/headline_changed", "--by", "legal", "--reason", "a: b", "--until", "1 Jan 2999", "--json"
    )
    assert [finding["state"] for finding in result.json_as("ack")["findings"]] == ["acknowledged"]
    (ack,) = read_decisions(pinned.root).acknowledgements
    assert (ack.by, ack.why, str(ack.until), pinned.look()[0]) == ("legal", "a: b", "2999-01-01", 0)

    path = pinned.root / "decisions.yaml"
    assert path.read_text().startswith("# Ours.\n")
    path.write_text(path.read_text().replace("2999", "2020"))
    assert (pinned.look()[0], pinned.news) == (1, [{"headline_changed": "reopened"}])


@pytest.mark.parametrize("call", [("chek",), ("check", "--nope"), ("compare", "a", "b", "--margin", "nan")])
def test_a_wrong_call_is_told_in_json_too(cli, call):
    done = cli(*call, "--json")
    assert (done.code, done.json["error"] in done.err) == (2, True)


@pytest.mark.slow
def test_extracting_from_a_file_loads_no_http_client(tmp_path):
    (tmp_path / "card.md").write_text("| Model | MMLU |\n|---|---|\n| Acme 2 | 70.1 |\n")
    program = "import sys; from driftwatch.cli.root import run; run(sys.argv[1:]); print(*sys.modules, file=sys.stderr)"
    command = [sys.executable, "-c", program, "extract", str(tmp_path / "card.md")]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "70.1" in done.stdout
    assert not {"urllib3", "http.client", "playwright"} & set(done.stderr.split())
