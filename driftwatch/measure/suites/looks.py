"""The measuring step: take this check's look at each suite, or at each that is due."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime

from driftwatch.base.errors import CapReached, DriftwatchError, Unavailable
from driftwatch.base.files import canonical_json
from driftwatch.measure.clauses.cases import Case, by_endpoint
from driftwatch.measure.clauses.step_outcomes import CardOutcome, SuitesOutcome
from driftwatch.measure.job import Job
from driftwatch.measure.problems import catch_into, problem_from
from driftwatch.measure.runs.take_run import measure, recording_of
from driftwatch.measure.suites.baselines import item_marks
from driftwatch.measure.suites.sampled_looks import sampler_for, take_sample
from driftwatch.measure.suites.suite_runs import SuiteRuns, regraded, require_comparable, stored_suite_runs
from driftwatch.spec.clause import Suite
from driftwatch.store import blobs
from driftwatch.store.results import LookRow
from driftwatch.verdict.evidence import Evidence, terms_of
from driftwatch.verdict.judge_clause import judge
from driftwatch.verdict.result import CheckMeasurement, HeadlineResult
from driftwatch.verdict.suite.due import Reason, more_trials, reason_to_look
from driftwatch.verdict.suite.look_history import Look
from driftwatch.verdict.suite.sampling import Sampler
from driftwatch.wording.suite_text import describe_gap


def measure_suites(
    job: Job, cases: Sequence[Case], cards: Mapping[str, CardOutcome], now: datetime, *, only_due: bool = False
) -> dict[str, SuitesOutcome]:
    """Run the suites, the endpoints in parallel. A card that has moved can call for a look, and for more trials."""
    headlines = {name: outcome.headline for name, outcome in cards.items()}
    return by_endpoint(job, cases, lambda group: _measure_endpoint(job, group, headlines, now, only_due))


def _measure_endpoint(
    job: Job, cases: Sequence[Case], cards: Mapping[str, HeadlineResult | None], now: datetime, only_due: bool
) -> dict[str, SuitesOutcome]:
    outcomes, loaded, measured = {case.id: SuitesOutcome() for case in cases}, [], []
    # Once one clause takes a full look at a protocol, any other with that digest gets the look for nothing.
    full, samplers = set(), dict[SuiteRuns, Sampler]()
    for case in cases:
        outcome = outcomes[case.id]
        for suite in case.clause.suites:
            # A refusal (a suite that cannot run) raises a finding. An invalid file of the user's is no refusal.
            with catch_into(outcome.problems), _record_refusal_on(outcome, suite, Unavailable):
                runs = regraded(job, _load(job, case, suite, outcome), may_spend=True)
                may_save = only_due or case.clause.trials.sample < 100
                reason = _reason_to_look(job, runs, cards.get(case.id), now) if may_save else None
                if reason or not only_due:
                    if reason in (None, "weekly") and (sampler := sampler_for(job, runs)):
                        samplers[runs] = sampler
                    else:
                        full.add(runs.plan.digest)
                loaded.append(runs)
    for runs in [runs for runs in samplers if runs.plan.digest not in full]:
        outcome = outcomes[runs.case.id]
        loaded.remove(runs)  # An error leaves it out.
        with catch_into(outcome.problems), _record_refusal_on(outcome, runs.suite, DriftwatchError):
            sample = take_sample(job, runs, samplers[runs], now)
            outcome.looks += [sample] if sample else []
            full |= {runs.plan.digest} if sample is None or sample.trigger else set()
            loaded.append(runs)
    for runs in loaded:
        outcome, wants_full = outcomes[runs.case.id], runs.plan.digest in full
        with catch_into(outcome.problems):
            with _record_refusal_on(outcome, runs.suite, DriftwatchError):
                if not wants_full or _replays_same_recording(job, runs):
                    (_recall if only_due and runs not in samplers else _add_evidence)(job, runs, outcome)
                    continue
                _take_look(job, runs, now)
            measured.append(runs)
            _take_more_trials(job, runs, cards.get(runs.case.id), samplers.get(runs))
    # Clauses share a run, and a later clause may have added trials to the run of an earlier one.
    longest = {runs.looks[-1][1].id: runs.looks[-1][1] for runs in measured}
    for runs in measured:
        row, run = runs.looks.pop()
        runs.add([(row, longest[run.id])])
        _add_evidence(job, runs, outcomes[runs.case.id])
        outcomes[runs.case.id].looks.append(row)
    return outcomes


def recall_suites(job: Job, case: Case) -> SuitesOutcome:
    """Return the suites' evidence as the last check left it, for `--cards-only`. No endpoint is called."""
    outcome = SuitesOutcome(cards_only=True)
    for suite in case.clause.suites:
        with catch_into(outcome.problems):
            runs = _load(job, case, suite, outcome)
            try:
                runs = regraded(job, runs, may_spend=False)
            except Unavailable:
                # The regrade can wait for a full check, as long as all the stored grades come from one scorer.
                if runs.locked.earlier_runs or any(run.digest == runs.plan.digest for _, run in runs.looks):
                    raise
            _recall(job, runs, outcome)
    return outcome


def _recall(job: Job, runs: SuiteRuns, outcome: SuitesOutcome) -> None:
    outcome.by_protocol[runs.suite.protocol] = runs.evidence(job)
    outcome.recalled.add(runs.suite.protocol)


def suites_at_pin(job: Job, case: Case) -> SuitesOutcome:
    """Return the suites' evidence right after a pin, without a new look."""
    outcome = SuitesOutcome()
    for suite in case.clause.suites:
        with catch_into(outcome.problems):
            _add_evidence(job, regraded(job, _load(job, case, suite, outcome), may_spend=True), outcome)
    return outcome


def _load(job: Job, case: Case, suite: Suite, outcome: SuitesOutcome) -> SuiteRuns:
    runs = stored_suite_runs(job, case, suite)
    if runs.baseline is None:
        outcome.lost.append(f"the baseline run of {suite.protocol}")
    require_comparable(job, runs)
    return runs


@contextmanager
def _record_refusal_on(outcome: SuitesOutcome, suite: Suite, kind: type[DriftwatchError]) -> Iterator[None]:
    try:
        yield
    except kind as error:
        outcome.refusals[suite.protocol] = str(error)
        raise


def _add_evidence(job: Job, runs: SuiteRuns, outcome: SuitesOutcome) -> None:
    evidence = outcome.by_protocol[runs.suite.protocol] = runs.evidence(job)
    if (evidence.only_sample or evidence.measurements[-1]).missing or evidence.failure:
        kind = CapReached if evidence.capped else Unavailable
        outcome.problems.append(problem_from(kind(describe_gap(evidence), where=runs.case.id)))


def _replays_same_recording(job: Job, runs: SuiteRuns) -> bool:
    """Whether the endpoint would replay the recording that was last read and fully graded."""
    last, plan = runs.newest, runs.plan
    if last is None or not last.recording or last.failure or last.counts.unknown:
        return False
    return set(last.items) == plan.item_digests.keys() and last.recording == recording_of(job, plan, runs.case.endpoint)


def _take_look(job: Job, runs: SuiteRuns, now: datetime) -> None:
    """Run the usual number of trials, and append the look to `runs`."""
    case, plan = runs.case, runs.plan
    run = measure(job, plan, case.endpoint, case.clause.trials.check)
    row = LookRow(clause=case.id, baseline=runs.locked.run, run=run.id, at=now, release=case.release.since)
    if plan.grows:
        with job.store.write() as session:
            row.items = blobs.put(session, canonical_json(item_marks(plan)))
    runs.looks.append((row, run))


def _take_more_trials(job: Job, runs: SuiteRuns, card: HeadlineResult | None, sampler: Sampler | None) -> None:
    """Add trials to the latest look for as long as the verdict needs them and the endpoint gives them."""
    row, run = runs.looks[-1]
    while not run.failure and (more := _trials_needed(runs, card, sampler)):
        had = len(run.scores)
        run = measure(job, runs.plan, runs.case.endpoint, had + more)
        runs.looks[-1] = row, run
        if len(run.scores) == had:
            break


def _trials_needed(runs: SuiteRuns, card: HeadlineResult | None, sampler: Sampler | None) -> int:
    history = runs.history()
    terms = replace(terms_of(runs.suite), max_trials=runs.case.clause.trials.max)
    earlier = [look for look in history.looks if look is not history.latest]
    repeats = sampler.trials_for(history.latest) - len(history.latest.scores) if sampler else 0
    return max(repeats, more_trials(history, terms, card_changed=_card_changed_since(card, earlier)))


def _card_changed_since(card: HeadlineResult | None, looks: Sequence[Look]) -> bool:
    """The edit may have been seen by a check that only read the cards, or on a day when the endpoint was down."""
    if card is None or card.edited_at is None or card.flapping:
        return False
    return card.edited or card.edited_at > max((look.at for look in looks), default=card.edited_at)


def _reason_to_look(job: Job, runs: SuiteRuns, card: HeadlineResult | None, now: datetime) -> Reason | None:
    """Return why the daily job must look at the suite today. A recording is read whenever it is new, at no cost."""
    case, suite = runs.case, runs.evidence(job)
    if recording_of(job, runs.plan, case.endpoint):
        return "weekly"
    assessed, _ = judge(Evidence(case.clause, case.release, headline=card, suites={runs.suite.protocol: suite}), now)
    last = assessed.suites[runs.suite.protocol]
    return reason_to_look(
        suite.history,
        now,
        confirming=last.result.confirming,
        incomplete=last.is_incomplete,
        card_changed=_card_changed_since(card, suite.history.looks),
        new_release=runs.case.release.since not in (runs.pin.release, *(row.release for row, _ in runs.looks)),
        sampled=[sample.look.at for sample in runs.samples() if not (sample.record.failed or sample.row.trigger)],
        wasted=[one.at for one in suite.measurements[1:] if one.at and _is_wasted(one)],
    )


def _is_wasted(look: CheckMeasurement) -> bool:
    return 2 * (look.counts["unknown"] + look.repeated) > look.counts["scheduled"]
