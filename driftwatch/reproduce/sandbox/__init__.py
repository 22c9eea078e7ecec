"""Where model-written code runs: bubblewrap where it works, WebAssembly otherwise, and else nowhere."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from driftwatch.base.errors import InputError, Unavailable
from driftwatch.base.text import suggest
from driftwatch.reproduce.sandbox.backend import Note, Program, ProgramResult, SandboxBackend
from driftwatch.reproduce.subprocess_pool import CORES

__all__ = ["Note", "Program", "ProgramResult", "Sandbox", "open_sandbox"]

VARIABLE = "DRIFTWATCH_SANDBOX"
_CHOICES = {"auto": ("bubblewrap", "wasm"), "bubblewrap": ("bubblewrap",), "wasm": ("wasm",), "none": ()}
_SPELLINGS = {"": "auto", "bwrap": "bubblewrap", "webassembly": "wasm", "wasmtime": "wasm"}

_TESTS = "assert add(2, 3) == 5"
_KNOWN = {
    "a right program": (Program(("def add(a, b):\n    return a + b",), _TESTS, 30), "passed"),
    "a wrong program": (Program(("def add(a, b):\n    return a - b",), _TESTS, 30), "failed"),
    "a program that exits early": (Program(("import os\nos._exit(0)",), _TESTS, 30), "failed"),
}


class _Cores:
    """One program for each core, or one program alone."""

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
    def __init__(self, box: SandboxBackend) -> None:
        self._box, self.name = box, box.name

    def run(self, program: Program) -> ProgramResult:
        """Thread-safe. A program that runs out of time may have been slowed by others, so it is tried again alone."""
        with cores.take(1):
            first = self._box.run(program)
        if first.kind not in ("timeout", "starved"):
            return first
        with cores.take(CORES):
            second = self._box.run(program)
        again = "and again when tried alone" if second.kind == first.kind else "then was tried again alone"
        told = f"{first.detail}, {again}"
        return ProgramResult(
            second.kind, f"{told}: {second.detail}" if second.kind not in ("passed", first.kind) else told
        )

    def prove(self) -> None:
        """Raise `Unavailable` unless programs whose grades are known get them."""
        for description, (program, right) in _KNOWN.items():
            if (outcome := self.run(program)).kind != right:
                graded = "" if outcome.kind == "error" else f"it graded {description} as '{outcome.kind}'"
                raise Unavailable(": ".join(filter(None, (graded, outcome.detail))))


def allowed_backends() -> tuple[str, ...]:
    written = os.environ.get(VARIABLE, "").strip().lower()
    if (choice := _SPELLINGS.get(written, written)) not in _CHOICES:
        raise InputError(f"'{written}' is no sandbox", where=VARIABLE, fix=suggest(written, _CHOICES))
    return _CHOICES[choice]


def open_sandbox(note: Note = lambda text: None, pinned: str | None = None) -> Sandbox:
    """The first sandbox that proves itself, of those that DRIFTWATCH_SANDBOX allows. `note` is told of a long wait.

    The sandboxes can grade one program differently, so under `auto` only the `pinned` one is tried, if there is one.
    """
    allowed, reasons = allowed_backends(), []
    held = pinned if len(allowed) > 1 else None
    for name in (held,) if held else allowed:
        try:
            sandbox = Sandbox(_open_backend(name, note))
            sandbox.prove()
        except Unavailable as error:
            reasons.append(f"{name}: {error}")
        else:
            return sandbox
    if held:
        raise Unavailable(
            f"the pin's sandbox does not work, so model-written code is not run ({reasons[0]})",
            fix=f"Make it work here, or pin again with --reason. To accept another's grades, name it in {VARIABLE}.",
        )
    fix = "Install bubblewrap, or wasmtime and componentize-py." if len(allowed) > 1 else f"Unset {VARIABLE}."
    told = "; ".join(reasons) or f"{VARIABLE} is 'none'"
    raise Unavailable(f"no sandbox works, so model-written code is not run ({told})", fix=fix)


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
