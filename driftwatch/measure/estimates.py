"""What can be told of a run before it is taken: its size and its cost."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from driftwatch.base.errors import InputError
from driftwatch.base.text import count
from driftwatch.reproduce.endpoints import connect
from driftwatch.reproduce.endpoints.client import Client
from driftwatch.reproduce.endpoints.prices import is_list_priced, price_of
from driftwatch.reproduce.exchange import Reply, Usage
from driftwatch.reproduce.items import Item
from driftwatch.reproduce.plan import Plan
from driftwatch.reproduce.scorers.rubric import Rubric
from driftwatch.reproduce.spending import ASSUMED_OUTPUT_TOKENS, cost_of, estimated_tokens, expected_usage
from driftwatch.spec.endpoint import Endpoint
from driftwatch.spec.variables import expand
from driftwatch.spec.workspace import SETTINGS_FILE, Workspace

MAX_ATTEMPTS = 50_000_000

_MOST_ITEMS_SIZED = 2000


@dataclass(frozen=True)
class Estimate:
    requests: int
    """Without retries. A scaffold may make fewer."""
    cost: float | None
    """If every reply used its whole output budget. None where a price is missing."""
    trials: int
    input_tokens: int
    output_tokens: int
    least_requests: int = 0
    judge_requests: int = 0
    """Those of the requests that go to a judge."""
    list_price: bool = False
    """Whether the cost rests on a list price."""


class _Load(NamedTuple):
    endpoint: Endpoint
    requests: int
    usage: Usage


def estimate(workspace: Workspace, plan: Plan, endpoint_name: str, trials: int) -> Estimate:
    """Nothing is sent, and no key is needed."""
    vet_judges(workspace, plan)
    endpoint, attempts = workspace.endpoint(endpoint_name), plan.protocol.attempts
    if endpoint.api == "replay":
        trials = trials_available(connect(endpoint_name, endpoint, workspace.root), plan, trials)
    turns = trials * attempts.samples * sum(1 + len(plan.follow_ups(item)) for item in plan.items)
    calls = len(plan.scaffold.most(plan.prompt(plan.items[0])))
    usage = _scaled(plan, trials, [_conversation(plan, item) for item in _sized(plan)])
    judges = _grading(workspace, plan, trials)
    if attempts.judge and attempts.samples > 1:
        picks = trials * len(plan.items)
        read = (usage.input // attempts.samples + usage.output) // calls
        judges.append(_Load(workspace.endpoint(attempts.judge), picks, Usage(read, picks * ASSUMED_OUTPUT_TOKENS)))
    return _total(trials, [_Load(endpoint, turns * calls, usage)], judges, turns * (calls - plan.scaffold.least_calls))


def estimate_regrade(workspace: Workspace, plan: Plan, trials: int) -> Estimate:
    vet_judges(workspace, plan)
    return _total(trials, [], _grading(workspace, plan, trials), 0)


def _total(trials: int, model: list[_Load], judges: list[_Load], needless: int) -> Estimate:
    loads = model + judges
    costs = [cost_of(load.usage, price) for load in loads if (price := price_of(load.endpoint))]
    # Recorded replies cost nothing, so they leave a judge's cost known.
    unpriced = [load for load in loads if not price_of(load.endpoint) and (load.endpoint.api != "replay" or not costs)]
    requests = sum(load.requests for load in loads)
    return Estimate(
        requests=requests,
        cost=None if unpriced else round(sum(costs), 9),
        trials=trials,
        input_tokens=sum(load.usage.input for load in loads),
        output_tokens=sum(load.usage.output for load in loads),
        least_requests=requests - needless,
        judge_requests=sum(load.requests for load in judges),
        list_price=not unpriced and any(is_list_priced(load.endpoint) for load in loads),
    )


def _sized(plan: Plan) -> Sequence[Item]:
    return plan.items[:: max(1, len(plan.items) // _MOST_ITEMS_SIZED)]


def _scaled(plan: Plan, trials: int, usages: Sequence[Usage]) -> Usage:
    scale = trials * plan.protocol.attempts.samples * len(plan.items) / len(usages)
    return Usage(round(scale * sum(each.input for each in usages)), round(scale * sum(each.output for each in usages)))


def _conversation(plan: Plan, item: Item) -> Usage:
    """Each turn sends all the earlier ones again."""
    calls = plan.scaffold.most(plan.prompt(item))
    earlier = again = 0
    for follow_up in plan.follow_ups(item):
        earlier += calls[0].output + estimated_tokens(follow_up)
        again += earlier * len(calls)
    turns = 1 + len(plan.follow_ups(item))
    return Usage(again + turns * sum(call.input for call in calls), turns * sum(call.output for call in calls))


def _grading(workspace: Workspace, plan: Plan, trials: int) -> list[_Load]:
    if not (rubric := plan.protocol.rubric):
        return []
    usages = []
    for item in _sized(plan):
        task, follow_ups = plan.prompt(item), plan.follow_ups(item)
        asked = expected_usage(Rubric(plan.protocol).request(item, task, Reply("".join(follow_ups))))
        usages.append(Usage(asked.input + (1 + len(follow_ups)) * expected_usage(task).output, asked.output))
    requests = trials * plan.protocol.attempts.samples * len(plan.items)
    return [_Load(workspace.endpoint(rubric.endpoint), requests, _scaled(plan, trials, usages))]


def vet_judges(workspace: Workspace, plan: Plan) -> None:
    """A protocol may come from the vendor, so it cannot send replies to just any endpoint."""
    protocol = plan.protocol
    for name, key in protocol.judges.items():
        if not workspace.endpoint(name).judge:
            fix = f"If it may see these items and replies, add 'judge: true' to it in {SETTINGS_FILE}."
            raise InputError(f"'{name}' is not marked as a judge", where=protocol.where(*key), fix=fix)
    if rubric := protocol.rubric:
        written = workspace.endpoint(rubric.endpoint).model or ""
        model = expand(written, where=f"{SETTINGS_FILE}: endpoints.{rubric.endpoint}.model")
        if model and model != rubric.model:
            problem = f"pins the judge to '{rubric.model}', but the endpoint {rubric.endpoint} asks for '{model}'"
            fix = "Make them agree. Another judge is another protocol, and needs a new pin."
            raise InputError(problem, where=protocol.where("scorer", "model"), fix=fix)


def trials_available(client: Client, plan: Plan, wanted: int) -> int:
    samples = plan.protocol.attempts.samples
    if (recorded := client.attempts_recorded(item.id for item in plan.items)) is not None:
        if 0 < recorded < samples:
            problem = f"has {count(recorded, 'row')} for an item, and {plan.protocol.id} takes {samples} samples"
            raise InputError(problem, where=client.where("file"), fix="Record more, or take fewer samples.")
        wanted = min(wanted, max(1, recorded // samples))
    if wanted * samples * len(plan.items) > MAX_ATTEMPTS:
        problem = f"{count(wanted, 'trial')} would pass the limit of {MAX_ATTEMPTS:,} attempts in a run"
        raise InputError(problem, where=plan.protocol.id, fix="Take fewer trials.")
    return wanted
