"""`verify` on a workspace: the store's own audit, a head that was kept elsewhere, and the lock against the store."""

import re
from collections.abc import Iterator

import numpy as np
from sqlmodel import Session

from driftwatch.base.errors import InputError
from driftwatch.base.record import Record
from driftwatch.base.text import count
from driftwatch.spec.digest import digest_of
from driftwatch.spec.lock import LOCK_FILE, Lock, SuitePin, read_lock
from driftwatch.spec.workspace import Workspace
from driftwatch.store.audit import Audit, audit_store
from driftwatch.store.backups import require_store
from driftwatch.store.runs import Run, load_runs
from driftwatch.store.store import Store, StoreDamaged

_SHORTEST_HEAD = 16


class Verification(Record):
    """What `verify` found, in a store or in a pack."""

    problems: tuple[str, ...] = ()
    """Damage, each as "where: what"."""
    differences: tuple[str, ...] = ()
    """Where this release reads or judges a pack's evidence otherwise than the release that made it."""
    notes: tuple[str, ...] = ()
    """What could not be checked, and what else the reader should know."""
    checked: dict[str, int] = {}
    head: str | None = None
    digest: str | None = None
    """Of a pack: the SHA-256 of its manifest."""


def verify_store(workspace: Workspace, head: str | None = None) -> Verification:
    head = None if head is None else _read_head(head)
    require_store(workspace)
    lock = read_lock(workspace.root)
    try:
        with Store.open(workspace) as store, store.frozen() as session:
            audit = audit_store(store, session)
            # A damaged run cannot be loaded, and would be blamed on the lock.
            pins = [] if audit.problems else list(_baselines(session, lock))
    except StoreDamaged as error:
        return Verification(problems=(str(error),))
    problems = [*audit.problems, *(f"{where}: {fault}" for where, pin, run in pins if (fault := pin_fault(pin, run)))]
    notes = [f"{count(audit.unsealed, 'record')} of an unfinished job will be sealed later."] * bool(audit.unsealed)
    lacking = [f"{where}: the store lacks its run {pin.run}" for where, pin, run in pins if run is None]
    # A clone that began a store of its own has a sound one.
    (notes if audit.links else problems).extend(lacking)
    if head and (link := next((link for link in audit.links if str(link.hash).startswith(head)), None)):
        notes.append(f"That head is link {link.number} of {len(audit.links)}, sealed at {link.at}.")
    elif head:
        problems.append(f"head {head}: is not in the chain. The store was rewritten or cut short, or is another one.")
    return summary_of(audit).model_copy(update={"problems": tuple(problems), "notes": tuple(notes)})


def summary_of(audit: Audit) -> Verification:
    checked = {"links": len(audit.links), "records": audit.records, "blobs": audit.blobs}
    return Verification(problems=tuple(audit.problems), checked=checked, head=audit.head)


def _read_head(written: str) -> str:
    head = "".join(written.split()).lower().removeprefix("sha256:").rstrip(".…")
    if not re.fullmatch(f"[0-9a-f]{{{_SHORTEST_HEAD},64}}", head):
        fix = f"Copy it from an alert: 64 hex digits, or at least the first {_SHORTEST_HEAD}."
        raise InputError(f"{written!r} is not the head of a chain", where="--head", fix=fix)
    return head


def _baselines(session: Session, lock: Lock) -> Iterator[tuple[str, SuitePin, Run | None]]:
    for clause, pins in lock.clauses.items():
        for name, pin in pins.suites.items():
            yield f"{LOCK_FILE}: {clause}: {name}", pin, load_runs(session, [pin.run], adjudicated=False).get(pin.run)


def pin_fault(pin: SuitePin, run: Run | None) -> str | None:
    """Verdicts rest on the lock's copy of a baseline, which anyone can edit."""
    if digest_of(pin.protocol) != pin.digest:
        return "the protocol does not match its digest"
    if run is None:
        return None
    if run.digest != pin.digest or set(run.items) != set(pin.items):
        return f"is not the protocol of run {run.id}"
    written = [pin.items[item][1] for item in run.items]
    # Clauses share a run, and another may have added trials to it.
    same = len(set(map(len, written))) == 1 and same_scores(written, run.scores[: len(written[0])].T)
    return None if same else f"the baseline differs from run {run.id}"


def same_scores(first: object, second: object) -> bool:
    """To the six places that the lock keeps."""
    one, other = np.asarray(first, dtype=float), np.asarray(second, dtype=float)
    return one.shape == other.shape and bool(np.allclose(one, other, rtol=0, atol=1e-6, equal_nan=True))
