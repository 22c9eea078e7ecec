"""Enforces a program's time limit, which counts computing and sleeping but not waiting for a processor.

The WebAssembly host loads this file by its path, so it imports no driftwatch.
"""

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Literal, NamedTuple

TICK = 0.05

Ending = Literal["timeout", "starved"]


class TimeUsed(NamedTuple):
    cpu: float
    """Seconds of processor time so far."""
    asleep: bool
    """Whether the program is known to be waiting for something other than a processor or the disk."""


def wall_limit(seconds: float) -> float:
    """Return the wall time after which a program that is starved of processor time is given up."""
    return 4 * seconds + 30


class CpuClock:
    """A timer that starts when it is made. Call `ending` once every `TICK`."""

    def __init__(
        self, seconds: float, usage: Callable[[], TimeUsed], now: Callable[[], float] = time.monotonic
    ) -> None:
        self._seconds, self._usage, self._now = seconds, usage, now
        self._start = self._last = now()
        self._cpu_before, self._slept = usage().cpu, 0.0

    def ending(self) -> Ending | None:
        """Return why the program must be stopped now, or None if it may go on."""
        if (passed := (now := self._now()) - self._last) < TICK / 2:
            return None
        self._last, usage = now, self._usage()
        if usage.asleep:  # A late reading says nothing of the time that it missed.
            self._slept += min(passed, 2 * TICK)
        if usage.cpu - self._cpu_before + self._slept >= self._seconds:
            return "timeout"
        return "starved" if now - self._start >= wall_limit(self._seconds) else None


def own_usage(thread: int) -> TimeUsed:
    """Return the time used by this process, which works in `thread`. Only Linux reports whether that sleeps."""
    try:
        return TimeUsed(time.process_time(), _status(Path(f"/proc/self/task/{thread}"))[0] == b"S")
    except OSError:
        return TimeUsed(time.process_time(), False)


def tree_usage(pid: int) -> TimeUsed:
    """Return the time used by a Linux process and its descendants."""
    pids, ticks, asleep = [pid], 0, True
    for member in pids:
        try:
            ticks += sum(map(int, _status(Path(f"/proc/{member}"))[11:15]))
            for thread in Path(f"/proc/{member}/task").iterdir():
                asleep &= _status(thread)[0] in (b"S", b"Z")
                pids += map(int, (thread / "children").read_bytes().split())
        except OSError:  # It has just ended, or this kernel does not say.
            asleep = False
    return TimeUsed(ticks / os.sysconf("SC_CLK_TCK"), asleep)


def _status(folder: Path) -> list[bytes]:
    """Return the fields of proc_pid_stat(5), from the state on."""
    return (folder / "stat").read_bytes().rpartition(b")")[2].split() or [b""]
