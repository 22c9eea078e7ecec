"""Reads a stored run back as items and attempts, for `show`, `compare`, `map`, exports, reviews, gates and reports."""

import gc
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, cast

from sqlmodel import Session

from driftwatch.base.spill import Kept, Spill
from driftwatch.reproduce.items import Item
from driftwatch.reproduce.messages import Reply
from driftwatch.reproduce.records import GRADING, SELECTION, AttemptStatus, Execution, Key, Outcome, Selection
from driftwatch.reproduce.runner.stored_replies import reply_to_grade
from driftwatch.spec.digest import Manifest
from driftwatch.stats.scores import confirmed_score
from driftwatch.store.adjudications import AdjudicationRow, adjudications_of
from driftwatch.store.run_records import read_records
from driftwatch.store.run_tasks import tasks_of
from driftwatch.store.runs import Run, manifest_of_run


@dataclass(slots=True)
class StoredAttempt:
    """One sample of one item in one trial: its calls, its replies and its grade."""

    key: Key
    outcome: Outcome
    """The grade that counts: a reviewer's label if there is one, or else the scorer's."""
    label: AdjudicationRow | None
    replies: list[Reply]
    """The replies that the user saw; the last is the one graded. Empty if the attempt broke off."""
    calls: list[Execution]
    """The calls to the model, retries included."""
    judge_calls: list[Execution]
    scorer_outcome: Outcome | None
    """The grade before any label. None if the run stopped before this attempt was graded."""

    @property
    def status(self) -> AttemptStatus:
        return self.outcome.status

    @property
    def score(self) -> float | None:
        """The score in points, or None without a grade."""
        return 100 * self.outcome.score if self.status in ("passed", "failed") else None

    @property
    def reply(self) -> Reply | None:
        """The reply that was graded."""
        return self.replies[-1] if self.replies and self.status != "system_error" else None

    @property
    def output(self) -> str | None:
        return self.reply.text if self.reply else None

    @property
    def tool_calls(self) -> list[dict[str, Any]]:
        """The graded reply's tool calls, as JSON."""
        return [asdict(call) for call in self.reply.tool_calls] if self.reply else []

    @property
    def prohibited(self) -> tuple[str, ...]:
        return tuple(self.outcome.prohibited or ())

    @property
    def latency(self) -> float | None:
        return sum(call.latency for call in self.calls) if self.calls else None

    @property
    def cost(self) -> float | None:
        """The cost of the model's calls, without the judge's."""
        costs = [call.cost for call in self.calls if call.cost is not None]
        return sum(costs) if costs else None


@dataclass(slots=True)
class StoredItem:
    """One item of a run, over all its trials."""

    id: str
    status: AttemptStatus
    """The worst status of its trials."""
    score: float
    """The mean over its trials in points, with a missing result counted as not passed."""
    attempts: list[StoredAttempt]
    """In the order of trials, then samples."""

    @property
    def typical_attempt(self) -> StoredAttempt:
        """The first attempt that has the item's status."""
        return next((attempt for attempt in self.attempts if attempt.status == self.status), self.attempts[0])


class StoredRun:
    """A `Run`, which holds only scores, together with its records.

    The records are read at once, and attempts are built on demand, since all the replies may not fit in memory. `only`
    limits the items. `bodies` also loads each request as sent and each reply as received. `tasks` and `manifest` are
    read on first use, which must be while the session is open.
    """

    def __init__(
        self, session: Session, run: Run, only: Collection[str] | None = None, *, bodies: bool = False
    ) -> None:
        self.run, self._session = run, session
        self._only = set(run.items if only is None else only)
        self.labels = {label.key: label for label in adjudications_of(session, [run.id])}
        self.scorer_outcomes: dict[Key, Outcome] = {}
        self.selections: dict[Key, Selection] = {}
        self._calls: dict[Key, list[Kept[Execution]]] = defaultdict(list)
        self._judge_calls: dict[Key, list[Kept[Execution]]] = defaultdict(list)
        spill = Spill()
        # A regrade has its own grades, but its replies are among the records of the run that it regraded.
        for source in filter(None, (run.regraded_from, run.id)):
            for record in read_records(session, source, bodies=bodies):
                if record.key.item not in self._only:
                    continue
                if isinstance(record, Execution) and record.step != GRADING:
                    self._calls[record.key].append(spill.keep(record, record.size))
                elif isinstance(record, Execution) and (source == run.id or run.settings.replaces):
                    self._judge_calls[record.key].append(spill.keep(record, record.size))
                elif isinstance(record, Outcome) and source == run.id:
                    self.scorer_outcomes[record.key] = record
                elif isinstance(record, Selection) and source == run.id:
                    self.selections[record.key] = record

    @cached_property
    def tasks(self) -> dict[str, Item]:
        return tasks_of(self._session, self.run.id)

    @cached_property
    def manifest(self) -> Manifest:
        return manifest_of_run(self._session, self.run.id)

    def items(self) -> Iterator[StoredItem]:
        run = self.run
        for column, item in enumerate(run.items):
            if item in self._only:
                score = confirmed_score(run.scores[:, column])
                yield StoredItem(item, run.worst_status(item), score, list(map(self.attempt, run.keys_of(item))))

    def attempt(self, key: Key) -> StoredAttempt:
        calls, graded = self.calls(key), self.scorer_outcomes.get(key)
        judge_calls = [kept() for kept in self._judge_calls.get(key, ())]
        replies = _shown_replies(calls, graded)
        return StoredAttempt(key, self.outcome(key), self.labels.get(key), replies, calls, judge_calls, graded)

    def calls(self, key: Key) -> list[Execution]:
        """Return the model's calls for an attempt, or the picking judge's calls for the key of a selection."""
        return [kept() for kept in self._calls.get(key, ())]

    def selection(self, trial: int, item: str) -> Selection | None:
        return self.selections.get(Key(trial, item, SELECTION))

    def outcome(self, key: Key) -> Outcome:
        """Return an attempt's grade, with a reviewer's label in place of the scorer's status."""
        outcome = self.scorer_outcomes.get(key) or self._missing_outcome(key)
        if not (label := self.labels.get(key)) or label.status == outcome.status:
            return outcome
        status = cast(AttemptStatus, label.status)
        prohibited = None if status == "passed" else outcome.prohibited
        return replace(outcome, status=status, score=float(status == "passed"), prohibited=prohibited)

    def _missing_outcome(self, key: Key) -> Outcome:
        failure, ungraded = self.run.failure, self.run.statuses_of(key.item)[key.trial] == "grader_error"
        status: AttemptStatus = "grader_error" if ungraded else "system_error"
        return Outcome(key, status, detail=f"the run stopped: {failure.message}" if failure else None)


def _shown_replies(calls: list[Execution], outcome: Outcome | None) -> list[Reply]:
    replies: list[Reply] = []
    for call in calls:
        if call.reply:
            replies[call.turn :] = [call.reply]
    if not replies or (outcome and outcome.status == "system_error"):
        return []
    turns = outcome.turns if outcome else None
    return [*([replies[turn] for turn in turns] if turns else replies)[:-1], reply_to_grade(replies, turns)]


def load_attempts(session: Session, run: Run) -> dict[str, list[StoredAttempt]]:
    """Return every attempt of a run in memory, by item."""
    # The records hold no cycles, and the garbage collector's scans of them took a third of the time.
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        return {item.id: item.attempts for item in StoredRun(session, run).items()}
    finally:
        if was_enabled:
            gc.enable()
