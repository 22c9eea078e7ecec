"""What a scorer is, and what it says of one reply."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar, cast

from driftwatch.reproduce.items import Item
from driftwatch.reproduce.messages import Prompt, Reply
from driftwatch.reproduce.scorers.parsing.patterns import PatternTimeout, extract
from driftwatch.reproduce.suites.item_reader import RequiredColumns
from driftwatch.spec.protocol import Protocol

GradeStatus = Literal["passed", "failed", "grader_error", "unjudgeable"]

SettingsT = TypeVar("SettingsT")

_WRAPPED = re.compile(r"\s*+(<(answer|response)>)\n?(.*)</\2>\s*+", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Grade:
    status: GradeStatus
    score: float
    """From 0 to 1. It is 0, and says nothing of the model, for `grader_error` and `unjudgeable`."""
    answer: str | None = None
    """What was read from the reply, in one spelling, so that a majority can be counted. None if nothing was."""
    detail: str | None = None
    prohibited: tuple[str, ...] = ()
    dimensions: Mapping[str, int] | None = None


def pass_or_fail(passed: bool, answer: str | None = None, detail: str | None = None) -> Grade:
    return Grade("passed", 1.0, answer, detail) if passed else Grade("failed", 0.0, answer, detail)


def grader_error(detail: str) -> Grade:
    return Grade("grader_error", 0.0, None, detail)


class Scorer:
    """Grades replies, from any thread. Making one is cheap: `start` does what is slow."""

    version = 2
    """Part of the digest. Any change that could alter a grade takes a new one."""
    sandbox: str | None = None
    pinned_sandbox: str | None = None
    slow = False
    """It waits for another process, so it belongs off the request threads."""

    def __init__(self, protocol: Protocol) -> None:
        self.protocol = protocol

    def required_columns(self) -> RequiredColumns:
        return RequiredColumns()

    def check(self, item: Item) -> None:
        """Raise a ValueError, with the fix, for an item that no reply could be graded against."""

    def start(self, note: Callable[[str], None]) -> None:
        """Get ready to grade, or raise `Unavailable`. `note` is told of a long wait."""

    def grade(self, item: Item, reply: Reply) -> Grade:
        raise NotImplementedError

    def judge(self, item: Item, task: Prompt, reply: Reply, ask: Callable[[Prompt], Reply]) -> Grade:
        """In place of `grade`, for a scorer that calls a judge through `ask`. `task` is all that led to the reply."""
        raise NotImplementedError

    def visible_error(self, item: Item, reply: Reply) -> str | None:
        """What is wrong with the reply by the tests that the model was shown, for it to try again."""
        return None

    def visible_score(self, item: Item, reply: Reply) -> float:
        """The share of the tests that the model was shown which the reply passes, for `best_of` to pick by."""
        raise NotImplementedError


class TypedScorer(Scorer, Generic[SettingsT]):
    @property
    def settings(self) -> SettingsT:
        return cast(SettingsT, self.protocol.scorer)


class TextScorer(TypedScorer[SettingsT]):
    """Grades the reply's text, or the part of it that `extract` finds."""

    @property
    def patterns(self) -> tuple[str, ...]:
        return getattr(self.settings, "extract", ())

    def grade(self, item: Item, reply: Reply) -> Grade:
        try:
            text = extract(self.patterns, self._unwrapped(item, reply))
            if text is None:
                return pass_or_fail(False, detail="the extract pattern matches nothing")
            return self.grade_text(item, text)
        except PatternTimeout as error:
            return grader_error(str(error))

    def _unwrapped(self, item: Item, reply: Reply) -> str:
        """Some reasoning models put their answer in tags, unasked."""
        wrapped = _WRAPPED.fullmatch(reply.text) if reply.reasoning is not None else None
        if not wrapped or self.patterns or wrapped[1] in repr((self.protocol.prompt, self.settings, item)):
            return reply.text
        return wrapped[3]

    def grade_text(self, item: Item, text: str) -> Grade:
        raise NotImplementedError
