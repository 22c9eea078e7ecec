"""The step that checks the judges: each grades a fixed sample of the baseline's replies again, to show any drift."""

from collections.abc import Mapping, Sequence

from driftwatch.base.errors import CapReached
from driftwatch.base.files import sha256
from driftwatch.measure.clauses.cases import Case, by_endpoint
from driftwatch.measure.clauses.step_outcomes import JudgesOutcome, SuitesOutcome
from driftwatch.measure.job import Job
from driftwatch.measure.problems import catch_into
from driftwatch.measure.runs.regrade_run import regrade
from driftwatch.measure.suites.baselines import as_pinned, pin_of, plan_of
from driftwatch.reproduce.plan import Plan
from driftwatch.store import results
from driftwatch.store.runs import Run, load_runs
from driftwatch.verdict.evidence import SuiteEvidence, terms_of
from driftwatch.verdict.result import JudgeCheck
from driftwatch.verdict.suite.judge_drift import Regrading, judge_drift, needs_closer_look
from driftwatch.verdict.suite.suite_status import judge_suite
from driftwatch.wording.suite_text import judge_check

SAMPLE_ITEMS = 50
MAX_REPLIES = 5000


def check_judges(job: Job, cases: Sequence[Case], suites: Mapping[str, SuitesOutcome]) -> dict[str, JudgesOutcome]:
    """Check the judge of each measured suite that has one, the endpoints in parallel."""
    return by_endpoint(job, cases, lambda group: {case.id: _check_case(job, case, suites[case.id]) for case in group})


def recall_judges(job: Job, case: Case) -> JudgesOutcome:
    """Return what the last check found about the judges, without asking them again."""
    with job.store.read() as session:
        last = results.last_result(session, case.id) if case.clause.suites else None
    return JudgesOutcome(by_protocol={one.protocol: one.judge for one in last.suites if one.judge} if last else {})


def _check_case(job: Job, case: Case, suites: SuitesOutcome) -> JudgesOutcome:
    outcome = JudgesOutcome()
    last = recall_judges(job, case).by_protocol if suites.recalled else {}
    for name, evidence in suites.by_protocol.items():
        if name in suites.recalled:
            outcome.by_protocol |= {name: last[name]} if name in last else {}
            continue
        with catch_into(outcome.problems):
            if (plan := plan_of(job, case, evidence.suite)).protocol.rubric:
                # The state stays unknown if `_check_judge` raises.
                outcome.by_protocol[name] = JudgeCheck(state="unknown", summary="The judge could not be checked.")
                outcome.by_protocol[name] = _check_judge(job, case, evidence, plan)
    return outcome


def _check_judge(job: Job, case: Case, evidence: SuiteEvidence, plan: Plan) -> JudgeCheck:
    suite, name = evidence.suite, evidence.measurements[0].run
    pin = pin_of(case, suite, plan)
    plan = as_pinned(plan, pin) if pin else plan
    with job.store.read() as session:
        baseline = load_runs(session, [name], adjudicated=False).get(name)
    ranked = sorted({item.id for item in plan.items} & set(baseline.items if baseline else ()), key=_sample_order)
    if baseline is None or not ranked:
        return JudgeCheck(state="unknown", summary="The store lacks the pin's replies, so the judge cannot be checked.")
    terms = terms_of(suite)
    verdict = judge_suite(evidence.history, terms)
    regrading = _grade_again(job, baseline, plan, ranked[:SAMPLE_ITEMS], 1)
    # A small sample cannot show that a drift has ended, so a judge that had drifted gets the large one.
    last = recall_judges(job, case).by_protocol.get(suite.protocol)
    had_drifted = last and last.state == "drifted"
    if regrading.replies and (had_drifted or needs_closer_look(regrading, verdict)):
        size = max(SAMPLE_ITEMS, MAX_REPLIES // plan.protocol.attempts.samples)
        regrading = _grade_again(job, baseline, plan, ranked[:size], max(1, size // len(ranked)))
    return judge_check(judge_drift(regrading, verdict, terms))


def _sample_order(item: str) -> str:
    return sha256(f"judge {item}".encode())


def _grade_again(job: Job, baseline: Run, plan: Plan, items: Sequence[str], trials: int) -> Regrading:
    run = regrade(job, baseline.id, plan.narrowed(set(items)), trials=trials)
    if run.failure and run.capped:
        raise CapReached(f"its judge was not checked: {run.failure.message}", where=plan.protocol.id)
    return Regrading.of(baseline.scores[: run.trials, [baseline.columns[item] for item in run.items]], run.scores)
