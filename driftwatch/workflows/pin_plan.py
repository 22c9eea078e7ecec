"""Decides, before anything is spent, what `pin` does with each part of a clause."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from driftwatch.base.errors import DriftwatchError, InputError
from driftwatch.base.text import listed, suggest
from driftwatch.measure.clauses.cases import Case, Failures
from driftwatch.measure.job import Job
from driftwatch.measure.snapshots.headline_claims import require_headline_pin
from driftwatch.measure.suites.baselines import as_pinned, has_older_scorer, pin_of, plan_of
from driftwatch.measure.suites.edits import ITEMS, require_unedited, user_edits
from driftwatch.measure.suites.gate_evidence import require_fitting_terms
from driftwatch.measure.suites.regrading import asks_the_same
from driftwatch.reproduce.plan import Plan
from driftwatch.spec.clause import Suite
from driftwatch.spec.lock import HEADLINE, SuitePin
from driftwatch.store import results
from driftwatch.wording.suite_text import repin_command


@dataclass(frozen=True)
class PinOptions:
    reason: str | None = None
    """With a reason, what is pinned already is pinned again."""
    only: tuple[str, ...] = ()
    """The parts to pin: protocols, or `headline`. Empty for all."""
    upgrade: bool = False
    allow_missing: bool = False
    correcting: bool = False
    """Whether the reason is for corrected answers, in which case unedited parts keep their pins."""

    @property
    def replaces_all(self) -> bool:
        return bool(self.reason) and not (self.upgrade or self.correcting)

    def covers(self, part: str) -> bool:
        return not self.only or part in self.only

    def require_known_parts(self, cases: Sequence[Case]) -> None:
        known = {HEADLINE, *(suite.protocol for case in cases for suite in case.clause.suites)}
        known |= {name for case in cases for name in case.pin.suites}
        if unknown := [part for part in self.only if part not in known]:
            raise InputError(f"no clause here names '{unknown[0]}'", where="--only", fix=suggest(unknown[0], known))


@dataclass
class PinPlan:
    """What to do for one clause: whether to pin the claim, and which suites to measure, regrade, keep or end."""

    headline: bool = False
    measure: dict[str, Plan] = field(default_factory=dict)
    regrade: dict[str, tuple[Plan, SuitePin]] = field(default_factory=dict)
    keep: dict[str, SuitePin] = field(default_factory=dict)
    end: list[str] = field(default_factory=list)
    """The parts that left the clause, and whose pins the reason ends."""

    def __bool__(self) -> bool:
        return bool(self.headline or self.measure or self.regrade or self.end)


def plan_pins(job: Job, cases: Sequence[Case], options: PinOptions) -> tuple[dict[str, PinPlan], Failures]:
    """Return the plan of each clause that has something to pin, and the clauses that failed."""
    plans, failed = {}, Failures()
    for case in cases:
        with failed.catch(case):
            if case.lock_fault and not options.replaces_all:
                raise case.lock_fault
            if work := _plan_clause(job, case, options):
                plans[case.id] = work
    return plans, failed


def _plan_clause(job: Job, case: Case, options: PinOptions) -> PinPlan:
    """Plan one clause. Raises if a baseline would move without a reason."""
    work, terms = PinPlan(), case.clause.headline
    if terms and options.covers(HEADLINE):
        work.headline = options.replaces_all or case.pin.headline is None
        if not work.headline:
            require_headline_pin(case, terms)
    work.keep |= {suite.protocol: pin for suite in case.barred if (pin := case.pin.suites.get(suite.protocol))}
    for suite in case.clause.suites:
        if options.covers(suite.protocol):
            _plan_suite(job, case, suite, work, options)
        elif old := _existing_pin(job, case, suite):
            work.keep[suite.protocol] = old
    if work.measure:
        job.workspace.endpoint(case.endpoint)
    _plan_dropped(case, work, options)
    if case.barred:
        job.progress.note(f"{case.id}: the contract does not allow testing, so no baseline is taken.")
    elif not work and not options.only:
        job.progress.note(f"{case.id} is pinned already. `--reason TEXT` takes a new baseline.")
    return work


def corrects_answers(job: Job, cases: Sequence[Case]) -> bool:
    """Whether in any suite nothing but expected answers has changed since the pin."""
    for case in cases:
        for suite in case.clause.suites:
            with suppress(DriftwatchError):  # `plan_pins` reports it.
                if _is_corrected(job, case, suite):
                    return True
    return False


def _edits(job: Job, case: Case, suite: Suite) -> dict[str, str]:
    """Return the suite's edits since the pin; none if it is not pinned."""

    def found() -> dict[str, str]:
        plan = plan_of(job, case, suite)
        if (old := pin_of(case, suite, plan)) is None:
            return {}
        with job.store.read() as session:
            return user_edits(session, case, old, as_pinned(plan, old))

    return job.once(("edits", case.id, suite.protocol), found)


def _is_corrected(job: Job, case: Case, suite: Suite) -> bool:
    """Whether only items were edited, and the stored replies still answer what they ask. It reads those replies."""

    def found() -> bool:
        plan = plan_of(job, case, suite)
        if (old := pin_of(case, suite, plan)) is None or set(_edits(job, case, suite)) != {ITEMS}:
            return False
        if not (plan.grows or len(old.items) == len(plan.items)):
            return False
        with job.store.read() as session:
            last = [row.run for row in results.looks_of(session, case.id, old.runs)[-1:]]
        return all(asks_the_same(job, as_pinned(plan, old), run) for run in (old.run, *last))

    return job.once(("corrected", case.id, suite.protocol), found)


def _plan_suite(job: Job, case: Case, suite: Suite, work: PinPlan, options: PinOptions) -> None:
    plan, name = plan_of(job, case, suite), suite.protocol
    require_fitting_terms(case, suite, plan)
    old, changed = pin_of(case, suite, plan), _edits(job, case, suite)
    if old and options.reason and _is_corrected(job, case, suite):
        job.progress.note(f"{case.id}: the stored replies of {name} are graded again, and its history stays.")
        work.regrade[name] = as_pinned(plan, old), old
    elif old is None or options.replaces_all or (changed and options.reason and not options.upgrade):
        work.measure[name] = plan
    else:
        require_unedited(case, suite, changed)
        if options.upgrade and has_older_scorer(old, plan):
            work.regrade[name] = as_pinned(plan, old), old
        else:
            work.keep[name] = old


def _existing_pin(job: Job, case: Case, suite: Suite) -> SuitePin | None:
    """Return the pin of a suite that `--only` leaves out. Its files are read only if it may have been renamed."""
    if suite.protocol in case.pin.suites or case.pin.suites.keys() <= {suite.protocol for suite in case.clause.suites}:
        return case.pin.suites.get(suite.protocol)
    return pin_of(case, suite, plan_of(job, case, suite))


def _plan_dropped(case: Case, work: PinPlan, options: PinOptions) -> None:
    """Keep the pins of parts that left the clause, unless a reason ends them or puts a new baseline in their place."""
    named = {suite.protocol for suite in case.clause.suites}
    dropped = [name for name, pin in case.pin.suites.items() if name not in named and pin not in work.keep.values()]
    if dropped and work.measure and not options.reason:
        problem = f"{listed(work.measure)} would take the place of {listed(dropped)}, and so of its baseline"
        fix = f"Say why: `{repin_command(case.id, next(iter(work.measure)))}`."
        raise InputError(problem, where=case.file.name, fix=fix)
    if options.reason:
        takes_a_place = not work.measure.keys() <= case.pin.suites.keys()
        work.end += [name for name in dropped if takes_a_place or options.covers(name)]
        work.end += [HEADLINE] if case.pin.headline and not case.clause.headline and options.covers(HEADLINE) else []
    work.keep |= {name: case.pin.suites[name] for name in dropped if name not in work.end}
