"""Separates a reply's answer from the reasoning that a model writes inline."""

from typing import NamedTuple

_REASONING_MARKS = {
    **{f"<{tag}>": f"</{tag}>" for tag in ("think", "thinking", "thought", "reasoning", "seed:think")},
    "[THINK]": "[/THINK]",
    "◁think▷": "◁/think▷",
    "<|begin_of_thought|>": "<|end_of_thought|>",
    "<|START_THINKING|>": "<|END_THINKING|>",
    "<|channel|>analysis<|message|>": "<|channel|>final<|message|>",
}
_OPENINGS = tuple(_REASONING_MARKS)


class Split(NamedTuple):
    answer: str
    reasoning: str | None = None
    unclosed: bool = False
    """The reasoning never ends, so that there is no answer."""


def split_reasoning(text: str) -> Split:
    """The answer, and the reasoning block that leads it."""
    if (start := text.lstrip()).startswith(_OPENINGS):
        opening = next(filter(start.startswith, _OPENINGS))
        reasoning, closed, answer = start.removeprefix(opening).partition(_REASONING_MARKS[opening])
        return Split(answer.lstrip("\r\n"), reasoning, not closed)
    # Some chat templates open the block themselves, so that the reply holds only its end.
    reasoning, closed, answer = text.partition("</think>")
    if closed and "<think>" not in reasoning and reasoning[-1:] not in ("'", '"', "`"):
        return Split(answer.lstrip("\r\n"), reasoning)
    return Split(text)
