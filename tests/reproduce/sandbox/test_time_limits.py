"""A program's time is what it computes or sleeps, however busy the machine is."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from driftwatch.reproduce.endpoints.client import CallFailed
from driftwatch.reproduce.sandbox import Program, ProgramResult, bubblewrap, cpu_clock, open_sandbox
from driftwatch.reproduce.sandbox.cpu_clock import TICK, CpuClock, TimeUsed
from driftwatch.reproduce.sandbox.shell_sandbox import ShellSandbox, pack_files
from tests.support.machine import need
from tests.support.scoring import grade_one


def simulated(share, asleep=False, tick=TICK):
    """How and when a limit of 5 s ends a program that never finishes, and gets this share of a processor."""
    now = 0.0
    limit = CpuClock(5, lambda: TimeUsed(100 + now * share, asleep), lambda: now)
    while not (ending := limit.ending()):
        now += tick
    return ending, round(now)


@pytest.mark.parametrize(
    ("program", "ending"),
    [
        ({"share": 1}, ("timeout", 5)),
        ({"share": 0.25}, ("timeout", 20)),
        ({"share": 0.02}, ("starved", 50)),
        ({"share": 0}, ("starved", 50)),
        ({"share": 0, "asleep": True}, ("timeout", 5)),
        ({"share": 0, "asleep": True, "tick": 10}, ("starved", 50)),
    ],
)
def test_the_wait_for_a_processor_does_not_count(program, ending):
    assert simulated(**program) == ending


def descendants(pid):
    tasks = Path(f"/proc/{pid}/task").glob("*/children")
    return [
        one for path in tasks for child in map(int, path.read_text().split()) for one in (child, *descendants(child))
    ]


@pytest.mark.slow
def test_a_right_program_passes_although_it_is_held_up_for_longer_than_its_limit(monkeypatch):
    need(shutil.which("bwrap"), "needs bubblewrap")
    monkeypatch.setenv("DRIFTWATCH_SANDBOX", "bubblewrap")
    sandbox, held = open_sandbox(), []

    def hold_up(pid):
        """Keeps the program from the processor for its first 30 readings, which take longer than its limit."""
        held.append(pid)
        if len(held) in (1, 30):
            with contextlib.suppress(OSError):  # It has ended already.
                for one in descendants(pid):
                    os.kill(one, signal.SIGSTOP if len(held) == 1 else signal.SIGCONT)
        return cpu_clock.tree_usage(pid)

    monkeypatch.setattr(bubblewrap, "tree_usage", hold_up)
    source = "import time\nwhile time.process_time() < 0.4: pass"
    assert sandbox.run(Program((source,), "assert True", 1)) == ProgramResult("passed")


def test_a_process_that_computes_is_distinguished_from_one_that_sleeps():
    need(sys.platform == "linux", "needs Linux")
    script = "import time\nwhile time.process_time() < 0.1: pass\n"
    script += "print(flush=True)\ninput()\nprint(flush=True)\nwhile True: pass"
    with subprocess.Popen(
        [sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as child:
        try:
            child.stdout.readline()
            while not (waiting := cpu_clock.tree_usage(child.pid)).asleep:
                time.sleep(0.01)
            child.stdin.write(b"\n")
            child.stdout.readline()
            assert (waiting.cpu >= 0.05, cpu_clock.tree_usage(child.pid).asleep) == (True, False)
        finally:
            child.kill()


@pytest.mark.slow
def test_a_starved_shell_is_the_machine_s_fault(monkeypatch):
    need(shutil.which("bwrap"), "needs bubblewrap")
    monkeypatch.delenv("DRIFTWATCH_SANDBOX", raising=False)
    shell = ShellSandbox()
    assert shell.run("echo begun; sleep 600", pack_files({}), 1)[0] == "begun\n[stopped after 1 s]"
    monkeypatch.setattr(cpu_clock, "wall_limit", lambda seconds: 0)
    with pytest.raises(CallFailed, match="processor time"):
        shell.run("sleep 600", pack_files({}), 30)


def test_evalplus_gives_an_input_four_seconds(tmp_path, monkeypatch):
    need(shutil.which("bwrap"), "needs bubblewrap")
    monkeypatch.setenv("DRIFTWATCH_SANDBOX", "bubblewrap")
    row = {"input": "def f(x):\n", "entry_point": "f", "canonical_solution": "    return x\n"}
    row |= {"base_input": [[4]], "plus_input": []}
    reply = "import signal\ndef f(x):\n    return round(signal.getitimer(signal.ITIMER_PROF)[0])"
    assert grade_one(tmp_path, "evalplus", reply, row).status == "passed"
