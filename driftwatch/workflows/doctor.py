"""Trying each part of a clause before a check depends on it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from driftwatch.base.errors import Exit
from driftwatch.base.text import count
from driftwatch.cards.claim import Claim
from driftwatch.measure.clauses.cases import Case
from driftwatch.measure.job import Job
from driftwatch.measure.problems import problem_from
from driftwatch.measure.snapshots.headline_claims import (
    ClauseCards,
    require_headline_pin,
    take_headline_pin,
    watch_cards,
)
from driftwatch.measure.suites.baselines import plan_of
from driftwatch.measure.suites.suite_runs import SuiteRuns, load_series
from driftwatch.reproduce.scorers import open_scorer
from driftwatch.spec.clause import Suite
from driftwatch.verdict.evidence import SuiteEvidence
from driftwatch.wording.phrases import describe_cut, describe_repeats
from driftwatch.workflows.protocol_probe import try_protocol


@dataclass(frozen=True)
class Diagnosis:
    name: str
    detail: str
    exit: Exit = Exit.OK


def attempt(name: str, action: Callable[[], str]) -> Diagnosis:
    try:
        return Diagnosis(name, action())
    except Exception as error:
        problem = problem_from(error)
        return Diagnosis(name, problem.message, problem.exit)


def examine(job: Job, cases: Sequence[Case]) -> Iterator[Diagnosis]:
    for watched in watch_cards(job, cases):
        yield attempt(f"card of {watched.case.clause.id}", partial(_card, job, watched))
    tries: dict[tuple[str, str], tuple[Case, Suite]] = {}
    for case in cases:
        for suite in case.clause.suites:
            yield (files := attempt(f"{suite.protocol} in {case.clause.id}", partial(_files, job, case, suite)))
            if files.exit == Exit.OK:
                tries[suite.protocol, case.evidence.release.endpoint or ""] = case, suite
    for name, (case, suite) in {name: one for (name, _), one in tries.items()}.items():
        yield attempt(f"scorer of {name}", partial(_scorer, job, case, suite))
    for (name, endpoint), (case, suite) in tries.items():
        yield attempt(f"{name} on {endpoint}", partial(_endpoint, job, case, suite, endpoint))


def _card(job: Job, watched: ClauseCards) -> str:
    if watched.case.pin.headline:
        require_headline_pin(watched.case, watched.terms)
    found = take_headline_pin(job, watched, None, job.clock()).sources
    return "; ".join(f"{source} gives {Claim(**taken.claim).printed}" for source, taken in found.items())


def _pinned(job: Job, case: Case, suite: Suite) -> tuple[SuiteRuns, SuiteEvidence]:
    def load() -> tuple[SuiteRuns, SuiteEvidence]:
        series = load_series(job, case, suite, may_spend=True)
        return series, series.evidence(job)

    return job.once(("history", case.clause.id, suite.protocol), load)


def _files(job: Job, case: Case, suite: Suite) -> str:
    items = count(len(plan_of(job, case, suite).items), "item")
    if suite.protocol not in case.pin.suites:
        return f"{items}, not pinned yet"
    series, evidence = _pinned(job, case, suite)
    told = f"{items}, as pinned" + ", and graded again under a fixed scorer" * (series.pin is not series.locked)
    latest = evidence.tallies[-1]
    return f"{told}. In its last run, {describe_repeats(latest)}" if latest.repeated else told


def _endpoint(job: Job, case: Case, suite: Suite, endpoint: str) -> str:
    if suite.protocol not in case.pin.suites:
        return try_protocol(job.workspace, plan_of(job, case, suite), endpoint, fixed_budget=suite.fixed_budget)
    series, evidence = _pinned(job, case, suite)
    cut = describe_cut(evidence.tallies[-1], evidence.limit) if evidence.tallies[-1].cut else None
    return try_protocol(
        job.workspace, series.plan, endpoint, fixed_budget=suite.fixed_budget, cut=cut, pinned_in=case.clause.id
    )


def _scorer(job: Job, case: Case, suite: Suite) -> str:
    pin = case.pin.suites.get(suite.protocol)
    sandbox = open_scorer(plan_of(job, case, suite).protocol, sandbox=pin.sandbox if pin else None).sandbox
    return f"{sandbox} passes a good program and fails a bad one" if sandbox else "needs no sandbox"
