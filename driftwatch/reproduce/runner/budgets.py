"""Spending caps. A call reserves an amount before it is sent, and settles it when it ends."""

import threading
from typing import NamedTuple

from driftwatch.base.text import cost_text, count
from driftwatch.reproduce import call_costs
from driftwatch.reproduce.endpoints.client import CallFailed, ModelClient
from driftwatch.reproduce.endpoints.prices import ListPrice
from driftwatch.reproduce.messages import Reply, Usage

FORECAST_MULTIPLE = 5
MIN_DEFAULT_CAP = Usage(output=10_000)
"""The default cap is never lower than the cost of this, however small the forecast."""
SPARE_TIMEOUTS = 6
"""How many timeouts do not count against the default cap. Each is charged a whole `max_tokens`."""

_LONG_REPLY = 32_768
# Two, so that the server is not judged by a single item that it rejects.
_FIRST_IN_FLIGHT = 2
_MORE_IN_FLIGHT = 4
_POLL = 0.2
_ROUNDING = 1e-9


class PlannedCall(NamedTuple):
    """What a budget knows of a call before it is sent."""

    client: ModelClient
    expected: Usage
    max_tokens: int | None


class Budget:
    """A cap that the threads of one or more runs share."""

    def __init__(self, cap: float, spent: float) -> None:
        self.cap = cap
        self.spent = spent
        self._changed = threading.Condition(threading.Lock())
        self._reserved = 0.0
        self._in_flight = 0

    def covers(self, client: ModelClient) -> bool:
        raise NotImplementedError

    def stop_message(self) -> str:
        """Say why the cap allows no more calls, and what the user can do."""
        raise NotImplementedError

    def _offer(self, call: PlannedCall) -> float | None:
        """Return the amount to reserve, or None if the call may not start now."""
        raise NotImplementedError

    def _charge(self, call: PlannedCall, used: Usage | None, result: Reply | CallFailed | None) -> None:
        raise NotImplementedError

    def _fits(self, amount: float) -> bool:
        return self.spent + amount <= self.cap + _ROUNDING

    def reserve(self, call: PlannedCall, stopped: threading.Event) -> float | None:
        """Wait for room, and return the amount reserved. Return None if the cap is used up, or the run stops first."""
        with self._changed:
            while not stopped.is_set():
                if (amount := self._offer(call)) is not None:
                    self._reserved += amount
                    self._in_flight += 1
                    return amount
                if not self._in_flight:
                    return None
                self._changed.wait(_POLL)
            return None

    def settle(self, reserved: float, call: PlannedCall, used: Usage | None, result: Reply | CallFailed | None) -> None:
        with self._changed:
            self._reserved -= reserved
            self._in_flight -= 1
            self._charge(call, used, result)
            self._changed.notify_all()


class CostCap(Budget):
    """The user's `max_cost`. Calls in flight cannot overrun it, because each reserves the most that it can cost."""

    def __init__(self, name: str, cap: float, spent: float, advice: str = "Raise max_cost.") -> None:
        super().__init__(cap, spent)
        self._name, self._advice = name, advice
        self._shortfall: float | None = None
        """The most by which a call has cost more than expected. Calls go one at a time until this is known."""

    def covers(self, client: ModelClient) -> bool:
        return client.price is not None

    def stop_message(self) -> str:
        return f"{self.spent:.4g} is spent, and another request could pass {self._name} of {self.cap:g}. {self._advice}"

    def _offer(self, call: PlannedCall) -> float | None:
        amount = _amount(call.client, call.expected) + (self._shortfall or 0.0)
        awaits_first_cost = self._shortfall is None and self._in_flight
        return amount if self._fits(self._reserved + amount) and not awaits_first_cost else None

    def _charge(self, call: PlannedCall, used: Usage | None, result: Reply | CallFailed | None) -> None:
        if used:
            self.spent += (cost := _amount(call.client, used))
            self._shortfall = max(self._shortfall or 0.0, cost - _amount(call.client, call.expected))


class DefaultCap(Budget):
    """A multiple of one run's forecast for one endpoint: in money, or in tokens where the endpoint has no price.

    `max_tokens` is often hundreds of times the usual reply, and to reserve it for every call would make a run go one
    call at a time. So a call starts if the cap has room for the worst case, or else if it has room for the largest call
    so far and enough calls have ended to show that this size is typical.
    """

    def __init__(self, client: ModelClient, forecast: Usage, requests: int, advice: str) -> None:
        self._client, self._requests, self._advice = client, requests, advice
        self._forecast = _amount(client, forecast)
        super().__init__(max(FORECAST_MULTIPLE * self._forecast, _amount(client, MIN_DEFAULT_CAP)), 0.0)
        self._largest = self._usual = self._forecast / max(requests, 1)
        self._ended = self._billed = self._timeouts = 0
        self._spare = 0.0

    def covers(self, client: ModelClient) -> bool:
        return client is self._client

    @property
    def is_spent_on_timeouts(self) -> bool:
        return self._timeouts > SPARE_TIMEOUTS

    def stop_message(self) -> str:
        timeouts = f" ({self._timeouts:,} timed out, and count in full)" if self._timeouts else ""
        return (
            f"{self._client.name} used {self._show(self.spent)} in {count(self._billed, 'request')}{timeouts}, where "
            f"the forecast for all {self._requests:,} was {self._show(self._forecast)}. At that rate they would take "
            f"{self._show(self._requests * self.spent / max(self._billed, 1))}, and without max_cost a run stops at "
            f"{FORECAST_MULTIPLE} times its forecast. {self._advice}"
        )

    def _show(self, amount: float) -> str:
        price = self._client.price
        return cost_text(amount, isinstance(price, ListPrice)) if price else count(round(amount), "token")

    def _offer(self, call: PlannedCall) -> float | None:
        worst = max(self._largest, _amount(call.client, Usage(call.expected.input, call.max_tokens or _LONG_REPLY)))
        if not self._in_flight:
            return worst if self._fits(self._usual) else None
        allowed = max(_FIRST_IN_FLIGHT, _MORE_IN_FLIGHT * self._ended)
        is_typical = self._in_flight < allowed and self._fits((self._in_flight + 1) * self._largest)
        return worst if is_typical or self._fits(max(self._reserved, self._in_flight * self._largest) + worst) else None

    def _charge(self, call: PlannedCall, used: Usage | None, result: Reply | CallFailed | None) -> None:
        self._ended += 1
        if not used:
            return
        if isinstance(result, Reply):  # As in forecasts, assume no output for a cut reply that shows none.
            used = call_costs.reply_usage(result, Usage(call.expected.input))
        timed_out = isinstance(result, CallFailed) and result.slow
        self.spent += (amount := _amount(call.client, used))
        self._billed += 1
        self._timeouts += timed_out
        if timed_out and self._timeouts <= SPARE_TIMEOUTS:
            self.cap += amount
            self._spare += amount
        else:
            self._largest = max(self._largest, amount)
            self._usual = (self.spent - self._spare) / self._billed


def _amount(client: ModelClient, usage: Usage) -> float:
    return call_costs.cost_of(usage, client.price) if client.price else usage.input + usage.output
