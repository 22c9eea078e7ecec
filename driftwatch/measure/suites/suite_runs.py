"""One suite of one clause from its pin on: its runs, loaded from the store and made into evidence."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import partial

from driftwatch.measure.clauses.cases import Case
from driftwatch.measure.job import Job
from driftwatch.measure.suites.baselines import (
    as_pinned,
    baseline_look,
    field_of,
    has_older_scorer,
    pin_of,
    plan_of,
    run_look,
)
from driftwatch.measure.suites.edits import require_unedited, user_edits
from driftwatch.measure.suites.gate_evidence import observe, require_fitting_terms, slices_of
from driftwatch.measure.suites.regrading import regraded_pin, regraded_runs
from driftwatch.reproduce.plan import Plan
from driftwatch.reproduce.reply_marks import repeated_replies
from driftwatch.spec.clause import Suite
from driftwatch.spec.lock import SuitePin
from driftwatch.stats.scores import judged_score
from driftwatch.store import results
from driftwatch.store.results import LookRow
from driftwatch.store.runs import Run, load_runs
from driftwatch.verdict.evidence import SuiteEvidence, tally_of
from driftwatch.verdict.result import OutputLimit
from driftwatch.verdict.suite import History


@dataclass
class SuiteRuns:
    case: Case
    suite: Suite
    plan: Plan
    locked: SuitePin
    """As the lock has it."""
    pin: SuitePin
    """The same, with its baseline graded again if the scorer has been fixed since."""
    baseline: Run | None
    """None where the store lacks it."""
    looks: list[tuple[LookRow, Run]] = field(default_factory=list)

    @property
    def newest(self) -> Run | None:
        return self.looks[-1][1] if self.looks else self.baseline

    @property
    def ignored(self) -> tuple[str, ...]:
        """The decode settings that the endpoint is known to have ignored in the newest run."""
        return self.newest.settings.ignored if self.newest else ()

    @property
    def successor_from(self) -> int | None:
        """The first look at the successor in force, unless the pin is of that one."""
        release = self.case.evidence.release.since
        return next((n for n, (row, _) in enumerate(self.looks) if row.release == release != self.pin.release), None)

    def add(self, looks: Iterable[tuple[LookRow, Run]]) -> None:
        """A recording that has not changed since the look before counts once, from when it was first read."""
        for row, run in looks:
            before = self.newest
            if not (before and run.recording and (run.recording, run.items) == (before.recording, before.items)):
                self.looks.append((row, run))
            elif self.looks and run.counts.graded > before.counts.graded:
                self.looks[-1] = self.looks[-1][0], run

    def history(self) -> History:
        earlier = [(self.baseline.items, self.baseline.marks)] if self.baseline else []
        repeated = repeated_replies([*earlier, *((run.items, run.marks) for _, run in self.looks)])[len(earlier) :]
        pairs = zip(self.looks, repeated, strict=True)
        safe = self.case.past.safe
        later = (run_look(run, safe(row.at), again) for (row, run), again in pairs)
        return History(replace(baseline_look(self.pin), at=safe(self.pin.at)), tuple(later))

    def evidence(self, job: Job) -> SuiteEvidence:
        history, tally = self.history(), partial(tally_of, fixed_budget=self.suite.fixed_budget)
        latest = self.looks[-1][1] if self.looks else None
        failure = latest.failure if latest else None
        newest = self.newest
        with job.store.read() as session:
            observed = observe(session, newest, self.suite.gates) if newest else None
        endpoint = job.workspace.settings.endpoints.get(self.case.evidence.release.endpoint or "")
        return SuiteEvidence(
            suite=self.suite,
            digest=self.pin.digest if has_older_scorer(self.pin, self.plan) else self.plan.digest,
            history=history,
            tallies=(
                tally(self.pin.run, history.baseline, self.pin.counts),
                *(
                    tally(run.id, look, run.counts.as_dict(), run.cost)
                    for look, (_, run) in zip(history.later, self.looks, strict=True)
                ),
            ),
            served=tuple(sorted(latest.served_models)) if latest else self.pin.served_models,
            served_before=self._first_served(),
            failure=failure.message if failure else None,
            failure_kind=failure.kind if failure else None,
            facets=self.plan.protocol.facets(self.ignored),
            ignored=self.ignored,
            earlier_baseline=self._earlier_baseline(),
            subset=self.plan.subset,
            provider_defaults=self.plan.protocol.decode.provider_defaults(),
            sandboxes=(self.pin.sandbox, latest.sandbox if latest else None),
            slices=slices_of(self.plan.items),
            observed=observed,
            judged_prohibited=tuple(rubric.prohibited) if (rubric := self.plan.protocol.rubric) else (),
            facts=endpoint.facts if endpoint else {},
            pinned_digest=self._first_digest(),
            pinned_as=next((name for name, pin in self.case.pin.suites.items() if pin is self.locked), None),
            limit=OutputLimit.of(self.plan.protocol.decode),
            recorded=bool(newest and newest.recording),
            regraded=bool(self.pin.earlier_runs),
            successor_from=self.successor_from,
        )

    def _first_digest(self) -> str:
        """The one that the baseline was taken under, and that a contract may quote."""
        gone = (pin for one in self.case.pin.superseded for pin in one.suites.values())
        return next((pin.digest for pin in gone if pin.run == self.locked.runs[0]), self.locked.digest)

    def _earlier_baseline(self) -> float | None:
        gone = (one.suites.get(self.suite.protocol) for one in self.case.pin.superseded if one.at == self.pin.at)
        moved = (pin for pin in gone if pin and pin.run not in self.pin.runs)
        return next((judged_score(baseline_look(pin).scores) for pin in moved), None)

    def _first_served(self) -> tuple[str, ...]:
        release = self.case.evidence.release.since
        if release == self.pin.release:
            return self.pin.served_models
        endpoint = self.case.evidence.release.endpoint
        runs = (run for row, run in self.looks if row.release == release and run.endpoint == endpoint)
        answers = (run.served_models for run in runs if run.served_models)
        return tuple(sorted(next(answers, ())))


def load_series(job: Job, case: Case, suite: Suite, *, may_spend: bool = False) -> SuiteRuns:
    """The suite's history. Raises, before anything is spent, if it is not pinned or has been edited.

    `may_spend` lets a judge be asked about the stored replies that a fix has changed.
    """
    return regraded(job, stored_series(job, case, suite), may_spend=may_spend)


def stored_series(job: Job, case: Case, suite: Suite) -> SuiteRuns:
    """The history as it was graded, whatever has been fixed since."""
    plan = plan_of(job, case, suite)
    if (locked := pin_of(case, suite, plan)) is None:
        raise case.not_pinned(*field_of(case, suite))
    plan = as_pinned(plan, locked)
    with job.store.read() as session:
        rows = results.looks_of(session, case.clause.id, locked.runs)
        runs = load_runs(session, [locked.run, *(row.run for row in rows)])
        changed = user_edits(session, case, locked, plan)
    if locked.run not in runs:
        case.evidence.lost.append(f"the baseline run of {suite.protocol}")
    require_unedited(case, suite, changed)
    require_fitting_terms(case, suite, plan)
    series = SuiteRuns(case, suite, plan, locked, locked, runs.get(locked.run))
    series.add((row, runs[row.run]) for row in rows)
    return series


def regraded(job: Job, series: SuiteRuns, *, may_spend: bool) -> SuiteRuns:
    pin, baseline, plan = series.locked, series.baseline, series.plan
    if has_older_scorer(pin, plan):
        pin = regraded_pin(job, series.case, plan, pin, may_spend=may_spend)
        with job.store.read() as session:
            baseline = load_runs(session, [pin.run])[pin.run]
    if not pin.earlier_runs:
        return series
    runs = regraded_runs(job, [run for _, run in series.looks], plan, may_spend=may_spend)
    looks = [(row, run) for (row, _), run in zip(series.looks, runs, strict=True)]
    return replace(series, pin=pin, baseline=baseline, looks=looks)
