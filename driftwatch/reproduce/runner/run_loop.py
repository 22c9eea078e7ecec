"""Runs every attempt that a tally still lacks: workers call the model, graders grade, and a writer saves."""

import queue
import random
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial

from driftwatch.base.clock import Clock
from driftwatch.base.spill import Kept, Spill
from driftwatch.reproduce.grading import AttemptOutput
from driftwatch.reproduce.items import Item
from driftwatch.reproduce.plan import Plan
from driftwatch.reproduce.records import Failure, Key
from driftwatch.reproduce.runner.attempts import AttemptRunner
from driftwatch.reproduce.runner.batch_writer import BatchWriter, Save
from driftwatch.reproduce.runner.budgets import Budget
from driftwatch.reproduce.runner.calls import Caller, JudgeCaller, SharedEndpoint
from driftwatch.reproduce.runner.health import Health
from driftwatch.reproduce.runner.stored_replies import StoredReplies
from driftwatch.reproduce.runner.worker_pool import WorkerPool
from driftwatch.reproduce.scaffolds import Scaffold
from driftwatch.reproduce.scorers import Scorer
from driftwatch.reproduce.subprocess_pool import CORES
from driftwatch.reproduce.tally import GradedAttempt, Tally

_POLL = 0.1
GRACE_SECONDS = 2
"""How long Ctrl-C waits for replies in flight, which are already paid for."""
_MAX_UNGRADED = 500
_LARGE_REPLY, _LARGE_AT_ONCE = 128 * 1024, 4
_MAX_LAST_STRETCH = 500


@dataclass(frozen=True)
class RunSetup:
    plan: Plan
    items: Sequence[Item]
    """The plan's items, in the order of the tally's columns."""
    scorer: Scorer
    clock: Clock
    stopping: threading.Event
    model: SharedEndpoint | None = None
    judges: Mapping[str, SharedEndpoint] = field(default_factory=dict)
    budgets: Sequence[Budget] = ()
    scaffold: Scaffold | None = None
    """A scaffold that has been started. None when only stored replies are graded."""

    @property
    def endpoints(self) -> list[SharedEndpoint]:
        return [shared for shared in (self.model, *self.judges.values()) if shared]


class Runner:
    def __init__(self, setup: RunSetup, tally: Tally, stored: StoredReplies, save: Save) -> None:
        self._setup, self._tally = setup, tally
        slots = {shared.client.name: shared.limiter.slots for shared in setup.endpoints if not shared.client.free}
        self._pending = tally.pending()
        self._awaiting_selection = list(tally.awaiting_selection())
        size = max(1, min(sum(slots.values()), len(self._pending) + len(self._awaiting_selection)))
        self._pool = WorkerPool(size)
        self._writer = BatchWriter(tally.metering(save), self._pool)
        model = self._caller(Caller, setup.model, stored.answered, 0) if setup.model else None
        judges = {name: self._caller(JudgeCaller, shared, False, size) for name, shared in setup.judges.items()}
        self._healths = [caller.health for caller in (model, *judges.values()) if caller]
        self._attempts = AttemptRunner(
            setup.plan, setup.scaffold or setup.plan.scaffold, setup.scorer, stored, model, judges
        )
        self._queue_lock = threading.Lock()
        self._taken = 0
        self._ungraded: queue.Queue[Callable[[], bool] | None] = queue.Queue(_MAX_UNGRADED)
        self._spill, self._large_slots = Spill(_LARGE_REPLY), threading.Semaphore(_LARGE_AT_ONCE)
        self._graders: list[threading.Thread] = []
        self._abandoned = False
        self._advance: Callable[[int], None] = lambda steps: None

    def _caller(self, kind: type[Caller], shared: SharedEndpoint, answered: bool, leeway: int) -> Caller:
        last_stretch = len(self._pending) - min(len(self._pending) // 10, _MAX_LAST_STRETCH)
        health = Health(
            answered=answered,
            was_dead=shared.was_dead,
            nearly_done=lambda: self._taken >= last_stretch,
            leeway=leeway,
        )
        return kind(shared, health, self._pool, self._writer, self._setup.budgets, self._setup.clock)

    def run(self, advance: Callable[[int], None]) -> Failure | None:
        """Run the attempts, and return the failure that stopped them early, if any.

        Every reply that has arrived is saved, also on Ctrl-C.
        """
        self._advance = advance
        try:
            self._start_graders()
            self._pool.start(self._step)
            wait_until(self._pool.wait, self._setup.stopping)
            for _ in self._graders:
                self._ungraded.put(None)
            for grader in self._graders:
                wait_until(partial(_has_ended, grader), self._setup.stopping)
        except BaseException:
            self._abandoned = True
            self._pool.stop()
            self._pool.wait(GRACE_SECONDS)
            raise
        finally:
            self._writer.close()
        if self._pool.error:
            raise self._pool.error
        if self._pool.failure and self._pool.failure.kind == "grader":
            self._tally.mark_unfinished_as_grader_errors()
        return self._pool.failure

    def _step(self) -> bool:
        """Do one worker's next piece of work: an attempt, or a `best_of` selection. Return False if none is left."""
        with self._queue_lock:
            samples = self._awaiting_selection.pop() if self._awaiting_selection else None
            position = None if samples else self._next_position()
        if samples:
            self._choose(samples)
            return True
        if position is None:
            return False
        key, column = self._tally.locate(position)
        item = self._setup.items[column]
        output = self._attempts.ask_model(item, key)
        if isinstance(output, GradedAttempt):
            return self._record(output)
        size = sum(answer.size for answer in output.answers)
        grade = partial(self._grade_output, item, key, self._spill.keep(output, size), is_large=size > _LARGE_REPLY)
        del output
        if not self._graders:
            return grade()
        self._ungraded.put(grade)
        return True

    def _grade_output(self, item: Item, key: Key, output: Kept[AttemptOutput], *, is_large: bool) -> bool:
        """Grade an attempt's output. Only a few large ones are loaded at a time, since grading can be slow."""
        with self._large_slots if is_large else nullcontext():
            return self._record(self._attempts.grade(item, key, output()))

    def _next_position(self) -> int | None:
        pending, here = self._pending, self._taken
        if here == len(pending):
            return None
        if any(health.is_suspect for health in self._healths):
            there = random.randrange(here, len(pending))
            pending[here], pending[there] = pending[there], pending[here]
        self._taken += 1
        return int(pending[here])

    def _record(self, graded: GradedAttempt) -> bool:
        self._writer.add(graded.outcome)
        if samples := self._tally.add(graded):
            self._choose(samples)
        self._advance(1)
        return True

    def _choose(self, samples: Sequence[GradedAttempt]) -> None:
        item = self._setup.items[self._tally.column(samples[0].outcome.key)]
        self._writer.add(choice := self._attempts.choose(item, samples))
        self._tally.select(choice)

    def _start_graders(self) -> None:
        if self._setup.scorer.slow:
            self._graders = [threading.Thread(target=self._grade, name="grader", daemon=True) for _ in range(CORES)]
        for grader in self._graders:
            grader.start()

    def _grade(self) -> None:
        """Grade queued outputs. This goes on after the run has stopped, but not after Ctrl-C or a bug."""
        while work := self._ungraded.get():
            if not (self._abandoned or self._pool.error):
                self._pool.run_guarded(work)


def wait_until(has_ended: Callable[[float], bool], stopping: threading.Event) -> None:
    """Wait in short steps, so that Ctrl-C on the main thread also ends a run on another."""
    while not has_ended(_POLL):
        if stopping.is_set():
            raise KeyboardInterrupt


def _has_ended(thread: threading.Thread, seconds: float) -> bool:
    thread.join(seconds)
    return not thread.is_alive()
