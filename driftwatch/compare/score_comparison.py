"""Compares two runs on the same items: item by item, slice by slice, and by the figures of each run."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from sqlmodel import Session

from driftwatch.base.errors import Unavailable
from driftwatch.base.record import shared_fields
from driftwatch.base.text import count, listed, one_line
from driftwatch.compare.display_text import names_of, question_of, reply_of
from driftwatch.compare.result_types import (
    ItemAnswer,
    ItemChange,
    Latency,
    RunComparison,
    RunCost,
    RunMetrics,
    SettingDifference,
    SliceChange,
    Stability,
)
from driftwatch.compare.same_items import Tasks, shared_tasks
from driftwatch.measure.runs.stored_run import StoredAttempt, load_attempts
from driftwatch.measure.suites.gate_evidence import slices_of
from driftwatch.reproduce.records import STATUSES
from driftwatch.spec.digest import manifest_differences
from driftwatch.stats.calibration import Calibration, calibration
from driftwatch.stats.paired import PairedComparison, compare_paired, holm
from driftwatch.stats.scores import Floats, confirmed_score, item_means, points, population_interval
from driftwatch.store.runs import Run, manifest_of_run

ALPHA = 0.05


@dataclass(frozen=True)
class ComparedRun:
    """A run with its name, its attempts by item, and its scores in the order of the shared items."""

    name: str
    run: Run
    scores: Floats
    attempts: dict[str, list[StoredAttempt]]


def load_sides(session: Session, runs: Sequence[Run]) -> tuple[Tasks, list[ComparedRun]]:
    """Load the runs' shared items and their attempts. Raises InputError unless they asked the same items."""
    tasks, sides = shared_tasks(session, runs), []
    for run, name in zip(runs, names_of(runs), strict=True):
        scores = run.scores[:, [run.columns[item] for item in tasks]]
        sides.append(ComparedRun(name, run, scores, load_attempts(session, run)))
    return tasks, sides


def compare_scores(session: Session, tasks: Tasks, a: ComparedRun, b: ComparedRun, margin: float) -> RunComparison:
    paired = compare_paired(a.scores, b.scores, margin=margin, alpha=ALPHA)
    if not paired.items:
        emptier = max(a, b, key=lambda side: np.isnan(side.scores).mean()).run
        raise Unavailable("no item was scored in both runs", fix=f"`driftwatch show {emptier.id}` says why.")
    metrics = [_metrics(a), _metrics(b)]
    notable = sorted(_notable_items(tasks, a, b), key=lambda each: (not each[1].b.prohibited, -abs(each[0])))
    both_pinned = not any(side.imported for side in metrics)
    differences = _differences(session, a.run, b.run) if both_pinned else ()
    alike = both_pinned and a.run.digest == b.run.digest
    missing_notes = (_missing_note(side) for side in (a, b) if side.run.counts.missing)
    return RunComparison(
        **shared_fields(paired, RunComparison),
        a=metrics[0],
        b=metrics[1],
        comparison_of="models" if alike else "configurations",
        label="comparison of models under one protocol" if alike else "comparison of configurations",
        differences=differences,
        change_interval=paired.interval,
        subset=a.run.settings.subset or b.run.settings.subset,
        notes=(*_notes(metrics, differences, paired), *missing_notes),
        slices=_slices(tasks, a, b),
        fixes=tuple(item for change, item in notable if change > 0),
        regressions=tuple(item for change, item in notable if change < 0),
        prohibited=tuple(item for _, item in notable if item.a.prohibited or item.b.prohibited),
    )


def _differences(session: Session, a: Run, b: Run) -> tuple[SettingDifference, ...]:
    found = manifest_differences(manifest_of_run(session, a.id), manifest_of_run(session, b.id))
    return tuple(SettingDifference(field=field, a=before, b=after) for field, before, after in found)


def _notes(
    sides: Sequence[RunMetrics], differences: Sequence[SettingDifference], paired: PairedComparison
) -> Iterator[str]:
    if differences:
        fields = listed("the items' answers or other columns" if d.field == "items" else d.field for d in differences)
        yield f"The protocols differ in {fields}, so the change cannot be put down to the model alone."
    for side in sides:
        if side.imported:
            yield f"The run of {side.name} was imported from {side.imported}, so its protocol is unpinned."
        if side.prohibited:
            kinds = listed(sorted({kind for of_item in side.prohibited.values() for kind in of_item}))
            where = f"{count(len(side.prohibited), 'item')}: {listed(side.prohibited, 5)}"
            yield f"A prohibited outcome ({kinds}) came from {side.name} on {where}."
    if paired.missing:
        yield (
            f"{paired.missing:,} of {count(paired.items + paired.missing, 'item')} had no score in one run or both. "
            "The change rests on the others; its interval and the conclusions hold whichever way these went."
        )
    if sides[0].run == sides[1].run:
        yield "Both sides are the same run."


def _missing_note(side: ComparedRun) -> str:
    run = side.run
    why = run.failure.message if run.failure else next(iter(run.errors), "no reason was recorded")
    text = f"{side.name} lacks {run.counts.missing:,} of {count(run.counts.scheduled, 'result')}"
    return f"{text}, which its score counts as not passed. The commonest reason: {one_line(why, 200).rstrip('.')}."


def _notable_items(tasks: Tasks, a: ComparedRun, b: ComparedRun) -> Iterator[tuple[float, ItemChange]]:
    """Yield the change and the details of each item whose score changed, or that has a prohibited outcome."""
    scores = (item_means(side.scores).tolist() for side in (a, b))
    for task, before, after in zip(tasks.values(), *scores, strict=True):
        change = 0.0 if math.isnan(after - before) else round(after - before, 12)
        if change or any(each.prohibited for side in (a, b) for each in side.attempts[task.id]):
            old = _answer(a, task.id, before, is_better=change < 0)
            new = _answer(b, task.id, after, is_better=change > 0)
            asked = question_of(task)
            yield change, ItemChange(id=task.id, slice=task.slice, input=asked, expected=task.expected, a=old, b=new)


def _answer(side: ComparedRun, item: str, score: float, *, is_better: bool) -> ItemAnswer:
    attempts = side.attempts[item]
    graded = [each for each in attempts if each.score is not None] or attempts
    shown = max(graded, key=lambda each: (bool(each.prohibited), (each.score or 0) * (1 if is_better else -1)))
    return ItemAnswer(
        score=None if math.isnan(score) else points(score),
        passes=sum(each.status == "passed" for each in attempts),
        attempts=len(graded),
        status=shown.status,
        output=reply_of(shown),
        answer=shown.outcome.answer,
        detail=shown.outcome.detail,
        prohibited=shown.prohibited,
    )


def _slices(tasks: Tasks, a: ComparedRun, b: ComparedRun) -> tuple[SliceChange, ...]:
    """Compare each slice. Significant changes come first, and within them the largest loss."""
    columns = {item: column for column, item in enumerate(tasks)}
    parts = {name: [columns[item] for item in items] for name, items in slices_of(tasks.values()).items()}
    tests = [compare_paired(a.scores[:, part], b.scores[:, part], alpha=ALPHA) for part in parts.values()]
    changes = [
        SliceChange(
            **shared_fields(test, SliceChange, without=["items", "different"]),
            name=name,
            items=len(part),
            a=confirmed_score(a.scores[:, part]),
            b=confirmed_score(b.scores[:, part]),
            change_interval=test.interval,
            adjusted_p_value=adjusted,
            different=test.different and adjusted < ALPHA,
        )
        for (name, part), test, adjusted in zip(parts.items(), tests, holm([t.p_value for t in tests]), strict=True)
    ]
    return tuple(sorted(changes, key=lambda each: (not each.different, each.change, each.name)))


def _metrics(side: ComparedRun) -> RunMetrics:
    """Measure one run by itself: its score, stability, latency, cost and calibration."""
    run, attempts = side.run, side.attempts
    flat = [attempt for of_item in attempts.values() for attempt in of_item]
    prohibited = {item: {kind for each in of_item for kind in each.prohibited} for item, of_item in attempts.items()}
    return RunMetrics(
        **shared_fields(run, RunMetrics, without=["model", "score", "counts", "cost"]),
        name=side.name,
        run=run.id,
        model=run.model or next(iter(run.served_models), None),
        imported=run.settings.imported,
        score=confirmed_score(run.scores),
        population_interval=population_interval(run.scores),
        counts=run.counts.as_dict(),
        prohibited={item: tuple(sorted(kinds)) for item, kinds in prohibited.items() if kinds},
        stability=_stability(run),
        latency=None if run.settings.api == "replay" else _latency(flat),
        cost=_cost(run, flat),
        calibration=_calibration(attempts),
    )


def _stability(run: Run) -> Stability | None:
    passed, failed = ((run.statuses == STATUSES.index(status)).sum(axis=0) for status in ("passed", "failed"))
    if not (repeated := int((passed + failed > 1).sum())):
        return None
    flipped = tuple(run.items[column] for column in np.flatnonzero(passed * failed))
    trial_scores = tuple(map(confirmed_score, run.scores))
    return Stability(trial_scores=trial_scores, steady=points(1 - len(flipped) / repeated), flipped=flipped)


def _latency(attempts: list[StoredAttempt]) -> Latency | None:
    seconds = [each.latency for each in attempts if each.status != "system_error" and each.latency is not None]
    if not any(seconds):
        return None
    p50, p95 = np.percentile(seconds, (50, 95), method="inverted_cdf").round(6).tolist()
    return Latency(attempts=len(seconds), p50=p50, p95=p95)


def _cost(run: Run, attempts: list[StoredAttempt]) -> RunCost | None:
    """Return the cost, averaged over attempts that have one, so that a failed call makes no run look cheaper."""
    if not (costs := [each.cost for each in attempts if each.cost is not None]):
        return None
    total, accepted = sum(costs), run.counts.passed
    return RunCost(
        total=round(total, 12),
        per_request=round(total / len(costs) * run.settings.samples, 12),
        per_1000_accepted=round(1000 * total / accepted, 9) if accepted else None,
        list_price=run.endpoint in run.settings.list_priced,
    )


def _calibration(attempts: dict[str, list[StoredAttempt]]) -> Calibration | None:
    stated = [
        (each.outcome.confidence, each.status == "passed", number)
        for number, of_item in enumerate(attempts.values())
        for each in of_item
        if each.outcome.confidence is not None and each.status in ("passed", "failed")
    ]
    return calibration(*zip(*stated, strict=True)) if stated else None
