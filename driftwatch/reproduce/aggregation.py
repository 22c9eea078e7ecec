"""Combines an item's samples into its score. With samples missing, a score stands only if they could not change it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from driftwatch.reproduce.records import AttemptStatus, Outcome
from driftwatch.spec.protocol import Attempts
from driftwatch.stats.proportions import pass_at_k, pass_hat_k


def is_known(outcome: Outcome) -> bool:
    return outcome.status in ("passed", "failed")


def aggregate(
    attempts: Attempts, outcomes: Sequence[Outcome], chosen: int | None
) -> tuple[AttemptStatus, float | None]:
    """Return the item's status and score in one trial. `outcomes` are in sample order; `chosen` is `best_of`'s pick."""
    if len(outcomes) == 1 or chosen is not None:
        return _status_and_score(outcomes[chosen or 0])
    known = [outcome for outcome in outcomes if is_known(outcome)]
    missing = [outcome.status for outcome in outcomes if not is_known(outcome)]
    score = None
    if attempts.aggregation == "majority":
        if winner := _majority(known, len(missing)):
            return _status_and_score(winner)
    elif attempts.aggregation in ("pass@k", "pass^k"):
        estimate = pass_at_k if attempts.aggregation == "pass@k" else pass_hat_k
        passes = sum(outcome.status == "passed" for outcome in known)
        lowest = estimate(len(outcomes), passes, attempts.effective_k)
        highest = estimate(len(outcomes), passes + len(missing), attempts.effective_k)
        score = lowest if lowest == highest else None
    elif attempts.aggregation == "mean" and not missing:
        score = sum(outcome.score for outcome in known) / len(known)
    if score is not None:
        return "passed" if score > 0.5 else "failed", score
    return "system_error" if "system_error" in missing else next(iter(missing), "grader_error"), None


def gain_if_uncut(attempts: Attempts, outcomes: Sequence[Outcome], score: float) -> float:
    """Return the most that the item's `score` could rise if its truncated samples had passed."""
    if not any(outcome.cut for outcome in outcomes):
        return 0.0
    if attempts.aggregation == "best_of":
        return 1 - score
    # The best case for a majority is that every truncated sample votes for a right answer that it already has.
    right = next((outcome.answer for outcome in outcomes if outcome.status == "passed"), None) or "(right)"
    passed = [replace(each, status="passed", score=1.0, answer=right) if each.cut else each for each in outcomes]
    _, best = aggregate(attempts, passed, None)
    return max(0.0, (1.0 if best is None else best) - score)


def _status_and_score(outcome: Outcome) -> tuple[AttemptStatus, float | None]:
    return outcome.status, outcome.score if is_known(outcome) else None


def _majority(known: Sequence[Outcome], missing: int) -> Outcome | None:
    """Return the first sample with the commonest answer, or None if the missing samples could change the winner.

    A tie goes to the earlier answer, and a sample without an answer has no vote.
    """
    ranked = Counter(outcome.answer for outcome in known if outcome.answer is not None).most_common(2)
    first, second = [*(votes for _, votes in ranked), 0, 0][:2]
    if missing and first - second <= missing:
        return None
    return next(outcome for outcome in known if not ranked or outcome.answer == ranked[0][0])
