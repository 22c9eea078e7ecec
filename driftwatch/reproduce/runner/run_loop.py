"""Makes all the attempts that a tally lacks, at the endpoint's pace."""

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
_GRACE_SECONDS = 2
"""How long Ctrl-C waits for the replies that are already paid for."""
_MOST_UNGRADED = 500
_LARGE_REPLY, _LARGE_AT_ONCE = 128 * 1024, 4
_LONGEST_LAST_STRETCH = 500


@dataclass(frozen=True)
class RunSetup:
    plan: Plan
    items: Sequence[Item]
    """In the order of the tally's columns."""
    scorer: Scorer
    clock: Clock
    stopping: threading.Event
    model: SharedEndpoint | None = None
    judges: Mapping[str, SharedEndpoint] = field(default_factory=dict)
    budgets: Sequence[Budget] = ()
    scaffold: Scaffold | None = None
    """One that has been started. Stored replies need none."""

    @property
    def lines(self) -> list[SharedEndpoint]:
        return [line for line in (self.model, *self.judges.values()) if line]


class Runner:
    def __init__(self, setup: RunSetup, tally: Tally, recall: StoredReplies, save: Save) -> None:
        self._setup, self._tally = setup, tally
        slots = {line.client.name: line.gate.slots for line in setup.lines if not line.client.free}
        self._pending = tally.pending()
        self._unchosen = list(tally.unchosen())
        size = max(1, min(sum(slots.values()), len(self._pending) + len(self._unchosen)))
        self._crew = WorkerPool(size)
        self._keeper = BatchWriter(save, self._crew)
        model = self._caller(Caller, setup.model, recall.answered, 0) if setup.model else None
        judges = {name: self._caller(JudgeCaller, line, False, size) for name, line in setup.judges.items()}
        self._healths = [caller.health for caller in (model, *judges.values()) if caller]
        self._attempter = AttemptRunner(
            setup.plan, setup.scaffold or setup.plan.scaffold, setup.scorer, recall, model, judges
        )
        self._taking = threading.Lock()
        self._taken = 0
        self._ungraded: queue.Queue[Callable[[], bool] | None] = queue.Queue(_MOST_UNGRADED)
        self._spill, self._large_turns = Spill(_LARGE_REPLY), threading.Semaphore(_LARGE_AT_ONCE)
        self._graders: list[threading.Thread] = []
        self._abandoned = False
        self._advance: Callable[[int], None] = lambda steps: None

    def _caller(self, kind: type[Caller], line: SharedEndpoint, answered: bool, committed: int) -> Caller:
        last_stretch = len(self._pending) - min(len(self._pending) // 10, _LONGEST_LAST_STRETCH)
        health = Health(
            answered=answered,
            was_dead=line.was_dead,
            nearly_done=lambda: self._taken >= last_stretch,
            committed=committed,
        )
        return kind(line, health, self._crew, self._keeper, self._setup.budgets, self._setup.clock)

    def run(self, advance: Callable[[int], None]) -> Failure | None:
        """Returns why it stopped short, if it did. All that was paid for is saved, also on Ctrl-C."""
        self._advance = advance
        try:
            self._start_graders()
            self._crew.start(self._step)
            self._wait(self._crew.wait)
            for _ in self._graders:
                self._ungraded.put(None)
            for grader in self._graders:
                self._wait(partial(_has_ended, grader))
        except BaseException:
            self._abandoned = True
            self._crew.halt()
            self._crew.wait(_GRACE_SECONDS)
            raise
        finally:
            self._keeper.close()
        if self._crew.error:
            raise self._crew.error
        if self._crew.failure and self._crew.failure.kind == "grader":
            self._tally.blame_grader()
        return self._crew.failure

    def _wait(self, has_ended: Callable[[float], bool]) -> None:
        while not has_ended(_POLL):
            if self._setup.stopping.is_set():
                raise KeyboardInterrupt

    def _step(self) -> bool:
        with self._taking:
            samples = self._unchosen.pop() if self._unchosen else None
            position = None if samples else self._take()
        if samples:
            self._choose(samples)
            return True
        if position is None:
            return False
        key, column = self._tally.locate(position)
        item = self._setup.items[column]
        said = self._attempter.converse(item, key)
        if isinstance(said, GradedAttempt):
            return self._conclude(said)
        size = sum(answer.size for answer in said.answers)
        grade = partial(self._grade_kept, item, key, self._spill.keep(said, size), is_large=size > _LARGE_REPLY)
        del said
        if not self._graders:
            return grade()
        self._ungraded.put(grade)
        return True

    def _grade_kept(self, item: Item, key: Key, said: Kept[AttemptOutput], *, is_large: bool) -> bool:
        """Replies may wait long for a judge or a sandbox, so only a few large ones are in memory at a time."""
        with self._large_turns if is_large else nullcontext():
            return self._conclude(self._attempter.grade(item, key, said()))

    def _take(self) -> int | None:
        pending, here = self._pending, self._taken
        if here == len(pending):
            return None
        if any(health.in_doubt for health in self._healths):
            there = random.randrange(here, len(pending))
            pending[here], pending[there] = pending[there], pending[here]
        self._taken += 1
        return int(pending[here])

    def _conclude(self, graded: GradedAttempt) -> bool:
        self._keeper.keep(graded.outcome)
        if samples := self._tally.add(graded):
            self._choose(samples)
        self._advance(1)
        return True

    def _choose(self, samples: Sequence[GradedAttempt]) -> None:
        item = self._setup.items[self._tally.column(samples[0].outcome.key)]
        self._keeper.keep(choice := self._attempter.choose(item, samples))
        self._tally.choose(choice)

    def _start_graders(self) -> None:
        if self._setup.scorer.slow:
            self._graders = [threading.Thread(target=self._grade, name="grader", daemon=True) for _ in range(CORES)]
        for grader in self._graders:
            grader.start()

    def _grade(self) -> None:
        """Goes on after a halt, since these replies are paid for, but not after Ctrl-C or a bug."""
        while work := self._ungraded.get():
            if not (self._abandoned or self._crew.error):
                self._crew.guarded(work)


def _has_ended(thread: threading.Thread, seconds: float) -> bool:
    thread.join(seconds)
    return not thread.is_alive()
