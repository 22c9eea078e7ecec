"""The register: a small file beside the store for each clause, with what a restore or a lost store must not undo.

It repeats the clause's pin, findings and monthly scores. A store that lacks the job which wrote a file has gone back
in time, and gets these back. The register also says what is pinned while the store cannot be opened.
"""

from collections.abc import Collection, Iterator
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
from driftwatch.store import check_scores as scores
from driftwatch.store import finding_states as findings
from driftwatch.store.check_scores import CheckScore, ScoreRow
from driftwatch.store.engines import STORE_FOLDER, store_folder
from driftwatch.store.jobs import JobKind, JobRow
from driftwatch.store.last_checks import ClauseAccount, LostChecks
from driftwatch.store.store import Store
from driftwatch.verdict.lifecycle import TrackedFinding
from driftwatch.verdict.wrong_clock import LEEWAY, SafeDates


class Alarm(Record):
    """A `watch_stopped` that was sent without the store."""

    tracked: TrackedFinding
    heard: dict[str, AwareDatetime] = {}
    """When each channel last accepted it."""


class Registration(Record):
    clause: str
    job: str | None = None
    """The last that recorded a result of the clause."""
    at: AwareDatetime | None = None
    account: ClauseAccount = ClauseAccount()
    pin: str | None = None
    findings: tuple[TrackedFinding, ...] = ()
    scores: tuple[CheckScore, ...] = ()
    alarm: Alarm | None = None


def read_register(root: Path) -> dict[str, Registration]:
    """By clause. A file that cannot be read is passed over: it is a copy, which the next check writes anew."""
    found = {}
    for path in sorted((root / STORE_FOLDER).glob("register-*.json")):
        with suppress(OSError, ValidationError):
            registration = Registration.model_validate_json(path.read_bytes())
            found[registration.clause] = registration
    return found


def write_registration(root: Path, registration: Registration) -> None:
    """A workspace on PostgreSQL may be read-only. It then does without a register."""
    name = f"register-{sha256(registration.clause.encode(errors='replace'))[:16]}.json"
    with suppress(DriftwatchError):
        write_atomically(store_folder(root) / name, registration.model_dump_json().encode(), private=True)


def update_register(root: Path, store: Store, clauses: Collection[str]) -> None:
    """Call this once the clauses' results are committed."""
    with store.frozen() as session:
        for registration in _registrations(session, clauses):
            write_registration(root, registration)


def _registrations(session: Session, clauses: Collection[str]) -> Iterator[Registration]:
    known, history = findings.findings_by_clause(session), scores.scores_by_clause(session, clauses)
    accounts, latest = last_checks.accounts(session), results.last_jobs(session)
    for clause in (clause for clause in clauses if clause in latest):
        pin, account = pins.latest_json(session, clause), accounts[clause]
        yield Registration(
            clause=clause,
            job=latest[clause][0],
            at=latest[clause][1],
            account=account,
            pin=pin.decode() if pin else None,
            findings=tuple(known[clause].values()),
            scores=tuple(history[clause].values()) if account.counts_months else (),
        )


def catch_up(root: Path, store: Store, now: datetime, *, on_purpose: bool = False) -> list[Registration]:
    """Give the store what the register has and it lacks. Returns the registrations whose jobs it had lost.

    The loss becomes `history_missing`, unless a person went back `on_purpose` and the clause has no open finding.
    """
    register = read_register(root).values()
    with store.read() as session:
        if not (_lost(session, register) or any(one.alarm for one in register)):
            return []
    with store.write() as session:
        lost, latest = _lost(session, register), results.last_jobs(session)
        for one in lost:
            last_check = min(latest[one.clause][1], now) if one.clause in latest else None
            _recover(session, one, last_check, now, on_purpose=on_purpose)
        for alarm in (one.alarm for one in register if one.alarm):
            _note_alarm(session, alarm)
    return lost


def _lost(session: Session, register: Collection[Registration]) -> list[Registration]:
    kept = jobs.finished_among(session, [one.job for one in register if one.job])
    lacking = [one for one in register if one.job and one.job not in kept]
    if not lacking:
        return []
    accounts = last_checks.accounts(session)
    return [one for one in lacking if accounts[one.clause].recovered != one.job]


def _recover(
    session: Session, one: Registration, last_check: datetime | None, now: datetime, *, on_purpose: bool
) -> None:
    """`last_check` is the last that the store has of the clause."""
    assert one.job
    # The records that would show a wrong clock are among those that were lost.
    ends = (at for tracked in one.findings for at in (tracked.opened_at, tracked.resolved_at) if at)
    times = (*(score.at for score in one.scores), *ends)
    safe = SafeDates({at: last_check or now for at in times if at > now + LEEWAY})
    known = findings.findings_by_clause(session)[one.clause]
    merged = (_merged(known.get(mine.finding.id), _settled(mine, safe), last_check) for mine in one.findings)
    findings.save_findings(session, merged)
    _recover_evidence(session, one, safe, now)
    account = one.account
    if _began_empty(one):
        account = account.unsure(last_check) if last_check else account
    elif not on_purpose or any(tracked.is_open for tracked in one.findings):
        account = _with_the_loss(session, one, one.job)
    last_checks.save_account(session, one.clause, account.model_copy(update={"recovered": one.job}))


def _recover_evidence(session: Session, one: Registration, safe: SafeDates, now: datetime) -> None:
    """Scores and pins are sealed into the chain, so they need a job of their own."""
    had = set(session.exec(select(ScoreRow.at).where(col(ScoreRow.clause) == one.clause)))
    lacking = [score._replace(at=safe(score.at)) for score in one.scores if score.at not in had]
    pin = one.pin if one.pin and _is_newer(one.pin.encode(), pins.latest_json(session, one.clause)) else None
    if not (lacking or pin):
        return
    job = JobRow(id=jobs.new_id(now), command=JobKind.RECOVER.value, started_at=now, finished_at=now)
    session.add(job)
    session.flush()
    session.add_all(ScoreRow(job=job.id, clause=one.clause, **score._asdict()) for score in lacking)
    if pin:
        pins.add_pin(session, job.id, one.clause, pin.encode())
    chain.seal(session, job.id, now)


def _settled(tracked: TrackedFinding, safe: SafeDates) -> TrackedFinding:
    """With its safe times made final."""
    times = {"opened_at": safe(tracked.opened_at), "resolved_at": tracked.resolved_at and safe(tracked.resolved_at)}
    return tracked.model_copy(update=times | {"as_recorded": {}})


def _began_empty(one: Registration) -> bool:
    """A clone's register knows nothing of the checks elsewhere, so it can neither miss them nor vouch for a backup."""
    return not one.account.lost and any(
        each.is_open and each.finding.kind == "history_missing" for each in one.findings
    )


def _with_the_loss(session: Session, one: Registration, job: str) -> ClauseAccount:
    earlier = one.account.lost
    if earlier and jobs.finished_among(session, [earlier.job]):
        return one.account.model_copy(update={"lost": None})
    return one.account.model_copy(update={"lost": earlier or (one.at and LostChecks(job=job, until=one.at))})


def _is_newer(registered: bytes, stored: bytes | None) -> bool:
    if stored is None or registered == stored:
        return stored is None
    return bool(ClausePin.model_validate_json(stored).moved_without_reason(ClausePin.model_validate_json(registered)))


def _merged(stored: TrackedFinding | None, mine: TrackedFinding, last_check: datetime | None) -> TrackedFinding:
    """Whichever side saw the other's episode end is the later one. Within one episode the first sighting holds."""
    if last_check and mine.is_open and not mine.dated and not (stored and stored.is_open):
        # The store's last check did not have it open, which narrows down when it began.
        return mine.model_copy(update={"opened_at": max(mine.opened_at, last_check)})
    if stored is None:
        return mine
    if stored.resolved_at and stored.resolved_at >= mine.opened_at:
        return stored
    if not stored.is_open:
        return mine
    if not mine.is_open:
        # The alert that told of its end may have been owed still, and is lost with the store.
        is_same = mine.resolved_at and mine.resolved_at >= stored.opened_at
        return mine.model_copy(update={"news": "resolved" if stored.told else None}) if is_same else stored
    if mine.resolved_at and mine.resolved_at >= stored.opened_at:
        return mine.model_copy(update={"told": None})
    first = min(stored, mine, key=lambda one: (not one.dated, one.opened_at))
    return mine.model_copy(update={"opened_at": first.opened_at, "dated": first.dated, "told": stored.told})


def _note_alarm(session: Session, alarm: Alarm) -> None:
    """The channels that heard the alarm are to hear of its end too."""
    finding = alarm.tracked.finding
    stored = findings.findings_by_clause(session)[finding.clause].get(finding.id)
    if stored is None or not stored.is_open:
        findings.save_findings(session, [alarm.tracked])
    for channel, at in alarm.heard.items():
        alert_queue.note_heard(session, channel, at, [finding.id], ())
