"""Sends checks to the process that `checker.py` runs."""

from pathlib import Path
from typing import Any

from driftwatch.base.text import one_line
from driftwatch.reproduce.scorers import Grade, grader_error
from driftwatch.reproduce.scorers.common import checker
from driftwatch.reproduce.subprocess_pool import SubprocessPool, script_command

_workers = SubprocessPool(script_command(Path(checker.__file__)))


def run_check(name: str, *arguments: Any) -> dict[str, Any] | Grade:
    """Return the result of the named check, or the reply's grade if the check failed or timed out."""
    answer = _workers.ask(name, *arguments)
    if not answer:
        return Grade("unjudgeable", 0.0, detail=f"the {name} check gave no result within {checker.SECONDS} s")
    return grader_error(one_line(answer["error"], 300)) if "error" in answer else answer
