"""Taking a run: recorded as it goes, resumed where it stopped, and shared by the clauses that need it."""

import json
import threading
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, field
from typing import Any

from driftwatch import __version__
from driftwatch.base.clock import Clock, utc_now
from driftwatch.base.errors import InputError, Unavailable
from driftwatch.base.files import canonical_json, sha256
from driftwatch.base.progress import Progress
from driftwatch.base.text import count, one_line
from driftwatch.measure.job import Job, start_job
from driftwatch.measure.runs.caps import budgets_of, require_price
from driftwatch.measure.runs.estimates import RunEstimate, estimate, trials_available, vet_judges
from driftwatch.measure.runs.permission import require_may_test
from driftwatch.measure.runs.regradable import require_same_questions
from driftwatch.measure.runs.resume_after_cap import IdIn, take_over
from driftwatch.reproduce.endpoints import connect
from driftwatch.reproduce.endpoints.client import CallId
from driftwatch.reproduce.endpoints.prices import ListPrice
from driftwatch.reproduce.endpoints.reparsing import reparse_execution
from driftwatch.reproduce.items import Item
from driftwatch.reproduce.messages import Prompt, Reply
from driftwatch.reproduce.plan import Plan
from driftwatch.reproduce.records import Execution, Failure
from driftwatch.reproduce.runner.calls import SharedEndpoint
from driftwatch.reproduce.runner.run_loop import Runner, RunSetup
from driftwatch.reproduce.runner.stored_replies import StoredReplies, resume
from driftwatch.reproduce.scaffolds import Scaffold, scaffold_for
from driftwatch.reproduce.scorers import Scorer, open_scorer
from driftwatch.reproduce.scorers.rubric import RubricScorer
from driftwatch.reproduce.tally import Tally, Trial
from driftwatch.spec.budgets import ROOMY_BUDGET
from driftwatch.spec.workspace import Workspace
from driftwatch.store import blobs
from driftwatch.store.jobs import JobKind
from driftwatch.store.run_records import Journal, read_records
from driftwatch.store.run_tasks import put_tasks
from driftwatch.store.runs import REPLACES, Run, RunRow, find_run, load_runs, manifest_of_run, save_trials
from driftwatch.store.store import Store

__all__ = ["RunEstimate", "estimate", "measure", "regrade", "run_job"]


@dataclass
class _Shared:
    """What the callers of one run in this process know of it."""

    turn: threading.Lock = field(default_factory=threading.Lock)
    measured: bool = False


def run_job(
    workspace: Workspace, plan: Plan, endpoint_name: str, *, clock: Clock = utc_now, progress: Progress | None = None
) -> AbstractContextManager[Job]:
    """The job for one run by itself. An interrupted one stays open through other runs, and a call without its key."""
    vet_judges(workspace, plan)
    for name in (endpoint_name, *plan.protocol.judges):
        if (endpoint := workspace.endpoint(name)).api != "replay":
            connect(name, endpoint, workspace.root)
    return start_job(workspace, JobKind.RUN, f"{plan.digest[:16]} {endpoint_name}", clock=clock, progress=progress)


def measure(job: Job, plan: Plan, endpoint_name: str, trials: int, *, max_cost: float | None = None) -> Run:
    """This job's run of the plan on the endpoint, with at least `trials` trials, or all that a replay has.

    An outage does not raise: its items are system errors, and `Run.failure` says why.
    `max_cost` stands in for the workspace's cap on a run.
    """
    require_may_test(job.workspace, endpoint_name)
    vet_judges(job.workspace, plan)
    model, judges = _line(job, endpoint_name), {name: _line(job, name) for name in plan.protocol.judges}
    client, prompt = model.client, plan.opening(plan.items[0])
    client.encode(prompt, CallId(plan.items[0].id, 0, 0))  # Refuses what the API cannot carry, before there is a run.
    for line in (model, *judges.values()):
        line.client.sign_in()
    trials = trials_available(client, plan, trials)
    identity = _identity(model, prompt) | _judge_identity(job, plan)
    row, id_in = _new_row(job, plan, endpoint_name, client.model or None, identity)
    _price(job, row, [model, *judges.values()], max_cost)
    _tools(job, plan, asking=True)  # An InputError from them leaves no run behind.
    shared = job.once(("run", row.id), _Shared)
    with shared.turn:
        run = _stored(job, row, plan, id_in)
        # What an interrupted call left missing is tried again, since the outage may be over.
        first = run.trials if shared.measured or run.complete else 0
        if numbers := range(first, max(trials, run.trials)):
            if shared.measured and run.failure:
                _save(job, run, {n: _unmeasured(run, run.failure) for n in numbers}, run.failure)
            else:
                _take(job, plan, run, numbers, StoredReplies(), max_cost, model=model, judges=judges)
                with job.store.write() as session:  # The replies may have shown which server or model this is.
                    session.get_one(RunRow, run.id).note(ignored=client.ignored(prompt))
            run = _load(job, run.id)
        shared.measured = True
    if run.failure and run.failure.kind == "setting":
        raise InputError(
            f"the endpoint rejects a pinned setting. {run.failure.message}",
            where=plan.protocol.where("decode"),
            fix="None is ever dropped. `driftwatch doctor` prints the settings that run there; for a reasoning "
            f"model they are usually 'decode: {{temperature: provider_default, max_tokens: {ROOMY_BUDGET}}}'.",
        )
    return run


def recording_of(job: Job, plan: Plan, endpoint_name: str) -> tuple[str, str | None] | None:
    """What `Run.recording` would be for a run that is taken now."""
    if job.workspace.endpoint(endpoint_name).api != "replay":
        return None
    client = _line(job, endpoint_name).client
    return client.identity(plan.opening(plan.items[0]))["sha256"], one_line(client.model) or None


def regrade(job: Job, run_id: str, plan: Plan, *, trials: int | None = None, max_cost: float | None = None) -> Run:
    """A new run that scores another's stored replies under the plan, in all its trials or the first `trials`.

    Nothing is sent to the model. A rubric's judge is asked anew.
    """
    origin, recall = replies_to_regrade(job.store, run_id, plan)
    recall.verdicts.clear()
    identity = {name: value for name, value in origin.settings.items() if name not in ("judge", REPLACES)}
    return _regrade(job, origin, plan, recall, identity, trials or origin.trials, max_cost=max_cost)


def replace_run(job: Job, run_id: str, plan: Plan, trials: int, *, may_spend: bool) -> Run:
    """A regrade that stands in for the run. A judge's stored verdicts hold wherever it would be asked the same."""
    origin, recall = replies_to_regrade(job.store, run_id, plan)
    if origin.regraded_from:
        with job.store.read() as session:
            recall.verdicts |= StoredReplies.of(read_records(session, origin.id)).verdicts
    identity = {**origin.settings, REPLACES: origin.id, "trials": trials}
    return _regrade(job, origin, plan, recall, identity, trials, ask_judge=may_spend)


def _regrade(
    job: Job,
    origin: Run,
    plan: Plan,
    recall: StoredReplies,
    identity: dict[str, Any],
    trials: int,
    *,
    ask_judge: bool = True,
    max_cost: float | None = None,
) -> Run:
    source, judges = origin.regraded_from or origin.id, {}
    if ask_judge and (rubric := plan.protocol.rubric):
        vet_judges(job.workspace, plan)
        judges, identity = {rubric.endpoint: _line(job, rubric.endpoint)}, identity | _judge_identity(job, plan)
    row, id_in = _new_row(job, plan, origin.endpoint, origin.model, identity | {"replies": source})
    row.at, row.regraded_from = origin.at, source
    _price(job, row, list(judges.values()), max_cost)
    numbers = range(min(trials, origin.trials))
    shared = job.once(("run", row.id), _Shared)
    with shared.turn:
        run = _stored(job, row, plan, id_in)
        if run.trials < len(numbers) or not (run.complete or shared.measured):
            _take(job, plan, run, numbers, recall, max_cost, judges=judges)
        shared.measured = True
    return _load(job, run.id)


def replies_to_regrade(store: Store, run_id: str, plan: Plan) -> tuple[Run, StoredReplies]:
    """The run and what its model said. Raises InputError unless the plan would have asked the same."""
    with store.read() as session:
        origin = find_run(session, run_id)
        records = read_records(session, origin.regraded_from or origin.id, bodies=True)
        recall = StoredReplies.of(reparse_execution(one) if isinstance(one, Execution) else one for one in records)
        require_same_questions(origin, manifest_of_run(session, origin.id), plan, recall)
    return origin, recall


def _take(
    job: Job,
    plan: Plan,
    run: Run,
    numbers: range,
    recall: StoredReplies,
    max_cost: float | None,
    *,
    judges: dict[str, SharedEndpoint],
    model: SharedEndpoint | None = None,
) -> None:
    """Make the trials. A regrade has no `model`, and its replies are in `recall`."""
    tools = _tools(job, plan, asking=model is not None)
    if isinstance(tools, Failure):
        _save(job, run, {number: _unmeasured(run, tools) for number in numbers[run.trials - numbers.start :]}, tools)
        return
    scorer, scaffold = tools
    journal = Journal(job.store, run.id)
    tally = Tally(plan.protocol.attempts, run.items, numbers)
    with job.store.read() as session:
        resume(read_records(session, run.id), tally, recall)
    clients = [line.client for line in (model, *judges.values()) if line]
    budgets = budgets_of(job, plan, run, len(numbers), clients, max_cost)
    setup = RunSetup(plan, _in_order(plan, run), scorer, job.clock, job.stopping, model, judges, budgets, scaffold)
    with ExitStack() as stack:
        for line in setup.endpoints:
            stack.enter_context(line.in_use())
        scheduled = len(numbers) * len(run.items) * plan.protocol.attempts.samples
        advance = stack.enter_context(job.progress.task(f"{plan.protocol.id} on {run.endpoint}", scheduled))
        if done := scheduled - len(tally.pending()):
            job.progress.note(f"Going on with run {run.id}: {done:,} of {count(scheduled, 'attempt')} are done.")
            advance(done)
        failure = Runner(setup, tally, recall, journal.append).run(advance)
    journal.seal()
    _save(job, run, tally.trials, failure, scorer.sandbox)


def _line(job: Job, name: str) -> SharedEndpoint:
    return job.once(
        ("line", name), lambda: SharedEndpoint(connect(name, job.workspace.endpoint(name), job.workspace.root))
    )


def _tools(job: Job, plan: Plan, *, asking: bool) -> tuple[Scorer, Scaffold] | Failure:
    """The scorer and the scaffold, started; the scaffold only where the model is to be asked."""

    def opened() -> tuple[Scorer, Scaffold] | Failure:
        try:
            scorer, scaffold = open_scorer(plan, job.progress.note, plan.sandbox), scaffold_for(plan.protocol)
            if asking:
                scaffold.start(scorer)
        except Unavailable as error:
            return Failure("grader", str(error))
        return scorer, scaffold

    return job.once(("tools", plan.digest, plan.sandbox, asking), opened)


def _identity(line: SharedEndpoint, prompt: Prompt) -> dict[str, Any]:
    return {"api": line.client.endpoint.api} | line.client.identity(prompt)


def _judge_identity(job: Job, plan: Plan) -> dict[str, Any]:
    if not (rubric := plan.protocol.rubric):
        return {}
    line, item = _line(job, rubric.endpoint), plan.items[0]
    request = RubricScorer(plan.protocol).request(item, plan.prompt(item), Reply(""))
    line.client.encode(request, CallId(item.id, 0, 0))  # Refuses what the API cannot carry.
    return {"judge": {"endpoint": rubric.endpoint, "model": rubric.model} | _identity(line, request)}


def _price(job: Job, row: RunRow, lines: list[SharedEndpoint], max_cost: float | None) -> None:
    """Start the run's cost at zero, or at None where no price is known."""
    for line in lines:
        require_price(job, line.client, max_cost)
    row.cost = 0.0 if any(line.client.price for line in lines) else None
    row.note(list_priced=[line.client.name for line in lines if isinstance(line.client.price, ListPrice)])


def _new_row(job: Job, plan: Plan, endpoint: str, model: str | None, identity: dict[str, Any]) -> tuple[RunRow, IdIn]:
    """Its id comes from all that makes it this run, so a resumed job finds it, and no other job or model can."""

    def id_in(job_id: str) -> str:
        return sha256(canonical_json([job_id, endpoint, model, identity, plan.digest]))[:16]

    protocol = plan.protocol
    settings = identity | {
        "samples": protocol.attempts.samples,
        "subset": plan.subset,
        "provider_defaults": protocol.decode.provider_defaults(),
        "prohibited": protocol.prohibited_names(),
        "driftwatch": __version__,
    }
    row = RunRow(
        id=id_in(job.id),
        job=job.id,
        endpoint=endpoint,
        model=model and one_line(model),
        protocol=protocol.id,
        digest=plan.digest,
        at=job.clock(),
        items="",
        tasks="",
        manifest="",
        settings=json.dumps(settings),
    )
    return row, id_in


def _stored(job: Job, row: RunRow, plan: Plan, id_in: IdIn) -> Run:
    with job.store.write() as session:
        if session.get(RunRow, row.id) is None:
            row.items = blobs.put(session, canonical_json([item.id for item in plan.items]))
            row.tasks = put_tasks(session, plan.items)
            row.manifest = blobs.put(session, canonical_json(plan.manifest))
            session.add(row)
            take_over(session, job, row, id_in)
    return _load(job, row.id)


def _load(job: Job, run_id: str) -> Run:
    with job.store.read() as session:
        return load_runs(session, [run_id])[run_id]


def _save(job: Job, run: Run, trials: dict[int, Trial], failure: Failure | None, sandbox: str | None = None) -> None:
    with job.store.write() as session:
        save_trials(session, run.id, trials, failure, sandbox)


def _unmeasured(run: Run, failure: Failure) -> Trial:
    return Trial.unmeasured(len(run.items), "grader_error" if failure.kind == "grader" else "system_error")


def _in_order(plan: Plan, run: Run) -> list[Item]:
    """Plans that share a digest may list their items in different orders."""
    by_id = {item.id: item for item in plan.items}
    return [by_id[item] for item in run.items]
