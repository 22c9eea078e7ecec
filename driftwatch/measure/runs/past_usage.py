"""The tokens that earlier runs really used, on which forecasts and the default cap rest."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from typing import Any, Literal, NamedTuple

from sqlmodel import Session, col, exists, select

from driftwatch.base.errors import DriftwatchError, InputError
from driftwatch.base.text import one_line
from driftwatch.reproduce.call_costs import reply_usage
from driftwatch.reproduce.messages import Usage
from driftwatch.reproduce.plan import Plan
from driftwatch.reproduce.records import GRADING, SELECTION, Execution
from driftwatch.spec.digest import Manifest
from driftwatch.spec.variables import expand
from driftwatch.spec.workspace import Workspace
from driftwatch.store import blobs
from driftwatch.store.engines import STORE_FILE, STORE_FOLDER
from driftwatch.store.jobs import JobKind, JobRow, is_kind
from driftwatch.store.run_records import sample_records
from driftwatch.store.runs import RunRow, TrialRow
from driftwatch.store.store import Store

CallRole = Literal["model", "grader", "picker"]
"""Who is called: the model, a rubric's judge, or the judge that picks among an item's samples."""

_SAMPLING = ("temperature", "top_p", "top_k", "min_p", "seed")
"""These settings say little about the length of a reply."""
_MOST_RUNS_READ = 5


class TokenUse(NamedTuple):
    """The mean tokens of an attempt, or for a picker of an item in one trial."""

    input: float | None
    """None where the endpoint did not count them."""
    output: float
    same_items: bool
    same_requests: bool
    """The run that was measured had the same prompt, output budget, effort and scaffold."""


class _Earlier(NamedTuple):
    run: str
    manifest: str
    regraded: bool
    by_check: bool
    stopped: bool


class PastUse:
    """Looks up measured use in the store, if there is one. The runs of the job that asks, `job`, are left out.

    With `accepted`, it gives the use that a person has last seen, in any job but a check, or else that of the first
    whole check. A check's cap rests on that, so it cannot creep up from week to week.
    """

    def __init__(self, workspace: Workspace, store: Store | None, job: str = "", *, accepted: bool = False) -> None:
        self._workspace, self._store, self._job, self._accepted = workspace, store, job, accepted
        self._means = cache(self._read_means)
        self._manifest = cache(self._read_manifest)

    def of(self, plan: Plan, endpoint: str, role: CallRole) -> TokenUse | None:
        """From the newest run that asked alike, or failing that from another variant of the protocol."""
        if self._store is None:
            return None
        earlier = [one for one in self._earlier(plan, endpoint) if not (one.regraded and role != "grader")]
        wanted = _requests_of(plan.manifest, role)
        alike = {name: _requests_of(self._manifest(name), role) == wanted for name in {one.manifest for one in earlier}}

        def has_same_items(one: _Earlier) -> bool:
            return bool(self._manifest(one.manifest).get("items") == plan.manifest["items"])

        if self._accepted:
            seen = sorted((one for one in earlier if not one.by_check), key=lambda one: not has_same_items(one))
            earlier = [one for one in (*seen, *(one for one in reversed(earlier) if one.by_check)) if not one.stopped]
        else:
            earlier.sort(key=lambda one: not (one.stopped or has_same_items(one)))
        for one in sorted(earlier, key=lambda one: not alike[one.manifest])[:_MOST_RUNS_READ]:
            if means := self._means(one.run).get(role):
                return TokenUse(*means, same_items=has_same_items(one), same_requests=alike[one.manifest])
        return None

    def _earlier(self, plan: Plan, endpoint: str) -> list[_Earlier]:
        """The finished runs of this protocol and its variants on this model, the newest first. No outage is one."""
        family, model = plan.protocol.id.partition("+")[0], self._model(endpoint)
        named = (col(RunRow.protocol) == family) | col(RunRow.protocol).startswith(f"{family}+", autoescape=True)
        query = (
            select(RunRow, is_kind(JobKind.CHECK))
            .join(JobRow)
            .where(RunRow.endpoint == endpoint, RunRow.model == model, RunRow.job != self._job, RunRow.requests > 0)
            .where(named | (col(RunRow.digest) == plan.digest), exists().where(col(TrialRow.run) == RunRow.id))
            .order_by(col(JobRow.started_at).desc(), col(RunRow.at).desc())
        )
        with self._reading() as session:
            return [
                _Earlier(row.id, row.manifest, bool(row.regraded_from), by_check, bool(row.failure))
                for row, by_check in session.exec(query)
                if not row.failure or json.loads(row.failure)["kind"] == "cap"
            ]

    def _model(self, endpoint: str) -> str | None:
        """As a run's row has it. A forecast needs no variable to be set, and no endpoint for a regrade."""
        with suppress(InputError):
            return one_line(expand(self._workspace.endpoint(endpoint).model or "", where="")) or None
        return None

    @contextmanager
    def _reading(self) -> Iterator[Session]:
        assert self._store
        with self._store.read() as session:
            yield session

    def _read_manifest(self, name: str) -> Manifest:
        with self._reading() as session, suppress(blobs.DamagedBlob):
            return dict(json.loads(blobs.get(session, name)))
        return {}

    def _read_means(self, run: str) -> dict[CallRole, tuple[float | None, float]]:
        """Only replies count: what a failed call used is a guess. A damaged record must not stop today's run."""
        calls: dict[CallRole, list[tuple[object, Usage, bool]]] = {}
        with self._reading() as session, suppress(blobs.DamagedBlob):
            for call in sample_records(session, run):
                if isinstance(call, Execution) and call.reply:
                    counted = call.reply.usage is not None
                    calls.setdefault(_role_of(call), []).append((call.key, reply_usage(call.reply, Usage()), counted))
        means = {}
        for role, made in calls.items():
            keys, usages, counts = zip(*made, strict=True)
            attempts = len(set(keys))
            sent = sum(usage.input for usage in usages) / attempts if all(counts) else None
            means[role] = sent, sum(usage.output for usage in usages) / attempts
        return means


@contextmanager
def past_use(workspace: Workspace) -> Iterator[PastUse]:
    """For a dry run, which makes no store, and works without one that it cannot open."""
    with ExitStack() as stack:
        store = None
        if workspace.settings.database or (workspace.root / STORE_FOLDER / STORE_FILE).exists():
            with suppress(DriftwatchError):
                store = stack.enter_context(Store.open(workspace))
        yield PastUse(workspace, store)


def _role_of(call: Execution) -> CallRole:
    return "grader" if call.step == GRADING else "picker" if call.key.sample == SELECTION else "model"


def _requests_of(manifest: Manifest, role: CallRole) -> list[Any]:
    """The parts of a manifest that decide how long a role's requests and replies are."""
    decode = {name: value for name, value in manifest.get("decode", {}).items() if name not in _SAMPLING}
    own = {"model": {}, "grader": manifest.get("scorer", {}), "picker": manifest.get("attempts", {})}[role]
    return [manifest.get("prompt"), decode, manifest.get("scaffold"), own | {"version": None}]
