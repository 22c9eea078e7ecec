"""Scorers grade a reply to an item.

Each module in this folder is one scorer: it is named after its `type` in `spec/scoring.py`, and exports `SCORER`.
The shared code is in `common/`; the base classes, and the grade that they give, are here.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, Generic, Literal, TypeVar, cast

from driftwatch.reproduce.items import Item
from driftwatch.reproduce.messages import Prompt, Reply
from driftwatch.reproduce.scorers.common.patterns import PatternTimeout, extract
from driftwatch.reproduce.suites.item_reader import RequiredColumns
from driftwatch.spec.protocol import Protocol

SettingsT = TypeVar("SettingsT")

_WRAPPED = re.compile(r"\s*+(<(answer|response)>)\n?(.*)</\2>\s*+", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Grade:
    status: Literal["passed", "failed", "grader_error", "unjudgeable"]
    score: float
    """The score, from 0 to 1. For `grader_error` and `unjudgeable` it is 0, and says nothing about the model."""
    answer: str | None = None
    """The answer that was read from the reply, normalized so that a majority can be counted. None if there is none."""
    detail: str | None = None
    prohibited: tuple[str, ...] = ()
    dimensions: Mapping[str, int] | None = None


def pass_or_fail(passed: bool, answer: str | None = None, detail: str | None = None) -> Grade:
    return Grade("passed", 1.0, answer, detail) if passed else Grade("failed", 0.0, answer, detail)


def grader_error(detail: str) -> Grade:
    return Grade("grader_error", 0.0, None, detail)


class BaseScorer(Generic[SettingsT]):
    """The base class of scorers. All threads share one instance. Making it is cheap; `start` does the slow work."""

    version = 2
    """A part of the digest. Raise it for any change that could alter a grade."""
    sandbox: str | None = None
    slow = False
    """Whether grading waits for another process, and so must stay off the threads that make requests."""

    def __init__(self, protocol: Protocol) -> None:
        self.protocol, self.settings = protocol, cast(SettingsT, protocol.scorer)

    def required_columns(self) -> RequiredColumns:
        return RequiredColumns()

    def check(self, item: Item) -> None:
        """Raise a ValueError, with the fix, for an item that no reply could be graded against."""

    def start(self, note: Callable[[str], None], sandbox: str | None) -> None:
        """Prepare to grade, or raise `Unavailable`. `note` shows the user a message about a long wait."""

    def grade(self, item: Item, reply: Reply) -> Grade:
        raise NotImplementedError

    def judge(self, item: Item, task: Prompt, reply: Reply, ask: Callable[[Prompt], Reply]) -> Grade:
        """Grade by calling a judge through `ask`, in place of `grade`. `task` is the conversation before the reply."""
        raise NotImplementedError

    def visible_error(self, item: Item, reply: Reply) -> str | None:
        """Return the reply's error on the tests that the model was shown, if any, so that it can try again."""
        return None

    def visible_score(self, item: Item, reply: Reply) -> float:
        """Return the share of the visible tests that the reply passes, for `best_of` to pick by."""
        raise NotImplementedError


class TextScorer(BaseScorer[SettingsT]):
    """A scorer of the reply's text, or of the part that `extract` finds. A subclass implements `grade_text`."""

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
        """Remove the <answer> or <response> tags that some reasoning models add, unless the protocol mentions them."""
        wrapped = _WRAPPED.fullmatch(reply.text) if reply.reasoning is not None else None
        if not wrapped or self.patterns or wrapped[1] in repr((self.protocol.prompt, self.settings, item)):
            return reply.text
        return wrapped[3]

    def grade_text(self, item: Item, text: str) -> Grade:
        raise NotImplementedError


Scorer = BaseScorer[Any]


def scorer_for(protocol: Protocol) -> Scorer:
    """Return the protocol's scorer, not yet started: it can name its columns and check items, but not grade."""
    scorer: Scorer = resolve_name(f"{__name__}.{protocol.scorer.type}:SCORER")(protocol)
    return scorer


def open_scorer(protocol: Protocol, note: Callable[[str], None] = lambda _: None, sandbox: str | None = None) -> Scorer:
    """Return a started scorer, which runs code in the pin's `sandbox`. Raises `Unavailable` if no sandbox works."""
    scorer = scorer_for(protocol)
    scorer.start(note, sandbox)
    return scorer
