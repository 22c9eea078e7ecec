"""Trying each part of a clause before a check depends on it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from driftwatch.base.errors import Exit
from driftwatch.base.text import count
from driftwatch.cards.claim import Claim
from driftwatch.measure.baselines import plan_of
from driftwatch.measure.cases import Case
from driftwatch.measure.estimates import probe
from driftwatch.measure.headlines import Watched, require_headline_pin, take_headline_pin, watch_cards
from driftwatch.measure.job import Job
from driftwatch.measure.problems import problem_from
from driftwatch.measure.series import load_series
from driftwatch.reproduce.plan import Plan
from driftwatch.reproduce.scorers import open_scorer
from driftwatch.spec.clause import Suite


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
    plans: dict[tuple[str, str], Plan] = {}
    for case in cases:
        for suite in case.clause.suites:
            yield (files := attempt(f"{suite.protocol} in {case.clause.id}", partial(_files, job, case, suite)))
            if files.exit == Exit.OK:
                plans[suite.protocol, case.evidence.release.endpoint or ""] = plan_of(job, case, suite)
    for name, plan in {name: plan for (name, _), plan in plans.items()}.items():
        yield attempt(f"scorer of {name}", partial(_scorer, plan))
    for (name, endpoint), plan in plans.items():
        yield attempt(f"{name} on {endpoint}", partial(probe, job.workspace, plan, endpoint))


def _card(job: Job, watched: Watched) -> str:
    if watched.case.pin.headline:
        require_headline_pin(watched.case, watched.terms)
    found = take_headline_pin(job, watched, None, job.clock()).sources
    return "; ".join(f"{source} gives {Claim(**taken.claim).printed}" for source, taken in found.items())


def _files(job: Job, case: Case, suite: Suite) -> str:
    items = count(len(plan_of(job, case, suite).items), "item")
    if suite.protocol not in case.pin.suites:
        return f"{items}, not pinned yet"
    load_series(job, case, suite)
    return f"{items}, as pinned"


def _scorer(plan: Plan) -> str:
    sandbox = open_scorer(plan).sandbox
    return f"{sandbox} passes a good program and fails a bad one" if sandbox else "needs no sandbox"
