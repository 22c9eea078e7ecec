"""Grades an attempt: first by the scorer, then by the rules on prohibited outcomes, which override the scorer."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from driftwatch.base.secrets import redact
from driftwatch.reproduce import prohibited_outcomes
from driftwatch.reproduce.aggregation import is_known
from driftwatch.reproduce.endpoints.client import CallFailed
from driftwatch.reproduce.items import Item, read_confidence
from driftwatch.reproduce.messages import Prompt, Reply
from driftwatch.reproduce.records import Key, Outcome, prompt_hash
from driftwatch.reproduce.scorers import Grade, Scorer, grader_error
from driftwatch.reproduce.scorers.common.patterns import PatternTimeout, find_all
from driftwatch.spec.protocol import Protocol

_MAX_ANSWER_LENGTH = 2000


class AttemptOutput(NamedTuple):
    """The replies of one attempt, ready to be graded."""

    reply: Reply
    """The last answer, with the effects of all the calls."""
    answers: Sequence[Reply]
    """The replies that the user saw, one for each turn, without a scaffold's other calls."""
    task: Prompt
    """The conversation up to the last answer."""
    turns: Sequence[int] | None = None
    """Under a scaffold, the number of the call that gave each answer."""
    cut: bool = False
    """Whether the output limit truncated the reply to any of the calls."""


class Grader:
    def __init__(self, protocol: Protocol, scorer: Scorer) -> None:
        self._protocol, self._scorer = protocol, scorer
        self._is_judged = protocol.rubric is not None
        self._every_turn: bool = getattr(protocol.scorer, "every_turn", False)

    def outcome(self, item: Item, key: Key, output: AttemptOutput, ask_judge: Callable[[Prompt], Reply]) -> Outcome:
        reply, grade, selector = output.reply, self._grade(item, output, ask_judge), self._protocol.attempts.selector
        rank = reply.logprob if selector else None
        if selector == "visible_tests":
            rank = self._scorer.visible_score(item, reply)
        stated = _stated_confidence(reply, self._protocol.confidence)
        confidence = item.confidence if stated is None else stated
        answer, detail, prohibited = _for_storage(grade.answer), _for_storage(grade.detail), grade.prohibited or None
        outcome = Outcome(
            key, grade.status, grade.score, answer, detail, rank, prohibited, confidence, grade.dimensions, output.turns
        )
        if self._protocol.prohibited or grade.prohibited:
            outcome = self.fail_prohibited(item, outcome, output)
        if output.cut and is_known(outcome) and outcome.score < 1:
            outcome.cut = True
        return outcome

    def fail_prohibited(self, item: Item, outcome: Outcome, output: AttemptOutput) -> Outcome:
        """Apply the rules on prohibited outcomes. A broken rule always fails; an uncheckable one blocks a pass."""
        names, unchecked = prohibited_outcomes.broken_rules(
            self._protocol.prohibited, item, output.answers, output.reply.effects
        )
        if names := list(dict.fromkeys((*names, *(outcome.prohibited or ())))):
            detail = "; ".join(filter(None, (f"prohibited: {', '.join(names)}", outcome.detail)))
            return replace(outcome, status="failed", score=0.0, detail=detail, prohibited=names)
        if unchecked and (outcome.status == "passed" or outcome.score):
            return replace(outcome, status="unjudgeable", score=0.0, detail=unchecked)
        return outcome

    def _grade(self, item: Item, output: AttemptOutput, ask_judge: Callable[[Prompt], Reply]) -> Grade:
        if self._is_judged:
            try:
                return self._scorer.judge(item, output.task, output.reply, ask_judge)
            except CallFailed as failure:
                return grader_error(f"the judge failed: {failure.message}")
        if self._every_turn:
            for turn, answer in enumerate(output.answers, 1):
                if (grade := self._scorer.grade(item, answer)).status != "passed":
                    return replace(grade, detail=f"in reply {turn}" + (f": {grade.detail}" if grade.detail else ""))
            return grade
        return self._scorer.grade(item, output.reply)


def _stated_confidence(reply: Reply, pattern: str | None) -> float | None:
    """Return the confidence that a `command` endpoint reported, or else the one that the pattern finds in the text."""
    if reply.confidence is not None or not pattern:
        return reply.confidence
    try:
        found = find_all(pattern, reply.text)
    except PatternTimeout:
        return None
    if not found:
        return None
    group = 1 if found[-1].groups() else 0
    number, after = found[-1][group], found[-1].string[found[-1].end(group) :]
    plain = None if after.lstrip(" ").startswith("%") else read_confidence(number)
    return read_confidence(f"{number}%") if plain is None else plain


def _for_storage(text: str | None) -> str | None:
    """Redact the text. A long one is shortened and ends in its hash, so that a majority vote still tells it apart."""
    if text is None:
        return None
    text = redact(text)
    return text if len(text) <= _MAX_ANSWER_LENGTH else f"{text[:200]}… #{prompt_hash(Prompt(completion=text))}"
