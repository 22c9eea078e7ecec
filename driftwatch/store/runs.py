"""Runs, and their scores: one packed row a trial, so that years of them load without touching a reply."""

import json
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import BigInteger, delete, func
from sqlmodel import Field, Session, SQLModel, col, select

from driftwatch.base.errors import InputError, Unavailable
from driftwatch.reproduce.records import STATUSES, Failure
from driftwatch.reproduce.reply_marks import Marks
from driftwatch.reproduce.tally import Trial
from driftwatch.store import blobs
from driftwatch.store.adjudications import AdjudicationRow, adjudications_of
from driftwatch.store.column_types import Moment
from driftwatch.store.jobs import JobKind, JobRow, is_kind

REPLACES = "replaces"
"""The setting that names the run which this one stands in for."""
_PER_QUERY = 500
_NOTES = ("finishes", "served_models", "fingerprints", "errors")
_ARRAYS = {"scores": "<f8", "passes": "<u2", "statuses": "u1", "cut": "<f8", "marks": "<u8"}
"""A packed trial, in order. Arrays that it lacks at the end are all zero."""
_ITEM_BYTES = sum(np.dtype(kind).itemsize for kind in _ARRAYS.values())


class RunRow(SQLModel, table=True):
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
    """The blob of what the digest was taken of."""
    settings: str
    """JSON: the endpoint's API and address, `samples`, `subset`, `provider_defaults`, driftwatch's version, the
    settings that were `ignored`, and the endpoints that were `list_priced`."""
    regraded_from: str | None = Field(default=None, foreign_key="run.id")
    """The run that holds the replies."""
    sandbox: str | None = None
    failure: str | None = None
    """JSON: its kind and message."""
    requests: int = 0
    input_tokens: int = Field(default=0, sa_type=BigInteger)
    output_tokens: int = Field(default=0, sa_type=BigInteger)
    uncounted: int = 0
    """Replies that came without a count of their tokens."""
    cost: float | None = None
    """None where no price is known."""

    def note(self, **settings: Any) -> None:
        self.settings = json.dumps(json.loads(self.settings) | settings)


class TrialRow(SQLModel, table=True):
    __tablename__ = "trial"

    run: str = Field(primary_key=True, foreign_key="run.id")
    number: int = Field(primary_key=True)
    items: bytes
    """With zlib: the arrays of `_ARRAYS`, one after another."""
    notes: str
    """JSON: counts of finishes, served models, fingerprints and errors."""


@dataclass(frozen=True, eq=False)
class Run:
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
    counts: dict[str, int]
    served_models: dict[str, int]
    fingerprints: dict[str, int]
    errors: dict[str, int]
    """Why attempts are missing, the commonest reason first."""
    settings: Mapping[str, Any]
    requests: int
    tokens: dict[str, int]
    cost: float | None
    cost_is_estimate: bool
    sandbox: str | None
    failure: Failure | None
    regraded_from: str | None
    adjudicated: int = 0
    """The attempts on which a person's label stands in place of the grade."""

    @property
    def trials(self) -> int:
        return len(self.scores)

    @property
    def list_price(self) -> bool:
        """Whether the cost rests on a list price, in whole or in part."""
        return bool(self.settings.get("list_priced"))

    def is_list_priced(self, endpoint: str) -> bool:
        return endpoint in self.settings.get("list_priced", ())

    @property
    def capped(self) -> bool:
        """Whether a spending cap stopped it."""
        return self.failure is not None and self.failure.kind == "cap"

    @property
    def complete(self) -> bool:
        return bool(self.trials) and not np.isnan(self.scores).any()

    @property
    def recording(self) -> tuple[str, str | None] | None:
        """For replayed replies, the hash of their file and the model whose rows were read."""
        return (self.settings["sha256"], self.model) if self.settings["api"] == "replay" else None


def save_trials(
    session: Session, run: str, trials: Mapping[int, Trial], failure: Failure | None, sandbox: str | None
) -> None:
    """Store trials. One that is there already had missing items, which a resumed job has tried again."""
    session.execute(delete(TrialRow).where(col(TrialRow.run) == run, col(TrialRow.number).in_(list(trials))))
    for number, trial in trials.items():
        packed = b"".join(getattr(trial, name).astype(kind).tobytes() for name, kind in _ARRAYS.items())
        notes = json.dumps({name: getattr(trial, name) for name in _NOTES})
        session.add(TrialRow(run=run, number=number, items=zlib.compress(packed), notes=notes))
    row = session.get_one(RunRow, run)
    row.failure = json.dumps(vars(failure)) if failure else None
    row.sandbox = sandbox or row.sandbox


def load_runs(session: Session, ids: Iterable[str], *, adjudicated: bool = True) -> dict[str, Run]:
    """Those of the runs that the store has. Without `adjudicated`, as their scorers graded them."""
    wanted = list(dict.fromkeys(ids))
    rows: list[RunRow] = []
    trials: dict[str, list[tuple[bytes, str]]] = defaultdict(list)
    labels: dict[str, list[AdjudicationRow]] = defaultdict(list)
    for start in range(0, len(wanted), _PER_QUERY):
        some = wanted[start : start + _PER_QUERY]
        rows += session.exec(select(RunRow).where(col(RunRow.id).in_(some)))
        query = select(TrialRow.run, TrialRow.items, TrialRow.notes).where(col(TrialRow.run).in_(some))
        for run, packed, notes in session.exec(query.order_by(col(TrialRow.number))):
            trials[run].append((packed, notes))
        for label in adjudications_of(session, some) if adjudicated else ():
            labels[label.run].append(label)
    items = {name: tuple(json.loads(blobs.get(session, name))) for name in {row.items for row in rows}}
    return {row.id: _run(row, items[row.items], trials[row.id], labels[row.id]) for row in rows}


def regradings_of(session: Session, runs: Iterable[str]) -> dict[str, list[str]]:
    """For each of the runs that has any: those that stand in for it after a fix of its grading, the newest first."""
    wanted, found = set(runs), defaultdict[str, list[str]](list)
    query = select(RunRow.id, RunRow.settings).join(JobRow).order_by(col(JobRow.started_at).desc())
    for some in blobs.per_query(wanted):
        sources = select(func.coalesce(RunRow.regraded_from, RunRow.id)).where(col(RunRow.id).in_(some))
        for run, settings in session.exec(query.where(col(RunRow.regraded_from).in_(session.exec(sources).all()))):
            if (origin := json.loads(settings).get(REPLACES)) in some:
                found[origin].append(run)
    return dict(found)


def manifest_of_run(session: Session, run: str) -> dict[str, Any]:
    manifest: dict[str, Any] = json.loads(blobs.get(session, session.get_one(RunRow, run).manifest))
    return manifest


def find_run(session: Session, given: str) -> Run:
    """The run whose id starts so, or for "last" the newest, apart from those that only put a judge to work."""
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
    scores, passes, statuses, cut, marks = _unpacked([packed for packed, _ in trials], len(items))
    columns = {item: column for column, item in enumerate(items)} if labels else {}
    for label in labels:
        cell = label.trial, columns[label.item]
        scores[cell] = np.nan if label.item_score is None else label.item_score
        statuses[cell], passes[cell] = STATUSES.index(label.item_status), label.item_passes
        cut[cell] = 0 if label.item_score is None else min(cut[cell], 1 - label.item_score)
    notes: dict[str, Counter[str]] = {name: Counter() for name in _NOTES}
    for _, written in trials:
        for name, counted in json.loads(written).items():
            notes[name].update(counted)
    return Run(
        id=row.id,
        job=row.job,
        endpoint=row.endpoint,
        model=row.model,
        protocol=row.protocol,
        digest=row.digest,
        at=row.at,
        items=items,
        scores=scores,
        statuses=statuses,
        passes=passes,
        cut=cut,
        marks=marks,
        counts=_counts(statuses) | {"truncated": 0, "refused": 0, "filtered": 0} | notes["finishes"],
        served_models=dict(notes["served_models"].most_common()),
        fingerprints=dict(notes["fingerprints"].most_common()),
        errors=dict(notes["errors"].most_common()),
        settings=json.loads(row.settings),
        requests=row.requests,
        tokens={"input": row.input_tokens, "output": row.output_tokens},
        cost=None if row.cost is None else round(row.cost, 9),
        cost_is_estimate=bool(row.cost and row.uncounted),
        sandbox=row.sandbox,
        failure=Failure(**json.loads(row.failure)) if row.failure else None,
        regraded_from=row.regraded_from,
        adjudicated=len({label.key for label in labels}),
    )


def _unpacked(trials: Sequence[bytes], items: int) -> Iterator[NDArray[Any]]:
    """Each of `_ARRAYS`, as trials by items."""
    data = b"".join(zlib.decompress(packed).ljust(_ITEM_BYTES * items, b"\0") for packed in trials)
    table, start = np.frombuffer(data, np.uint8).reshape(len(trials), _ITEM_BYTES * items), 0
    for kind in _ARRAYS.values():
        end = start + np.dtype(kind).itemsize * items
        yield table[:, start:end].copy().view(kind)
        start = end


def _counts(statuses: NDArray[np.uint8]) -> dict[str, int]:
    of = dict(zip(STATUSES, np.bincount(statuses.ravel(), minlength=len(STATUSES)).tolist(), strict=True))
    return {
        "scheduled": statuses.size,
        "passed": of["passed"],
        "failed": of["failed"],
        "system_errors": of["system_error"],
        "unknown": of["grader_error"] + of["unjudgeable"],
    }
