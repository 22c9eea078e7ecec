"""Names runs, and turns items and replies into the text that a comparison, its judge and a map show."""

from collections import Counter
from collections.abc import Sequence

from driftwatch.base.text import as_text
from driftwatch.measure.runs.stored_run import StoredAttempt
from driftwatch.reproduce.items import Item, lettered
from driftwatch.store.runs import Run


def names_of(runs: Sequence[Run]) -> list[str]:
    """Return the shortest name for each run that distinguishes it from the others."""
    names = [run.endpoint for run in runs]
    qualifiers = (
        [run.model or "" for run in runs],
        [run.protocol for run in runs],
        [run.at.date().isoformat() for run in runs],
        [run.id[:6] for run in runs],
        [f"#{number}" for number in range(1, len(runs) + 1)],
    )
    for qualifier in qualifiers:
        variety = Counter(name for name, _ in set(zip(names, qualifier, strict=True)))
        names = [
            f"{name}, {part}" if variety[name] > 1 and part else name
            for name, part in zip(names, qualifier, strict=True)
        ]
    return names


def question_of(task: Item) -> str:
    """Return everything that an item asks, as one text."""
    parts = [f"[{role}] {text}" for role, text in task.history]
    is_conversation = bool(task.history or task.follow_ups)
    parts += [f"[user] {text}" if is_conversation else text for text in (task.input, *task.follow_ups) if text]
    parts += [f"{name}: {as_text(value)}" for name, value in (task.shown or {}).items()]
    return "\n\n".join(filter(None, [*parts, lettered(task.choices)]))


def reply_of(attempt: StoredAttempt) -> str | None:
    """Return an attempt's reply, tool calls and effects as one text, or None if it has no reply."""
    if (reply := attempt.reply) is None:
        return None
    actions = {"tool_calls": attempt.tool_calls, "effects": reply.effects}
    parts = [reply.text, *(f"[{name}] {as_text(value)}" for name, value in actions.items() if value)]
    return "\n\n".join(filter(None, parts))
