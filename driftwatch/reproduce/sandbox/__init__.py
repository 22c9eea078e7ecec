"""Runs model-written code in bubblewrap if that works, or else in WebAssembly. It never runs outside a sandbox."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal, Protocol

from driftwatch.base.errors import InputError, Unavailable
from driftwatch.base.text import one_line, suggest
from driftwatch.reproduce.sandbox import guest
from driftwatch.reproduce.sandbox.cpu_clock import Ending, wall_limit
from driftwatch.reproduce.subprocess_pool import CORES

Note = Callable[[str], None]

VARIABLE = "DRIFTWATCH_SANDBOX"
_CHOICES = {"auto": ("bubblewrap", "wasm"), "bubblewrap": ("bubblewrap",), "wasm": ("wasm",), "none": ()}
_ALIASES = {"": "auto", "bwrap": "bubblewrap", "webassembly": "wasm", "wasmtime": "wasm"}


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


def out_of_time(ending: Ending, seconds: float) -> ProgramResult:
    if ending == "timeout":
        return ProgramResult("timeout", f"timed out after {seconds:g} s")
    return ProgramResult("starved", f"got less than its {seconds:g} s of processor time in {wall_limit(seconds):g} s")


def read_result(output: str, token: str) -> ProgramResult:
    """Interpret the guest's output. Only the token proves a pass: the program may have printed anything else."""
    if output.endswith(token):
        return ProgramResult("passed")
    if output.startswith(guest.MISSING):
        module = one_line(output.removeprefix(guest.MISSING), 100)
        return ProgramResult("error", f"the sandbox lacks the module {module}")
    if output.startswith(guest.BAD_TESTS):
        reason = one_line(output.removeprefix(guest.BAD_TESTS), 300)
        return ProgramResult("error", f"the tests are not valid Python ({reason})")
    if output.startswith(guest.FAILED):
        return ProgramResult("failed", one_line(output.removeprefix(guest.FAILED), 300))
    return ProgramResult("failed", "the program ended before its tests did")


_TESTS = "assert add(2, 3) == 5"
_SELF_TESTS = {
    "a right program": (Program(("def add(a, b):\n    return a + b",), _TESTS, 30), "passed"),
    "a wrong program": (Program(("def add(a, b):\n    return a - b",), _TESTS, 30), "failed"),
    "a program that exits early": (Program(("import os\nos._exit(0)",), _TESTS, 30), "failed"),
}


class _Cores:
    """A limit of one program for each core. A program can also take all the cores, to run alone."""

    def __init__(self) -> None:
        self._free = threading.Semaphore(CORES)
        self._queue = threading.Lock()

    @contextmanager
    def take(self, number: int) -> Iterator[None]:
        with self._queue:
            for _ in range(number):
                self._free.acquire()
        try:
            yield
        finally:
            self._free.release(number)


cores = _Cores()


class Sandbox:
    def __init__(self, backend: SandboxBackend) -> None:
        self._backend, self.name = backend, backend.name

    def run(self, program: Program) -> ProgramResult:
        """Run the program; thread-safe. After a timeout it is tried again alone, as others may have slowed it."""
        with cores.take(1):
            first = self._backend.run(program)
        if first.kind not in ("timeout", "starved"):
            return first
        with cores.take(CORES):
            second = self._backend.run(program)
        again = "and again when tried alone" if second.kind == first.kind else "then was tried again alone"
        detail = f"{first.detail}, {again}"
        if second.kind not in ("passed", first.kind):
            detail += f": {second.detail}"
        return ProgramResult(second.kind, detail)

    def self_test(self) -> None:
        """Run a few programs whose grades are known, and raise `Unavailable` if one is graded wrongly."""
        for description, (program, expected) in _SELF_TESTS.items():
            if (result := self.run(program)).kind != expected:
                graded = "" if result.kind == "error" else f"it graded {description} as '{result.kind}'"
                raise Unavailable(": ".join(filter(None, (graded, result.detail))))


def allowed_backends() -> tuple[str, ...]:
    written = os.environ.get(VARIABLE, "").strip().lower()
    if (choice := _ALIASES.get(written, written)) not in _CHOICES:
        raise InputError(f"'{written}' is not a sandbox", where=VARIABLE, fix=suggest(written, _CHOICES))
    return _CHOICES[choice]


def open_sandbox(note: Note = lambda text: None, pinned: str | None = None) -> Sandbox:
    """Return the first sandbox that DRIFTWATCH_SANDBOX allows and that passes its self-test. `note` reports a wait.

    The sandboxes can grade one program differently, so under `auto` only the `pinned` one is tried, if there is one.
    """
    allowed, reasons = allowed_backends(), []
    required = pinned if len(allowed) > 1 else None
    for name in (required,) if required else allowed:
        try:
            sandbox = Sandbox(_open_backend(name, note))
            sandbox.self_test()
            return sandbox
        except Unavailable as error:
            reasons.append(f"{name}: {error}")
    if required:
        fix = f"Make it work here, or pin again with --reason. To accept another's grades, name it in {VARIABLE}."
        raise Unavailable(f"the pin's sandbox does not work, so model-written code is not run ({reasons[0]})", fix=fix)
    fix = "Install bubblewrap, or wasmtime and componentize-py." if len(allowed) > 1 else f"Unset {VARIABLE}."
    detail = "; ".join(reasons) or f"{VARIABLE} is 'none'"
    raise Unavailable(f"no sandbox works, so model-written code is not run ({detail})", fix=fix)


_web_assembly: list[SandboxBackend] = []
_opening = threading.Lock()


def _open_backend(name: str, note: Note) -> SandboxBackend:
    if name == "bubblewrap":
        from driftwatch.reproduce.sandbox.bubblewrap import Bubblewrap

        return Bubblewrap()
    from driftwatch.reproduce.sandbox.wasm import WebAssembly

    with _opening:  # All runs share its worker processes.
        if not _web_assembly:
            _web_assembly.append(WebAssembly(note))
        return _web_assembly[0]
