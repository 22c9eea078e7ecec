"""What goes into a sandbox, and what comes out."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Protocol

from driftwatch.base.text import one_line
from driftwatch.reproduce.sandbox import guest

Note = Callable[[str], None]


@dataclass(frozen=True)
class Program:
    parts: tuple[str, ...]
    """Source texts, run in order in one module."""
    tests: str
    seconds: float = 5.0
    memory_mb: int = 1024


@dataclass(frozen=True)
class Outcome:
    kind: Literal["passed", "failed", "timeout", "error"]
    """`error` is the fault of the sandbox or the tests, and says nothing of the program."""
    detail: str | None = None


class Box(Protocol):
    name: str

    def run(self, program: Program) -> Outcome: ...


def new_token() -> str:
    return secrets.token_hex(16)


def timed_out(program: Program) -> Outcome:
    return Outcome("timeout", f"timed out after {program.seconds:g} s")


def read_outcome(said: str, token: str) -> Outcome:
    """Only the token proves a pass. All else that comes out of a sandbox may be the program's own words."""
    if said.endswith(token):
        return Outcome("passed")
    if said.startswith(guest.MISSING):
        return Outcome("error", f"the sandbox lacks the module {one_line(said.removeprefix(guest.MISSING), 100)}")
    if said.startswith(guest.BAD_TESTS):
        return Outcome("error", f"the tests are not valid Python ({one_line(said.removeprefix(guest.BAD_TESTS), 300)})")
    if said.startswith(guest.FAILED):
        return Outcome("failed", one_line(said.removeprefix(guest.FAILED), 300))
    return Outcome("failed", "the program ended before its tests did")
