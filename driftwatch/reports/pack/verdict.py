"""The verdict again, from a pack's scores, by the same code that judges a check."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from driftwatch.base.text import one_line
from driftwatch.reports.pack.layout import PackedSuite
from driftwatch.spec.clause import Clause, Suite
from driftwatch.spec.gates import Gates
from driftwatch.verdict.card_rules import CARD_KINDS
from driftwatch.verdict.clause import clause_status, judge
from driftwatch.verdict.evidence import Evidence, SuiteEvidence, tally_of
from driftwatch.verdict.findings import Withdrawn
from driftwatch.verdict.result import ClauseResult, Finding, Status, SuiteResult
from driftwatch.verdict.suite import History
from driftwatch.verdict.suite_parts import Parts

_FIGURES = {"score", "interval", "baseline", "change", "change_interval", "movement", "trials", "counts"}
_FIGURES |= {"status", "at_least", "margin"}
_RECOMPUTED = (*CARD_KINDS, "headline_divergence", "not_reproduced", "pinned_regression", "threshold_breached")
_TOLERANCE = 1e-3


def evidence_of(terms: Suite, packed: PackedSuite) -> SuiteEvidence:
    """Without gates: they rest on slices, times and prices that a pack does not hold."""
    looks = [look.as_look(packed.items_of(look)) for look in packed.looks]
    tallies = (tally_of(one.run, look, one.counts) for one, look in zip(packed.looks, looks, strict=True))
    return SuiteEvidence(
        suite=terms.model_copy(update={"gates": Gates()}),
        digest=packed.digest,
        history=History(looks[0], tuple(looks[1:])),
        tallies=tuple(tallies),
        facets=packed.facets,
        subset=packed.subset,
        successor_from=packed.successor_from,
    )


def arithmetic_faults(stated: SuiteResult, evidence: SuiteEvidence) -> Iterator[str]:
    """What no release can compute otherwise."""
    wanted = {"run", "trials", "score", "counts"}
    latest = (tally.model_dump(include=wanted) for tally in (stated.latest, evidence.tallies[-1]))
    yield from differences(f"{stated.protocol}: the last check's", *latest)
    for tally, look in zip(evidence.tallies, (evidence.history.baseline, *evidence.history.later), strict=True):
        if (tally.counts["scheduled"], tally.missing) != (look.scores.size, np.isnan(look.scores).sum()):
            yield f"{stated.protocol}: the counts of run {tally.run} do not fit its scores"


def verdict_differences(clause: Clause, stated: ClauseResult, suites: dict[str, SuiteEvidence]) -> Iterator[str]:
    if stated.checked_at is None:
        return
    evidence = Evidence(clause, clause.release_on(stated.checked_at.date()), cards_only=stated.cards_only)
    evidence.headline, evidence.suites = stated.headline, suites
    evidence.judges = {suite.protocol: suite.judge for suite in stated.suites if suite.judge}
    result, judgements = judge(evidence, stated.checked_at)
    statuses: dict[str, Status] = {}
    for old, new in zip(stated.suites, result.suites, strict=True):
        status = statuses[old.protocol] = Parts({}, old.gates, old.judge).status(new.status, binding=new.binding)
        figures = new.model_dump(include=_FIGURES) | {"status": status}
        yield from differences(f"{old.protocol}:", old.model_dump(include=_FIGURES), figures)
    yield from differences("the clause's", {"status": stated.status}, {"status": clause_status(clause, statuses)})
    judged = {one.id: one for one in judgements if not isinstance(one, Withdrawn)}
    raised = {finding.id for finding in stated.findings if finding.state != "resolved"}
    for name in (f"{clause.id}/{kind}" for kind in _RECOMPUTED):
        if name in raised and name not in judged:
            yield f"the finding {name} is stated, but the evidence does not give it"
        elif name not in raised and isinstance(judged.get(name), Finding):
            yield f"the evidence gives the finding {name}, which is not stated"


def differences(subject: str, stated: Mapping[str, Any], found: Mapping[str, Any]) -> Iterator[str]:
    for name, value in stated.items():
        if not _same(value, found[name]):
            yield f"{subject} {name} is stated as {_shown(value)}, but comes out as {_shown(found[name])}"


def _same(first: Any, second: Any) -> bool:
    if isinstance(first, tuple) and isinstance(second, tuple):
        return len(first) == len(second) and all(map(_same, first, second))
    if isinstance(first, float) and isinstance(second, float):
        return abs(first - second) <= _TOLERANCE
    return bool(first == second)


def _shown(value: Any) -> str:
    return one_line(f"{value:.6g}" if isinstance(value, float) else str(value), 200)
