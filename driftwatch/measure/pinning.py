"""What a call of `pin` has to do for a clause, and taking the baselines."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from driftwatch.base.errors import InputError, Unavailable
from driftwatch.base.text import count, listed, suggest
from driftwatch.measure.baselines import edits, pin_of, pin_run, plan_of, require_unedited
from driftwatch.measure.cases import Case
from driftwatch.measure.gates import require_fitting_gates
from driftwatch.measure.headlines import require_headline_pin
from driftwatch.measure.job import Job
from driftwatch.measure.runs import measure, regrade
from driftwatch.reproduce.plan import Plan
from driftwatch.spec.clause import Suite
from driftwatch.spec.lock import HEADLINE, SuitePin
from driftwatch.store import results
from driftwatch.store.results import LookRow
from driftwatch.store.runs import Run


@dataclass(frozen=True)
class PinOptions:
    reason: str | None = None
    """With one, what is pinned already is pinned again."""
    only: tuple[str, ...] = ()
    """Protocols, or `headline`."""
    upgrade: bool = False
    allow_missing: bool = False

    def covers(self, part: str) -> bool:
        return not self.only or part in self.only

    def require_known_parts(self, cases: Sequence[Case]) -> None:
        known = {HEADLINE, *(suite.protocol for case in cases for suite in case.clause.suites)}
        known |= {name for case in cases for name in case.pin.suites}
        if unknown := [part for part in self.only if part not in known]:
            raise InputError(f"no clause here names '{unknown[0]}'", where="--only", fix=suggest(unknown[0], known))


@dataclass
class Work:
    headline: bool = False
    measure: dict[str, Plan] = field(default_factory=dict)
    regrade: dict[str, tuple[Plan, SuitePin]] = field(default_factory=dict)
    keep: dict[str, SuitePin] = field(default_factory=dict)
    end: list[str] = field(default_factory=list)
    """The parts that left the clause, and whose pins the reason ends."""

    def __bool__(self) -> bool:
        return bool(self.headline or self.measure or self.regrade or self.end)


def plan_work(job: Job, case: Case, options: PinOptions) -> Work:
    """Raises, before anything is spent, where a baseline would move without a reason."""
    work, terms = Work(), case.clause.headline
    again = bool(options.reason) and not options.upgrade
    if terms and options.covers(HEADLINE):
        work.headline = again or case.pin.headline is None
        if not work.headline:
            require_headline_pin(case, terms)
    work.keep |= {one.protocol: pin for one in case.barred if (pin := case.pin.suites.get(one.protocol))}
    for suite in case.clause.suites:
        if options.covers(suite.protocol):
            _plan_suite(job, case, suite, work, again=again, upgrade=options.upgrade)
        elif old := _pin_left_alone(job, case, suite):
            work.keep[suite.protocol] = old
    if work.measure:
        job.workspace.endpoint(case.evidence.release.endpoint or "")
    _plan_dropped(case, work, options)
    if case.barred:
        job.progress.note(f"{case.clause.id}: the contract does not allow testing, so no baseline is taken.")
    elif not work and not options.only:
        job.progress.note(f"{case.clause.id} is pinned already. `--reason TEXT` takes a new baseline.")
    return work


def _plan_suite(job: Job, case: Case, suite: Suite, work: Work, *, again: bool, upgrade: bool) -> None:
    plan = plan_of(job, case, suite)
    require_fitting_gates(case, suite, plan)
    old = pin_of(case, suite, plan)
    if old is None or again:
        work.measure[suite.protocol] = plan
    elif set(changed := edits(old, plan)) == {"scorer.version"} and upgrade:
        work.regrade[suite.protocol] = plan, old
    else:
        require_unedited(case, suite, changed)
        work.keep[suite.protocol] = old


def _pin_left_alone(job: Job, case: Case, suite: Suite) -> SuitePin | None:
    """Its files are read only if it may be a pinned protocol under a new id."""
    if suite.protocol in case.pin.suites or case.pin.suites.keys() <= {one.protocol for one in case.clause.suites}:
        return case.pin.suites.get(suite.protocol)
    return pin_of(case, suite, plan_of(job, case, suite))


def _plan_dropped(case: Case, work: Work, options: PinOptions) -> None:
    """What left the clause keeps its pin until a reason ends it, or a new baseline with a reason takes its place."""
    named = {suite.protocol for suite in case.clause.suites}
    dropped = [name for name, pin in case.pin.suites.items() if name not in named and pin not in work.keep.values()]
    if dropped and work.measure and not options.reason:
        raise InputError(
            f"{listed(work.measure)} would take the place of {listed(dropped)}, and so of its baseline",
            where=case.file.name,
            fix=f"Say why: `driftwatch pin {case.clause.id} --only {next(iter(work.measure))} --reason TEXT`.",
        )
    if options.reason:
        takes_a_place = not work.measure.keys() <= case.pin.suites.keys()
        work.end += [name for name in dropped if takes_a_place or options.covers(name)]
        work.end += [HEADLINE] if case.pin.headline and not case.clause.headline and options.covers(HEADLINE) else []
    work.keep |= {name: case.pin.suites[name] for name in dropped if name not in work.end}


def take_baseline(job: Job, case: Case, plan: Plan, options: PinOptions) -> Run:
    """A baseline stands for years, so one with holes is refused."""
    run = measure(job, plan, case.evidence.release.endpoint or "", case.clause.trials.baseline)
    where = f"{case.clause.id}: {plan.protocol.id}"
    if run.failure:
        raise Unavailable(f"not pinned: {run.failure.message}", where=where, fix="Run `driftwatch pin` again.")
    never = [run.items[column] for column in np.flatnonzero(np.isnan(run.scores).all(axis=0))]
    if never and (not options.allow_missing or len(never) == len(run.items)):
        raise Unavailable(
            f"not pinned: {count(len(never), 'item')} of {len(run.items):,} got no result ({listed(never, 5)})",
            where=where,
            fix=f"`driftwatch show {run.id}` says why. Pin again, with --allow-missing if that cannot be mended.",
        )
    return run


def regraded_baseline(job: Job, case: Case, plan: Plan, old: SuitePin) -> SuitePin:
    """The old pin's replies, and those of every look since, under the fixed scorer."""
    baseline = regrade(job, old.run, plan)
    with job.store.read() as session:
        rows = results.looks_of(session, case.clause.id, old.run)
    looks = [
        LookRow(
            **row.model_dump(exclude={"id", "baseline", "run"}),
            baseline=baseline.id,
            run=regrade(job, row.run, plan).id,
        )
        for row in rows
    ]
    with job.store.write() as session:
        if not results.looks_of(session, case.clause.id, baseline.id):
            session.add_all(looks)
    new = pin_run(case, plan, baseline, old.reason, old.at)
    return new.model_copy(update={"release": old.release, "served_models": old.served_models})
