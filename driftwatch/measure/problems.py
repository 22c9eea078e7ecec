"""Turns an error into a `Problem` of one clause, source or channel, so that the rest of a job goes on."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from driftwatch.base.errors import CapReached, DriftwatchError, Exit
from driftwatch.base.secrets import redact
from driftwatch.verdict.result import Problem


def problem_from(error: Exception) -> Problem:
    if isinstance(error, DriftwatchError):
        place = error.place and redact(error.place)
        return Problem(message=redact(str(error)), exit=error.exit, capped=isinstance(error, CapReached), place=place)
    trace = "".join(traceback.format_exception(error))
    return Problem(message=redact(f"this is a bug in driftwatch:\n{trace}"), exit=Exit.BUG)


@contextmanager
def catch_into(problems: list[Problem]) -> Iterator[None]:
    """Catch any error in the block, even a bug, and append it to `problems`."""
    try:
        yield
    except Exception as error:
        problems.append(problem_from(error))
