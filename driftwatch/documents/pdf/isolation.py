"""Each file is read in a process of its own.

pdfium is not thread-safe, and native code that crashes, loops or eats memory can be stopped in no other way.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
from pathlib import Path
from typing import TypeVar

import driftwatch
from driftwatch.documents.pdf import worker
from driftwatch.documents.pdf.limits import MAX_MEMORY_BYTES, MAX_STEP_SECONDS, MAX_WAIT_SECONDS
from driftwatch.documents.source_file import SourceUnreadable

T = TypeVar("T")

_WORKERS = threading.BoundedSemaphore(min(4, os.cpu_count() or 1))
_START = f"import sys; sys.path[:0] = sys.argv[2:]; from {worker.__name__} import main; main(sys.argv[1])"


def run_in_worker(task: worker.WorkerTask, arguments: tuple[object, ...], source: str, expected: type[T]) -> T:
    """Return the result of the task, which is of the `expected` type. Raises SourceUnreadable, naming `source`."""
    noun = "picture" if task == "image" else "PDF"
    # -P and absolute paths keep a workspace's own files from being imported.
    paths = [*(path for path in sys.path if Path(path).is_absolute()), str(Path(driftwatch.__file__).parents[1])]
    command = [sys.executable, "-P", "-c", _START, task, *paths]
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    try:
        with _WORKERS:
            done = subprocess.run(
                command, input=pickle.dumps(arguments), capture_output=True, timeout=MAX_WAIT_SECONDS, env=environment
            )
    except subprocess.TimeoutExpired:
        raise SourceUnreadable(f"the {noun} was not read in {MAX_WAIT_SECONDS // 60} minutes", where=source) from None
    except OSError as error:
        raise SourceUnreadable(f"the {noun} reader could not be started ({error.strerror})", where=source) from None
    if done.returncode:
        raise SourceUnreadable(_why_it_ended(done.returncode, done.stderr, noun), where=source)
    answer = pickle.loads(done.stdout)
    if isinstance(answer, expected):
        return answer
    raise SourceUnreadable(str(answer), where=source, fix=answer.fix)


def _why_it_ended(code: int, errors: bytes, noun: str) -> str:
    if -code == getattr(signal, "SIGPROF", None):
        return f"the {noun} is damaged or too complex: a page took more than the limit of {MAX_STEP_SECONDS} s"
    if code < 0 or code == worker.EXIT_OUT_OF_MEMORY:
        return f"the {noun} is damaged, or needs more than the limit of {MAX_MEMORY_BYTES // 2**20:,} MB of memory"
    last = errors.decode(errors="replace").strip().rpartition("\n")[2]
    return f"the {noun} reader failed on this file ({last[:200]})"
