"""The process that opens one file: pickled arguments in, and the pickled answer or the reason for refusing out."""

import gc
import os
import pickle
import signal
import sys
from collections.abc import Callable

from driftwatch.documents.pdf.build_document import StepTimer, read_document, read_picture
from driftwatch.documents.pdf.crop_image import render_cell
from driftwatch.documents.pdf.limits import MAX_MEMORY_BYTES, MAX_OCR_SECONDS, MAX_STEP_SECONDS, PdfRefused

_JOBS: dict[str, Callable[..., object]] = {"pdf": read_document, "image": read_picture, "crop": render_cell}


class EnforcedBudget(StepTimer):
    """The operating system ends the process when a step overruns."""

    def step(self) -> None:
        _allow(MAX_STEP_SECONDS, MAX_MEMORY_BYTES)

    def ocr_step(self) -> None:
        _allow(MAX_OCR_SECONDS, 8 * MAX_MEMORY_BYTES)


def _allow(seconds: int, memory: int) -> None:
    if sys.platform != "win32":
        import resource

        signal.setitimer(signal.ITIMER_PROF, seconds)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if sys.platform == "linux":
            _, most = resource.getrlimit(resource.RLIMIT_DATA)
            resource.setrlimit(resource.RLIMIT_DATA, (memory if most < 0 else min(memory, most), most))


def main(kind: str) -> None:
    gc.freeze()
    gc.set_threshold(200_000)  # nearly everything made here is needed to the end
    # Whatever a library prints must not mix with the answer.
    with os.fdopen(os.dup(1), "wb") as channel:
        os.dup2(2, 1)
        try:
            answer = _JOBS[kind](*pickle.load(sys.stdin.buffer), EnforcedBudget())
        except PdfRefused as refusal:
            answer = str(refusal)
        pickle.dump(answer, channel)
    os._exit(0)  # freeing a long document's words one by one would only waste time
