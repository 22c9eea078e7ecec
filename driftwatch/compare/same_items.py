"""Checks that runs asked the same items, without which a comparison or a map of them means nothing."""

import re
from collections.abc import Mapping, Sequence
from itertools import product, takewhile

from sqlmodel import Session

from driftwatch.base.errors import InputError
from driftwatch.base.text import count, listed, one_line
from driftwatch.reproduce.items import Item
from driftwatch.store.run_tasks import tasks_of
from driftwatch.store.runs import Run

Tasks = Mapping[str, Item]

_TOKEN = re.compile(r"\w+|[^\w\s]")
_FIX = "Run both on one test set: `driftwatch compare ENDPOINT ENDPOINT --protocol ID` does so."


def shared_tasks(session: Session, runs: Sequence[Run]) -> Tasks:
    """Return the items, from the run that recorded most about them. Raises InputError unless all runs asked them."""
    known = [(run, tasks_of(session, run.id)) for run in runs]
    known.sort(key=lambda pair: (bool(pair[0].settings.imported), not any(task.input for task in pair[1].values())))
    (first, tasks), *others = known
    for run, own in others:
        _require_same_ids(first, run)
        if own == tasks:
            continue
        if run.settings.imported:
            changed = _changed_in_import(tasks, own, both=bool(first.settings.imported))
        else:
            changed = [item for item in first.items if not _same_question(tasks[item], own[item])]
        if changed:
            problem = f"runs {first.id} and {run.id} are on different items"
            detail = f"{count(len(changed), 'input')} of {len(tasks):,} changed ({_examples(changed)})"
            raise InputError(f"{problem}: the ids agree, but {detail}", fix=_FIX)
    return tasks


def _require_same_ids(first: Run, second: Run) -> None:
    parts = []
    for run, other in ((first, set(second.items)), (second, set(first.items))):
        if own := [item for item in run.items if item not in other]:
            parts.append(f"only {run.id} ({run.protocol}) has {count(len(own), 'item')} ({_examples(own)})")
    if parts:
        raise InputError(f"the runs are on different items: {'; '.join(parts)}", fix=_FIX)


def _examples(items: Sequence[str]) -> str:
    return listed((f"'{one_line(item, 40)}'" for item in items), 3)


def _same_question(first: Item, other: Item) -> bool:
    """Compare two items, ignoring spacing, the order of choices, a system prompt and which columns are shown."""
    ours, theirs = _texts(first), _texts(other)
    if shared := ours.keys() & theirs.keys():
        asked = all(ours[name] == theirs[name] for name in shared)
    else:
        pairs = list(product(ours.values(), theirs.values()))
        asked = not pairs or any(_within(a, b) or _within(b, a) for a, b in pairs)
    choices = not (first.choices and other.choices) or sorted(first.choices) == sorted(other.choices)
    return asked and choices and _other_turns(first) == _other_turns(other)


def _texts(task: Item) -> dict[str, list[str]]:
    """Return the words of an item's input and of each column shown, by name."""
    texts = {**(task.shown or {}), **({"input": task.input} if task.input else {})}
    return {name: str(text).split() for name, text in texts.items()}


def _other_turns(task: Item) -> list[list[str]]:
    return [text.split() for text in (*(text for role, text in task.history if role != "system"), *task.follow_ups)]


def _changed_in_import(tasks: Tasks, imported: Tasks, *, both: bool) -> list[str]:
    """Return the items whose imported input neither contains the known input nor is part of it.

    Another harness may log no input, or the whole prompt around it. If both runs are imported, their prompts share only
    the middle.
    """
    ours, theirs = (
        {item: _TOKEN.findall(task.input) for item, task in each.items() if task.input.strip()}
        for each in (tasks, imported)
    )
    our_cores, their_cores = (_without_frame(each) if both else each for each in (ours, theirs))
    return [
        item
        for item in ours
        if item in theirs and not (_within(our_cores[item], theirs[item]) or _within(their_cores[item], ours[item]))
    ]


def _without_frame(inputs: Mapping[str, list[str]]) -> Mapping[str, list[str]]:
    """Strip from each input the start and the end that all of them share, unless nothing would be left."""
    start = _shared_start(list(inputs.values()))
    end = _shared_start([tokens[::-1] for tokens in inputs.values()])
    return {item: tokens[start : len(tokens) - end] or tokens for item, tokens in inputs.items()}


def _shared_start(texts: Sequence[list[str]]) -> int:
    return sum(1 for _ in takewhile(lambda tokens: len(set(tokens)) == 1, zip(*texts, strict=False)))


def _within(part: Sequence[str], whole: Sequence[str]) -> bool:
    return f" {' '.join(part)} " in f" {' '.join(whole)} "
