"""`pin`: write each clause's claim and baselines to the lock. No baseline moves without a reason."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from driftwatch.alerts.routing import routing_gaps
from driftwatch.base.clock import Clock, utc_now
from driftwatch.base.errors import InputError
from driftwatch.base.progress import Progress
from driftwatch.measure.clauses.judging import judge_case, judge_unreadable
from driftwatch.measure.clauses.last_results import current_result, current_unreadable
from driftwatch.measure.clauses.load_clauses import UnreadableClause, load_clauses
from driftwatch.measure.clauses.pin_states import read_pin_states
from driftwatch.measure.clauses.save_results import save_results
from driftwatch.measure.clauses.step_outcomes import build_evidence
from driftwatch.measure.clauses.summaries import summarise_job, try_decisions
from driftwatch.measure.job import Job, start_job
from driftwatch.measure.snapshots.headline_claims import fetch_cards, read_headlines
from driftwatch.measure.suites.looks import suites_at_pin
from driftwatch.spec.lock import ClausePin, Lock, Superseded, read_lock, write_lock
from driftwatch.spec.workspace import Workspace
from driftwatch.store.jobs import JobKind
from driftwatch.store.register import update_register
from driftwatch.verdict.result import Summary
from driftwatch.workflows.pinning.new_pins import take_baselines, take_claims, with_new_pin
from driftwatch.workflows.pinning.pin_plan import PinOptions, corrects_answers, plan_pins


def pin(
    workspace: Workspace,
    ids: Sequence[str] = (),
    options: PinOptions | None = None,
    *,
    clock: Clock = utc_now,
    progress: Progress | None = None,
) -> Summary:
    """Pin what is not pinned yet or, given a reason, pin again. The next check sends the alerts for its findings."""
    options = options or PinOptions()
    with start_job(workspace, JobKind.PIN, clock=clock, progress=progress) as job:
        now, lock = clock(), read_lock(workspace.root)

        # 1. Load the clauses. A reason ends the pin of a named clause whose file is gone.
        loaded = load_clauses(job, ids, now)
        ended = _end_deleted_clauses(job, loaded.unreadable, ids, options, now)
        options.require_known_parts(loaded.cases)
        if options.reason and not options.only and corrects_answers(job, loaded.cases):
            options = replace(options, correcting=True)
            job.progress.note("Answers were corrected, so what is not edited keeps its baseline.")

        # 2. Plan, 3. take the claims, 4. take the baselines. A clause that fails at one step skips the rest.
        plans, failed = plan_pins(job, loaded.cases, options)
        cases = [case for case in loaded.cases if case.id in plans]
        claims, no_claim = take_claims(job, cases, plans, options, now)
        cases = [case for case in cases if case.id not in no_claim]
        baselines, no_baseline = take_baselines(job, cases, plans, options, now)
        failed |= no_claim | no_baseline

        # 5. Write the lock. A clause's new pins enter it together or not at all.
        pinned = [
            with_new_pin(case, plans[case.id], claims.get(case.id), baselines[case.id], options, now)
            for case in cases
            if case.id not in failed
        ]
        states = loaded.pin_states
        if changed := ended | {case.id: case.pin for case in pinned}:
            write_lock(workspace.root, Lock(clauses=lock.clauses | changed))
            with job.store.read() as session:
                states = read_pin_states(workspace, session)

        # 6. Judge the pinned clauses on their new pins, and close the findings of the ended ones.
        cards = read_headlines(job, fetch_cards(job, pinned), now)
        evidence = {case.id: build_evidence(case, cards.get(case.id), suites_at_pin(job, case)) for case in pinned}
        decisions, problems = try_decisions(workspace)
        judged = [judge_case(job, case, evidence[case.id], decisions, now) for case in pinned]
        closed = [replace(one, pin_state=states[one.id], errors=()) for one in loaded.unreadable if one.id in ended]
        judged += [judge_unreadable(job.store, clause, decisions, now) for clause in closed]

        # 7. Save the results.
        with job.store.write() as session:
            save_results(session, job, judged, states, now)
        update_register(workspace.root, job.store, changed)

        # The summary also shows the clauses that did not change, with the problems of those that failed.
        results = [clause.result for clause in judged]
        for case in (case for case in loaded.cases if case.id not in changed):
            results.append(current_result(job.store, case, decisions, now, failed.get(case.id, ()))[0])
        results += current_unreadable(
            job.store, [one for one in loaded.unreadable if one.id not in ended], decisions, now
        )
        for gap in routing_gaps(workspace):
            job.progress.warn(gap)
        return summarise_job(job, results, decisions, problems)


def _end_deleted_clauses(
    job: Job, unreadable: Sequence[UnreadableClause], ids: Sequence[str], options: PinOptions, now: datetime
) -> dict[str, ClausePin]:
    """Return, for each named clause whose file is gone, its pin with every part superseded."""
    ended = {}
    for clause in unreadable:
        if clause.id in ids and clause.is_gone and clause.errors and options.reason and not options.only:
            for file in job.workspace.clause_files():
                if isinstance(file.clause, InputError):
                    raise file.clause  # The invalid file may be that clause's.
            old = clause.pin_state.pin
            superseded = Superseded(at=now, reason=options.reason, headline=old.headline, suites=old.suites)
            ended[clause.id] = ClausePin(superseded=(*old.superseded, superseded))
            job.progress.note(f"{clause.id} is no longer pinned. Its baselines stay on record in the lock.")
    return ended
