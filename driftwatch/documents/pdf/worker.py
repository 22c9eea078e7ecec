"""Runs in the process that opens one file: it reads pickled arguments, and writes the pickled result or refusal."""

import gc
import os
import pickle
import signal
import sys
from collections.abc import Callable
from typing import Literal

from driftwatch.documents.pdf.limits import MAX_MEMORY_BYTES, MAX_OCR_SECONDS, MAX_STEP_SECONDS, PdfRefused, StepBudget

WorkerTask = Literal["pdf", "image", "crop"]
EXIT_OUT_OF_MEMORY = 12


class EnforcedBudget(StepBudget):
    """A budget under which the operating system ends the process when a step takes too much time or memory."""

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
            _, hard_limit = resource.getrlimit(resource.RLIMIT_DATA)
            resource.setrlimit(
                resource.RLIMIT_DATA, (memory if hard_limit < 0 else min(memory, hard_limit), hard_limit)
            )


def main(task: WorkerTask) -> None:
    # Imported here, so that the parent process never loads pdfium.
    from driftwatch.documents.pdf.build_document import build_from_image, build_from_pdf
    from driftwatch.documents.pdf.crop_image import render_cell

    tasks: dict[str, Callable[..., object]] = {"pdf": build_from_pdf, "image": build_from_image, "crop": render_cell}
    gc.freeze()
    gc.set_threshold(200_000)  # nearly everything made here is needed to the end
    # Whatever a library prints must not mix with the answer.
    with os.fdopen(os.dup(1), "wb") as channel:
        os.dup2(2, 1)
        try:
            answer = tasks[task](*pickle.load(sys.stdin.buffer), EnforcedBudget())
        except PdfRefused as refusal:
            answer = refusal
        except MemoryError:
            os._exit(EXIT_OUT_OF_MEMORY)
        pickle.dump(answer, channel)
    os._exit(0)  # freeing a long document's words one by one would only waste time
