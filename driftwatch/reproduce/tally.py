"""Turns outcomes into item scores as they arrive. It keeps a few bytes for each item, so memory stays flat."""

import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from driftwatch.base.spill import Kept, Spill
from driftwatch.reproduce.aggregation import aggregate, gain_if_uncut, is_known
from driftwatch.reproduce.messages import Reply
from driftwatch.reproduce.records import (
    GRADING,
    SELECTION,
    STATUSES,
    AttemptStatus,
    Execution,
    Key,
    Outcome,
    RunRecord,
    Selection,
)
from driftwatch.reproduce.reply_marks import mark_of
from driftwatch.spec.protocol import Attempts

FLAGGED_FINISHES = ("truncated", "refused", "filtered", "malformed")

# A server that names a new model or error in every reply must not fill the memory.
_MAX_NAMES = 20


class GradedAttempt(NamedTuple):
    outcome: Outcome
    reply: Reply | None


@dataclass
class Trial:
    """The results of one pass over the items, as arrays in the run's order of items."""

    scores: NDArray[np.float64]
    """Each item's score from 0 to 1, and NaN where it is missing."""
    statuses: NDArray[np.uint8]
    """Indexes into STATUSES."""
    passes: NDArray[np.uint16]
    """How many of the item's samples passed."""
    cut: NDArray[np.float64]
    """What the item's score would gain if the replies that the output limit cut had passed."""
    marks: NDArray[np.uint64]
    """A hash of each item's replies, by which repeats from a cache are found."""
    input_tokens: NDArray[np.float32]
    """The sum over the model's replies to each item. It is NaN if one came without a count, and 0 if none came."""
    output_tokens: NDArray[np.float32]
    seconds: NDArray[np.float32]
    """The time that those replies took, for one sample. Failed tries, and waits for our own limits, are left out."""
    finishes: Counter[str] = field(default_factory=Counter)
    """Attempts that were truncated, refused, filtered or malformed."""
    served_models: Counter[str] = field(default_factory=Counter)
    fingerprints: Counter[str] = field(default_factory=Counter)
    errors: Counter[str] = field(default_factory=Counter)

    @classmethod
    def unmeasured(cls, items: int, status: AttemptStatus = "system_error") -> "Trial":
        statuses = np.full(items, STATUSES.index(status), np.uint8)
        scores, passes, marks = np.full(items, np.nan), np.zeros(items, np.uint16), np.zeros(items, np.uint64)
        return cls(scores, statuses, passes, np.zeros(items), marks, *np.zeros((3, items), np.float32))


class Tally:
    """The `Trial`s being taken, and which of their attempts are done. Worker threads share one."""

    def __init__(self, attempts: Attempts, items: Sequence[str], numbers: range) -> None:
        self.attempts = attempts
        self.items = items
        self.numbers = numbers
        self.trials = {number: Trial.unmeasured(len(items)) for number in numbers}
        self._columns = {item: column for column, item in enumerate(items)}
        self._done = np.zeros((len(numbers), len(items), attempts.samples), bool)
        self._incomplete: dict[tuple[int, str], dict[int, Kept[GradedAttempt]]] = {}
        self._spill = Spill(small=65_536)
        self._lock = threading.Lock()

    def covers(self, key: Key) -> bool:
        return key.trial in self.numbers and key.item in self._columns

    def pending(self) -> NDArray[np.intp]:
        """Return the attempts that have no outcome yet, as positions for `locate`."""
        return np.flatnonzero(~self._done)

    def locate(self, position: int) -> tuple[Key, int]:
        """Return the attempt at a position, and its item's column."""
        rest, sample = divmod(position, self.attempts.samples)
        row, column = divmod(rest, len(self.items))
        return Key(self.numbers[row], self.items[column], sample), column

    def column(self, key: Key) -> int:
        return self._columns[key.item]

    def add(self, graded: GradedAttempt) -> list[GradedAttempt] | None:
        """Count an outcome. Return the item's samples if all are graded and `best_of` must now pick one."""
        key = graded.outcome.key
        trial, column = self.trials[key.trial], self._columns[key.item]
        with self._lock:
            self._done[key.trial - self.numbers.start, column, key.sample] = True
            _count_attempt(trial, column, graded)
            if self.attempts.samples == 1:
                self._score_item(key, [graded], None)
                return None
            samples = self._incomplete.setdefault((key.trial, key.item), {})
            samples[key.sample] = self._spill.keep(graded, graded.reply.size if graded.reply else 0)
            if len(samples) < self.attempts.samples:
                return None
            ordered = _in_order(samples)
            if self.attempts.aggregation == "best_of" and all(is_known(sample.outcome) for sample in ordered):
                return ordered
            self._finish_item(key, None)
            return None

    def meter(self, records: Iterable[RunRecord]) -> None:
        """Add the tokens and the time of the model's replies to their items. A judge's are left out."""
        for call in records:
            if not (isinstance(call, Execution) and call.reply and self.covers(call.key)):
                continue
            if call.step != GRADING and call.key.sample != SELECTION:
                trial, column, usage = self.trials[call.key.trial], self.column(call.key), call.reply.usage
                trial.input_tokens[column] += usage.input if usage else np.nan
                trial.output_tokens[column] += usage.output if usage else np.nan
                trial.seconds[column] += call.latency / self.attempts.samples

    def metering(self, save: Callable[[Sequence[RunRecord]], None]) -> Callable[[Sequence[RunRecord]], None]:
        """Return a `save` that also meters the records. One thread at a time may call it."""

        def metered(records: Sequence[RunRecord]) -> None:
            self.meter(records)
            save(records)

        return metered

    def select(self, selection: Selection) -> None:
        with self._lock:
            if selection.chosen is None and selection.detail:
                _count_name(self.trials[selection.key.trial].errors, selection.detail)
            self._finish_item(selection.key, selection.chosen)

    def mark_unfinished_as_grader_errors(self) -> None:
        """Record that the grader stopped the run, so the unfinished items say nothing about the endpoint."""
        for trial, done in zip(self.trials.values(), self._done, strict=True):
            trial.statuses[~done.all(axis=1)] = STATUSES.index("grader_error")

    def awaiting_selection(self) -> Iterator[list[GradedAttempt]]:
        """Yield the samples of each item of a resumed run that is fully graded but has no selection yet."""
        for samples in list(self._incomplete.values()):
            if len(samples) == self.attempts.samples:
                yield _in_order(samples)

    def _finish_item(self, key: Key, chosen: int | None) -> None:
        self._score_item(key, _in_order(self._incomplete.pop((key.trial, key.item))), chosen)

    def _score_item(self, key: Key, samples: Sequence[GradedAttempt], chosen: int | None) -> None:
        outcomes = [sample.outcome for sample in samples]
        status, score = aggregate(self.attempts, outcomes, chosen)
        trial, column = self.trials[key.trial], self._columns[key.item]
        trial.statuses[column] = STATUSES.index(status)
        if score is not None:
            trial.scores[column] = score
            trial.cut[column] = gain_if_uncut(self.attempts, outcomes, score)
            trial.marks[column] = mark_of([sample.reply for sample in samples])


def _in_order(samples: dict[int, Kept[GradedAttempt]]) -> list[GradedAttempt]:
    return [samples[number]() for number in sorted(samples)]


def _count_attempt(trial: Trial, column: int, graded: GradedAttempt) -> None:
    outcome, reply = graded
    if outcome.status == "passed":
        trial.passes[column] += 1
    elif outcome.status != "failed":
        _count_name(trial.errors, outcome.detail or outcome.status)
    if reply is None:
        return
    if reply.finish in FLAGGED_FINISHES:
        trial.finishes[reply.finish] += 1
    if reply.model:
        _count_name(trial.served_models, reply.model)
    if reply.fingerprint:
        _count_name(trial.fingerprints, reply.fingerprint)


def _count_name(counter: Counter[str], name: str) -> None:
    counter[name if name in counter or len(counter) < _MAX_NAMES else "(others)"] += 1
