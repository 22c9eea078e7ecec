"""Runs the attempts that a tally still lacks in another harness, which is started once for each trial and sample."""

import time
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial

from driftwatch.base.errors import InputError, Unavailable
from driftwatch.base.text import listed
from driftwatch.reproduce.endpoints.http.base_client import HttpModelClient
from driftwatch.reproduce.harnesses.adapter import Adapter, HarnessStart, Listing, RoleRoute, adapter_for
from driftwatch.reproduce.harnesses.logs.logged_run import LoggedAttempt
from driftwatch.reproduce.harnesses.pinned_requests import RequestPin
from driftwatch.reproduce.harnesses.process import HarnessProcess, new_folder, require_docker
from driftwatch.reproduce.harnesses.server import serve
from driftwatch.reproduce.items import item_digest
from driftwatch.reproduce.records import Failure
from driftwatch.reproduce.runner.batch_writer import BatchWriter, Save
from driftwatch.reproduce.runner.calls import Caller, JudgeCaller, SharedEndpoint
from driftwatch.reproduce.runner.gateway import Gateway, Role, StoredExchanges
from driftwatch.reproduce.runner.health import Health
from driftwatch.reproduce.runner.run_loop import GRACE_SECONDS, RunSetup, wait_until
from driftwatch.reproduce.runner.traffic import Traffic
from driftwatch.reproduce.runner.worker_pool import WorkerPool
from driftwatch.reproduce.tally import Tally
from driftwatch.spec.decode_settings import Decode
from driftwatch.spec.harness import MODEL_ROLE
from driftwatch.spec.workspace import Workspace

_SECONDS_TO_FINISH = 120
"""How long a harness may take, once an outage or a cap has stopped the run, to grade the replies that it has."""


class HarnessRunner:
    def __init__(
        self, workspace: Workspace, setup: RunSetup, tally: Tally, stored: StoredExchanges, save: Save
    ) -> None:
        plan = setup.plan
        assert setup.model
        assert plan.listing
        assert plan.protocol.harness
        self.setup, self.listing, self._tally, self._stored = setup, plan.listing, tally, stored
        self._new_adapter = partial(adapter_for, workspace, plan.protocol)
        self.pool = WorkerPool(0)
        self._writer = BatchWriter(tally.metering(save), self.pool)
        self._roles = {MODEL_ROLE: self._role(Caller, setup.model, plan.protocol.decode, stored.answered)}
        for role, name in plan.protocol.harness.roles.items():
            self._roles[role] = self._role(JudgeCaller, setup.judges[name], Decode(), False)
        self._advance: Callable[[int], None] = lambda steps: None

    def _role(self, kind: type[Caller], shared: SharedEndpoint, decode: Decode, answered: bool) -> Role:
        client = shared.client
        assert isinstance(client, HttpModelClient)
        health = Health(answered=answered, was_dead=shared.was_dead, nearly_done=lambda: False)
        caller = kind(shared, health, self.pool, self._writer, self.setup.budgets, self.setup.clock)
        where = self.setup.plan.protocol.where("decode")
        return Role(caller, client, RequestPin(client, decode, self._new_adapter().unwanted, where))

    def run(self, advance: Callable[[int], None]) -> Failure | None:
        """Run the attempts, and return the failure that stopped them early, if any.

        Every reply that has arrived is saved, also on Ctrl-C.
        """
        self._advance = advance
        pending: dict[tuple[int, int], list[str]] = defaultdict(list)
        for key, _ in (self._tally.locate(int(position)) for position in self._tally.pending()):
            pending[key.trial, key.sample].append(key.item)
        try:
            for (trial, sample), items in sorted(pending.items()):
                if not self.pool.stopped.is_set():
                    self._start(Traffic(trial, sample, self.setup.items, self.listing.fingerprints), items)
        except InputError as error:
            self.pool.stop(Failure("harness", str(error)))
        except Unavailable as error:
            self.pool.stop(Failure("grader", str(error)))
        finally:
            self._writer.close()
        if self.pool.error:
            raise self.pool.error
        if self.pool.failure and self.pool.failure.kind in ("grader", "harness"):
            self._tally.mark_unfinished_as_grader_errors()
        return self.pool.failure

    def _start(self, traffic: Traffic, items: Sequence[str]) -> None:
        adapter, needs_docker = self._new_adapter(), self.listing.needs_docker
        if needs_docker:
            require_docker(adapter)
        gateway = Gateway(adapter, self._roles, traffic, self._stored, self.pool)
        slots = sum(role.client.endpoint.slots for role in self._roles.values())
        with new_folder() as folder, serve(gateway, slots) as (url, token):
            routes = {
                name: RoleRoute(
                    f"{url}/{name}", role.client.endpoint.api, role.client.model, role.client.endpoint.slots
                )
                for name, role in self._roles.items()
            }
            start = HarnessStart(folder, url, token, routes, items, self.setup.plan.protocol.decode.sent())
            watch = _Watch(self, adapter, start, gateway, traffic)
            try:
                with HarnessProcess(adapter, start, needs_docker=needs_docker) as process:
                    try:
                        wait_until(partial(watch.is_over, process), self.setup.stopping)
                    finally:
                        gateway.close()
                wait_until(gateway.wait, self.setup.stopping)
            except KeyboardInterrupt:
                self.pool.stop()
                gateway.wait(GRACE_SECONDS)
                raise
            except InputError:
                wait_until(gateway.wait, self.setup.stopping)
                raise
            watch.finish(process)

    def record(self, traffic: Traffic, attempts: Sequence[LoggedAttempt], out_of_time: Collection[str] = ()) -> None:
        for graded in traffic.settle(attempts, out_of_time):
            self._writer.add(graded.outcome)
            self._tally.add(graded)
        self._advance(len(attempts))


class _Watch:
    """Reads the results of one start as they come, and says when to stop waiting for more."""

    def __init__(
        self, runner: HarnessRunner, adapter: Adapter, start: HarnessStart, gateway: Gateway, traffic: Traffic
    ) -> None:
        self._runner, self._adapter, self._start = runner, adapter, start
        self._gateway, self._traffic = gateway, traffic
        self._pool, self._wanted = runner.pool, len(start.items or ())
        self._open = dict.fromkeys(start.items or ())
        """The items that have no outcome yet."""
        self._graded_at = time.monotonic()
        self._stopped_at: float | None = None
        self._is_stuck = False
        if not adapter.reports_as_it_goes:
            gateway.opened.set()

    def is_over(self, process: HarnessProcess, seconds: float) -> bool:
        if process.has_ended(seconds):
            return True
        if self._adapter.reports_as_it_goes:
            self._read()
        now, traffic = time.monotonic(), self._traffic
        if self._pool.stopped.is_set():
            self._stopped_at = self._stopped_at or now
            is_ours = not self._pool.failure or self._pool.failure.kind == "harness"
            is_late = now - self._stopped_at > _SECONDS_TO_FINISH
            return is_ours or is_late or not any(map(traffic.may_be_graded, self._open))
        self._is_stuck = min(self._gateway.quiet_for, now - self._graded_at) > self._adapter.harness.timeout
        return self._is_stuck or (bool(self._open) and all(map(traffic.fault, self._open)))

    def _read(self) -> None:
        listing, attempts, out_of_time = self._adapter.read(self._start)
        if listing:
            self._require_as_listed(listing)
            self._gateway.opened.set()
        if attempts := [attempt for attempt in attempts if self._open.pop(attempt.item, False) is None]:
            self._runner.record(self._traffic, attempts, out_of_time)
            self._graded_at = time.monotonic()

    def _require_as_listed(self, found: Listing) -> None:
        """Raise InputError unless this start has the items and versions that the digest was taken of."""
        digests: Mapping[str, str] = self._runner.setup.plan.item_digests
        changed = [item.id for item in found.items if digests.get(item.id) not in (None, item_digest(item).hex())]
        changed = changed or ([] if any(item.id in digests for item in found.items) else list(digests))
        if changed:
            problem = f"its items differ from one start of the harness to the next ({listed(changed, 5)})"
            raise self._adapter.error(
                "task", problem, "Give the task a fixed seed, and no date or other changing text."
            )
        for name in ("versions", "task_version"):
            if found.facts.get(name) != self._runner.listing.facts.get(name):
                raise self._adapter.error("task", f"its {name} changed while it ran", "Run the command again.")

    def finish(self, process: HarnessProcess) -> None:
        """Read the last results, and give the items that have none an outcome. Raises if the harness gave nothing."""
        if self._pool.failure and self._pool.failure.kind == "harness":
            return
        self._read()
        if not self._open:
            return
        silence = f"{self._adapter.tool} did nothing for {self._adapter.harness.timeout:g} s, and was ended"
        why = silence if self._is_stuck else process.ending()
        failed = [item for item in self._open if self._traffic.fault(item)]
        unreported = failed if self._pool.stopped.is_set() else self._open
        self._runner.record(self._traffic, [LoggedAttempt(item, detail=f"no result: {why}") for item in unreported])
        if self._is_stuck or (len(self._open) == self._wanted and not failed):
            raise Unavailable(f"no result: {why}")
