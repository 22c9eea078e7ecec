"""Loads one suite's runs, from its pin on, and turns them into evidence."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import partial

from driftwatch.measure.clauses.cases import Case
from driftwatch.measure.job import Job
from driftwatch.measure.suites import baselines
from driftwatch.measure.suites.edits import require_unedited, user_edits
from driftwatch.measure.suites.gate_evidence import observe, require_fitting_terms, slices_of
from driftwatch.measure.suites.regrading import regraded_pin, regraded_runs
from driftwatch.measure.suites.service_looks import service_of
from driftwatch.measure.suites.stored_samples import SampleRuns, StoredSample, load_samples, scored_samples
from driftwatch.reproduce.plan import Plan
from driftwatch.reproduce.reply_marks import repeated_replies
from driftwatch.spec.clause import Suite
from driftwatch.spec.lock import SuitePin
from driftwatch.stats.scores import judged_score
from driftwatch.store import results
from driftwatch.store.results import LookRow
from driftwatch.store.runs import Run, load_runs
from driftwatch.verdict.evidence import SuiteEvidence, measurement_of
from driftwatch.verdict.result import OutputLimit
from driftwatch.verdict.suite.look_history import History


@dataclass(eq=False)
class SuiteRuns:
    """The baseline and the later looks of one clause's suite."""

    case: Case
    suite: Suite
    plan: Plan
    locked: SuitePin
    """The pin as the lock has it."""
    pin: SuitePin
    """The pin, with its baseline graded again if the scorer has been fixed since."""
    baseline: Run | None
    """None if the store lacks the run."""
    looks: list[tuple[LookRow, Run]] = field(default_factory=list)
    sampled: list[SampleRuns] = field(default_factory=list)
    """The sampled looks under today's grading. They are no evidence, so `history` lacks them."""

    @property
    def newest(self) -> Run | None:
        return self.looks[-1][1] if self.looks else self.baseline

    @property
    def ignored(self) -> tuple[str, ...]:
        """The decode settings that the endpoint is known to have ignored in the newest run."""
        return self.newest.settings.ignored if self.newest else ()

    @property
    def successor_from(self) -> int | None:
        """The index of the first look at the current successor. None if the pin is of that release."""
        release = self.case.release.since
        return next((n for n, (row, _) in enumerate(self.looks) if row.release == release != self.pin.release), None)

    def add(self, looks: Iterable[tuple[LookRow, Run]]) -> None:
        """Append looks. A recording that has not changed since the look before counts once, from its first reading."""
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
        safe_date = self.case.past.safe_date
        later = (baselines.run_look(run, safe_date(row.at), again) for (row, run), again in pairs)
        baseline = replace(baselines.baseline_look(self.pin), at=safe_date(self.pin.at))
        return History.of(baseline, tuple(later), self.successor_from)

    def samples(self) -> list[StoredSample]:
        full = [*filter(None, [self.baseline]), *(run for _, run in self.looks)]
        return scored_samples(self.sampled, self.case.past.safe_date, full)

    def evidence(self, job: Job) -> SuiteEvidence:
        history, tally = self.history(), partial(measurement_of, fixed_budget=self.suite.fixed_budget)
        latest = self.looks[-1][1] if self.looks else None
        sample = next((one for one in self.samples()[-1:] if one.look.at >= history.latest.at), None)
        if sample and (sample.look.at == history.latest.at) != bool(sample.row.trigger):
            sample = None  # Another clause's full look took its place, or its own could not be started.
        failure = sample.failure if sample and not sample.row.trigger else latest.failure if latest else None
        newest = self.newest
        with job.store.read() as session:
            observed = observe(session, newest, self.suite.gates) if newest else None
        endpoint = job.workspace.settings.endpoints.get(self.case.endpoint)
        pairs = zip(history.later, self.looks, strict=True)
        later = (tally(run.id, look, run.counts.as_dict(), run.cost) for look, (_, run) in pairs)
        return SuiteEvidence(
            suite=self.suite,
            digest=self.pin.digest if baselines.has_older_scorer(self.pin, self.plan) else self.plan.digest,
            history=history,
            measurements=(tally(self.pin.run, history.baseline, self.pin.counts), *later),
            served=tuple(sorted(latest.served_models)) if latest else self.pin.served_models,
            served_before=self.first_served(),
            replies_by_model=latest.served_models if latest else {},
            service=service_of(job, self.case, self.suite, self.plan, self.pin, self.baseline, self._with_samples()),
            failure=failure.message if failure else None,
            failure_kind=failure.kind if failure else None,
            facets=self.plan.protocol.facets(self.ignored),
            ignored=self.ignored,
            earlier_baseline=self._earlier_baseline(),
            subset=self.plan.subset,
            provider_defaults=self.plan.protocol.decode.provider_defaults(),
            sandboxes=(self.pin.sandbox, latest.sandbox if latest else None),
            slices=slices_of(self.plan.items),
            gate_evidence=observed,
            judged_prohibited=tuple(rubric.prohibited) if (rubric := self.plan.protocol.rubric) else (),
            facts=endpoint.facts if endpoint else {},
            pinned_digest=self._first_digest(),
            pinned_as=next((name for name, pin in self.case.pin.suites.items() if pin is self.locked), None),
            limit=OutputLimit.of(self.plan.protocol.decode),
            recorded=bool(newest and newest.recording),
            max_trials=self.case.clause.trials.max,
            regraded=bool(self.pin.earlier_runs),
            successor_from=self.successor_from,
            sample=sample.record if sample else None,
        )

    def _with_samples(self) -> list[tuple[LookRow, Run]]:
        """Return the looks, and among them the samples that no full look followed, for their tokens and latency."""
        looks = list(self.looks)
        for row, run, _ in self.sampled:
            place = sum(look.at < row.at for look, _ in looks)
            if place and all(look.at != row.at for look, _ in self.looks):
                like = looks[place - 1][0].model_dump(include={"clause", "baseline", "release"})
                looks.insert(place, (LookRow(**like, run=run.id, at=row.at), run))
        return looks

    def _first_digest(self) -> str:
        """Return the digest that the baseline was taken under, which a contract may quote."""
        superseded = (pin for old in self.case.pin.superseded for pin in old.suites.values())
        return next((pin.digest for pin in superseded if pin.run == self.locked.runs[0]), self.locked.digest)

    def _earlier_baseline(self) -> float | None:
        superseded = (old.suites.get(self.suite.protocol) for old in self.case.pin.superseded if old.at == self.pin.at)
        moved = (pin for pin in superseded if pin and pin.run not in self.pin.runs)
        return next((judged_score(baselines.baseline_look(pin).scores) for pin in moved), None)

    def first_served(self) -> tuple[str, ...]:
        release = self.case.release.since
        if release == self.pin.release:
            return self.pin.served_models
        endpoint = self.case.release.endpoint
        runs = (run for row, run in self.looks if row.release == release and run.endpoint == endpoint)
        answers = (run.served_models for run in runs if run.served_models)
        return tuple(sorted(next(answers, ())))


def load_suite_runs(job: Job, case: Case, suite: Suite, *, may_spend: bool = False) -> SuiteRuns:
    """Load the suite's runs under today's grading. Raises, before anything is spent, if it is unpinned or edited.

    With `may_spend`, a judge may be asked about the stored replies that a fix affects.
    """
    runs = stored_suite_runs(job, case, suite)
    require_comparable(job, runs)
    return regraded(job, runs, may_spend=may_spend)


def stored_suite_runs(job: Job, case: Case, suite: Suite) -> SuiteRuns:
    """Load the suite's runs as they were graded at the time."""
    plan = baselines.plan_of(job, case, suite)
    if (locked := baselines.pin_of(case, suite, plan)) is None:
        raise case.not_pinned(*baselines.field_of(case, suite))
    with job.store.read() as session:
        rows = results.looks_of(session, case.id, locked.runs)
        by_id = load_runs(session, [locked.run, *(row.run for row in rows)])
        sampled = load_samples(session, case.id, locked.run)
    runs = SuiteRuns(case, suite, baselines.as_pinned(plan, locked), locked, locked, by_id.get(locked.run), [], sampled)
    runs.add((row, by_id[row.run]) for row in rows)
    return runs


def require_comparable(job: Job, runs: SuiteRuns) -> None:
    """Raise if the user has edited the protocol since the pin, or the clause's terms do not fit it."""
    with job.store.read() as session:
        require_unedited(runs.case, runs.suite, user_edits(session, runs.case, runs.locked, runs.plan))
    require_fitting_terms(runs.case, runs.suite, runs.plan)


def regraded(job: Job, runs: SuiteRuns, *, may_spend: bool) -> SuiteRuns:
    """Return the runs graded again, if the scorer or an expected answer has been fixed since the pin."""
    pin, baseline, plan, sampled = runs.locked, runs.baseline, runs.plan, runs.sampled
    if baselines.has_older_scorer(pin, plan):
        pin = regraded_pin(job, runs.case, plan, pin, may_spend=may_spend)
        with job.store.read() as session:
            baseline = load_runs(session, [pin.run])[pin.run]
            sampled = load_samples(session, runs.case.id, pin.run)
    if not pin.earlier_runs:
        return runs
    fixed = regraded_runs(job, [run for _, run in runs.looks], plan, may_spend=may_spend)
    looks = [(row, run) for (row, _), run in zip(runs.looks, fixed, strict=True)]
    return replace(runs, pin=pin, baseline=baseline, looks=looks, sampled=sampled)
