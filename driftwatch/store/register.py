"""The register: a small file for each clause, kept beside the database, which survives its loss or a restore.

Each file repeats the clause's pin, findings and scores. If the database lacks the job that wrote a file, it was rolled
back, and those are copied into it again. The register also says what is pinned while the database cannot be opened.
"""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from pydantic import AwareDatetime, ValidationError
from sqlmodel import Session, col, select

from driftwatch.base.errors import DriftwatchError
from driftwatch.base.files import sha256, write_atomically
from driftwatch.base.record import Record
from driftwatch.spec.lock import ClausePin
from driftwatch.store import alert_queue, chain, jobs, last_checks, pins, results
from driftwatch.store.engines import STORE_FOLDER, store_folder
from driftwatch.store.jobs import JobKind, JobRow
from driftwatch.store.last_checks import LostChecks, WatchState
from driftwatch.store.results import CheckScore, ScoreRow
from driftwatch.store.store import Store
from driftwatch.verdict import kinds
from driftwatch.verdict.lifecycle import TrackedFinding
from driftwatch.verdict.wrong_clock import LEEWAY, SafeDates


class Alarm(Record):
    """A `watch_stopped` alert that was sent while the store could not be used."""

    tracked: TrackedFinding
    heard: dict[str, AwareDatetime] = {}
    """When each channel last accepted it."""


class Registration(Record):
    """The content of one register file."""

    clause: str
    job: str | None = None
    """The last job that stored a result of the clause."""
    at: AwareDatetime | None = None
    account: WatchState = WatchState()
    pin: str | None = None
    findings: tuple[TrackedFinding, ...] = ()
    scores: tuple[CheckScore, ...] = ()
    alarm: Alarm | None = None


def read_register(root: Path) -> dict[str, Registration]:
    """Return the registrations by clause. An unreadable file is skipped, since the next check writes it again."""
    found = {}
    for path in sorted((root / STORE_FOLDER).glob("register-*.json")):
        with suppress(OSError, ValidationError):
            registration = Registration.model_validate_json(path.read_bytes())
            found[registration.clause] = registration
    return found


def write_registration(root: Path, registration: Registration) -> None:
    """Write a clause's file, if possible. A workspace on PostgreSQL may be read-only, and then has no register."""
    name = f"register-{sha256(registration.clause.encode(errors='replace'))[:16]}.json"
    with suppress(DriftwatchError):
        write_atomically(store_folder(root) / name, registration.model_dump_json().encode(), private=True)


def update_register(root: Path, store: Store, clauses: Collection[str]) -> None:
    """Rewrite these clauses' files from the store. Call it after their results are committed."""
    with store.frozen() as session:
        for registration in _registrations(session, clauses):
            write_registration(root, registration)


def _registrations(session: Session, clauses: Collection[str]) -> Iterator[Registration]:
    known, history = results.findings_by_clause(session), results.scores_by_clause(session, clauses)
    watches, latest = last_checks.watch_states(session), results.last_jobs(session)
    for clause in (clause for clause in clauses if clause in latest):
        pin, watch = pins.latest_json(session, clause), watches[clause]
        yield Registration(
            clause=clause,
            job=latest[clause][0],
            at=latest[clause][1],
            account=watch,
            pin=pin.decode() if pin else None,
            findings=tuple(known[clause].values()),
            scores=tuple(history[clause].values()) if watch.counts_months else (),
        )


def recover_from_register(
    by_clause: Mapping[str, Registration], store: Store, now: datetime, *, on_purpose: bool = False
) -> list[Registration]:
    """Copy into the store what only the register has. Return the registrations whose jobs the store had lost.

    The loss later raises `history_missing`, unless a user restored `on_purpose` and the clause has no open finding.
    """
    register = by_clause.values()
    with store.read() as session:
        if not (_lost(session, register) or any(entry.alarm for entry in register)):
            return []
    with store.write() as session:
        lost, latest = _lost(session, register), results.last_jobs(session)
        for entry in lost:
            last_check = min(latest[entry.clause][1], now) if entry.clause in latest else None
            _recover(session, entry, last_check, now, on_purpose=on_purpose)
        for alarm in (entry.alarm for entry in register if entry.alarm):
            _record_alarm(session, alarm)
    return lost


def _lost(session: Session, register: Collection[Registration]) -> list[Registration]:
    kept = jobs.finished_among(session, [entry.job for entry in register if entry.job])
    lacking = [entry for entry in register if entry.job and entry.job not in kept]
    if not lacking:
        return []
    watches = last_checks.watch_states(session)
    return [entry for entry in lacking if watches[entry.clause].recovered != entry.job]


def _recover(
    session: Session, entry: Registration, last_check: datetime | None, now: datetime, *, on_purpose: bool
) -> None:
    """Restore one clause's findings, scores and pin. `last_check` is the time of its last result in the store."""
    assert entry.job
    # The records that would show a wrong clock are among those that were lost.
    ends = (at for tracked in entry.findings for at in (tracked.opened_at, tracked.resolved_at) if at)
    times = (*(score.at for score in entry.scores), *ends)
    safe = SafeDates({at: last_check or now for at in times if at > now + LEEWAY})
    known = results.findings_by_clause(session)[entry.clause]
    merged = (
        _merged(known.get(registered.finding.id), _with_final_times(registered, safe), last_check)
        for registered in entry.findings
    )
    results.save_findings(session, merged)
    _recover_evidence(session, entry, safe, now)
    watch = entry.account
    if _started_in_a_clone(entry):
        watch = watch.unsure(last_check) if last_check else watch
    elif not on_purpose or any(tracked.is_open for tracked in entry.findings):
        watch = _with_the_loss(session, entry, entry.job)
    last_checks.save_watch_state(session, entry.clause, watch.model_copy(update={"recovered": entry.job}))


def _recover_evidence(session: Session, entry: Registration, safe: SafeDates, now: datetime) -> None:
    """Add the missing scores and pin under a new job, since the hash chain covers them."""
    had = set(session.exec(select(ScoreRow.at).where(col(ScoreRow.clause) == entry.clause)))
    lacking = [score._replace(at=safe(score.at)) for score in entry.scores if score.at not in had]
    pin = entry.pin if entry.pin and _is_newer(entry.pin.encode(), pins.latest_json(session, entry.clause)) else None
    if not (lacking or pin):
        return
    job = JobRow(id=jobs.new_id(now), command=JobKind.RECOVER.value, started_at=now, finished_at=now)
    session.add(job)
    session.flush()
    session.add_all(ScoreRow(job=job.id, clause=entry.clause, **score._asdict()) for score in lacking)
    if pin:
        pins.add_pin(session, job.id, entry.clause, pin.encode())
    chain.seal(session, job.id, now)


def _with_final_times(tracked: TrackedFinding, safe: SafeDates) -> TrackedFinding:
    """Return the finding with its corrected times stored as final."""
    times = {"opened_at": safe(tracked.opened_at), "resolved_at": tracked.resolved_at and safe(tracked.resolved_at)}
    return tracked.model_copy(update=times | {"as_recorded": {}})


def _started_in_a_clone(entry: Registration) -> bool:
    """Whether the register started in a clone. It then knows nothing of earlier checks, made elsewhere."""
    lacks_history = any(each.is_open and each.finding.is_a(kinds.HISTORY_MISSING) for each in entry.findings)
    return lacks_history and not entry.account.lost


def _with_the_loss(session: Session, entry: Registration, job: str) -> WatchState:
    earlier = entry.account.lost
    if earlier and jobs.finished_among(session, [earlier.job]):
        return entry.account.model_copy(update={"lost": None})
    return entry.account.model_copy(update={"lost": earlier or (entry.at and LostChecks(job=job, until=entry.at))})


def _is_newer(registered: bytes, stored: bytes | None) -> bool:
    if stored is None or registered == stored:
        return stored is None
    return bool(ClausePin.model_validate_json(stored).moved_without_reason(ClausePin.model_validate_json(registered)))


def _merged(stored: TrackedFinding | None, registered: TrackedFinding, last_check: datetime | None) -> TrackedFinding:
    """Merge the store's and the register's state of one finding.

    The side that saw the other's occurrence end is the newer one. If both have it open, the earlier opening time holds.
    """
    if last_check and registered.is_open and not registered.dated and not (stored and stored.is_open):
        # The store's last check did not have it open, which narrows down when it began.
        return registered.model_copy(update={"opened_at": max(registered.opened_at, last_check)})
    if stored is None:
        return registered
    if stored.resolved_at and stored.resolved_at >= registered.opened_at:
        return stored
    if not stored.is_open:
        return registered
    if not registered.is_open:
        # The alert of its end may still have been pending, and was lost with the store.
        is_same = registered.resolved_at and registered.resolved_at >= stored.opened_at
        return registered.model_copy(update={"news": "resolved" if stored.told else None}) if is_same else stored
    if registered.resolved_at and registered.resolved_at >= stored.opened_at:
        return registered.model_copy(update={"told": None})
    first = min(stored, registered, key=lambda entry: (not entry.dated, entry.opened_at))
    return registered.model_copy(update={"opened_at": first.opened_at, "dated": first.dated, "told": stored.told})


def _record_alarm(session: Session, alarm: Alarm) -> None:
    """Record an alarm in the store, so that the channels that got it are notified of its end too."""
    finding = alarm.tracked.finding
    stored = results.findings_by_clause(session)[finding.clause].get(finding.id)
    if stored is None or not stored.is_open:
        results.save_findings(session, [alarm.tracked])
    for channel, at in alarm.heard.items():
        alert_queue.set_notified(session, channel, at, [finding.id], ())
