"""The account of the watch: what is pinned, by the lock and the store together, and what is known of each clause."""

import shlex
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from sqlmodel import Session

from driftwatch.base.errors import InputError
from driftwatch.base.files import sha256
from driftwatch.base.text import day, listed
from driftwatch.measure.clauses.cases import Case, ClauseHistory, case_of, require_clauses
from driftwatch.measure.shards import Shard, holds
from driftwatch.measure.verification import pin_fault
from driftwatch.spec.lock import HEADLINE, LOCK_FILE, RESTORE_LOCK, ClausePin, Lock, read_lock
from driftwatch.spec.workspace import ClauseFile, Workspace
from driftwatch.store import check_scores, finding_states, jobs, last_checks, pins, results
from driftwatch.store.last_checks import ClauseAccount
from driftwatch.store.register import read_register
from driftwatch.store.runs import load_runs
from driftwatch.store.store import Store
from driftwatch.verdict.wrong_clock import safe_dates


@dataclass(frozen=True)
class PinState:
    """One clause's pin, once the lock has been held against the store."""

    pin: ClausePin
    """The lock's, or the store's where the lock has a fault."""
    fault: InputError | None = None
    is_recorded: bool = True
    """The store has this pin already."""
    unknown_parts: tuple[str, ...] = ()
    """Those that only the store's results show to be pinned."""

    @property
    def parts(self) -> list[str]:
        return [*self.pin.parts, *self.unknown_parts]


@dataclass(frozen=True)
class UnreadableClause:
    """A clause whose file is wrong or gone."""

    id: str
    pinning: PinState
    past: ClauseHistory
    errors: tuple[InputError, ...]
    """None for one that is gone, and whose pin a reason has ended."""
    is_gone: bool


@dataclass(frozen=True)
class LoadedClauses:
    cases: list[Case]
    unread: list[UnreadableClause]
    pinnings: dict[str, PinState]

    def of_shard(self, shard: Shard | None) -> "LoadedClauses":
        """An unread clause goes by its id."""
        cases = [one for one in self.cases if holds(shard, one.shard_key)]
        return LoadedClauses(cases, [one for one in self.unread if holds(shard, one.id)], self.pinnings)


_UNPINNED = PinState(ClausePin())


def open_account(workspace: Workspace, store: Store, ids: Sequence[str], now: datetime) -> LoadedClauses:
    """These clauses, or all that have a file, a pin or a finding to tell of."""
    with store.read() as session:
        pinnings = read_pinnings(workspace, session)
        present = {file.id for file in workspace.clause_files()}
        gone = [name for name in pinnings if name not in present and (name in ids or not ids)]
        named = [name for name in ids if name not in gone]
        files = workspace.clause_files(named) if named or not ids else []
        pasts = _pasts(workspace, session, [*(file.id for file in files), *gone], pinnings, now)
    account = LoadedClauses([], [], pinnings)
    for file in {file.id: file for file in files}.values():
        pinning = pinnings.get(file.id, _UNPINNED)
        if errors := tuple(one.clause for one in files if one.id == file.id and isinstance(one.clause, InputError)):
            account.unread.append(UnreadableClause(file.id, pinning, pasts[file.id], errors, is_gone=False))
        else:
            account.cases.append(_case(file, pinning, pasts[file.id], now))
    for name in gone:
        if pinnings[name].parts or any(one.is_open or one.news for one in pasts[name].findings.values()):
            errors = (
                (left_error(name, "any file that can be read", "clauses/", [name]),) if pinnings[name].parts else ()
            )
            account.unread.append(UnreadableClause(name, pinnings[name], pasts[name], errors, is_gone=True))
    if not (account.cases or account.unread or ids or pinnings):
        require_clauses(workspace)
    return account


def _case(file: ClauseFile, pinning: PinState, past: ClauseHistory, now: datetime) -> Case:
    case = case_of(file, pinning.pin, now)
    case.past, case.lock_fault = past, pinning.fault
    if past.account.lost:
        case.evidence.lost.append(f"checks that were made up to {day(past.account.lost.until)}")
    return case


def left_error(name: str, home: str, where: str, arguments: Sequence[str]) -> InputError:
    """For what is pinned and has left its `home`. `arguments` are those of the `pin` that ends it."""
    return InputError(
        f"'{name}' is pinned, but is no longer in {home}, so it is not checked",
        where=where,
        fix=f"Put it back, or say why it left: `driftwatch pin {shlex.join(arguments)} --reason TEXT`.",
    )


def read_pinnings(workspace: Workspace, session: Session) -> dict[str, PinState]:
    """For each clause that the lock or the store knows."""
    try:
        return held_against_the_store(session, read_lock(workspace.root))
    except InputError as damage:
        found = held_against_the_store(session, Lock())
        names = [*found, *(file.id for file in workspace.clause_files())]
        return {name: replace(found.get(name, _UNPINNED), fault=damage) for name in names}


def held_against_the_store(session: Session, lock: Lock) -> dict[str, PinState]:
    digests = pins.latest_digests(session)
    found = {}
    for name in dict.fromkeys([*lock.clauses, *digests, *results.last_jobs(session)]):
        locked = lock.clauses.get(name)
        if locked and sha256(pins.as_json(locked)) == digests.get(name):
            found[name] = PinState(locked)
        else:
            found[name] = _compared(session, name, locked)
    return found


def _compared(session: Session, name: str, locked: ClausePin | None) -> PinState:
    """The lock may be ahead of the store, after a `pin` elsewhere, as long as it gives a reason for all that moved."""
    written = pins.latest_json(session, name)
    if written is None and locked is None:
        parts = _parts_in_results(session, name)
        return PinState(ClausePin(), _disagreement(name, _lacks(parts)), unknown_parts=parts) if parts else _UNPINNED
    stored = ClausePin.model_validate_json(written) if written else None
    if stored and locked is None:
        return PinState(stored, _disagreement(name, _lacks(stored.parts)) if stored.parts else None)
    assert locked
    if stored and (moved := locked.moved_without_reason(stored)):
        return PinState(stored, _disagreement(name, f"the pin of {listed(moved)} is not the one that the store has"))
    new = {part: pin for part, pin in locked.suites.items() if not stored or pin not in stored.suites.values()}
    runs = load_runs(session, [pin.run for pin in new.values()], adjudicated=False)
    for part, pin in new.items():
        if fault := pin_fault(pin, runs.get(pin.run)):
            return PinState(stored or locked, _disagreement(name, f"{part}: {fault}"))
    return PinState(locked, is_recorded=False)


def _parts_in_results(session: Session, name: str) -> tuple[str, ...]:
    """A store has no copy of a pin until its first check by a release that keeps one, but its results show it."""
    for result in reversed(results.results_of(session, name)):
        if parts := (*[HEADLINE] * bool(result.headline), *(suite.protocol for suite in result.suites)):
            return parts
    return ()


def _lacks(parts: Collection[str]) -> str:
    return f"the store has a pin of {listed(parts)}, which the lock lacks"


def _disagreement(name: str, problem: str) -> InputError:
    command = f"driftwatch pin {shlex.quote(name)} --reason TEXT"
    fix = f"{RESTORE_LOCK} To give up the old baseline instead, say why: `{command}`."
    return InputError(f"the lock and the store disagree: {problem}", where=f"{LOCK_FILE}: {name}", fix=fix)


def _pasts(
    workspace: Workspace, session: Session, names: Sequence[str], pinnings: dict[str, PinState], now: datetime
) -> dict[str, ClauseHistory]:
    known, history = finding_states.findings_by_clause(session), check_scores.scores_by_clause(session, names)
    checks, times = last_checks.last_checks(session), results.times_by_clause(session)
    # Beside PostgreSQL, a machine that has no register is nothing unusual.
    unregistered = set() if workspace.settings.database else set(names) - read_register(workspace.root).keys()
    pasts = {}
    for name in names:
        safe, row = safe_dates(times[name], now), checks.get(name)
        account = row.read_account() if row else None
        if account and name in unregistered and times[name]:
            account = account.unsure(times[name][-1])
        if account is None or not account.parts:
            last = results.results_of(session, name, last=1)
            checked = (row and row.good_at) or next(iter(times[name]), None)
            parts = dict.fromkeys(pinnings.get(name, _UNPINNED).parts, checked)
            known_before = {"vendor": last[0].vendor if last else account and account.vendor, "parts": parts}
            account = (account or ClauseAccount()).model_copy(update=known_before)
        if account.lost and jobs.finished_among(session, [account.lost.job]):
            account = account.model_copy(update={"lost": None})
        pasts[name] = ClauseHistory(
            findings={key: one.redated(safe) for key, one in known[name].items()},
            scores={number: score._replace(at=safe(score.at)) for number, score in history[name].items()},
            account=account.model_copy(update={"parts": {part: at and safe(at) for part, at in account.parts.items()}}),
            safe=safe,
            has_results=bool(times[name]),
            full_check_at=safe(row.at) if row and row.at else None,
        )
    return pasts
