"""One attempt, from its first call to its grade, and the pick among an item's attempts."""

from collections.abc import Mapping, Sequence

from driftwatch.reproduce.endpoints.client import CallFailed, CallId, settled
from driftwatch.reproduce.grading import AttemptOutput, Grader
from driftwatch.reproduce.items import Item
from driftwatch.reproduce.messages import Prompt, Reply
from driftwatch.reproduce.plan import Plan
from driftwatch.reproduce.records import GRADING, SELECTION, Key, Outcome, Selection, mark
from driftwatch.reproduce.runner import best_of
from driftwatch.reproduce.runner.calls import Caller
from driftwatch.reproduce.runner.stored_replies import StoredReplies, last_word
from driftwatch.reproduce.scaffolds import Scaffold
from driftwatch.reproduce.scaffolds.scaffold import followed
from driftwatch.reproduce.scorers import Scorer
from driftwatch.reproduce.tally import GradedAttempt


class AttemptRunner:
    def __init__(
        self,
        plan: Plan,
        scaffold: Scaffold,
        scorer: Scorer,
        recall: StoredReplies,
        model: Caller | None,
        judges: Mapping[str, Caller],
    ) -> None:
        """A regrade has no `model`, but only the stored replies."""
        self._plan, self._scaffold, self._grader = plan, scaffold, Grader(plan, scorer)
        self._recall, self._model = recall, model
        self._is_direct = plan.protocol.scaffold.type == "direct"
        self._picker = judges.get(plan.protocol.attempts.judge or "") if model else None
        self._judge = judges.get(plan.protocol.rubric.endpoint) if plan.protocol.rubric else None

    def converse(self, item: Item, key: Key) -> AttemptOutput | GradedAttempt:
        """Make the attempt's calls. Where one is given up, the attempt is over, and this is its outcome."""
        if self._model is None or not self._model.line.client.stateful:
            return self._converse(item, key, self._model)
        # A system that keeps state cannot take up a conversation in the middle.
        if key in self._recall.turns and isinstance(whole := self._converse(item, key, None), AttemptOutput):
            return whole
        self._recall.turns.pop(key, None)
        with self._model.line.conversation:
            return self._converse(item, key, self._model)

    def _converse(self, item: Item, key: Key, caller: Caller | None) -> AttemptOutput | GradedAttempt:
        replies: list[Reply] = []
        answers: list[Reply] = []

        def ask(prompt: Prompt, step: str | None) -> Reply:
            replies.append(self._ask(caller, prompt, key, len(replies), step))
            return replies[-1]

        def answer(prompt: Prompt) -> None:
            if caller or self._scaffold.repeatable:
                answers.append(self._scaffold.solve(item, prompt, ask))
            else:
                replies[:], stored = self._recall.answers(key, len(answers))
                answers.append(stored)

        task = self._plan.prompt(item)
        try:
            answer(task)
            for follow_up in self._plan.follow_ups(item):
                answer(task := followed(task, answers[-1], follow_up))
        except CallFailed as failure:
            outcome = Outcome(
                key, "grader_error" if failure.fault == "sandbox" else "system_error", 0.0, None, failure.message
            )
            if replies:  # What was done before the failure is done.
                outcome = self._grader.ruled(item, outcome, AttemptOutput(last_word(replies), answers, task))
            return GradedAttempt(outcome, None)
        turns = None
        if not self._is_direct:
            turns = [next(turn for turn, reply in enumerate(replies) if reply is one) for one in answers]
        if self._model is None:
            # Stored replies were parted from their reasoning by the release that received them.
            replies, answers = list(map(settled, replies)), list(map(settled, answers))
        cut = any(reply.finish == "truncated" for reply in replies)
        return AttemptOutput(last_word(replies, turns), answers, task, turns, cut)

    def _ask(self, caller: Caller | None, prompt: Prompt, key: Key, turn: int, step: str | None = None) -> Reply:
        """Every call goes through here. A reply that this very call has had in this run is not bought again."""
        asked, recall = mark(prompt), self._recall
        if stored := recall.verdict(key, asked) if step == GRADING else recall.reply(key, turn, asked):
            return stored
        if caller is None:
            raise CallFailed("unrecorded", recall.errors.get(key, "the run holds no reply to this request"))
        number = key.trial if key.sample == SELECTION else key.trial * self._plan.protocol.attempts.samples + key.sample
        place = CallId(key.item, number, turn)
        return caller.call(prompt, asked, key, place, step, failed_before=key in recall.errors)

    def grade(self, item: Item, key: Key, said: AttemptOutput) -> GradedAttempt:
        outcome = self._grader.outcome(item, key, said, lambda prompt: self._ask(self._judge, prompt, key, 0, GRADING))
        return GradedAttempt(outcome, said.reply)

    def choose(self, item: Item, samples: Sequence[GradedAttempt]) -> Selection:
        key = samples[0].outcome.key._replace(sample=SELECTION)
        if self._plan.protocol.attempts.selector != "judge":
            chosen = best_of.highest([sample.outcome.rank for sample in samples])
            return Selection(key, chosen, "a reply has no log-probabilities to pick by" if chosen is None else None)
        replies = [sample.reply or Reply("") for sample in samples]
        prompt = best_of.judge_prompt(self._plan.prompt(item), self._plan.follow_ups(item), replies)
        try:
            chosen = best_of.judges_pick(self._ask(self._picker, prompt, key, 0), len(replies))
        except CallFailed as failure:
            return Selection(key, None, f"the judge failed: {failure.message}")
        return Selection(key, chosen, "the judge named none of the samples" if chosen is None else None)
