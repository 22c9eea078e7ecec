"""Measures how far a run's scorer agrees with the reviewers who labelled its replies."""

from dataclasses import dataclass

from driftwatch.measure.runs.stored_run import StoredRun
from driftwatch.spec.workspace import Workspace
from driftwatch.stats.proportions import kappa
from driftwatch.store.runs import find_run
from driftwatch.store.store import Store

_CATEGORIES = ("passed", "failed", "unknown")


@dataclass(frozen=True)
class DisputedGrade:
    """An attempt that one side passed and the other failed."""

    id: str
    trial: int
    sample: int
    judge: str
    people: str
    detail: str | None
    note: str | None


@dataclass(frozen=True)
class Agreement:
    """The scorer against the reviewers. Shares are in per cent of the replies that both passed or failed."""

    run: str
    labelled: int
    reviewers: list[str]
    compared: int
    confusion: dict[str, dict[str, int]]
    """Counts by the scorer's grade, then by the reviewer's label."""
    agreement: float | None
    kappa: float | None
    kappa_interval: tuple[float, float] | None
    false_passes: float | None
    false_fails: float | None
    disagreements: list[DisputedGrade]


def agreement_of(workspace: Workspace, run_id: str) -> Agreement:
    with Store.open(workspace) as store, store.read() as session:
        stored = StoredRun(session, find_run(session, run_id))
    table = {graded: dict.fromkeys(_CATEGORIES, 0) for graded in _CATEGORIES}
    disputed = []
    for key, label in sorted(stored.labels.items()):
        outcome = stored.scorer_outcomes.get(key)
        graded, labelled = _category(outcome.status if outcome else None), _category(label.status)
        table[graded][labelled] += 1
        if outcome and {graded, labelled} == {"passed", "failed"}:
            disputed.append(
                DisputedGrade(key.item, key.trial, key.sample, graded, labelled, outcome.detail, label.note)
            )
    both, lenient = table["passed"]["passed"], table["passed"]["failed"]
    strict, neither = table["failed"]["passed"], table["failed"]["failed"]
    compared, measured = both + lenient + strict + neither, kappa(both, lenient, strict, neither)
    return Agreement(
        run=stored.run.id,
        labelled=len(stored.labels),
        reviewers=sorted({label.by for label in stored.labels.values()}),
        compared=compared,
        confusion=table,
        agreement=_share(both + neither, compared),
        kappa=measured.value if measured else None,
        kappa_interval=measured.interval if measured else None,
        false_passes=_share(lenient, lenient + neither),
        false_fails=_share(strict, strict + both),
        disagreements=disputed,
    )


def _category(status: str | None) -> str:
    return status if status in ("passed", "failed") else "unknown"


def _share(part: int, whole: int) -> float | None:
    return 100 * part / whole if whole else None
