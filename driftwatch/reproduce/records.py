"""The evidence that a run makes. Field names are the stored format, so none can be renamed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from driftwatch.base.files import canonical_json, sha256
from driftwatch.reproduce.messages import Prompt, Reply

AttemptStatus = Literal["passed", "failed", "system_error", "grader_error", "unjudgeable"]
STATUSES: tuple[AttemptStatus, ...] = ("passed", "failed", "system_error", "grader_error", "unjudgeable")
"""In the order of their stored codes."""


class Key(NamedTuple):
    """An attempt: one sample of one item in one trial, each number counted from 0."""

    trial: int
    item: str
    sample: int


SELECTION = -1
"""In place of a sample's number, for the judge's call that picks among an item's samples."""

GRADING = "judge"
"""The step of a judge's call that grades an attempt. All other calls under an attempt's key are the model's own."""


@dataclass(slots=True)
class Execution:
    """One request sent, and what came of it."""

    key: Key
    turn: int
    asked: str
    """The mark of its prompt. A stored reply stands in for a call only where this is the same."""
    at: float
    """When it ended, in seconds since 1970."""
    latency: float
    request: str
    raw: str | None = None
    status: int | None = None
    request_id: str | None = None
    reply: Reply | None = None
    error: str | None = None
    cost: float | None = None
    step: str | None = None
    """What the call was for, in a scaffold's words, or GRADING."""

    @property
    def size(self) -> int:
        """About the bytes that it takes."""
        return len(self.request) + len(self.raw or "") + (self.reply.size if self.reply else 0)


@dataclass(slots=True)
class Outcome:
    """An attempt's grade. A resumed run tries a missing one again, and then the later outcome is the chosen one."""

    key: Key
    status: AttemptStatus
    score: float = 0.0
    answer: str | None = None
    detail: str | None = None
    rank: float | None = None
    """What `best_of` picks by: the log-probability, or the share of visible tests passed."""
    prohibited: Sequence[str] | None = None
    """The names of the prohibited outcomes that it brought about."""
    confidence: float | None = None
    """The chance of passing that was given beforehand or with the reply, from 0 to 1."""
    dimensions: Mapping[str, int] | None = None
    """A judge's score on each."""
    turns: Sequence[int] | None = None
    """Under a scaffold, the calls whose replies the user saw. The last is the answer."""
    cut: bool | None = None
    """It lost points after the output limit cut one of its replies."""


@dataclass(slots=True)
class Selection:
    """The sample that `best_of` picked, or why it could pick none."""

    key: Key
    chosen: int | None = None
    detail: str | None = None


RunRecord = Execution | Outcome | Selection


@dataclass(frozen=True)
class Failure:
    """Why a run measured nothing, or stopped short."""

    kind: Literal["auth", "quota", "model_retired", "dead", "rejected", "setting", "cap", "grader"]
    message: str
    setting: str | None = None
    """For the kind `setting`: the key under `decode` that was rejected, where the error names one."""
    limit: int | None = None
    """The highest `max_tokens` that the error allows."""


def prompt_hash(prompt: Prompt) -> str:
    """A short name for all that a prompt says. Empty parts are left out, so that adding a field changes no mark."""
    parts = {
        "messages": [(message.role, message.content) for message in prompt.messages],
        "system": prompt.system,
        "completion": prompt.completion,
        "decode": dict(prompt.decode),
        "tools": [(tool.name, tool.description, tool.parameters) for tool in prompt.tools],
        "output_schema": prompt.output_schema,
    }
    return sha256(canonical_json({name: part for name, part in parts.items() if part}))[:10]
