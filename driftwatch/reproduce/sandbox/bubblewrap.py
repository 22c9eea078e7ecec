"""Runs this machine's Python in Linux namespaces, with no network and no files but the interpreter's own."""

import errno
import importlib.util
import marshal
import math
import os
import platform
import secrets
import selectors
import shutil
import struct
import subprocess
import sys
import sysconfig
import time
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from driftwatch.base.errors import Unavailable
from driftwatch.base.files import MB
from driftwatch.base.text import one_line
from driftwatch.reproduce.sandbox import Program, ProgramResult, guest, out_of_time, read_result
from driftwatch.reproduce.sandbox.cpu_clock import TICK, CpuClock, Ending, tree_usage

_SYSTEM_LIBRARIES = ("/usr/lib", "/usr/lib64", "/lib", "/lib64")
_ISOLATION = "--unshare-all --unshare-user --uid 65534 --gid 65534 --cap-drop ALL --die-with-parent --new-session"
_ENVIRONMENT = {"PYTHONPATH": "/packages", "PYTHONHASHSEED": "0", "PYTHONUTF8": "1", "OPENBLAS_NUM_THREADS": "1"}
STARTED = b"started\n"
START_SECONDS = 30
_MAX_OUTPUT = 4096
_LIST_LIBRARIES = """
import sys
for name in sys.stdlib_module_names & {*sys.argv[1:]}:
    try: __import__(name)
    except Exception: pass
print(open("/proc/self/maps").read())
"""


def own_python() -> Path:
    return Path(getattr(sys, "_base_executable", sys.executable)).resolve()


class Launcher:
    """A starter of one Python script in new sandboxes. `options` are bubblewrap's, and must mount that Python."""

    def __init__(
        self, python: Path, script: Path, options: Iterable[str], *, forks: bool = False, user: int | None = None
    ) -> None:
        if not (bwrap := shutil.which("bwrap")):
            raise Unavailable("it is not installed")
        self.filter, self._user = _call_filter(forks=forks), user
        self._start = [bwrap, *_ISOLATION.split(), "--hostname", "sandbox", *_scratch_mounts(bwrap)]
        self._start += [*system_folders(_SYSTEM_LIBRARIES), *options]
        self._start += ["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/tmp"]
        self._python = [str(python), "-S", "-P", "-B", "-c", script.read_text(encoding="utf-8")]

    def spawn(self) -> "subprocess.Popen[bytes]":
        rules, writer = os.pipe()
        try:
            with os.fdopen(writer, "wb") as stream:
                stream.write(self.filter or b"")
            return subprocess.Popen(
                [*self._start, *(("--seccomp", str(rules)) if self.filter else ()), *self._python],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                bufsize=0,
                env=_ENVIRONMENT,
                pass_fds=(rules,) if self.filter else (),
                start_new_session=True,  # Ctrl-C must not reach it, or a right program would be graded as failed.
                user=self._user,
                group=self._user,
                extra_groups=None if self._user is None else (),
                cwd="/",
            )
        finally:
            os.close(rules)


class Bubblewrap:
    name = "bubblewrap"

    def __init__(self) -> None:
        self._launcher = Launcher(own_python(), Path(guest.__file__), own_python_mounts())

    def run(self, program: Program) -> ProgramResult:
        limits = {"RLIMIT_AS": program.memory_mb * MB, "RLIMIT_CPU": math.ceil(program.seconds) + 5}
        limits |= {"RLIMIT_FSIZE": 16 * MB, "RLIMIT_NOFILE": 64, "RLIMIT_CORE": 0}
        limits |= {} if self._launcher.filter else {"RLIMIT_NPROC": 16}
        job, token = marshal.dumps((list(program.parts), program.tests, limits)), secrets.token_hex(16)
        try:
            with self._launcher.spawn() as process:
                try:
                    sent = b"%16d%s%s" % (len(job), job, token.encode())
                    output, ending = communicate(process, sent, program.seconds, _MAX_OUTPUT)
                finally:
                    process.kill()
        except OSError as error:
            return ProgramResult("error", f"the sandbox did not start ({error.strerror})")
        if ending:
            return out_of_time(ending, program.seconds)
        before, started, after = (part.decode(errors="replace") for part in output.partition(STARTED))
        if not started:
            return ProgramResult("error", f"the sandbox did not start ({one_line(before, 200) or 'it output nothing'})")
        return read_result(after, token)


def communicate(
    process: "subprocess.Popen[bytes]", job: bytes, seconds: float, keep: int, *, keep_open: bool = False
) -> tuple[bytes, Ending | None]:
    """Send the job, and read until the output ends or time runs out. The clock starts when the program does.

    Of a long output, the first and the last `keep` bytes are returned.
    """
    assert process.stdin
    assert process.stdout
    os.set_blocking(process.stdin.fileno(), False)
    unsent, output, deadline, clock = memoryview(job), b"", time.monotonic() + START_SECONDS, None
    with selectors.DefaultSelector() as selector:
        selector.register(process.stdin, selectors.EVENT_WRITE)
        selector.register(process.stdout, selectors.EVENT_READ)
        while clock or time.monotonic() < deadline:
            for key, _ in selector.select(TICK):
                if key.fileobj is process.stdin:
                    if not (unsent := _send(key.fd, unsent)):
                        selector.unregister(process.stdin)
                        if not keep_open:
                            process.stdin.close()
                elif chunk := os.read(key.fd, 64 * 1024):
                    output = output[:keep] + (output[keep:] + chunk)[-keep:]
                else:
                    return output, None
            if clock is None and STARTED in output:
                clock = CpuClock(seconds, lambda: tree_usage(process.pid))
            if clock and (ending := clock.ending()):
                return output, ending
    return output, None


def _send(descriptor: int, unsent: memoryview) -> memoryview:
    try:
        return unsent[os.write(descriptor, unsent) :]
    except BrokenPipeError:
        return unsent[:0]  # It did not start, and its output says why.


def _scratch_mounts(bwrap: str) -> list[str]:
    """Return the options for /dev and /tmp. An old bubblewrap cannot limit the size of /tmp, which stays read-only."""
    can_bound = "--size" in _output_of([bwrap, "--help"])
    return ["--dev", "/dev", *(("--size", str(16 * MB), "--tmpfs") if can_bound else ("--dir",)), "/tmp"]


def system_folders(names: Iterable[str]) -> list[str]:
    mounts = []
    for folder in map(Path, names):
        if folder.is_dir():
            mounts += ["--symlink", str(folder.readlink())] if folder.is_symlink() else ["--ro-bind", str(folder)]
            mounts.append(str(folder))
    return mounts


def own_python_mounts() -> list[str]:
    """Return the options that mount this Python. Never a whole prefix: it may hold the home folder or the workspace."""
    python, mounts = own_python(), []
    paths = sysconfig.get_paths(vars={"base": sys.base_prefix, "platbase": sys.base_exec_prefix})
    standard = sorted({Path(paths[name]).resolve() for name in ("stdlib", "platstdlib")})
    libraries = _private_libraries(python, standard)
    if libraries:  # The interpreter may know their folder only by a link that is not mounted.
        mounts += ["--setenv", "LD_LIBRARY_PATH", ":".join(sorted({str(path.parent) for path in libraries}))]
    for path in (python, *standard, *libraries, Path("/etc/ld.so.cache")):
        if not any(map(path.is_relative_to, _SYSTEM_LIBRARIES)):
            mounts += ["--ro-bind-try", str(path), str(path)]
    for installed in (folder / "site-packages" for folder in standard):
        if installed.is_dir() and not installed.is_symlink():
            mounts += ["--tmpfs", str(installed), "--remount-ro", str(installed)]
    # Test sets and models import numpy often enough that it should not count as a missing module.
    if (numpy := importlib.util.find_spec("numpy")) and numpy.origin:
        for name in ("numpy", "numpy.libs"):
            mounts += ["--ro-bind-try", str(Path(numpy.origin).parents[1] / name), f"/packages/{name}"]
    return mounts


def _private_libraries(python: Path, standard: list[Path]) -> list[Path]:
    """Return the shared libraries that a Python from conda, pyenv or uv ships with, under each of their names."""
    if sys.base_prefix == "/usr":
        return []
    extensions = [path.name.partition(".")[0] for folder in standard for path in folder.glob("lib-dynload/*.so")]
    maps = _output_of([str(python), "-I", "-S", "-c", _LIST_LIBRARIES, *extensions])
    loaded = {Path(line[line.index("/") :]) for line in maps.splitlines() if "/" in line and ".so" in line}
    mounted = [*map(Path, _SYSTEM_LIBRARIES), *standard]
    private = {path for path in loaded if not any(path.is_relative_to(folder) for folder in mounted)}
    beside = (path for folder in {path.parent for path in private} for path in folder.glob("*.so*"))
    return sorted(path for path in beside if path.resolve() in private)


def _output_of(command: list[str]) -> str:
    try:
        done = subprocess.run(command, capture_output=True, timeout=START_SECONDS, env={}, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Unavailable(f"{command[0]} does not run ({type(error).__name__})") from None
    return os.fsdecode(done.stdout)


class _Syscalls(NamedTuple):
    architecture: int
    clone: int
    forks: tuple[int, ...]
    denied: tuple[int, ...]
    """unshare, ptrace, process_vm_readv, shmget, msgget, and the three key calls."""


_MACHINES = {
    "x86_64": _Syscalls(0xC000003E, 56, (57, 58), (272, 101, 310, 29, 68, 248, 249, 250)),
    "aarch64": _Syscalls(0xC00000B7, 220, (), (97, 117, 270, 194, 186, 217, 218, 219)),
}
_IO_URING_SETUP, _CLONE3, _X32_CALLS, _CLONE_THREAD = 425, 435, 0x40000000, 0x10000
_CLONE_NEWUSER = 0x10000000
_LOAD, _IF_EQUAL, _IF_AT_LEAST, _IF_BITS, _RETURN = 0x20, 0x15, 0x35, 0x45, 0x06
_NUMBER, _ARCHITECTURE, _FIRST_ARGUMENT = 0, 4, 16
_ALLOW, _ERRNO = 0x7FFF0000, 0x00050000


def _call_filter(*, forks: bool) -> bytes | None:
    """Build a seccomp filter, as classic BPF, that keeps a program to one process, or a shell to its own namespaces.

    A limit on processes does not apply to root, and each further process would have its own limit on memory.
    Return None on a processor whose call numbers are not listed here.
    """
    if (calls := _MACHINES.get(platform.machine())) is None:
        return None
    deny, allow = (_RETURN, 0, 0, _ERRNO | errno.EPERM), (_RETURN, 0, 0, _ALLOW)
    # Each test holds how many instructions to skip when it is true, and when it is false.
    program = [(_LOAD, 0, 0, _ARCHITECTURE), (_IF_EQUAL, 1, 0, calls.architecture), deny]
    program += [(_LOAD, 0, 0, _NUMBER), (_IF_AT_LEAST, 0, 1, _X32_CALLS), deny]
    for number in (*(() if forks else calls.forks), *calls.denied, _IO_URING_SETUP):
        program += [(_IF_EQUAL, 0, 1, number), deny]
    # A filter cannot read the flags of clone3. Told that it does not exist, the C library falls back to clone.
    program += [(_IF_EQUAL, 0, 1, _CLONE3), (_RETURN, 0, 0, _ERRNO | errno.ENOSYS)]
    program += [(_IF_EQUAL, 1, 0, calls.clone), allow]
    flags = (_IF_BITS, 0, 1, _CLONE_NEWUSER) if forks else (_IF_BITS, 1, 0, _CLONE_THREAD)
    program += [(_LOAD, 0, 0, _FIRST_ARGUMENT), flags, deny, allow]
    return b"".join(struct.pack("=HBBI", *instruction) for instruction in program)
