"""Looks up the tokens that earlier runs really used. Forecasts and the default cap rest on them."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from typing import Any, Literal, NamedTuple

from sqlmodel import col, exists, select

from driftwatch.base.errors import DriftwatchError, InputError
from driftwatch.base.text import one_line
from driftwatch.reproduce.call_costs import reply_usage
from driftwatch.reproduce.messages import Usage
from driftwatch.reproduce.plan import Plan
from driftwatch.reproduce.records import GRADING, SELECTION, UNKNOWN_ITEM, Execution, Key
from driftwatch.spec.digest import Manifest
from driftwatch.spec.secret import expand
from driftwatch.spec.workspace import Workspace
from driftwatch.store import blobs
from driftwatch.store.engines import has_store
from driftwatch.store.jobs import JobKind, JobRow, is_kind
from driftwatch.store.run_records import sample_records
from driftwatch.store.runs import RunRow, TrialRow, load_runs
from driftwatch.store.samples import is_sample
from driftwatch.store.store import Store

CallRole = Literal["model", "grader", "picker"]
"""The target of a call: the model, a rubric's judge, or the judge that picks among an item's samples."""

_SAMPLING = ("temperature", "top_p", "top_k", "min_p", "seed")
"""These settings say little about the length of a reply."""
_MAX_RUNS_READ = 5


class MeanUsage(NamedTuple):
    """The mean tokens of one attempt, or of one selection for the role "picker"."""

    input: float | None
    """The tokens sent, or None if the endpoint did not count them."""
    output: float
    same_items: bool
    same_requests: bool
    """Whether the measured run had the same prompt, output budget, effort and scaffold."""


class _PastRun(NamedTuple):
    id: str
    manifest: str
    regraded: bool
    by_check: bool
    stopped: bool


class PastUsage:
    """A lookup of measured usage in the store, if there is one. The runs of the job `job` are left out.

    With `accepted`, it returns the usage that a person last saw, in any job but a check, or else that of the first
    complete check. A check's cap rests on that, so that it cannot creep up from week to week.
    """

    def __init__(self, workspace: Workspace, store: Store | None, job: str = "", *, accepted: bool = False) -> None:
        self._workspace, self._store, self._job, self._accepted = workspace, store, job, accepted
        self._means = cache(self._read_means)
        self._manifest = cache(self._read_manifest)

    def of(self, plan: Plan, endpoint: str, role: CallRole) -> MeanUsage | None:
        """Return the usage of the newest run with the same requests, or else of another variant of the protocol."""
        earlier = [run for run in self._earlier(plan, endpoint) if not (run.regraded and role != "grader")]
        wanted = _requests_of(plan.manifest, role)
        alike = {name: _requests_of(self._manifest(name), role) == wanted for name in {run.manifest for run in earlier}}

        def has_same_items(run: _PastRun) -> bool:
            return bool(self._manifest(run.manifest).get("items") == plan.manifest["items"])

        if self._accepted:
            seen = sorted((run for run in earlier if not run.by_check), key=lambda run: not has_same_items(run))
            earlier = [run for run in (*seen, *(run for run in reversed(earlier) if run.by_check)) if not run.stopped]
        else:
            earlier.sort(key=lambda run: not (run.stopped or has_same_items(run)))
        for run in sorted(earlier, key=lambda run: not alike[run.manifest])[:_MAX_RUNS_READ]:
            if means := self._means(run.id).get(role):
                return MeanUsage(*means, same_items=has_same_items(run), same_requests=alike[run.manifest])
        return None

    def _earlier(self, plan: Plan, endpoint: str) -> list[_PastRun]:
        """Return the finished runs of this protocol and its variants on this model, newest first, without outages.

        A sampled look favours cheap items, so its runs are left out too.
        """
        if self._store is None:
            return []
        family, model = plan.protocol.id.partition("+")[0], self._model(endpoint)
        named = (col(RunRow.protocol) == family) | col(RunRow.protocol).startswith(f"{family}+", autoescape=True)
        query = (
            select(RunRow, is_kind(JobKind.CHECK))
            .join(JobRow)
            .where(RunRow.endpoint == endpoint, RunRow.model == model, RunRow.job != self._job, RunRow.requests > 0)
            .where(named | (col(RunRow.digest) == plan.digest), exists().where(col(TrialRow.run) == RunRow.id))
            .where(~is_sample(col(RunRow.id)))
            .order_by(col(JobRow.started_at).desc(), col(RunRow.at).desc())
        )
        with self._store.read() as session:
            return [
                _PastRun(row.id, row.manifest, bool(row.regraded_from), by_check, bool(row.failure))
                for row, by_check in session.exec(query)
                if not row.failure or json.loads(row.failure)["kind"] == "cap"
            ]

    def _model(self, endpoint: str) -> str | None:
        """Return the model as a run's row names it. A forecast works with a variable unset or the endpoint gone."""
        with suppress(InputError):
            return one_line(expand(self._workspace.endpoint(endpoint).model or "", where="")) or None
        return None

    def _read_manifest(self, name: str) -> Manifest:
        assert self._store
        with self._store.read() as session, suppress(blobs.DamagedBlob):
            return dict(json.loads(blobs.get(session, name)))
        return {}

    def _read_means(self, run: str) -> dict[CallRole, tuple[float | None, float]]:
        """Return a run's mean input and output tokens by role. A damaged record is skipped, and stops nothing.

        Only calls with a reply count, since the usage of a failed call is a guess.
        """
        assert self._store
        calls: dict[CallRole, list[tuple[Key, Usage, bool]]] = {}
        with self._store.read() as session, suppress(blobs.DamagedBlob):
            for call in sample_records(session, run):
                if isinstance(call, Execution) and call.reply:
                    counted = call.reply.usage is not None
                    calls.setdefault(_role_of(call), []).append((call.key, reply_usage(call.reply, Usage()), counted))
        means = {}
        for role, made in calls.items():
            keys, usages, counts = zip(*made, strict=True)
            attempts: float = len(set(keys))
            if any(key.item == UNKNOWN_ITEM for key in keys):
                attempts = len(keys) / self._calls_per_attempt(run)
            sent = sum(usage.input for usage in usages) / attempts if all(counts) else None
            means[role] = sent, sum(usage.output for usage in usages) / attempts
        return means

    def _calls_per_attempt(self, name: str) -> float:
        assert self._store
        with self._store.read() as session:
            run = load_runs(session, [name])[name]
        return max(1, run.requests / (run.counts.scheduled * run.settings.samples))


@contextmanager
def open_past_usage(workspace: Workspace) -> Iterator[PastUsage]:
    """Open the lookup for a dry run, which creates no store, and does without one that cannot be opened."""
    with ExitStack() as stack:
        store = None
        if has_store(workspace):
            with suppress(DriftwatchError):
                store = stack.enter_context(Store.open(workspace))
        yield PastUsage(workspace, store)


def _role_of(call: Execution) -> CallRole:
    return "grader" if call.step == GRADING else "picker" if call.key.sample == SELECTION else "model"


def _requests_of(manifest: Manifest, role: CallRole) -> list[Any]:
    """Return the parts of a manifest that decide the length of a role's requests and replies."""
    decode = {name: value for name, value in manifest.get("decode", {}).items() if name not in _SAMPLING}
    own = {"model": {}, "grader": manifest.get("scorer", {}), "picker": manifest.get("attempts", {})}[role]
    task = [manifest.get("harness", {}).get(key) for key in ("task", "args")]
    return [manifest.get("prompt"), decode, manifest.get("scaffold"), task, own | {"version": None}]
