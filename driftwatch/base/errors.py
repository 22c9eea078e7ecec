"""The errors that are not bugs, and the exit code of each."""

from collections.abc import Iterable
from enum import IntEnum


class Exit(IntEnum):
    OK = 0
    FINDING = 1
    BAD_INPUT = 2
    UNAVAILABLE = 3
    BUG = 4


_PRECEDENCE = (Exit.BUG, Exit.BAD_INPUT, Exit.UNAVAILABLE, Exit.FINDING)


def worst_exit(codes: Iterable[Exit]) -> Exit:
    """Return the exit code that takes precedence."""
    present = set(codes)
    return next((code for code in _PRECEDENCE if code in present), Exit.OK)


def _without_key(where: str | None) -> str | None:
    """Return the file and line of `FILE:LINE: KEY`. The key can be a private name, such as a slice's."""
    file = (where or "").partition(": ")[0]
    return file if file.rpartition(":")[2].isdigit() else where


class DriftwatchError(Exception):
    """An error for a person to act on. It prints as "where: problem. Fix"."""

    exit = Exit.BUG

    def __init__(self, problem: str, *, where: object = None, fix: str | None = None, place: str | None = None) -> None:
        self.problem = problem
        self.where = None if where is None else str(where)
        self.fix = fix
        self.place = _without_key(place or self.where)
        """The location without any key, for readers who may not see the message. Pass it if `problem` lists several."""
        message = f"{self.where}: {problem}" if self.where else problem
        super().__init__(f"{message.rstrip('.')}. {fix}" if fix else message)


class InputError(DriftwatchError):
    """The call or a file is wrong. Trying again will not help."""

    exit = Exit.BAD_INPUT


class Unavailable(DriftwatchError):
    """Something could not be fetched, measured or delivered. It may work next time."""

    exit = Exit.UNAVAILABLE


class CapReached(Unavailable):
    """A spending cap stopped the work. The cause is our own setting, not an outage."""
