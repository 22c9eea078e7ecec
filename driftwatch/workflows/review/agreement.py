"""How far a run's scorer agrees with the people who labelled its replies."""

from typing import Any

from driftwatch.stats.graders import kappa
from driftwatch.workflows.review.blind_sample import RunUnderReview

_SIDES = ("passed", "failed", "unknown")


def agreement(reviewed: RunUnderReview) -> dict[str, Any]:
    """Shares are in per cent, of the replies on which both sides gave a pass or a fail."""
    table = {graded: dict.fromkeys(_SIDES, 0) for graded in _SIDES}
    disagreements = []
    for key, label in sorted(reviewed.attempts.labels.items()):
        outcome = reviewed.attempts.outcomes.get(key)
        graded, labelled = _side(outcome.status if outcome else None), _side(label.status)
        table[graded][labelled] += 1
        if {graded, labelled} == {"passed", "failed"}:
            told = {"judge": graded, "people": labelled, "detail": outcome and outcome.detail, "note": label.note}
            disagreements.append({"id": key.item, "trial": key.trial, "sample": key.sample} | told)
    both, lenient = table["passed"]["passed"], table["passed"]["failed"]
    strict, neither = table["failed"]["passed"], table["failed"]["failed"]
    compared, measured = both + lenient + strict + neither, kappa(both, lenient, strict, neither)
    return {
        "run": reviewed.run.id,
        "labelled": len(reviewed.attempts.labels),
        "reviewers": sorted({label.by for label in reviewed.attempts.labels.values()}),
        "compared": compared,
        "confusion": table,
        "agreement": _share(both + neither, compared),
        "kappa": measured and measured.value,
        "kappa_interval": measured and list(measured.interval),
        "false_passes": _share(lenient, lenient + neither),
        "false_fails": _share(strict, strict + both),
        "disagreements": disagreements,
    }


def _side(status: str | None) -> str:
    return status if status in ("passed", "failed") else "unknown"


def _share(part: int, whole: int) -> float | None:
    return 100 * part / whole if whole else None
