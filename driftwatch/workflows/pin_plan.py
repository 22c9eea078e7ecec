"""What a call of `pin` has to do for a clause, and taking the baselines."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from driftwatch.base.errors import CapReached, DriftwatchError, InputError, Unavailable
from driftwatch.base.text import count, listed, suggest
from driftwatch.measure.clauses.cases import Case
from driftwatch.measure.job import Job
from driftwatch.measure.runs.take_run import measure
from driftwatch.measure.snapshots.headline_claims import require_headline_pin
from driftwatch.measure.suites.baselines import as_pinned, has_older_scorer, pin_of, plan_of, run_look
from driftwatch.measure.suites.edits import ITEMS, require_unedited, user_edits
from driftwatch.measure.suites.gate_evidence import require_fitting_terms
from driftwatch.measure.suites.regrading import asks_the_same
from driftwatch.reproduce.plan import Plan
from driftwatch.reproduce.reply_marks import repeated_replies
from driftwatch.spec.clause import Suite
from driftwatch.spec.lock import HEADLINE, SuitePin
from driftwatch.store import results
from driftwatch.store.runs import Run, load_runs
from driftwatch.verdict.evidence import tally_of
from driftwatch.verdict.result import OutputLimit
from driftwatch.wording.phrases import describe_cut, raise_budget, repin_command


@dataclass(frozen=True)
class PinOptions:
    reason: str | None = None
    """With one, what is pinned already is pinned again."""
    only: tuple[str, ...] = ()
    """Protocols, or `headline`."""
    upgrade: bool = False
    allow_missing: bool = False
    correcting: bool = False
    """The reason is for corrected answers, so what has not been edited keeps its pin."""

    @property
    def again(self) -> bool:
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
    headline: bool = False
    measure: dict[str, Plan] = field(default_factory=dict)
    regrade: dict[str, tuple[Plan, SuitePin]] = field(default_factory=dict)
    keep: dict[str, SuitePin] = field(default_factory=dict)
    end: list[str] = field(default_factory=list)
    """The parts that left the clause, and whose pins the reason ends."""

    def __bool__(self) -> bool:
        return bool(self.headline or self.measure or self.regrade or self.end)


def plan_work(job: Job, case: Case, options: PinOptions) -> PinPlan:
    """Raises, before anything is spent, where a baseline would move without a reason."""
    work, terms = PinPlan(), case.clause.headline
    if terms and options.covers(HEADLINE):
        work.headline = options.again or case.pin.headline is None
        if not work.headline:
            require_headline_pin(case, terms)
    work.keep |= {one.protocol: pin for one in case.barred if (pin := case.pin.suites.get(one.protocol))}
    for suite in case.clause.suites:
        if options.covers(suite.protocol):
            _plan_suite(job, case, suite, work, options)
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


def corrects_answers(job: Job, cases: Sequence[Case]) -> bool:
    """Whether in any suite nothing but expected answers has changed since the pin."""

    def is_corrected(case: Case, suite: Suite) -> bool:
        try:
            return _is_corrected(job, case, suite)
        except DriftwatchError:
            return False  # `plan_work` tells it.

    return any(is_corrected(case, suite) for case in cases for suite in case.clause.suites)


def _edits(job: Job, case: Case, suite: Suite) -> dict[str, str]:
    """Those since the pin; none for a suite that is not pinned."""

    def found() -> dict[str, str]:
        plan = plan_of(job, case, suite)
        if (old := pin_of(case, suite, plan)) is None:
            return {}
        with job.store.read() as session:
            return user_edits(session, case, old, as_pinned(plan, old))

    return job.once(("edits", case.clause.id, suite.protocol), found)


def _is_corrected(job: Job, case: Case, suite: Suite) -> bool:
    """Whether only items were edited, and the stored replies still answer what they ask. It reads those replies."""

    def found() -> bool:
        plan = plan_of(job, case, suite)
        if (old := pin_of(case, suite, plan)) is None or set(_edits(job, case, suite)) != {ITEMS}:
            return False
        if not (plan.grows or len(old.items) == len(plan.items)):
            return False
        with job.store.read() as session:
            last = [row.run for row in results.looks_of(session, case.clause.id, old.runs)[-1:]]
        return all(asks_the_same(job, as_pinned(plan, old), run) for run in (old.run, *last))

    return job.once(("corrected", case.clause.id, suite.protocol), found)


def _plan_suite(job: Job, case: Case, suite: Suite, work: PinPlan, options: PinOptions) -> None:
    plan, name = plan_of(job, case, suite), suite.protocol
    require_fitting_terms(case, suite, plan)
    old, changed = pin_of(case, suite, plan), _edits(job, case, suite)
    if old and options.reason and _is_corrected(job, case, suite):
        job.progress.note(f"{case.clause.id}: the stored replies of {name} are graded again, and its history stays.")
        work.regrade[name] = as_pinned(plan, old), old
    elif old is None or options.again or (changed and options.reason and not options.upgrade):
        work.measure[name] = plan
    else:
        require_unedited(case, suite, changed)
        if options.upgrade and has_older_scorer(old, plan):
            work.regrade[name] = as_pinned(plan, old), old
        else:
            work.keep[name] = old


def _pin_left_alone(job: Job, case: Case, suite: Suite) -> SuitePin | None:
    """Its files are read only if it may be a pinned protocol under a new id."""
    if suite.protocol in case.pin.suites or case.pin.suites.keys() <= {one.protocol for one in case.clause.suites}:
        return case.pin.suites.get(suite.protocol)
    return pin_of(case, suite, plan_of(job, case, suite))


def _plan_dropped(case: Case, work: PinPlan, options: PinOptions) -> None:
    """What left the clause keeps its pin until a reason ends it, or a new baseline with a reason takes its place."""
    named = {suite.protocol for suite in case.clause.suites}
    dropped = [name for name, pin in case.pin.suites.items() if name not in named and pin not in work.keep.values()]
    if dropped and work.measure and not options.reason:
        raise InputError(
            f"{listed(work.measure)} would take the place of {listed(dropped)}, and so of its baseline",
            where=case.file.name,
            fix=f"Say why: `{repin_command(case.clause.id, next(iter(work.measure)))}`.",
        )
    if options.reason:
        takes_a_place = not work.measure.keys() <= case.pin.suites.keys()
        work.end += [name for name in dropped if takes_a_place or options.covers(name)]
        work.end += [HEADLINE] if case.pin.headline and not case.clause.headline and options.covers(HEADLINE) else []
    work.keep |= {name: case.pin.suites[name] for name in dropped if name not in work.end}


def take_baseline(job: Job, case: Case, suite: Suite, plan: Plan, options: PinOptions) -> Run:
    """A baseline stands for years, so one with holes is refused, and so is one that is mostly cut."""
    # The first trial shows a budget that is too small, before the others are paid for.
    for trials in dict.fromkeys((1, case.clause.trials.baseline)):
        run = measure(job, plan, case.evidence.release.endpoint or "", trials)
        if not suite.fixed_budget:
            _require_room(case, plan, run)
    _require_fresh(job, case, suite, run)
    where = f"{case.clause.id}: {plan.protocol.id}"
    if run.failure and run.capped:
        raise CapReached(f"not pinned: {run.failure.message}", where=where)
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


def _require_fresh(job: Job, case: Case, suite: Suite, run: Run) -> None:
    """A new baseline is not to be the old one's replies, given again by a cache."""
    if (old := case.pin.suites.get(suite.protocol)) is None:
        return
    with job.store.read() as session:
        names = [old.run, *(row.run for row in results.looks_of(session, case.clause.id, old.runs))]
        earlier = [one for one in load_runs(session, names).values() if one.id != run.id]
    if repeated_replies([(one.items, one.marks) for one in (*earlier, run)])[-1].all(axis=0).mean() > 0.5:
        problem, fix = "not pinned: a cache repeated the earlier replies", "Turn it off, and pin again."
        raise Unavailable(problem, where=f"{case.clause.id}: {suite.protocol}", fix=fix)


def _require_room(case: Case, plan: Plan, run: Run) -> None:
    look = run_look(run, run.at)
    if look.mostly_cut:
        budget, name = OutputLimit.of(plan.protocol.decode), plan.protocol.id
        problem = f"not pinned: {describe_cut(tally_of(run.id, look, run.counts.as_dict()), budget)}"
        raise InputError(problem, where=f"{case.clause.id}: {name}", fix=raise_budget(name, budget))
