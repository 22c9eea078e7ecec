"""`doctor`: try the files, cards, scorers, endpoints and channels before a check depends on them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVarTuple

from driftwatch.alerts.channels import try_channel
from driftwatch.alerts.routing import routing_gaps
from driftwatch.base.errors import Exit
from driftwatch.base.progress import Progress
from driftwatch.base.text import count
from driftwatch.cards.claim import Claim
from driftwatch.measure.clauses.cases import Case
from driftwatch.measure.clauses.load_clauses import LoadedClauses, load_clauses
from driftwatch.measure.clauses.summaries import try_decisions
from driftwatch.measure.job import Job, start_job
from driftwatch.measure.problems import problem_from
from driftwatch.measure.snapshots.headline_claims import (
    ClauseCards,
    fetch_cards,
    require_headline_pin,
    take_headline_pin,
)
from driftwatch.measure.suites.baselines import plan_of
from driftwatch.measure.suites.suite_runs import SuiteRuns, load_suite_runs
from driftwatch.operations.heartbeat import try_heartbeat
from driftwatch.reproduce.scorers import open_scorer
from driftwatch.spec.clause import Suite
from driftwatch.spec.workspace import Workspace
from driftwatch.store.jobs import JobKind
from driftwatch.verdict.evidence import SuiteEvidence
from driftwatch.wording.suite_text import describe_cut, describe_repeats
from driftwatch.workflows.probes.protocol_probe import try_protocol

Ts = TypeVarTuple("Ts")


@dataclass(frozen=True)
class Diagnosis:
    """The outcome of trying one thing."""

    name: str
    detail: str
    exit: Exit = Exit.OK


def diagnose(name: str, action: Callable[[*Ts], str], *arguments: *Ts) -> Diagnosis:
    """Call `action`, and return its text or its error."""
    try:
        return Diagnosis(name, action(*arguments))
    except Exception as error:
        problem = problem_from(error)
        return Diagnosis(name, problem.message, problem.exit)


def doctor(workspace: Workspace, ids: Sequence[str], progress: Progress) -> Iterator[Diagnosis]:
    """Yield each diagnosis as soon as it is made. Nobody is alerted."""
    with start_job(workspace, JobKind.DOCTOR, progress=progress) as job:
        loaded = load_clauses(job, ids, job.clock())
        yield from _try_files(workspace, loaded)
        for cards in fetch_cards(job, loaded.cases):
            yield diagnose(f"card of {cards.case.id}", _try_card, job, cards)
        yield from _try_suites(job, loaded.cases)
        for name in workspace.settings.alerts:
            yield diagnose(f"channel {name}", try_channel, workspace, name)
        if heartbeat := workspace.settings.heartbeat:
            yield diagnose("heartbeat", try_heartbeat, heartbeat)
        for gap in routing_gaps(workspace):
            progress.warn(gap)


def _try_files(workspace: Workspace, loaded: LoadedClauses) -> Iterator[Diagnosis]:
    errors = [error for clause in loaded.unreadable for error in clause.errors]
    errors += [case.lock_fault for case in loaded.cases if case.lock_fault]
    problems = dict.fromkeys([*map(problem_from, errors), *try_decisions(workspace)[1]])
    yield from (Diagnosis("files", problem.message, problem.exit) for problem in problems)
    yield from (Diagnosis("files", str(error), error.exit) for error in workspace.broken.values())
    yield Diagnosis("files", f"{count(len(loaded.cases), 'clause')} read, and the store opens")


def _try_card(job: Job, cards: ClauseCards) -> str:
    if cards.case.pin.headline:
        require_headline_pin(cards.case, cards.terms)
    sources = take_headline_pin(job, cards, None, job.clock()).sources
    return "; ".join(f"{source} gives {Claim(**pin.claim).printed}" for source, pin in sources.items())


def _try_suites(job: Job, cases: Sequence[Case]) -> Iterator[Diagnosis]:
    """Try each suite's files, then each protocol's scorer once, then each protocol once on each of its endpoints."""
    usable: dict[tuple[str, str], tuple[Case, Suite]] = {}
    for case in cases:
        for suite in case.clause.suites:
            yield (files := diagnose(f"{suite.protocol} in {case.id}", _try_suite_files, job, case, suite))
            if files.exit == Exit.OK:
                usable[suite.protocol, case.endpoint] = case, suite
    for protocol, (case, suite) in {protocol: pair for (protocol, _), pair in usable.items()}.items():
        yield diagnose(f"scorer of {protocol}", _try_scorer, job, case, suite)
    for (protocol, endpoint), (case, suite) in usable.items():
        yield diagnose(f"{protocol} on {endpoint}", _try_endpoint, job, case, suite)


def _load_pinned(job: Job, case: Case, suite: Suite) -> tuple[SuiteRuns, SuiteEvidence]:
    def load() -> tuple[SuiteRuns, SuiteEvidence]:
        runs = load_suite_runs(job, case, suite, may_spend=True)
        return runs, runs.evidence(job)

    return job.once(("history", case.id, suite.protocol), load)


def _try_suite_files(job: Job, case: Case, suite: Suite) -> str:
    items = count(len(plan_of(job, case, suite).items), "item")
    if suite.protocol not in case.pin.suites:
        return f"{items}, not pinned yet"
    runs, evidence = _load_pinned(job, case, suite)
    detail = f"{items}, as pinned" + ", and graded again under a fixed scorer" * (runs.pin is not runs.locked)
    latest = evidence.measurements[-1]
    return f"{detail}. In its last run, {describe_repeats(latest)}" if latest.repeated else detail


def _try_scorer(job: Job, case: Case, suite: Suite) -> str:
    pin = case.pin.suites.get(suite.protocol)
    sandbox = open_scorer(plan_of(job, case, suite).protocol, sandbox=pin.sandbox if pin else None).sandbox
    return f"{sandbox} passes a good program and fails a bad one" if sandbox else "needs no sandbox"


def _try_endpoint(job: Job, case: Case, suite: Suite) -> str:
    if suite.protocol not in case.pin.suites:
        return try_protocol(job.workspace, plan_of(job, case, suite), case.endpoint, fixed_budget=suite.fixed_budget)
    runs, evidence = _load_pinned(job, case, suite)
    cut = describe_cut(evidence.measurements[-1], evidence.limit) if evidence.measurements[-1].cut else None
    return try_protocol(
        job.workspace, runs.plan, case.endpoint, fixed_budget=suite.fixed_budget, cut=cut, pinned_in=case.id
    )
