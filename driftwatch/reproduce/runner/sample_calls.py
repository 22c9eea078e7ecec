"""A few calls outside any run: within the endpoint's limits and retried like a run's, but neither graded nor stored."""

from collections.abc import Sequence

from driftwatch.base.clock import utc_now
from driftwatch.reproduce.endpoints.client import CallFailed, CallId
from driftwatch.reproduce.messages import Prompt, Reply
from driftwatch.reproduce.records import Failure, Key, mark
from driftwatch.reproduce.runner.batch_writer import BatchWriter
from driftwatch.reproduce.runner.budgets import Budget
from driftwatch.reproduce.runner.calls import Caller, SharedEndpoint
from driftwatch.reproduce.runner.health import Health
from driftwatch.reproduce.runner.worker_pool import WorkerPool

_POLL = 0.1


def call_each(
    line: SharedEndpoint, prompts: Sequence[tuple[str, Prompt]], budgets: Sequence[Budget]
) -> dict[str, Reply | CallFailed] | Failure:
    """What came of each item's prompt, or why the calls stopped."""
    crew, waiting, results = (
        WorkerPool(min(len(prompts), line.gate.slots)),
        list(prompts),
        dict[str, Reply | CallFailed](),
    )
    keeper = BatchWriter(lambda records: None, crew)
    caller = Caller(
        line, Health(answered=False, was_dead=False, nearly_done=lambda: True), crew, keeper, budgets, utc_now
    )

    def call_next() -> bool:
        try:
            item, prompt = waiting.pop()
        except IndexError:
            return False
        try:
            results[item] = caller.call(prompt, mark(prompt), Key(0, item, 0), CallId(item, 0, 0), None)
        except CallFailed as failure:
            results[item] = failure
        return True

    with line.in_use():
        try:
            crew.start(call_next)
            while not crew.wait(_POLL):
                pass
        finally:
            crew.halt()
            keeper.close()
    if crew.error:
        raise crew.error
    return crew.failure or results
