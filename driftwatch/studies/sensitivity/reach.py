"""Counts the items that more attempts or other prompts pass, to show the effort behind "the model cannot do it"."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from driftwatch.base.record import Record
from driftwatch.base.text import count
from driftwatch.stats.proportions import pass_at_k, pass_hat_k
from driftwatch.stats.scores import points
from driftwatch.store.runs import Run

_MAX_POINTS = 32


class PassRates(Record):
    k: int
    pass_at_k: float
    pass_hat_k: float
    ratio: float | None
    """pass@k over pass@1."""


class Reach(Record):
    items: int
    attempts: int
    """The attempts at each item under the unchanged protocol."""
    by_attempts: int
    """The items that passed in at least one of those attempts."""
    by_prompts: tuple[int, ...]
    """The items that had passed anywhere, after each variant in turn."""
    next_attempt: float
    """New items to expect from one more attempt: those that passed just once, over the attempts (Good and Turing)."""
    next_prompt: float | None
    """New items to expect from one more variant, estimated in the same way."""
    never_passed: tuple[str, ...]
    summary: str


def attempts_of(run: Run) -> int:
    return run.trials * run.settings.samples


def pass_rate_curve(run: Run) -> tuple[PassRates, ...]:
    """Return pass@k and pass^k against k. An attempt that is missing is not a pass."""
    attempts, passes = attempts_of(run), Counter(run.passes.sum(axis=0).tolist())
    ks = np.geomspace(1, attempts, _MAX_POINTS).round() if attempts > _MAX_POINTS else range(1, attempts + 1)
    curve: list[PassRates] = []
    for k in sorted(set(map(int, ks))):
        some, every = (
            points(sum(items * chance(attempts, passed, k) for passed, items in passes.items()) / len(run.items))
            for chance in (pass_at_k, pass_hat_k)
        )
        first = curve[0].pass_at_k if curve else some
        curve.append(PassRates(k=k, pass_at_k=some, pass_hat_k=every, ratio=round(some / first, 6) if first else None))
    return tuple(curve)


def reach_of(base: Run, variants: Sequence[Run]) -> Reach:
    """Return the items reached. `variants` are the runs that prompted in another way."""
    attempts, own = attempts_of(base), _passed(base)
    others = [_passed(run) & set(base.items) - own for run in variants]
    reached = [len(own.union(*others[: number + 1])) for number in range(len(others))]
    found_by = Counter(item for items in others for item in items)
    never = tuple(item for item in base.items if item not in own and item not in found_by)
    reach = Reach(
        items=len(base.items),
        attempts=attempts,
        by_attempts=len(own),
        by_prompts=tuple(reached),
        next_attempt=round(int((base.passes.sum(axis=0) == 1).sum()) / attempts, 6),
        next_prompt=round(sum(times == 1 for times in found_by.values()) / len(others), 6) if others else None,
        never_passed=never,
        summary="",
    )
    whole = all(run.complete for run in (base, *variants))
    return reach.model_copy(update={"summary": _summary(reach, attempts + sum(map(attempts_of, variants)), whole)})


def _passed(run: Run) -> set[str]:
    return {item for item, passes in zip(run.items, run.passes.sum(axis=0), strict=True) if passes}


def _summary(reach: Reach, attempts: int, whole: bool) -> str:
    prompts = count(1 + len(reach.by_prompts), "prompt")
    effort = f"{'' if whole else 'up to '}{count(attempts, 'attempt')} under {prompts}"
    never = f"{len(reach.never_passed):,} of {count(reach.items, 'item')} never passed, in {effort}."
    sentences = [never if reach.never_passed else f"Every item passed at least once, in {effort}."]
    if reach.never_passed and reach.attempts > 1:
        sentences.append(_outlook("More attempts", reach.next_attempt))
    if reach.next_prompt is not None and reach.by_attempts < reach.items:
        gained = reach.by_prompts[-1] - reach.by_attempts
        sentences.append(f"The variants reached {count(gained, 'item')} that the protocol itself did not.")
        sentences += [_outlook("More variants", reach.next_prompt)] if gained and reach.never_passed else []
    return " ".join(sentences)


def _outlook(what: str, expected: float) -> str:
    if not expected:
        return f"{what} have stopped reaching new items."
    return f"{what} still reach new items, about {expected:.2g} with the next one."
