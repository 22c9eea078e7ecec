"""Takes a sampled look in place of a quiet week's full one, where the suite allows it."""

from dataclasses import replace
from datetime import datetime

import numpy as np

from driftwatch.measure.clauses.cases import Case
from driftwatch.measure.job import Job
from driftwatch.measure.runs.item_tokens import item_tokens
from driftwatch.measure.runs.take_run import measure
from driftwatch.measure.suites.gate_evidence import slices_of
from driftwatch.measure.suites.stored_samples import StoredSample
from driftwatch.measure.suites.suite_runs import SuiteRuns
from driftwatch.reproduce.harnesses.adapter import adapter_for
from driftwatch.reproduce.plan import Plan
from driftwatch.spec.clause import Suite
from driftwatch.spec.workspace import Workspace
from driftwatch.store.runs import Run
from driftwatch.store.samples import SampleRow
from driftwatch.verdict import kinds
from driftwatch.verdict.kinds import Kind
from driftwatch.verdict.open_findings import parts_behind
from driftwatch.verdict.sampled_look import Trigger
from driftwatch.verdict.suite.assessment import assess_suite
from driftwatch.verdict.suite.sampling import ASKED_AGAIN, NeverSampled, Sampler, gates_need_whole_run, may_sample
from driftwatch.verdict.suite.slices import find_slice

# A sample can tell that these have ended, or calls for the full look that can.
_WATCHED_BY_SAMPLES = (kinds.MODEL_CHANGED, kinds.MODEL_RETIRED, kinds.EVIDENCE_INCOMPLETE, kinds.NOT_REPRODUCED)


def never_sampled(workspace: Workspace, case: Case, suite: Suite, plan: Plan) -> NeverSampled | None:
    """Return why every look at the suite is a full one, whatever the clause asks for."""
    if workspace.endpoint(case.endpoint).api == "replay":
        return "replay"
    if plan.listing and not adapter_for(workspace, plan.protocol).takes_ids:
        return "harness"
    # Only a sample that looks bad is followed by a score, which would bias a month's mean against the vendor.
    if case.clause.contract.counts_months and suite is case.clause.scored_suite:
        return "months"
    is_all_gated = len(set().union(*gated_slices(suite, plan).values())) == len(plan.items)
    return "gate" if is_all_gated or gates_need_whole_run(suite.gates, plan.protocol.prohibited_names()) else None


def gated_slices(suite: Suite, plan: Plan) -> dict[str, set[str]]:
    """Return the items of each slice that has a gate, by the gate's name for it."""
    slices = slices_of(plan.items)
    return {name: set(slices.get(find_slice(slices, name) or "", ())) for name in suite.gates.slices}


def sampler_for(job: Job, runs: SuiteRuns) -> Sampler | None:
    """Return the suite's sampler, if a weekly look may be a sample. An open finding needs full looks to resolve."""
    case, suite, plan, newest = runs.case, runs.suite, runs.plan, runs.newest
    if case.clause.trials.sample == 100 or never_sampled(job.workspace, case, suite, plan):
        return None
    if not runs.looks or not newest or newest.failure:
        return None
    if (runs.looks[-1][0].release, newest.endpoint) != (case.release.since, case.endpoint):
        return None
    found = _open_kinds(case, suite)
    if any(kind.rests_on_replies and kind not in _WATCHED_BY_SAMPLES for kind in found):
        return None
    evidence, items = runs.evidence(job), [item.id for item in plan.items]
    last = assess_suite(evidence, None, binding=False)
    is_unsettled = last.is_incomplete or last.open_by_cut or last.result.confirming
    if is_unsettled or not may_sample(evidence.history, last.verdict, items):
        return None
    earlier = runs.samples()
    if any(one.row.trigger and one.look.at > evidence.history.latest.at for one in earlier):
        return None  # Its full look is still owed.
    return Sampler(
        evidence.history, evidence.terms, [one.look for one in earlier], or_rise=kinds.NOT_REPRODUCED in found
    )


def _open_kinds(case: Case, suite: Suite) -> list[Kind]:
    findings = (one.finding for one in case.past.findings.values() if one.is_open and one.finding.severity != "info")
    return [one.traits for one in findings if suite.protocol in parts_behind(one, case.clause, case.pin)]


def take_sample(job: Job, runs: SuiteRuns, sampler: Sampler, now: datetime) -> SampleRow | None:
    """Ask the items whose turn it is, and append the sample to `runs`. None if that would be every item."""
    case, known = runs.case, sampler.history.items
    by_id = {item.id: item for item in runs.plan.items}
    with job.store.read() as session:
        tokens = item_tokens(session, filter(None, (runs.baseline, runs.newest)), [by_id[item] for item in known])
    chosen = set(sampler.choose(tokens, case.clause.trials.sample / 100))
    chosen = chosen.union(*gated_slices(runs.suite, runs.plan).values()) & set(known)
    if len(chosen) == len(known):
        return None
    run = _ask(job, runs, chosen, 1)
    share = round(float(100 * tokens[np.isin(known, list(chosen))].sum() / tokens.sum()), 2)
    row = SampleRow(job=job.id, clause=case.id, baseline=runs.pin.run, at=now, run=run.id, share=share)
    runs.sampled.append((row, run, None))
    if not run.failure and (failed := sampler.to_ask_again(runs.samples()[-1].look)):
        again = _ask(job, runs, set(failed), ASKED_AGAIN)
        # If every item failed, the run is the same one with more trials.
        row.again = None if again.id == run.id else again.id
        runs.sampled[-1] = (row, run, again) if row.again else (row, again, None)
    row.trigger = _trigger(runs, sampler, runs.samples()[-1])
    return row


def _ask(job: Job, runs: SuiteRuns, items: set[str], trials: int) -> Run:
    reason = f"{len(items):,} of {len(runs.plan.items):,} items, in a sampled look."
    return measure(job, replace(runs.plan.narrowed(items), subset_reason=reason), runs.case.endpoint, trials)


def _trigger(runs: SuiteRuns, sampler: Sampler, sample: StoredSample) -> Trigger | None:
    if sample.failure:
        return None  # A full look would fail too. What was answered counts toward the next sample's evidence.
    if sampler.triggers(sample.look):
        return "scores"
    floors, gated = runs.suite.gates.slices, gated_slices(runs.suite, runs.plan)
    if any(sampler.misses_floor(sample.look, items, floors[name]) for name, items in gated.items()):
        return "slice"
    served, pinned = set(sample.run.served_models), set(runs.first_served())
    strangers = set(runs.newest.served_models if runs.newest else ()) - pinned
    has_changed = served - pinned - strangers or (served and strangers and not served & strangers)
    return "model" if pinned and has_changed else None
