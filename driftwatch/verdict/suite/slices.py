"""Judges each of a suite's slices as a suite of its own, with the error rate shared among them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from driftwatch.base.record import shared_fields
from driftwatch.verdict.result import SliceResult
from driftwatch.verdict.suite.look_history import History, SuiteTerms
from driftwatch.verdict.suite.suite_status import SuiteVerdict, judge_suite

Slices = Mapping[str, Sequence[str]]
"""Item ids, by the name of their slice."""

MAX_SLICES = 100
# In a small slice one item is worth more than any margin, and an item or two is no pattern.
_FEWEST_ITEMS_LOST = 3


def history_of(history: History, items: Sequence[str]) -> History | None:
    """Return the looks at these items alone. A slice that joined after the pin has its first look as its baseline."""
    wanted = set(items)
    kept: dict[tuple[str, ...], list[int]] = {}
    looks = []
    for look in (history.baseline, *history.later):
        if look.items not in kept:
            kept[look.items] = [column for column, item in enumerate(look.items) if item in wanted]
        if columns := kept[look.items]:
            looks.append(look.only(columns))
    return History(looks[0], tuple(looks[1:]), history.sealed_at) if looks else None


def judge_slices(history: History, slices: Slices, terms: SuiteTerms) -> list[tuple[SliceResult, SuiteVerdict]]:
    """Judge the slices by Holm's steps: one in which a drop is found passes its share of `alpha` to the others."""
    largest = sorted(sorted(slices, key=lambda name: -len(slices[name]))[:MAX_SLICES])
    pending = {name: part for name in largest if (part := history_of(history, slices[name]))}
    verdicts: dict[str, SuiteVerdict] = {}
    while pending:
        shared = replace(terms, at_least=None, max_drop=None, alpha=terms.alpha / len(pending))
        verdicts |= {name: _beyond_a_few_items(judge_suite(part, shared), part) for name, part in pending.items()}
        left = {name: part for name, part in pending.items() if verdicts[name].movement != "down"}
        pending = left if len(left) < len(pending) else {}
    return [(_result(name, len(slices[name]), verdict), verdict) for name, verdict in verdicts.items()]


def _beyond_a_few_items(verdict: SuiteVerdict, part: History) -> SuiteVerdict:
    items = len(part.latest.items)
    few = round(abs(verdict.change) / 100 * items, 6) < min(_FEWEST_ITEMS_LOST, items) - 0.5
    return replace(verdict, movement="undecided", moved=None) if few and verdict.movement in ("down", "up") else verdict


def _result(name: str, items: int, verdict: SuiteVerdict) -> SliceResult:
    best_score = verdict.best[0] if verdict.best else None
    return SliceResult(**shared_fields(verdict, SliceResult), name=name, items=items, best_score=best_score)


def find_slice(slices: Slices, name: str) -> str | None:
    """Return the slice that a gate names, in any letter case."""
    return name if name in slices else next((one for one in slices if one.casefold() == name.casefold()), None)
