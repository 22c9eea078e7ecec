"""Watching the judges: each check regrades a fixed sample of old replies."""

from collections.abc import Sequence

from driftwatch.base.errors import CapReached
from driftwatch.base.files import sha256
from driftwatch.measure.clauses.cases import Case, by_endpoint
from driftwatch.measure.job import Job
from driftwatch.measure.runs.regrade_run import regrade
from driftwatch.measure.suites.baselines import as_pinned, pin_of, plan_of
from driftwatch.reproduce.plan import Plan
from driftwatch.spec.clause import Suite
from driftwatch.store import results
from driftwatch.store.runs import Run, load_runs
from driftwatch.verdict.evidence import terms_of
from driftwatch.verdict.judge_results import JudgeCheck
from driftwatch.verdict.suite import judge_suite
from driftwatch.verdict.suite.judge_drift import Regrading, judge_drift, needs_closer_look

SAMPLE_ITEMS = 50
MOST_REPLIES = 5000


def check_judges(job: Job, cases: Sequence[Case]) -> None:
    """Set `case.evidence.judges[protocol]` for each suite that a judge scores."""

    def check_group(group: list[Case]) -> None:
        for case in group:
            for suite in (evidence.suite for evidence in case.evidence.suites.values()):
                with case.alone():
                    if (plan := plan_of(job, case, suite)).protocol.rubric:
                        unchecked = JudgeCheck(state="unknown", summary="The judge could not be checked.")
                        case.evidence.judges[suite.protocol] = unchecked
                        case.evidence.judges[suite.protocol] = _check(job, case, suite, plan)

    by_endpoint(job, cases, check_group)


def _check(job: Job, case: Case, suite: Suite, plan: Plan) -> JudgeCheck:
    pin, name = pin_of(case, suite, plan), case.evidence.suites[suite.protocol].tallies[0].run
    plan = as_pinned(plan, pin) if pin else plan
    with job.store.read() as session:
        baseline = load_runs(session, [name], adjudicated=False).get(name)
        past = results.results_of(session, case.clause.id, last=1)
    ranked = sorted({item.id for item in plan.items} & set(baseline.items if baseline else ()), key=_rank)
    if baseline is None or not ranked:
        return JudgeCheck(state="unknown", summary="The store lacks the pin's replies, so the judge cannot be checked.")
    terms = terms_of(suite)
    verdict = judge_suite(case.evidence.suites[suite.protocol].history, terms)
    regrading = _regraded(job, baseline, plan, ranked[:SAMPLE_ITEMS], 1)
    # The sample is too small to clear a judge of a drift that all the replies showed.
    judges = [one.judge for result in past for one in result.suites if one.protocol == suite.protocol and one.judge]
    had_drifted = any(judge.state == "drifted" for judge in judges)
    if regrading.replies and (had_drifted or needs_closer_look(regrading, verdict)):
        most = max(SAMPLE_ITEMS, MOST_REPLIES // plan.protocol.attempts.samples)
        regrading = _regraded(job, baseline, plan, ranked[:most], max(1, most // len(ranked)))
    return judge_drift(regrading, verdict, terms)


def _rank(item: str) -> str:
    return sha256(f"judge {item}".encode())


def _regraded(job: Job, baseline: Run, plan: Plan, items: Sequence[str], trials: int) -> Regrading:
    run = regrade(job, baseline.id, plan.narrowed(set(items)), trials=trials)
    if run.failure and run.capped:
        raise CapReached(f"its judge was not checked: {run.failure.message}", where=plan.protocol.id)
    columns = {item: column for column, item in enumerate(baseline.items)}
    return Regrading.of(baseline.scores[: run.trials, [columns[item] for item in run.items]], run.scores)
