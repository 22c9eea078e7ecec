"""`verify` on a workspace: audit the store, look for a chain head that was kept elsewhere, and check the lock."""

import re
from collections.abc import Iterator

from sqlmodel import Session

from driftwatch.base.errors import InputError
from driftwatch.base.text import count
from driftwatch.measure.verification import Verification, pin_fault
from driftwatch.spec.lock import LOCK_FILE, Lock, SuitePin, read_lock
from driftwatch.spec.workspace import Workspace
from driftwatch.store.audit import Audit, audit_store
from driftwatch.store.backups import require_store
from driftwatch.store.runs import Run, load_runs
from driftwatch.store.store import Store, StoreDamaged

_SHORTEST_HEAD = 16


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
    # A clone that started its own store lacks the pin's runs, which is no damage.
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
