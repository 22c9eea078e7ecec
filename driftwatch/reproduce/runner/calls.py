"""The one way that a model is called: within the limits and the caps, retried, costed and recorded."""

import random
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NoReturn

from driftwatch.base.clock import Clock
from driftwatch.base.secrets import redact
from driftwatch.reproduce import call_costs
from driftwatch.reproduce.endpoints import reply_memory
from driftwatch.reproduce.endpoints.client import CallFailed, CallId, CallResult, Fault, ModelClient
from driftwatch.reproduce.messages import Prompt, Reply, Usage
from driftwatch.reproduce.records import Execution, Failure, Key
from driftwatch.reproduce.runner import rate_limiter
from driftwatch.reproduce.runner.batch_writer import BatchWriter
from driftwatch.reproduce.runner.budgets import Budget, DefaultCap, PlannedCall
from driftwatch.reproduce.runner.health import Health
from driftwatch.reproduce.runner.rate_limiter import RateLimiter
from driftwatch.reproduce.runner.worker_pool import RunStopped, WorkerPool

LONGEST_RETRY_AFTER = 300

_FIRST_WAIT = {"transient": 0.1, "rate_limit": 0.25}
_LONGEST_WAIT = 30
_FREE_SLOTS = 1000
_SLOW_RETRIES = 1
# One call can be throttled while others get through. It is given up after the endpoint's patience and so many tries.
_LEAST_THROTTLED_TRIES = 20


@dataclass
class _Tries:
    """How one call has failed so far."""

    retries: int
    failed: int = 0
    """Throttled tries apart."""
    slow: int = 0
    throttled: int = 0
    started: float = field(default_factory=time.monotonic)

    def note(self, failure: CallFailed) -> None:
        if failure.fault == "rate_limit" and self.retries:
            self.throttled += 1
        else:
            self.failed += 1
            self.slow += failure.slow

    @property
    def used_up(self) -> bool:
        is_starved = self.throttled >= _LEAST_THROTTLED_TRIES and (
            time.monotonic() - self.started > rate_limiter.THROTTLE_PATIENCE
        )
        return self.failed > self.retries or self.slow > _SLOW_RETRIES or is_starved


@dataclass
class SharedEndpoint:
    """An endpoint as all the runs of one job share it."""

    client: ModelClient
    limiter: RateLimiter = field(init=False)
    conversation: threading.Lock = field(default_factory=threading.Lock)
    """Held through an attempt on a system that keeps state."""
    closed: Failure | None = None
    """Why no run may send it another request."""
    was_dead: bool = False
    _runs: int = 0
    _counting: threading.Lock = field(default_factory=threading.Lock)

    def __post_init__(self) -> None:
        self.limiter = RateLimiter(
            self.client.endpoint, _FREE_SLOTS if self.client.free else self.client.endpoint.slots
        )

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """The last run to end closes the connections, or a job with many endpoints would run out of sockets."""
        with self._counting:
            self._runs += 1
        try:
            yield
        finally:
            with self._counting:
                self._runs -= 1
                if not self._runs:
                    self.client.close_connections()


class Caller:
    """One run's calls to one endpoint."""

    def __init__(
        self,
        shared: SharedEndpoint,
        health: Health,
        pool: WorkerPool,
        writer: BatchWriter,
        budgets: Sequence[Budget],
        clock: Clock,
    ) -> None:
        self.shared, self.health = shared, health
        self._client, self._endpoint = shared.client, shared.client.endpoint
        self._pool, self._writer, self._clock = pool, writer, clock
        self._budgets = [budget for budget in budgets if budget.covers(self._client)]
        self._last_output: int | None = None
        self._last_failure = ""

    def call(
        self, prompt: Prompt, asked: str, key: Key, place: CallId, step: str | None, *, failed_before: bool = False
    ) -> Reply:
        """Raises CallFailed when this call is given up, and RunStopped when the run is."""
        body, expected = self._client.encode(prompt, place), call_costs.expected_usage(prompt)
        self._check_fit(prompt, expected)
        request = Execution(key, place.turn, asked, 0.0, 0.0, body, step=step)
        # To repeat a later turn could repeat its effects.
        tries = _Tries(0 if self._client.stateful and place.turn else self._endpoint.retries)
        while True:
            with reply_memory.claim() as claim:
                telling = not tries.failed and not failed_before
                result = self._execute(request, prompt, place, expected, claim, telling=telling)
                if claim.drawn:
                    self._writer.flush()
            if isinstance(result, Reply):
                self.health.replied()
                return result
            tries.note(result)
            self._pool.pause(self._wait_after(result, tries), replace=not self.health.failing)

    def _check_fit(self, prompt: Prompt, expected: Usage) -> None:
        window = self._endpoint.context_window
        if window and expected.input + (budget := prompt.decode.get("max_tokens", 0)) > window:
            problem = f"the prompt and an output budget of {budget:,} do not fit the context window of {window:,}"
            raise CallFailed("item", problem)

    def _execute(
        self,
        request: Execution,
        prompt: Prompt,
        place: CallId,
        expected: Usage,
        claim: reply_memory.MemoryReservation,
        *,
        telling: bool,
    ) -> Reply | CallFailed:
        """`telling` is whether a failure says anything of the endpoint's health."""
        price, limiter = self._client.price, self.shared.limiter
        call = PlannedCall(self._client, expected, prompt.decode.get("max_tokens"))
        tokens = expected.input + (expected.output if self._last_output is None else self._last_output)
        held: list[tuple[Budget, float]] = []
        usage = answer = None
        try:
            held.extend((budget, self._hold(budget, call)) for budget in self._budgets)
            if self.shared.closed:
                self._stop(self.shared.closed)
            if not limiter.acquire(tokens, self._pool.stopped):
                raise RunStopped
            answer, latency, usage = self._send(request.request, prompt, place, expected, tokens, telling=telling)
        finally:
            for budget, amount in held:
                budget.settle(amount, call, usage, answer.result if answer else None)
        cost = call_costs.cost_of(usage, price) if price and usage else None
        self._record(request, answer, latency - claim.waited, cost)
        return answer.result

    def _send(
        self, body: str, prompt: Prompt, place: CallId, expected: Usage, tokens: int, *, telling: bool
    ) -> tuple[CallResult, float, Usage | None]:
        replies, started = self.health.begin() if telling else 0, time.monotonic()
        usage, throttled = None, False
        try:
            answer = self._client.send(body, prompt, place)
            if isinstance(result := answer.result, Reply):
                usage = call_costs.reply_usage(result, expected)
                self._last_output = usage.output
            else:
                usage = answer.billed or call_costs.failed_call_usage(
                    prompt, None, 0, slow=result.slow or result.too_large
                )
                throttled, self._last_failure = result.fault == "rate_limit", result.message
                if throttled and (result.wait or 0) <= LONGEST_RETRY_AFTER:
                    self.shared.limiter.slow_down(result.wait)
        except BaseException:
            self.shared.limiter.mark_saved(1)
            raise
        finally:
            self.shared.limiter.release((usage.input + usage.output if usage else 0) - tokens, throttled=throttled)
        if telling:
            has_failed = isinstance(result, CallFailed) and result.fault != "unrecorded"
            self.health.end(replies, failed=has_failed and not (throttled and self._endpoint.retries))
        return answer, time.monotonic() - started, usage

    def _hold(self, budget: Budget, call: PlannedCall) -> float:
        if (amount := budget.reserve(call, self._pool.stopped)) is None:
            # An endpoint that has stopped answering uses up the default cap in time-outs, and that is still an outage.
            if isinstance(budget, DefaultCap) and budget.is_spent_on_timeouts and self.health.is_suspect:
                self._stop(Failure("dead", f"{self._client.name}: {self._last_failure}"))
            self._stop(Failure("cap", budget.stop_message()))
        return amount

    def _record(self, request: Execution, answer: CallResult, latency: float, cost: float | None) -> None:
        result = answer.result
        execution = Execution(
            request.key,
            request.turn,
            request.asked,
            at=round(self._clock().timestamp(), 1),
            latency=round(latency, 3),
            request=redact(answer.sent or request.request),
            raw=answer.raw,
            status=answer.status,
            request_id=answer.request_id,
            reply=result if isinstance(result, Reply) else None,
            error=result.message if isinstance(result, CallFailed) else None,
            cost=cost,
            step=request.step,
        )
        self._writer.add(execution, self.shared.limiter)

    def _wait_after(self, failure: CallFailed, tries: _Tries) -> float:
        """The seconds until the next try. Raises where there is to be none."""
        fault, told = self._fault_now(failure), f"{self._client.name}: {failure.message}"
        if (failure.wait or 0) > LONGEST_RETRY_AFTER:
            told += f" (it asks for a wait of {failure.wait:,.0f} s)"
        if fault in ("auth", "quota", "model_retired", "address"):
            self.shared.closed = Failure("dead" if fault == "address" else fault, told)
            self._stop(self.shared.closed)
        if fault == "setting":
            self._stop(Failure("setting", told, failure.setting, failure.limit))
        if fault not in _FIRST_WAIT:
            if self.health.failing and not self.health.replies:
                self._stop(Failure("rejected", told))
            raise failure
        if fault == "rate_limit":
            self._require_patience(failure, told)
        if not (fault == "rate_limit" and tries.retries) and self.health.is_dead(out_of_retries=tries.used_up):
            self.shared.was_dead = True
            self._stop(Failure("dead", told))
        if tries.used_up:
            raise failure
        if self._client.stateful:  # No other item can be tried meanwhile.
            return _FIRST_WAIT[fault]
        return _backoff(fault, tries.throttled if fault == "rate_limit" else tries.failed, failure.wait)

    def _require_patience(self, failure: CallFailed, told: str) -> None:
        """Gives up on an endpoint that has throttled every request for too long, or only on a run's last items."""
        if (seconds := self.shared.limiter.throttled_for) <= rate_limiter.THROTTLE_PATIENCE:
            return
        if self.health.near_the_end:
            raise failure
        self.shared.closed = Failure("quota", f"{told} (it has throttled every request for {seconds:,.0f} s)")
        self._stop(self.shared.closed)

    def _fault_now(self, failure: CallFailed) -> Fault:
        """Once the same address, key and settings have had a reply, they are not what is wrong."""
        fault, answered = failure.fault, bool(self.health.replies)
        if fault in _FIRST_WAIT and (failure.wait or 0) > LONGEST_RETRY_AFTER:
            return "quota" if fault == "rate_limit" else "address"
        if fault == "forbidden":  # A firewall may object to one prompt.
            return "item" if answered and not self.health.failing else "auth"
        if answered and fault in ("setting", "address"):
            return "item" if fault == "setting" else "transient"
        return fault

    def _stop(self, failure: Failure) -> NoReturn:
        self._pool.stop(failure)
        raise RunStopped


def _backoff(fault: Fault, tries: int, asked: float | None) -> float:
    """The seconds to wait after so many tries. `asked` is the server's Retry-After."""
    first, earlier = _FIRST_WAIT[fault], min(tries - 1, 20)
    backoff: float = min(_LONGEST_WAIT, first * 3**earlier) * random.uniform(0.75, 1.0)
    return backoff if asked is None else max(asked, min(backoff, first * 2**earlier))


class JudgeCaller(Caller):
    def _stop(self, failure: Failure) -> NoReturn:
        """A judge that is retired or down must not be reported as the model's fault."""
        super()._stop(failure if failure.kind == "cap" else Failure("grader", f"the judge {failure.message}"))
