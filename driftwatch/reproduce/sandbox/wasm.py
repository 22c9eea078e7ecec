"""Runs code in CPython compiled to WebAssembly, without files, sockets or variables. It needs nothing but pip.

Programs run in worker processes, each in a fresh instance, because only ending a process stops a sleeping one.
"""

import importlib.metadata
import os
import platform
import secrets
import subprocess
import sys
from pathlib import Path

from filelock import FileLock

from driftwatch.base.errors import Unavailable
from driftwatch.base.files import cache_folder, sha256
from driftwatch.base.text import one_line
from driftwatch.reproduce.sandbox import Note, Program, ProgramResult, out_of_time, read_result
from driftwatch.reproduce.subprocess_pool import SubprocessPool, script_command

_HOST = Path(__file__).with_name("wasm_host.py")
_BUILD_SECONDS = 1200


class WebAssembly:
    name = "wasm"

    def __init__(self, note: Note) -> None:
        self._workers = SubprocessPool(script_command(_HOST, "serve", _built(note)))

    def run(self, program: Program) -> ProgramResult:
        token = secrets.token_hex(16)
        answer = self._workers.ask(program.parts, program.tests, token, program.seconds, program.memory_mb)
        if "output" in answer:
            return read_result(answer["output"], token)
        if "timeout" in answer:
            return out_of_time(answer["timeout"], program.seconds)
        return ProgramResult("error", "the sandbox's process ended")


def _built(note: Note) -> Path:
    """Return the path of the compiled component, and build it on first use. Its name hashes all that it depends on."""
    try:
        tools = [importlib.metadata.version(name) for name in ("wasmtime", "componentize-py")]
    except importlib.metadata.PackageNotFoundError as error:
        raise Unavailable(f"the package {error.name} is not installed") from None
    sources = b"".join(path.read_bytes() for path in (_HOST.with_name("guest.py"), _HOST))
    key = sha256(sources + " ".join([*tools, sys.platform, platform.machine()]).encode())[:16]
    path = cache_folder().absolute() / "sandbox" / f"python-{key}.cwasm"
    # A copy that was damaged, or compiled for another processor, does not load and is built again.
    if _loads(path):
        return path
    note("Building the WebAssembly sandbox. This is done once, and takes about half a minute.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with FileLock(path.parent / "build.lock"):
            if not _loads(path) and (reason := _failure("build", path)):
                raise Unavailable(f"it could not be built ({reason})")
    except OSError as error:
        raise Unavailable(f"{path.parent} cannot be written ({error.strerror}); set DRIFTWATCH_CACHE") from None
    return path


def _loads(path: Path) -> bool:
    return os.access(path, os.R_OK) and not _failure("load", path)


def _failure(action: str, path: Path) -> str | None:
    try:
        command = script_command(_HOST, action, path)
        done = subprocess.run(command, capture_output=True, timeout=_BUILD_SECONDS, check=False)
    except subprocess.TimeoutExpired:
        return f"it took more than {_BUILD_SECONDS} s"
    last_line = os.fsdecode(done.stderr).strip().rpartition("\n")[2]
    return (one_line(last_line, 200) or f"exit {done.returncode}") if done.returncode else None
