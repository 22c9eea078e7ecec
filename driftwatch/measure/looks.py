"""This check's look at each suite: its history so far, one trial more, and more still where that is needed."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime

import numpy as np

from driftwatch.base.errors import DriftwatchError, Unavailable
from driftwatch.base.files import canonical_json
from driftwatch.measure.baselines import baseline_look, edits, field_of, item_marks, pin_of, plan_of, require_unedited
from driftwatch.measure.cases import Case, by_endpoint
from driftwatch.measure.gates import observe, require_fitting_gates, slices_of
from driftwatch.measure.job import Job
from driftwatch.measure.runs import measure
from driftwatch.reproduce.plan import Plan
from driftwatch.spec.clause import Pinned, Suite
from driftwatch.spec.lock import SuitePin
from driftwatch.stats.scores import confirmed_score, judged_score
from driftwatch.store import blobs, results
from driftwatch.store.results import LookRow
from driftwatch.store.runs import Run, load_runs
from driftwatch.verdict.endpoint_rules import describe_gap
from driftwatch.verdict.evidence import SuiteEvidence, move_to_test, terms_of
from driftwatch.verdict.result import Measured
from driftwatch.verdict.suite import History, Look, more_trials


@dataclass
class Series:
    """One suite of one clause, from its pin on."""

    case: Case
    suite: Suite
    plan: Plan
    pin: SuitePin
    baseline: Run | None
    """None where the store lacks it."""
    looks: list[tuple[LookRow, Run]] = field(default_factory=list)

    def history(self) -> History:
        return History(baseline_look(self.pin), tuple(Look(row.at, run.items, run.scores) for row, run in self.looks))

    def evidence(self, job: Job) -> SuiteEvidence:
        history = self.history()
        latest = self.looks[-1][1] if self.looks else None
        failure = latest.failure if latest else None
        newest = latest or self.baseline
        with job.store.read() as session:
            observed = observe(session, newest, self.suite.gates) if newest else None
        endpoint = job.workspace.settings.endpoints.get(self.case.evidence.release.endpoint or "")
        return SuiteEvidence(
            suite=self.suite,
            digest=self.plan.digest,
            history=history,
            tallies=(
                _tally(self.pin.run, self.pin.at, history.baseline.scores, self.pin.counts, None),
                *(_tally(run.id, row.at, run.scores, dict(run.counts), run.cost) for row, run in self.looks),
            ),
            served=tuple(sorted(latest.served_models)) if latest else self.pin.served_models,
            served_before=self._first_served(),
            failure=failure.message if failure else None,
            retired=failure is not None and failure.kind == "model_retired",
            facets=self.plan.protocol.facets(),
            earlier_baseline=self._earlier_baseline(),
            subset=self.plan.subset,
            provider_defaults=self.plan.protocol.decode.provider_defaults(),
            sandboxes=(self.pin.sandbox, latest.sandbox if latest else None),
            slices=slices_of(self.plan.items),
            observed=observed,
            judged_prohibited=tuple(rubric.prohibited) if (rubric := self.plan.protocol.rubric) else (),
            facts=endpoint.facts if endpoint else {},
        )

    def _earlier_baseline(self) -> float | None:
        gone = (one.suites.get(self.suite.protocol) for one in self.case.pin.superseded if one.at == self.pin.at)
        return next((judged_score(baseline_look(pin).scores) for pin in gone if pin), None)

    def _first_served(self) -> tuple[str, ...]:
        release = self.case.evidence.release.since
        if release == self.pin.release:
            return self.pin.served_models
        endpoint = self.case.evidence.release.endpoint
        runs = (run for row, run in self.looks if row.release == release and run.endpoint == endpoint)
        answers = (run.served_models for run in runs if run.served_models)
        return tuple(sorted(next(answers, ())))


def _tally(run: str, at: datetime, scores: np.ndarray, counts: dict[str, int], cost: float | None) -> Measured:
    score = confirmed_score(scores)
    return Measured(run=run, at=at, trials=len(scores), score=round(score, 4), counts=counts, cost=cost)


def load_series(job: Job, case: Case, suite: Suite) -> Series:
    """The suite's history. Raises, before anything is spent, if it is not pinned or has been edited."""
    plan = plan_of(job, case, suite)
    if (pin := pin_of(case, suite, plan)) is None:
        raise case.not_pinned(*field_of(case, suite))
    with job.store.read() as session:
        rows = results.looks_of(session, case.clause.id, pin.run)
        runs = load_runs(session, [pin.run, *(row.run for row in rows)])
        joined = json.loads(blobs.get(session, rows[-1].items)) if rows and rows[-1].items else None
    if pin.run not in runs:
        case.evidence.lost.append(f"the baseline run of {suite.protocol}")
    require_unedited(case, suite, edits(pin, plan, joined))
    require_fitting_gates(case, suite, plan)
    return Series(case, suite, plan, pin, runs.get(pin.run), [(row, runs[row.run]) for row in rows])


def measure_suites(job: Job, cases: Sequence[Case], now: datetime) -> list[LookRow]:
    """Add each suite's evidence to its case. Returns the new looks, for the check to record with its verdicts."""
    taken: list[LookRow] = []

    def measure_endpoint(group: list[Case]) -> None:
        measured = []
        for case in group:
            for suite in case.clause.suites:
                # A file that we edited is for the engineer to hear of; all else that stops a suite is a finding too.
                with case.alone():
                    with _refusal(case, suite, Unavailable):
                        series = load_series(job, case, suite)
                    with _refusal(case, suite, DriftwatchError):
                        measured.append(_look(job, series, now))
        # Clauses share a run, and one may have bought more trials after another had its fill.
        longest = {series.looks[-1][1].id: series.looks[-1][1] for series in measured}
        for series in measured:
            row, run = series.looks[-1]
            series.looks[-1] = row, longest[run.id]
            hand_in(job, series)
            taken.append(row)

    by_endpoint(job, cases, measure_endpoint)
    return taken


def recall_suites(job: Job, cases: Sequence[Case]) -> None:
    """Add each suite's evidence as the last check left it. There are no new looks."""
    for case in cases:
        case.evidence.cards_only = True
        if case.clause.suites:
            with job.store.read() as session:
                last = results.results_of(session, case.clause.id, last=1)
            case.evidence.judges = {one.protocol: one.judge for past in last for one in past.suites if one.judge}
        for suite in case.clause.suites:
            with case.alone():
                case.evidence.suites[suite.protocol] = load_series(job, case, suite).evidence(job)


@contextmanager
def _refusal(case: Case, suite: Suite, kind: type[DriftwatchError]) -> Iterator[None]:
    try:
        yield
    except kind as error:
        case.evidence.refusals[suite.protocol] = str(error)
        raise


def hand_in(job: Job, series: Series) -> None:
    evidence = series.case.evidence.suites[series.suite.protocol] = series.evidence(job)
    if evidence.tallies[-1].missing or evidence.failure:
        series.case.report(Unavailable(describe_gap(evidence), where=series.case.clause.id))


def _look(job: Job, series: Series, now: datetime) -> Series:
    evidence, plan = series.case.evidence, series.plan
    endpoint = evidence.release.endpoint or ""
    run = measure(job, plan, endpoint, evidence.clause.trials.check)
    row = LookRow(
        clause=evidence.clause.id, baseline=series.pin.run, run=run.id, at=now, release=evidence.release.since
    )
    if plan.grows:
        with job.store.write() as session:
            row.items = blobs.put(session, canonical_json(item_marks(plan)))
    series.looks.append((row, run))
    with series.case.alone():
        while not run.failure and (more := _more_trials(series)):
            had = len(run.scores)
            run = measure(job, plan, endpoint, had + more)
            series.looks[-1] = row, run
            if len(run.scores) == had:
                break
    return series


def _more_trials(series: Series) -> int:
    evidence = series.case.evidence
    card, history = evidence.headline, series.history()
    # An edit may have been seen by a check that only read the cards, or in a week when the endpoint was down.
    measured = [look.at for look in history.looks if look is not history.latest]
    edited = card and card.edited_at and (card.edited or card.edited_at > max(measured, default=card.edited_at))
    return more_trials(
        history,
        terms_of(series.suite),
        most=evidence.clause.trials.max,
        move=move_to_test(evidence) if isinstance(series.suite, Pinned) else None,
        since=card.since if card else None,
        card_changed=bool(card and edited and not card.flapping),
    )
