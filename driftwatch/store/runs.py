"""Stores runs and their scores. A trial is one packed row, so that years of runs load without reading a reply."""

import json
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import ConfigDict
from sqlalchemy import BigInteger, delete, func
from sqlmodel import Field, Session, col, select

from driftwatch.base.errors import InputError, Unavailable
from driftwatch.base.record import Record, shared_fields
from driftwatch.reproduce.records import STATUSES, AttemptStatus, Failure, Key
from driftwatch.reproduce.reply_marks import Marks
from driftwatch.reproduce.tally import Trial
from driftwatch.stats.scores import confirmed_score
from driftwatch.store import blobs
from driftwatch.store.adjudications import AdjudicationRow, adjudications_of
from driftwatch.store.column_types import Moment, TableRow
from driftwatch.store.jobs import JobKind, JobRow, is_kind

_EVERY_K_UP_TO = 100
_WORST_FIRST = ("system_error", "grader_error", "unjudgeable", "failed", "passed")
_NOTES = ("finishes", "served_models", "fingerprints", "errors")
_ARRAYS = {"scores": "<f8", "passes": "<u2", "statuses": "u1", "cut": "<f8", "marks": "<u8"}
_ARRAYS |= {"input_tokens": "<f4", "output_tokens": "<f4", "seconds": "<f4"}
"""The arrays of a packed trial, in order. Those that an older row lacks at the end are all zero."""
_ITEM_BYTES = sum(np.dtype(kind).itemsize for kind in _ARRAYS.values())


class RunRow(TableRow, table=True):
    __tablename__ = "run"

    id: str = Field(primary_key=True)
    job: str = Field(foreign_key=f"{JobRow.__tablename__}.id", index=True)
    endpoint: str
    model: str | None
    """The model asked for."""
    protocol: str
    digest: str
    at: Moment
    items: str
    """The blob of a JSON list of the item ids, in the order of each trial's columns."""
    tasks: str
    """The blob of each item's input, answer and slice."""
    manifest: str
    """The blob of the protocol's manifest, of which `digest` is the hash."""
    settings: str
    """A `RunSettings`, as JSON."""
    regraded_from: str | None = Field(default=None, foreign_key="run.id")
    """For a regrade, the run that holds the replies."""
    sandbox: str | None = None
    failure: str | None = None
    """A `Failure`, as JSON."""
    requests: int = 0
    input_tokens: int = Field(default=0, sa_type=BigInteger)
    output_tokens: int = Field(default=0, sa_type=BigInteger)
    uncounted: int = 0
    """The number of replies that came without a token count."""
    cost: float | None = None
    """None where no price is known."""

    def update_settings(self, **settings: Any) -> None:
        self.settings = json.dumps(json.loads(self.settings) | settings)


class TrialRow(TableRow, table=True):
    __tablename__ = "trial"

    run: str = Field(primary_key=True, foreign_key="run.id")
    number: int = Field(primary_key=True)
    items: bytes
    """The arrays of `_ARRAYS`, one after another, compressed with zlib."""
    notes: str
    """JSON: counts of finishes, served models, fingerprints and errors."""


class EndpointIdentity(Record):
    """The settings that decide which system answered. Each API's client adds keys of its own."""

    model_config = ConfigDict(extra="allow")

    api: str
    extra_body: str | None = None
    """JSON, with secrets masked."""
    sha256: str | None = None
    """The hash of a replay's file."""


class JudgeIdentity(EndpointIdentity):
    endpoint: str
    model: str | None


class RunSettings(EndpointIdentity):
    """How a run was taken. It is stored as JSON, so a field that is added needs a default."""

    samples: int
    subset: str | None
    provider_defaults: tuple[str, ...]
    """The decode settings that were left to the provider."""
    ignored: tuple[str, ...] = ()
    """The decode settings that were sent, but that the endpoint is known to ignore."""
    prohibited: tuple[str, ...] = ()
    list_priced: tuple[str, ...] = ()
    """The endpoints that were costed at a list price."""
    judge: JudgeIdentity | None = None
    imported: str | None = None
    """The harness whose log the run was imported from."""
    replaces: str | None = None
    """The run that this one replaces, after a fix of its scorer or expected answers."""
    concurrency: int | None = None
    """The most requests that were in flight at once."""
    driftwatch: str | None = None


@dataclass(frozen=True)
class RunCounts:
    """A run's results by status, one for each item in each trial, and its replies that ended badly."""

    scheduled: int
    passed: int
    failed: int
    system_errors: int
    unknown: int
    """Results with a reply but no grade."""
    truncated: int = 0
    refused: int = 0
    filtered: int = 0
    malformed: int = 0

    @property
    def graded(self) -> int:
        return self.passed + self.failed

    @property
    def missing(self) -> int:
        return self.system_errors + self.unknown

    def as_dict(self) -> dict[str, int]:
        """Return the counts as the lock and JSON output hold them, where `malformed` is absent if it is zero."""
        return {name: number for name, number in vars(self).items() if number or name != "malformed"}


@dataclass(frozen=True, eq=False)
class Run:
    """A run's scores and totals, as read from the store. `StoredRun` adds its attempts and replies."""

    id: str
    job: str
    endpoint: str
    model: str | None
    protocol: str
    digest: str
    at: datetime
    items: tuple[str, ...]
    scores: NDArray[np.float64]
    """Trials by items, from 0 to 1, and NaN where an item is missing."""
    statuses: NDArray[np.uint8]
    """Trials by items, as indexes into STATUSES."""
    passes: NDArray[np.uint16]
    """Trials by items: how many samples passed."""
    cut: NDArray[np.float64]
    """Trials by items: what the score would gain if the replies that the output limit cut had passed."""
    marks: Marks
    counts: RunCounts
    served_models: dict[str, int]
    fingerprints: dict[str, int]
    errors: dict[str, int]
    """The reasons why attempts are missing, with their counts, the commonest first."""
    settings: RunSettings
    requests: int
    input_tokens: int
    output_tokens: int
    cost: float | None
    cost_is_estimate: bool
    sandbox: str | None
    failure: Failure | None
    regraded_from: str | None
    adjudicated: int = 0
    """The number of attempts whose grade a reviewer's label has replaced."""
    usage: NDArray[np.float32] | None = None
    """Input tokens, output tokens and seconds, each as trials by items; see `Trial`. None where none were kept."""
    uncounted: int = 0
    """The number of replies that came without a token count."""

    @property
    def trials(self) -> int:
        return len(self.scores)

    @cached_property
    def columns(self) -> dict[str, int]:
        """Each item's column in the arrays."""
        return {item: column for column, item in enumerate(self.items)}

    def keys_of(self, item: str) -> list[Key]:
        return [Key(trial, item, sample) for trial in range(self.trials) for sample in range(self.settings.samples)]

    def statuses_of(self, item: str) -> list[AttemptStatus]:
        """Return the item's status in each trial."""
        return [STATUSES[code] for code in self.statuses[:, self.columns[item]].tolist()]

    def worst_status(self, item: str) -> AttemptStatus:
        return min(self.statuses_of(item), key=_WORST_FIRST.index)

    @property
    def score(self) -> float | None:
        """The score from 0 to 100, with missing items as not passed. None if the grader failed and graded nothing."""
        ungraded = self.failure and self.failure.kind == "grader" and np.isnan(self.scores).all()
        return None if ungraded else confirmed_score(self.scores)

    @property
    def score_range(self) -> tuple[float, float]:
        """The score if every missing item had failed, and if every one had passed."""
        return confirmed_score(self.scores), confirmed_score(np.nan_to_num(self.scores, nan=1.0))

    def pass_rates(self, estimate: Callable[[int, int, int], float]) -> dict[int, float]:
        """Return `pass_at_k` or `pass_hat_k` in points for each k, over all trials. Large k are thinned out."""
        attempts = 0 if self.score is None else self.trials * self.settings.samples
        items_with = Counter(self.passes.sum(axis=0).tolist())
        return {
            k: round(100 * sum(n * estimate(attempts, c, k) for c, n in items_with.items()) / len(self.items), 9)
            for k in range(1, attempts + 1)
            if k <= _EVERY_K_UP_TO or k == attempts or (k <= 1000 and k % 100 == 0)
        }

    @property
    def replies_run(self) -> str:
        """The id of the run whose records hold the model's replies."""
        return self.regraded_from or self.id

    @property
    def list_price(self) -> bool:
        """Whether the cost rests on a list price, in whole or in part."""
        return bool(self.settings.list_priced)

    @property
    def capped(self) -> bool:
        """Whether a spending cap stopped the run."""
        return self.failure is not None and self.failure.kind == "cap"

    @property
    def complete(self) -> bool:
        return bool(self.trials) and not np.isnan(self.scores).any()

    @property
    def recording(self) -> tuple[str, str | None] | None:
        """For replayed replies, the hash of their file and the model whose rows were read."""
        return (self.settings.sha256, self.model) if self.settings.sha256 and self.settings.api == "replay" else None


def save_trials(
    session: Session, run: str, trials: Mapping[int, Trial], failure: Failure | None, sandbox: str | None
) -> None:
    """Store trials. A resumed job has retried the missing items of any that is already stored, so it is replaced."""
    session.execute(delete(TrialRow).where(col(TrialRow.run) == run, col(TrialRow.number).in_(list(trials))))
    for number, trial in trials.items():
        packed = b"".join(getattr(trial, name).astype(kind).tobytes() for name, kind in _ARRAYS.items())
        notes = json.dumps({name: getattr(trial, name) for name in _NOTES})
        session.add(TrialRow(run=run, number=number, items=zlib.compress(packed), notes=notes))
    row = session.get_one(RunRow, run)
    row.failure = json.dumps(vars(failure)) if failure else None
    row.sandbox = sandbox or row.sandbox


def load_runs(session: Session, ids: Iterable[str], *, adjudicated: bool = True) -> dict[str, Run]:
    """Return those of the runs that the store has, by id. With `adjudicated=False`, reviewers' labels are ignored."""
    rows: list[RunRow] = []
    trials: dict[str, list[tuple[bytes, str]]] = defaultdict(list)
    labels: dict[str, list[AdjudicationRow]] = defaultdict(list)
    for batch in blobs.per_query(ids):
        rows += session.exec(select(RunRow).where(col(RunRow.id).in_(batch)))
        query = select(TrialRow.run, TrialRow.items, TrialRow.notes).where(col(TrialRow.run).in_(batch))
        for run, packed, notes in session.exec(query.order_by(col(TrialRow.number))):
            trials[run].append((packed, notes))
        for label in adjudications_of(session, batch) if adjudicated else ():
            labels[label.run].append(label)
    items = {name: tuple(json.loads(blobs.get(session, name))) for name in {row.items for row in rows}}
    return {row.id: _run(row, items[row.items], trials[row.id], labels[row.id]) for row in rows}


def regradings_of(session: Session, runs: Iterable[str]) -> dict[str, list[str]]:
    """Return, for each of the runs that has any, the regrades that replace it, the newest first."""
    wanted, found = set(runs), defaultdict[str, list[str]](list)
    query = select(RunRow.id, RunRow.settings).join(JobRow).order_by(col(JobRow.started_at).desc())
    for batch in blobs.per_query(wanted):
        sources = select(func.coalesce(RunRow.regraded_from, RunRow.id)).where(col(RunRow.id).in_(batch))
        for run, settings in session.exec(query.where(col(RunRow.regraded_from).in_(session.exec(sources).all()))):
            if (origin := json.loads(settings).get("replaces")) in batch:
                found[origin].append(run)
    return dict(found)


def manifest_of_run(session: Session, run: str) -> dict[str, Any]:
    manifest: dict[str, Any] = json.loads(blobs.get(session, session.get_one(RunRow, run).manifest))
    return manifest


def find_run(session: Session, given: str) -> Run:
    """Return the run whose id starts with `given`, or the newest run for "last".

    "last" skips pairwise judging and the regrades that a check makes by itself.
    """
    query = select(RunRow.id).join(JobRow).order_by(col(JobRow.started_at).desc(), col(RunRow.at).desc())
    start = given.strip().lower()
    if start == "last":
        of_check = col(RunRow.regraded_from).is_not(None) & (is_kind(JobKind.CHECK) | is_kind(JobKind.CARDS_CHECK))
        found = session.exec(query.where(~is_kind(JobKind.JUDGE), ~of_check).limit(1)).all()
    elif re.fullmatch("[0-9a-f]+", start):
        found = session.exec(query.where(col(RunRow.id).startswith(start)).limit(5)).all()
    else:
        found = []
    if len(found) > 1:
        raise InputError(f"'{given}' starts several runs: {', '.join(found)}", fix="Give more of the id.")
    if not found:
        newest = ", ".join(session.exec(query.limit(3)))
        fix = f"The newest are {newest}." if newest else "Make one with `driftwatch run`."
        raise InputError(f"there is no run '{given}'", fix=fix)
    run = load_runs(session, found)[found[0]]
    if not run.trials:
        fix = "Wait for it, or run its command again within a day to go on with it."
        raise Unavailable(f"run {run.id} has not finished", fix=fix)
    return run


def _run(
    row: RunRow, items: tuple[str, ...], trials: Sequence[tuple[bytes, str]], labels: Sequence[AdjudicationRow]
) -> Run:
    scores, passes, statuses, cut, marks, *usage = _unpacked([packed for packed, _ in trials], len(items))
    columns = {item: column for column, item in enumerate(items)} if labels else {}
    for label in labels:
        cell = label.trial, columns[label.item]
        scores[cell] = np.nan if label.item_score is None else label.item_score
        statuses[cell], passes[cell] = STATUSES.index(label.item_status), label.item_passes
        cut[cell] = 0 if label.item_score is None else min(cut[cell], 1 - label.item_score)
    notes: dict[str, Counter[str]] = {name: Counter() for name in _NOTES}
    for _, trial_notes in trials:
        for name, counted in json.loads(trial_notes).items():
            notes[name].update(counted)
    return Run(
        **shared_fields(row, Run, without=["items", "settings", "cost", "failure"]),
        items=items,
        scores=scores,
        statuses=statuses,
        passes=passes,
        cut=cut,
        marks=marks,
        usage=np.array(usage) if np.any(usage) else None,
        counts=_counts(statuses, notes["finishes"]),
        served_models=dict(notes["served_models"].most_common()),
        fingerprints=dict(notes["fingerprints"].most_common()),
        errors=dict(notes["errors"].most_common()),
        settings=RunSettings.model_validate(json.loads(row.settings)),
        cost=None if row.cost is None else round(row.cost, 9),
        cost_is_estimate=bool(row.cost and row.uncounted),
        failure=Failure(**json.loads(row.failure)) if row.failure else None,
        adjudicated=len({label.key for label in labels}),
    )


def _unpacked(trials: Sequence[bytes], items: int) -> Iterator[NDArray[Any]]:
    """Yield each of `_ARRAYS`, as trials by items."""
    data = b"".join(zlib.decompress(packed).ljust(_ITEM_BYTES * items, b"\0") for packed in trials)
    table, start = np.frombuffer(data, np.uint8).reshape(len(trials), _ITEM_BYTES * items), 0
    for kind in _ARRAYS.values():
        end = start + np.dtype(kind).itemsize * items
        yield table[:, start:end].copy().view(kind)
        start = end


def _counts(statuses: NDArray[np.uint8], finishes: Mapping[str, int]) -> RunCounts:
    passed, failed, system_errors, *ungraded = np.bincount(statuses.ravel(), minlength=len(STATUSES)).tolist()
    return RunCounts(statuses.size, passed, failed, system_errors, sum(ungraded), **finishes)
