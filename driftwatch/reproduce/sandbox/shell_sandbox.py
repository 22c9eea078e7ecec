"""Runs shell commands in bubblewrap. Each call gets a new sandbox; files persist in an archive that only it opens."""

import io
import marshal
import math
import os
import stat
import subprocess
import tarfile
from collections.abc import Mapping
from pathlib import Path

from driftwatch.base.errors import Unavailable
from driftwatch.base.files import MB
from driftwatch.base.text import one_line
from driftwatch.reproduce.endpoints.client import CallFailed
from driftwatch.reproduce.sandbox import allowed_backends, bubblewrap, cores, out_of_time
from driftwatch.reproduce.sandbox.bubblewrap import START_SECONDS, STARTED, Launcher, communicate

MAX_FILES_BYTES = 4 * MB

_NOBODY = 65534
_SYSTEM_PYTHON = Path("/usr/bin/python3")
_PROGRAMS = ("/usr/bin", "/bin", "/etc/alternatives")
_LIMITS = {"RLIMIT_AS": 512 * MB, "RLIMIT_NPROC": 16, "RLIMIT_FSIZE": 8 * MB, "RLIMIT_NOFILE": 64, "RLIMIT_CORE": 0}


def pack_files(files: Mapping[str, str]) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, text in files.items():
            entry, data = tarfile.TarInfo(name), text.encode(errors="replace")
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return packed.getvalue()


class ShellSandbox:
    def __init__(self) -> None:
        """Run a test command, and raise `Unavailable` unless it gives the right output."""
        try:
            if "bubblewrap" not in allowed_backends():
                raise Unavailable("DRIFTWATCH_SANDBOX rules it out")
            self._launcher = _launcher()
            output, _ = self.run("cat known | python -c 'print(int(input()) + 1)'", pack_files({"known": "41"}), 30)
            if not output.startswith("42\n"):
                raise Unavailable(one_line(output, 200))
        except (Unavailable, CallFailed) as error:
            fix = "Install bubblewrap, on Linux. As root, also have a Python 3.11 or later that any user can run."
            raise Unavailable(f"the shell scaffold needs bubblewrap, which does not work ({error})", fix=fix) from None

    def run(self, commands: str, files: bytes, seconds: float) -> tuple[str, bytes]:
        """Return the commands' output and the files after them. Raises CallFailed if the machine is at fault."""
        limits = _LIMITS | {"RLIMIT_CPU": math.ceil(seconds) + 5}
        job = marshal.dumps((commands.encode(errors="replace"), files, seconds, limits, MAX_FILES_BYTES))
        try:
            with cores.take(1), self._launcher.spawn() as process:
                try:
                    raw_output, ending = communicate(process, job, seconds, 2 * MAX_FILES_BYTES, keep_open=True)
                    if ending == "starved":
                        raise CallFailed("sandbox", f"the shell {out_of_time(ending, seconds).detail}")
                    if ending:  # Closing the guest's input makes it stop the commands.
                        raw_output += process.communicate(timeout=START_SECONDS)[0]
                except subprocess.TimeoutExpired:
                    raw_output = STARTED
                finally:
                    process.kill()
        except OSError as error:
            raw_output = str(error.strerror).encode()
        _, started, rest = raw_output.partition(STARTED)
        if not started:
            raise CallFailed("sandbox", f"the sandbox did not start ({raw_output[:200].decode(errors='replace')})")
        if not rest[:16].strip().isdigit():
            return "[the shell was ended, and the files are as before]", files
        end = 16 + int(rest[:16])
        output, kept = rest[16:end].decode(errors="replace"), rest[end:]
        return (output, kept) if kept else (f"{output}\n[the files are too large to keep, and are as before]", files)


def _launcher() -> Launcher:
    """Return the launcher. Process limits skip root, so root's shell runs as nobody, maybe on the system's Python."""
    if not hasattr(os, "geteuid"):
        raise Unavailable("this is not Linux")
    is_root, python = os.geteuid() == 0, bubblewrap.own_python()
    if is_root and not all(folder.stat().st_mode & stat.S_IXOTH for folder in python.parents):
        python, mounts = _SYSTEM_PYTHON.resolve(), []
    else:
        mounts = bubblewrap.own_python_mounts()
    links = [word for name in ("python", "python3") for word in ("--symlink", str(python), f"/tools/{name}")]
    variables = ["--setenv", "PATH", "/tools:/usr/bin:/bin", "--setenv", "HOME", "/tmp"]
    options = [*bubblewrap.system_folders(_PROGRAMS), *mounts, *links, *variables]
    script = Path(__file__).with_name("shell_guest.py")
    return Launcher(python, script, options, forks=True, user=_NOBODY if is_root else None)
