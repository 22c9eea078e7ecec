"""Reuses the replies that a run has stored, so that resuming or regrading it pays for nothing twice."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from driftwatch.base.spill import Kept, Spill
from driftwatch.reproduce.endpoints.client import CallFailed
from driftwatch.reproduce.messages import Reply
from driftwatch.reproduce.records import GRADING, Execution, Key, Outcome, RunRecord
from driftwatch.reproduce.tally import GradedAttempt, Tally


class StoredReplies:
    """The stored replies, turn by turn, of the attempts that have no outcome yet."""

    def __init__(self) -> None:
        self.answered = False
        self.errors: dict[Key, str] = {}
        """The error of each attempt whose last call failed."""
        self.turns: dict[Key, list[tuple[str, Kept[Reply]]]] = {}
        self.verdicts: dict[Key, tuple[str, Kept[Reply]]] = {}
        self._spill = Spill()
        self._answering: dict[Key, Sequence[int]] = {}

    @classmethod
    def of(cls, records: Iterable[RunRecord]) -> "StoredReplies":
        """Collect every reply among a run's records."""
        stored = cls()
        for record in records:
            if isinstance(record, Execution):
                stored.note(record)
            elif isinstance(record, Outcome) and record.turns:
                stored._answering[record.key] = record.turns
        return stored

    def note(self, execution: Execution) -> None:
        if execution.reply is None:
            self.errors[execution.key] = execution.error or "no reply"
            return
        self.errors.pop(execution.key, None)
        kept = execution.asked, self._spill.keep(execution.reply, execution.reply.size)
        if execution.step == GRADING:
            self.verdicts[execution.key] = kept
        else:
            self.answered = True
            self.turns.setdefault(execution.key, [])[execution.turn :] = [kept]

    def reply(self, key: Key, turn: int, asked: str) -> Reply | None:
        turns = self.turns.get(key, ())
        return turns[turn][1]() if turn < len(turns) and turns[turn][0] == asked else None

    def verdict(self, key: Key, asked: str) -> Reply | None:
        mark, reply = self.verdicts.get(key, (None, None))
        return reply() if reply and mark == asked else None

    def answers(self, key: Key, number: int) -> tuple[list[Reply], Reply]:
        """Return all of an attempt's replies, and the one that answered user turn `number`. Raises CallFailed."""
        if number >= len(turns := self._answering.get(key, ())):
            raise CallFailed("unrecorded", self.errors.get(key, "the run holds no answer for this attempt"))
        replies = [reply() for _, reply in self.turns[key]]
        return replies, replies[turns[number]]


def resume(records: Iterable[RunRecord], tally: Tally, stored: StoredReplies) -> None:
    """Add a run's stored outcomes to the tally. Those with system or grader errors are left to be tried again."""
    for record in records:
        if not tally.covers(record.key):
            continue
        if isinstance(record, Execution):
            stored.note(record)
            tally.meter([record])
        elif isinstance(record, Outcome):
            stored.verdicts.pop(record.key, None)
            if record.status not in ("system_error", "grader_error"):
                replies = [reply() for _, reply in stored.turns.pop(record.key, ())]
                tally.add(GradedAttempt(record, reply_to_grade(replies, record.turns) if replies else None))
        else:
            stored.turns.pop(record.key, None)
            if record.chosen is not None:
                tally.select(record)


def reply_to_grade(replies: Sequence[Reply], turns: Sequence[int] | None = None) -> Reply:
    """Return the reply to grade: the last one that the user saw, with the effects of all the replies.

    Effects that are lists are joined. Any other value describes a state, so the last one holds.
    """
    answer = replies[turns[-1] if turns else -1]
    if len(replies) == 1 or not (effects := [reply.effects for reply in replies if reply.effects is not None]):
        return answer
    are_lists = all(isinstance(effect, list) for effect in effects)
    return replace(answer, effects=[each for effect in effects for each in effect] if are_lists else effects[-1])
