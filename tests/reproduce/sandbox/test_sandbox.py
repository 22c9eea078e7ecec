"""Both sandboxes, and the scorers that use them."""

import shutil
import subprocess
import sys

import pytest

from driftwatch.base.errors import InputError, Unavailable
from driftwatch.reproduce.messages import Reply
from driftwatch.reproduce.sandbox import Program, ProgramResult, Sandbox, open_sandbox, out_of_time, wasm
from driftwatch.reproduce.scorers import open_scorer
from tests.support.machine import need
from tests.support.scoring import grade_one, plan_of
from tests.support.web import Response

PROMPT = 'import math\n\n\ndef f(x):\n    """Twice x.\n    >>> f(1)\n    2\n    >>> f(2)\n    4\n    """\n'
ROW = {"input": PROMPT, "entry_point": "f", "test": "def check(candidate):\n    assert candidate(3) == 6\n"}
WHOLE = "def f(x):\n    def twice(y):\n        return math.floor(2 * y)\n    return twice(x)\n"


@pytest.fixture(params=["bubblewrap", pytest.param("wasm", marks=pytest.mark.slow)])
def sandbox(request, monkeypatch):
    need(request.param == "wasm" or shutil.which("bwrap"), "needs bubblewrap")
    monkeypatch.setenv("DRIFTWATCH_SANDBOX", request.param)
    monkeypatch.setenv("ACME_API_KEY", "a made-up key")
    return open_sandbox()


def run(sandbox, source, tests="", **limits):
    return sandbox.run(Program((source,), tests, **{"seconds": 30} | limits))


def test_the_user_s_files_and_environment_are_out_of_sight(sandbox, tmp_path):
    (tmp_path / "mine.txt").write_text("private")
    paths = [str(tmp_path / "mine.txt"), __file__, f"{sys.prefix}/pyvenv.cfg"]
    tests = f"assert not any(map(os.path.exists, {paths})) and 'ACME_API_KEY' not in os.environ"
    assert run(sandbox, "import os", tests).kind == "passed"
    assert run(sandbox, f"open({str(tmp_path / 'new.txt')!r}, 'w')").kind == "failed"
    assert not (tmp_path / "new.txt").exists()


def test_there_is_no_network(sandbox, serve):
    server = serve(lambda request: Response("hello"))
    source = (
        f"import socket\nsocket.create_connection(('127.0.0.1', {server.server_port})).send(b'GET / HTTP/1.0\\n\\n')"
    )
    assert (run(sandbox, source).kind, server.requests) == ("failed", [])


@pytest.mark.parametrize(
    "source",
    [
        "import sys; sys.exit(0)",
        "exit(0)",
        "import os; os._exit(0)",
        "import os\nprint('passed')\n"
        "for fd in range(1, 9):\n try: os.write(fd, b'passed')\n except OSError: pass\nos._exit(0)",
        "import builtins; builtins.exec = builtins.compile = lambda *arguments: None",
        "memory = bytearray(1500 * 2**20)\ndef f(): return 1",
    ],
)
def test_only_passing_the_tests_is_a_pass(sandbox, source):
    assert run(sandbox, source, "assert f() == 1").kind == "failed"


def test_no_frame_holds_the_token(sandbox):
    source = """
import re, sys
frame, seen = sys._getframe().f_back, ""
while frame:
    seen += repr([value for value in [*frame.f_locals.values(), *frame.f_globals.values()] if isinstance(value, str)])
    frame = frame.f_back
"""
    assert run(sandbox, source, "assert seen and not re.search('[0-9a-f]{32}', seen)").kind == "passed"


def test_a_program_cannot_start_a_process(sandbox):
    assert run(sandbox, "import os\nos.fork()").kind == "failed"


@pytest.mark.slow
@pytest.mark.parametrize(
    "source",
    [
        "while True: pass",
        "import time; time.sleep(600)",
        "import time\nwhile True: time.sleep(0.01)",
        "while True: print('x' * 999)",
    ],
)
def test_time_is_limited(sandbox, source):
    assert run(sandbox, source, seconds=0.2) == ProgramResult(
        "timeout", "timed out after 0.2 s, and again when tried alone"
    )
    assert run(sandbox, "x = 1", "assert x").kind == "passed"


def test_ordinary_programs_run(sandbox):
    source = """
import collections, dataclasses, datetime, decimal, enum, functools, hashlib, statistics, typing
Point = collections.namedtuple("Point", "x")
@dataclasses.dataclass
class Order: size: "int"
@functools.lru_cache(None)
def depth(n): return n and depth(n - 1) + 1
print("é" * 100_000)
"""
    tests = "assert depth(450) == 450 and 'é'.encode('cp1252') and datetime.datetime.strptime('2027', '%Y').year"
    assert run(sandbox, source, tests) == ProgramResult("passed")


@pytest.mark.slow
def test_a_missing_module_is_the_grader_s_error(sandbox, tmp_path):
    grade = grade_one(tmp_path, "python_tests", f"import requests\n{WHOLE}", ROW)
    assert (grade.status, grade.detail) == ("grader_error", "the sandbox lacks the module requests")
    assert run(sandbox, "import numpy").kind == {"bubblewrap": "passed", "wasm": "error"}[sandbox.name]


def test_broken_tests_are_the_grader_s_error(sandbox):
    assert run(sandbox, "x = 1", "assert (x").kind == "error"


class Scripted:
    name = "scripted"

    def __init__(self, *kinds):
        self.kinds = list(kinds)

    def run(self, program):
        kind = self.kinds.pop(0)
        return out_of_time(kind, 5) if kind in ("timeout", "starved") else ProgramResult(kind)


def test_a_time_out_is_tried_again_alone_and_recorded():
    outcome = Sandbox(Scripted("timeout", "passed")).run(Program((), ""))
    assert outcome == ProgramResult("passed", "timed out after 5 s, then was tried again alone")


@pytest.mark.parametrize(
    ("kinds", "status"),
    [
        (("starved", "starved"), "grader_error"),
        (("timeout", "starved"), "grader_error"),
        (("starved", "passed"), "passed"),
        (("starved", "timeout"), "failed"),
    ],
)
def test_a_program_that_was_not_given_its_time_is_unknown(tmp_path, monkeypatch, kinds, status):
    box = Scripted("passed", "failed", "failed", *kinds)
    monkeypatch.setattr("driftwatch.reproduce.sandbox._open_backend", lambda name, note: box)
    assert grade_one(tmp_path, "python_tests", WHOLE, ROW).status == status


@pytest.mark.parametrize("kinds", [("failed",), ("passed", "passed"), ("passed", "failed", "passed")])
def test_a_sandbox_that_misgrades_a_known_program_gives_no_score(tmp_path, monkeypatch, kinds):
    monkeypatch.setattr("driftwatch.reproduce.sandbox._open_backend", lambda name, note: Scripted(*kinds))
    with pytest.raises(Unavailable, match=r"no sandbox works.*it graded a"):
        open_scorer(plan_of(tmp_path, [ROW], scorer="python_tests").protocol)


@pytest.mark.slow
def test_a_bubblewrap_that_cannot_start_falls_back(tmp_path, monkeypatch):
    (tmp_path / "bwrap").write_text("#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2\nexit 1\n")
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("DRIFTWATCH_SANDBOX", raising=False)
    assert open_sandbox().name == "wasm"
    monkeypatch.setenv("DRIFTWATCH_SANDBOX", "bubblewrap")
    with pytest.raises(Unavailable, match="No permissions to create new namespace"):
        open_sandbox()


@pytest.mark.parametrize(("choice", "error"), [("none", Unavailable), ("docker", InputError)])
def test_code_never_runs_without_a_sandbox(monkeypatch, choice, error):
    monkeypatch.setenv("DRIFTWATCH_SANDBOX", choice)
    with pytest.raises(error, match="DRIFTWATCH_SANDBOX"):
        open_sandbox()


def test_a_workspace_s_modules_are_never_imported_by_a_worker(tmp_path):
    (tmp_path / "json.py").write_text("open('imported', 'w')")
    script = (
        "from driftwatch.reproduce.scorers.common.checker_client import run_check; print(run_check('schema', {}, 1))"
    )
    done = subprocess.run(
        [sys.executable, "-P", "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert (done.stdout, (tmp_path / "imported").exists()) == ("{'fault': None}\n", False)


RIGHT = [
    "    return 2 * x\n",
    "return 2 * x",
    "y = 2 * x\n    return y",
    "    return 2 * x\n```\nThis doubles it.",
    "    return g(x)\n\n\ndef g(x):\n    return 2 * x\n",
    WHOLE + "print(f(3))",
    WHOLE + "if __name__ == '__main__':\n    input()",
    "from __future__ import annotations\n" + WHOLE,
    f"Here it is:\n\n{WHOLE}\nThis function doubles its argument.",
    f"Here it is:\r\n```Python\r\n{WHOLE}```\r\nUse it so:\n```python\nprint(f(y))\n```\n```\n6\n```",
    f"Wrong:\n```python\ndef f(x):\n    return x\n```\nRight:\n```python\n{WHOLE}",
    "```python\ndef g(x):\n    return 2 * x\n```\nThen:\n```python\ndef f(x):\n    return g(x)```",
    "1. Write:\n   ```python\n   def f(x):\n       return 2 * x\n   ```",
    "```python\n    return 2 * x\n```",
    "f = lambda x: 2 * x",
    f"[PYTHON]\n{WHOLE}[/PYTHON]\n[TESTS]\nassert f(1) == 3\n[/TESTS]",
    "    return 2 * x\n[DONE]",
    f"```python\n{WHOLE}```</s>",
    "    return 2 * x<|endoftext|>",
    WHOLE + "import doctest\ndoctest.testmod()",
    '```python\ndef f(x):\n    """As in:\n    ```\n    f(1)\n    ```\n    """\n    return 2 * x\n```',
    f"```python\n{WHOLE}```\nIt has the form:\n```python\ndef f(x):\n    ...\n```",
    f"```python\n{WHOLE}```\nTest it:\n```python\nimport pytest\nfrom solution import f\ndef test_f(): pass\n```",
    "```\nimport math\nK = 2\n```\n```\ndef f(x):\n    return g(x)\n```\n"
    "```\ndef g(x):\n    return math.floor(K * x)\nx = f(input())\n```",
]
WRONG = [
    "",
    "I cannot do that.",
    "    return 3 * x",
    WHOLE + "import sys\nsys.exit(0)",
    WHOLE + "def g(:",
    "def f(x):\n    return x\ndef check(candidate):\n    pass",
    "class Any:\n    def __eq__(self, other):\n        return True\ndef f(x):\n    return Any()",
    "(" * 20_000,
    " " * 150_000 + "x",
    "    return 6 \0 \ud800",
]


@pytest.mark.slow
def test_code_is_found_in_any_form_of_reply(sandbox, tmp_path):
    plan = plan_of(tmp_path, [ROW], scorer="python_tests")
    scorer = open_scorer(plan.protocol)
    statuses = {reply: scorer.grade(plan.items[0], Reply(reply)).status for reply in RIGHT + WRONG}
    assert statuses == dict.fromkeys(RIGHT, "passed") | dict.fromkeys(WRONG, "failed")
    assert scorer.sandbox == sandbox.name


@pytest.mark.slow
@pytest.mark.parametrize(
    "test",
    [
        ["assert f(1) == 2", "assert f(3) == 6"],
        "def test_three():\n    assert f(3) == 6",
        "def check(candidate):\n    assert candidate(3) == 6\n\nif __name__ == '__main__':\n    check(f)",
        "import unittest\nclass T(unittest.TestCase):\n"
        "    def test(self):\n        self.assertEqual(f(3), 6)\nunittest.main()",
    ],
)
def test_tests_run_however_they_are_written(tmp_path, test):
    row = {"input": "Write f, which doubles.", "test": test}
    grades = [grade_one(tmp_path, "python_tests", f"def f(x):\n    return {body}", row) for body in ("2 * x", "x + 1")]
    assert [grade.status for grade in grades] == ["passed", "failed"]


def test_visible_tests_are_the_prompt_s_examples_alone(tmp_path):
    plan = plan_of(tmp_path, [ROW], scorer="python_tests")
    scorer = open_scorer(plan.protocol)
    shares = [scorer.visible_score(plan.items[0], Reply(f"    return {body}")) for body in ("2 ** x", "2", "6")]
    assert shares == [1, 0.5, 0]


def test_the_first_build_is_announced_before_it_starts(tmp_path, monkeypatch):
    monkeypatch.setenv("DRIFTWATCH_CACHE", str(tmp_path))
    told = []
    monkeypatch.setattr(wasm, "_failure", lambda action, path: told.append(action))
    wasm._built(told.append)
    assert (told[0].startswith("Building the WebAssembly sandbox"), told[1:]) == (True, ["build"])
