"""Makes a few trial calls with a run's limits and retries, but neither grades nor stores them."""

from collections.abc import Sequence

from driftwatch.base.clock import utc_now
from driftwatch.reproduce.endpoints.client import CallFailed, CallId
from driftwatch.reproduce.messages import Prompt, Reply
from driftwatch.reproduce.records import Failure, Key, prompt_hash
from driftwatch.reproduce.runner.batch_writer import BatchWriter
from driftwatch.reproduce.runner.budgets import Budget
from driftwatch.reproduce.runner.calls import Caller, SharedEndpoint
from driftwatch.reproduce.runner.health import Health
from driftwatch.reproduce.runner.worker_pool import WorkerPool

_POLL = 0.1


def call_each(
    shared: SharedEndpoint, prompts: Sequence[tuple[str, Prompt]], budgets: Sequence[Budget]
) -> dict[str, Reply | CallFailed] | Failure:
    """Return each item's reply or error, or the failure that stopped all the calls."""
    pool, waiting = WorkerPool(min(len(prompts), shared.limiter.slots)), list(prompts)
    results: dict[str, Reply | CallFailed] = {}
    writer = BatchWriter(lambda records: None, pool)
    health = Health(answered=False, was_dead=False, nearly_done=lambda: True)
    caller = Caller(shared, health, pool, writer, budgets, utc_now)

    def call_next() -> bool:
        try:
            item, prompt = waiting.pop()
        except IndexError:
            return False
        try:
            results[item] = caller.call(prompt, prompt_hash(prompt), Key(0, item, 0), CallId(item, 0, 0), None)
        except CallFailed as failure:
            results[item] = failure
        return True

    with shared.in_use():
        try:
            pool.start(call_next)
            while not pool.wait(_POLL):
                pass
        finally:
            pool.stop()
            writer.close()
    if pool.error:
        raise pool.error
    return pool.failure or results
