"""Checks a suite's stated figures against those that its scores give."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import starmap
from typing import Any

import numpy as np

from driftwatch.packs.verify.mismatches import FieldChecker, FieldPath, MismatchKind, same
from driftwatch.stats.scores import confirmed_score, points
from driftwatch.stats.series import Series
from driftwatch.verdict.evidence import SuiteEvidence
from driftwatch.verdict.result import CheckMeasurement, SuiteResult
from driftwatch.verdict.suite.look_history import History, Look

_KINDS: dict[MismatchKind, Sequence[str]] = {
    "fact": ("protocol", "items", "added", "is_baseline"),
    "copy": ("at_least", "at_most", "margin", "fixed_budget", "allowance"),
    "judgement": (
        *("digest", "status", "movement", "binding", "drop_is_term", "changed_at", "successor", "served_models"),
        *("interval", "change_interval", "population_interval", "regressed", "flipped"),
        *("confirmed", "suspected", "detectable", "days", "baseline_days", "odd_days"),
    ),
}
_FROM_THE_PROTOCOL = ("subset", "limit", "provider_defaults", "slices")
_POOLED = ("baseline", "trials", "score", "change", "counts", "best_score", "best_change")
"""The figures that are plain arithmetic, once rules have chosen the looks of the baseline and the current level."""
_INTERVALS = {"interval": "score", "population_interval": "score", "change_interval": "change"}
_OF_A_RUN = ("run", "at", "trials", "score", "counts", "cut", "repeated", "best_score")


def compare_suite(
    checker: FieldChecker,
    place: FieldPath,
    stated: SuiteResult,
    found: SuiteResult,
    evidence: SuiteEvidence,
    *,
    has_protocol: bool,
) -> None:
    """Compare a suite's fields. Under other rules, a field that the file lacks is one that its release lacked."""
    old = stated.model_dump(mode="json", exclude_unset=not checker.was_confirmed_by("rules"))
    new = found.model_dump(mode="json")
    kinds = {name: kind for kind, names in _KINDS.items() for name in names}
    kinds |= dict.fromkeys(_FROM_THE_PROTOCOL if has_protocol else (), "judgement")
    kinds |= dict.fromkeys(_POOLED, "judgement")
    if any(not same(old[name], new[name]) for name in _POOLED if name in old):
        kinds |= dict.fromkeys(_impossible(stated, evidence), "fact")
    kinds |= {name: "fact" for name, figure in _INTERVALS.items() if not _contains(old[name], old[figure])}
    for name, kind in kinds.items():
        if name in old:
            checker.compare((*place, name), f"{stated.protocol}: {name}", old[name], new[name], kind)
    for run, title in (("latest", "the last check's"), ("at_pin", "the pin's")):
        for name in (name for name in _OF_A_RUN if name in (old.get(run) or ())):
            # A result that an earlier release stored has the default in each field that came later.
            kind = "copy" if name == "at" or old[run][name] == CheckMeasurement.model_fields[name].default else "fact"
            about = f"{stated.protocol}: {title} {name}"
            checker.compare((*place, run, name), about, old[run][name], new[run][name], kind)
    for tally, look in zip(evidence.measurements, (evidence.history.baseline, *evidence.history.later), strict=True):
        if (tally.counts["scheduled"], tally.missing) != (look.scores.size, np.isnan(look.scores).sum()):
            checker.fault("fact", f"{stated.protocol}: the counts of run {tally.run} do not fit its scores")


def _contains(interval: Sequence[float] | None, figure: float) -> bool:
    return interval is None or -100 <= interval[0] <= figure + 1e-6 <= interval[1] + 2e-6 <= 100.001


def _impossible(stated: SuiteResult, evidence: SuiteEvidence) -> list[str]:
    """Return the pooled figures that the scores do not give, wherever the baseline ends and the level starts."""
    looks = [look for look in evidence.history.later if look.at not in stated.odd_days]
    history, possible = History(evidence.history.baseline, tuple(looks)), defaultdict[str, list[Any]](list)
    if not len(history.baseline.trials):
        return list(_POOLED)
    worst, best = history.series[0], [one.series[-1] for one in (history, *history.uncut) if len(one.baseline.trials)]
    sizes = [size for size in range(1, worst.looks + 1) if worst.days_between(0, size) == stated.baseline_days]
    possible["baseline"] = [confirmed_score(history.baseline.trials)] if worst.looks == 1 else []
    possible["baseline"] += [history.baseline_score(range(size)) for size in sizes]
    starts = range(worst.looks)
    for start in [start for start in starts if worst.trials(start) == stated.trials] or starts:
        possible["trials"].append(worst.trials(start))
        possible["score"].append(points(worst.score(start)))
        possible["change"] += _changes(worst, sizes, start)
        possible["counts"] += [evidence.measurements[-1].counts, _counts_of(evidence, history.looks[start:])]
    for series in best:
        for start in range(series.looks):
            possible["best_score"] += [None, points(series.score(start))]
            possible["best_change"] += [None, *_changes(series, sizes, start)]
    return [name for name in _POOLED if not any(same(getattr(stated, name), value) for value in possible[name])]


def _changes(series: Series, baselines: Sequence[int], start: int) -> list[float]:
    contrasts = (series.contrast(size, start, newcomers=new) for size in baselines for new in (False, True))
    return [points(moves.mean()) if len(moves) else 0.0 for moves in starmap(series.per_item, contrasts)]


def _counts_of(evidence: SuiteEvidence, looks: Sequence[Look]) -> dict[str, int]:
    counts, times = Counter[str](), {look.at for look in looks}
    for tally in evidence.measurements:
        if tally.answered and tally.at in times:
            counts.update(tally.counts)
    return dict(counts)
