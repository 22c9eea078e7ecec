"""Compares the lock with the store's copy of each pin, so that no baseline moves or vanishes unnoticed."""

import shlex
from collections.abc import Collection
from dataclasses import dataclass, replace

from sqlmodel import Session

from driftwatch.base.errors import InputError
from driftwatch.base.files import sha256
from driftwatch.base.text import listed
from driftwatch.measure.verification import pin_fault
from driftwatch.spec.lock import HEADLINE, LOCK_FILE, RESTORE_LOCK, ClausePin, Lock, read_lock
from driftwatch.spec.workspace import Workspace
from driftwatch.store import pins, results
from driftwatch.store.runs import load_runs


@dataclass(frozen=True)
class PinState:
    """One clause's pin, and whether the lock and the store agree on it."""

    pin: ClausePin
    """The lock's pin, or the store's if the lock has a `fault`."""
    fault: InputError | None = None
    is_recorded: bool = True
    """Whether the store already has this pin."""
    unknown_parts: tuple[str, ...] = ()
    """The parts that only the store's results show to be pinned."""

    @property
    def parts(self) -> list[str]:
        return [*self.pin.parts, *self.unknown_parts]


UNPINNED = PinState(ClausePin())


def read_pin_states(workspace: Workspace, session: Session) -> dict[str, PinState]:
    """Return the state of each clause that the lock or the store knows. A damaged lock is a fault of them all."""
    try:
        return compare_with_store(session, read_lock(workspace.root))
    except InputError as damage:
        found = compare_with_store(session, Lock())
        names = [*found, *(file.id for file in workspace.clause_files())]
        return {name: replace(found.get(name, UNPINNED), fault=damage) for name in names}


def compare_with_store(session: Session, lock: Lock) -> dict[str, PinState]:
    digests = pins.latest_digests(session)
    found = {}
    for name in dict.fromkeys([*lock.clauses, *digests, *results.last_jobs(session)]):
        locked = lock.clauses.get(name)
        if locked and sha256(pins.as_json(locked)) == digests.get(name):
            found[name] = PinState(locked)
        else:
            found[name] = _compare_pin(session, name, locked)
    return found


def _compare_pin(session: Session, name: str, locked: ClausePin | None) -> PinState:
    """Accept a lock that is ahead of the store, after a `pin` elsewhere, if it gives a reason for all that moved."""
    written = pins.latest_json(session, name)
    if written is None and locked is None:
        parts = _parts_in_results(session, name)
        return PinState(ClausePin(), _disagreement(name, _lacks(parts)), unknown_parts=parts) if parts else UNPINNED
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
    """Return the parts in the latest result. A store from an earlier release has results, but no copy of the pin."""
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
