"""Defines what a sandbox backend takes and returns."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Protocol

from driftwatch.base.text import one_line
from driftwatch.reproduce.sandbox import guest
from driftwatch.reproduce.sandbox.cpu_clock import Ending, wall_limit

Note = Callable[[str], None]


@dataclass(frozen=True)
class Program:
    parts: tuple[str, ...]
    """Source texts, run in order in one module."""
    tests: str
    seconds: float = 5.0
    """The time limit, for computing or sleeping. Waiting for a processor does not count."""
    memory_mb: int = 1024


@dataclass(frozen=True)
class ProgramResult:
    kind: Literal["passed", "failed", "timeout", "starved", "error"]
    """`starved` is the fault of a busy machine, and `error` of the sandbox or the tests, not of the program."""
    detail: str | None = None


class SandboxBackend(Protocol):
    name: str

    def run(self, program: Program) -> ProgramResult: ...


def new_token() -> str:
    return secrets.token_hex(16)


def out_of_time(ending: Ending, seconds: float) -> ProgramResult:
    if ending == "timeout":
        return ProgramResult("timeout", f"timed out after {seconds:g} s")
    return ProgramResult("starved", f"got less than its {seconds:g} s of processor time in {wall_limit(seconds):g} s")


def read_result(output: str, token: str) -> ProgramResult:
    """Interpret the guest's output. Only the token proves a pass: the program may have printed anything else."""
    if output.endswith(token):
        return ProgramResult("passed")
    if output.startswith(guest.MISSING):
        return ProgramResult(
            "error", f"the sandbox lacks the module {one_line(output.removeprefix(guest.MISSING), 100)}"
        )
    if output.startswith(guest.BAD_TESTS):
        reason = one_line(output.removeprefix(guest.BAD_TESTS), 300)
        return ProgramResult("error", f"the tests are not valid Python ({reason})")
    if output.startswith(guest.FAILED):
        return ProgramResult("failed", one_line(output.removeprefix(guest.FAILED), 300))
    return ProgramResult("failed", "the program ended before its tests did")
