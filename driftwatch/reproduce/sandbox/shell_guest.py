"""Runs inside bubblewrap: unpacks the files, runs the model's commands, and returns their output and the files."""

import contextlib
import io
import marshal
import os
import resource
import select
import shutil
import signal
import subprocess
import sys
import tarfile
import warnings
from pathlib import Path

FOLDER, SCRIPT, OUTPUT = Path("/tmp/work"), Path("/tmp/commands"), Path("/tmp/output")
_END_BYTES = 8192
_POLL_SECONDS = 0.02


def _run(commands: bytes, seconds: float, limits: dict[str, int]) -> bytes:
    def confine() -> None:
        for name, limit in limits.items():
            kind = getattr(resource, name)
            allowed = resource.getrlimit(kind)[1]
            resource.setrlimit(kind, (limit if allowed == resource.RLIM_INFINITY else min(limit, allowed),) * 2)

    SCRIPT.write_bytes(commands)
    with OUTPUT.open("w+b") as output:
        process = subprocess.Popen(
            [shutil.which("bash") or "sh", SCRIPT],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            preexec_fn=confine,
            start_new_session=True,
        )
        # The host keeps the time, and closes this process's input when it is up.
        while process.poll() is None and not select.select([sys.stdin], [], [], _POLL_SECONDS)[0]:
            pass
        code = process.poll()
        ending = f"[stopped after {seconds:g} s]" if code is None else f"[exit code {code}]"
        with contextlib.suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
        size = output.seek(0, os.SEEK_END)
        start = os.pread(output.fileno(), _END_BYTES, 0)
        end = os.pread(output.fileno(), _END_BYTES, max(_END_BYTES, size - _END_BYTES))
    return b"\n".join(filter(None, ((start + end).rstrip(), ending.encode())))


def _packed(max_bytes: int) -> bytes:
    """Return the folder as an archive, or nothing if it is too large or cannot be read."""
    packed, size = io.BytesIO(), 0

    def count_size(entry: tarfile.TarInfo) -> tarfile.TarInfo:
        nonlocal size
        if (size := size + entry.size + tarfile.BLOCKSIZE) > max_bytes:
            raise OverflowError
        return entry

    try:
        with tarfile.open(fileobj=packed, mode="w") as archive:
            archive.add(FOLDER, ".", filter=count_size)
    except (OSError, OverflowError, RecursionError):
        return b""
    return packed.getvalue()


def _serve_one() -> None:
    commands, files, seconds, limits, max_bytes = marshal.load(sys.stdin.buffer)
    os.write(1, b"started\n")
    FOLDER.mkdir()
    os.chdir(FOLDER)
    warnings.simplefilter("ignore")
    with contextlib.suppress(OSError, tarfile.TarError), tarfile.open(fileobj=io.BytesIO(files)) as archive:
        archive.extractall()
    output = _run(commands, seconds, limits)
    sys.stdout.buffer.write(b"%16d%s%s" % (len(output), output, _packed(max_bytes)))


if __name__ == "__main__":
    _serve_one()
