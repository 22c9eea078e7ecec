"""What needs a terminal or a shell: colour and completion."""

import contextlib
import os
import pty
import re
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

COLOUR = re.compile(rb"\x1b\[(\d+;)*[39][0-8](;\d+)*m")


def on_a_terminal(folder, **variables):
    ours, theirs = pty.openpty()
    environment = {name: value for name, value in os.environ.items() if name != "NO_COLOR"} | {"TERM": "xterm"}
    command = [sys.executable, "-m", "driftwatch", "check"]
    shown = b""
    with subprocess.Popen(command, cwd=folder, stdout=theirs, stderr=theirs, env=environment | variables):
        os.close(theirs)
        with contextlib.suppress(OSError):  # Linux's way to end a terminal.
            while chunk := os.read(ours, 65536):
                shown += chunk
    os.close(ours)
    return shown


def test_a_terminal_gets_a_quiet_check_too_and_no_color_is_obeyed(pinned):
    assert COLOUR.search(on_a_terminal(pinned.root))
    plain = on_a_terminal(pinned.root, NO_COLOR="1")
    assert (COLOUR.search(plain), b"clause acme: met" in plain) == (None, True)


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("sch", "schedule"), ("check --ca", "--cards-only"), ("-C . status a", "acme"), ("alerts retry b", "buyers")],
)
def test_bash_completes(buyer, typed, offered):
    buyer.save()
    script = f"""eval "$(_DRIFTWATCH_COMPLETE=bash_source driftwatch)"
        COMP_WORDS=(driftwatch {typed}); COMP_CWORD={len(typed.split())}
        _driftwatch_completion driftwatch; echo "${{COMPREPLY[@]}}" """
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    done = subprocess.run(["bash", "-c", script], cwd=buyer.root, env=environment, capture_output=True, text=True)
    assert done.stdout.split() == [offered]
