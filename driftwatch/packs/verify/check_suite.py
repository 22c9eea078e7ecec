"""Checks a suite's stated figures against those that its scores give."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from driftwatch.packs.verify.mismatches import FieldChecker, FieldPath, MismatchKind, same
from driftwatch.stats.scores import points
from driftwatch.verdict.evidence import SuiteEvidence, terms_of
from driftwatch.verdict.result import CheckMeasurement, SuiteResult

_KINDS: dict[MismatchKind, Sequence[str]] = {
    "fact": ("protocol", "baseline", "items", "added", "is_baseline"),
    "copy": ("at_least", "at_most", "margin", "fixed_budget"),
    "judgement": (
        *("digest", "status", "movement", "binding", "drop_is_term", "changed_at", "successor", "served_models"),
        *("interval", "change_interval", "population_interval", "regressed", "flipped"),
    ),
}
_FROM_THE_PROTOCOL = ("subset", "limit", "provider_defaults", "slices")
_POOLED = ("trials", "score", "change", "counts", "best_score", "best_change")
"""The figures that are plain arithmetic, once a rule has chosen the check at which the current level starts."""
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
    """Return the pooled figures that the scores do not give, at whichever check the level starts."""
    history, alpha = evidence.history, terms_of(evidence.suite).alpha
    if not len(history.baseline.trials):
        return list(_POOLED)
    worst, possible = history.extremes(alpha)[0], defaultdict[str, list[Any]](list)
    starts = range(worst.series.looks)
    for start in [start for start in starts if worst.series.trials(start) == stated.trials] or starts:
        possible["trials"].append(worst.series.trials(start))
        possible["score"].append(points(worst.level(start).value))
        possible["change"] += [points(worst.change(start, newcomers=new).value) for new in (False, True)]
        possible["counts"] += [evidence.measurements[-1].counts, _counts_since(evidence, start)]
    for best in (reading.extremes(alpha)[-1] for reading in (history, *history.uncut) if len(reading.baseline.trials)):
        for start in range(best.series.looks):
            possible["best_score"] += [None, points(best.level(start).value)]
            possible["best_change"] += [None, *(points(best.change(start, newcomers=n).value) for n in (False, True))]
    return [name for name in _POOLED if not any(same(getattr(stated, name), value) for value in possible[name])]


def _counts_since(evidence: SuiteEvidence, start: int) -> dict[str, int]:
    counts, since = Counter[str](), evidence.history.looks[start].at
    for tally in evidence.measurements:
        if tally.answered and tally.at and tally.at >= since:
            counts.update(tally.counts)
    return dict(counts)
