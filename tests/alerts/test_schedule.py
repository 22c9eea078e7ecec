"""What `schedule` prints is run: by sh, by systemd's own checker, and step by step against a local git remote."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from tests.support.buyer import Buyer, card
from tests.support.machine import ROOT, need

AWKWARD = """my 100% "real" o'brien $HOME"""


@pytest.fixture
def office(tmp_path, serve, mailbox):
    """A workspace with an awkward path, news to tell, and a channel whose URL is a secret."""
    buyer = Buyer(tmp_path / "repository" / AWKWARD, serve, mailbox)
    for key in ("pinned", "private"):
        del buyer.clause[key]
    buyer.settings["alerts"] = {"ops": {"type": "webhook", "url": "${OPS_HOOK}"}}
    buyer("pin")
    buyer.pages["/card"] = card("87.0")
    return buyer


def as_cron_reads(command):
    assert "%" not in command.replace("\\%", "")
    return command.replace("\\%", "%")


@pytest.mark.parametrize("read", [as_cron_reads, str])
def test_the_cron_line_works_in_a_bare_shell(office, tmp_path, monkeypatch, read):
    monkeypatch.setenv("OPS_HOOK", f"{office.hook.url}/secret")
    secrets = tmp_path / f"{AWKWARD}.env"
    secrets.write_text(f"OPS_HOOK='{office.hook.url}/secret?a=1&b=2'\n")
    result = office("schedule", "--day", "Tue", "--at", "5:30", "--env-file", secrets)
    (line,) = result.out.splitlines()
    assert (line[:11], "OPS_HOOK" in result.err, "/secret" in result.out + result.err) == ("30 5 * * 2 ", True, False)
    done = subprocess.run(["env", "-i", "/bin/sh", "-c", read(line[11:])], cwd="/", capture_output=True, text=True)
    assert (done.returncode, done.stderr, "headline_changed" in done.stdout) == (1, "", True)
    assert [request.path for request in office.hook.requests] == ["/secret?a=1&b=2"]


def test_systemd_accepts_the_units(office, tmp_path):
    need(shutil.which("systemd-analyze"), "needs systemd-analyze")
    assert office("schedule", "systemd", "-o", tmp_path / "units", "--env-file", f"/etc/{AWKWARD}.env").code == 0
    service, timer = sorted((tmp_path / "units").iterdir())
    done = subprocess.run(["systemd-analyze", "verify", service, timer], capture_output=True, text=True)
    assert (done.returncode, service.stem in done.stderr) == (0, False)
    assert '''/my 100%% \\"real\\" o'brien $$HOME" "check"''' in service.read_text()
    assert ("SuccessExitStatus=1" in service.read_text(), "Mon *-*-* 06:17" in timer.read_text()) == (True, True)

    timer.write_text("mine")
    assert (office("schedule", "systemd", "-o", tmp_path / "units").code, timer.read_text()) == (2, "mine")


def workflow_of(buyer, *arguments):
    printed = buyer("schedule", "github", *arguments, "--json").json_as("schedule")
    (text,) = printed["files"].values()
    return printed, text, {step.get("name"): step for step in YAML(typ="safe").load(text)["jobs"]["check"]["steps"]}


@pytest.mark.parametrize("settings", [{}, {"database": "${DATABASE_URL}"}, {"alerts": {}}])
def test_actionlint_accepts_the_workflow(office, settings):
    need(shutil.which("actionlint"), "needs actionlint")
    office.settings |= settings
    _, text, steps = workflow_of(office)
    done = subprocess.run(["actionlint", "-"], input=text, cwd=office.root, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")
    assert ("Keep the evidence" in steps) == ("database" not in settings)


@pytest.mark.parametrize(
    ("given", "installed"),
    [("https://git.example/dw@v1", "git+https://git.example/dw@v1"), ("driftwatch", "./driftwatch")],
)
def test_the_workflow_never_installs_by_name(office, given, installed):
    assert workflow_of(office, "--source", given)[2]["Install driftwatch"]["env"] == {"SOURCE": installed}
    assert office("schedule", "github", "--source", "https://me:token@git.example/dw").code == 2


def test_the_workflow_carries_evidence_and_owed_alerts_from_run_to_run(office, tmp_path):
    home = {"HOME": str(tmp_path), "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}

    def bash(script, folder, **variables):
        command = ["bash", "-e", "-o", "pipefail", "-c", script]
        return subprocess.run(command, cwd=folder, env=home | variables, capture_output=True, text=True)

    setup = """git config --global user.name a; git config --global user.email a@example.com
        git init -q --bare -b main ../remote; git init -q -b main; git remote add origin ../remote
        git add .; git commit -qm pin; git push -q origin main"""
    assert bash(setup, office.root.parent).returncode == 0
    printed, _, steps = workflow_of(office)
    assert steps["Check"]["env"]["OPS_HOOK"] == "${{ secrets.OPS_HOOK }}"
    (handover,) = (step for step in printed["steps"] if step.startswith("Once"))
    assert bash(handover.partition("\n")[2], office.root).returncode == 0

    def run(name):
        bash(f"git clone -q --depth 1 file://{tmp_path}/remote {name}", tmp_path)
        variables = {"GITHUB_ENV": str(tmp_path / f"{name}.env"), "OPS_HOOK": office.hook.url}
        codes = []
        for step in (steps[name] for name in ("Fetch the evidence", "Check", "Keep the evidence")):
            codes.append(bash(step["run"], tmp_path / name / step["working-directory"], **variables).returncode)
            variables |= dict(line.split("=") for line in (tmp_path / f"{name}.env").read_text().split())
        return codes

    office.hook_status = 500
    assert run("first") == [0, 3, 0]
    office.hook_status = 200
    assert run("second") == [0, 0, 0]
    assert office.news == [{"headline_changed": "opened"}] * 2
    assert len({request.headers["webhook-id"] for request in office.hook.requests}) == 1
    assert bash("git rev-list --count $(git branch --list '*-evidence')", tmp_path / "remote").stdout == "3\n"


@pytest.mark.parametrize(("hook_status", "code"), [(200, 0), (500, 3)])
def test_the_documented_cronjob_fails_only_when_the_check_does(office, hook_status, code):
    manifest = re.search(r"(?s)```yaml\n(apiVersion.*?)```", (ROOT / "docs/operations.md").read_text())[1]
    job = YAML(typ="safe").load(manifest)["spec"]["jobTemplate"]["spec"]
    (container,) = job["template"]["spec"]["containers"]
    assert f'/{job["completions"]}"' in container["command"][-1]
    office.hook_status = hook_status
    ours = next(n for n in range(4) if office("check", "--dry-run", "--json", "--shard", f"{n}/4").json["clauses"])
    variables = {"PATH": f"{Path(sys.executable).parent}:{os.defpath}", "OPS_HOOK": office.hook.url}
    done = subprocess.run(container["command"], cwd=office.root, env=variables | {"JOB_COMPLETION_INDEX": str(ours)})
    assert (done.returncode, office.news) == (code, [{"headline_changed": "opened"}])
