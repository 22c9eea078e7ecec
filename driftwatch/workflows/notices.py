"""Recording a notice, and drafting one. Nothing is sent."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from driftwatch.base.errors import InputError
from driftwatch.base.text import suggest
from driftwatch.contracts.terms.assess import position_of
from driftwatch.contracts.terms.due_dates import arrival
from driftwatch.contracts.terms.position import Deadline
from driftwatch.contracts.terms.situation import Situation
from driftwatch.measure.clauses.last_results import situations
from driftwatch.measure.clauses.pin_states import open_account
from driftwatch.spec.contract import ANY_WAY
from driftwatch.spec.decisions import Notice, NoticeKind, add_notice, read_decisions
from driftwatch.spec.loading import validate
from driftwatch.spec.workspace import Workspace
from driftwatch.spec.yamlfile import ParsedYaml
from driftwatch.store.register import catch_up
from driftwatch.store.store import Store
from driftwatch.verdict import kinds
from driftwatch.verdict.result import ClauseResult
from driftwatch.wording.audience import chat_id
from driftwatch.wording.letters import kind_for


@dataclass(frozen=True)
class Subject:
    """What the names on a command line are about."""

    result: ClauseResult
    situation: Situation
    findings: tuple[str, ...]
    """Those that were named, apart from deadlines."""
    kind: NoticeKind | None
    month: str | None
    """With `kind`, what a named deadline calls for."""


def clause_named(workspace: Workspace, name: str) -> str:
    """`name` is a clause, its file, or one of its findings."""
    is_file = name.lower().endswith((".yaml", ".yml"))
    return workspace.clause_files([name if is_file else name.partition("/")[0]])[0].id


def subject_of(workspace: Workspace, store: Store, names: Sequence[str], now: datetime) -> Subject:
    ids = {clause_named(workspace, name) for name in names}
    if len(ids) != 1:
        raise InputError("a notice is about one clause", fix="Name it, or some of its findings.")
    clause = workspace.clause(ids.pop())
    catch_up(workspace.root, store, now)
    cases = open_account(workspace, store, [clause.id], now).cases
    ((result, situation),) = situations(store, cases, read_decisions(workspace.root), now)
    current = {finding.id: finding for finding in result.findings}
    named = []
    for name in (name for name in names if name.startswith(f"{clause.id}/") and not name.endswith((".yaml", ".yml"))):
        matches = [one for one in current.values() if f"{one.id}/".startswith(f"{name}/") or name == chat_id(one)]
        if not matches:
            fix = suggest(name, current) if current else "No finding is open."
            raise InputError(f"there is no open finding '{name}'", fix=fix)
        named += matches
    kind, month = next((kind_for(one) for one in named if one.is_a(kinds.DEADLINE_NEAR)), (None, None))
    if kind == "breach":
        kind = None  # Whether it is one depends on the findings.
    findings = tuple(dict.fromkeys(one.id for one in named if not one.is_a(kinds.DEADLINE_NEAR)))
    return Subject(result, situation, findings, kind, month)


def record_notice(workspace: Workspace, subject: Subject, options: Mapping[str, Any]) -> Notice:
    """`options` are the keys of a notice. A receipt alone completes the last notice that lacks one."""
    situation = subject.situation
    given: dict[str, Any] = {"kind": subject.kind, "month": subject.month, "findings": subject.findings}
    given = {key: value for source in (given, options) for key, value in source.items() if value}
    given |= {key: situation.today for key in ("sent", "received") if str(given.get(key)).lower() == "today"}
    if "month" in given:
        given.setdefault("kind", "claim")
    if "sent" not in given:
        given = _awaiting_receipt(situation, given) | given
    elif "cure" not in given and _alleges_nothing(subject):
        given.setdefault("kind", "query")
    values = ParsedYaml("notice", {"clause": situation.clause.id} | given)
    notice = validate(Notice, values, where=lambda key, *_: "FINDING" if key == "findings" else f"--{key}")
    for key, day in (("sent", notice.sent), ("received", notice.received)):
        if day and day > situation.today:
            raise InputError(f"{day} is in the future", where=f"--{key}", fix="Record a notice once it has happened.")
    ways = situation.contract.receipt
    if notice.via and ways and not (notice.received or {notice.via, ANY_WAY} & ways.keys()):
        fix = f"{suggest(notice.via, ways)} Or give --received."
        raise InputError(f"the contract has no rule of receipt for '{notice.via}'", where="--via", fix=fix)
    if notice not in situation.notices:
        add_notice(workspace.root, notice)
    return notice


def _alleges_nothing(subject: Subject) -> bool:
    """Whether there are findings to write about, and no breach among them."""
    named = subject.findings
    about = [one for one in subject.situation.issues if one.is_open and (one.id in named or not named)]
    return bool(about) and not any(one.is_breach for one in about)


def findings_to_query(subject: Subject) -> list[str]:
    """Those named, or else all that are open, without the breaches."""
    about = (one for one in subject.situation.issues if one.id in subject.findings or not subject.findings)
    if not (ids := [one.id for one in about if one.is_open and not one.is_breach]):
        raise InputError("has no open finding to ask about, other than a breach", where=subject.result.id)
    return ids


def deadlines_overrun(situation: Situation, notice: Notice) -> list[Deadline]:
    """Those that a recorded notice answers, but too late."""
    then = replace(situation, today=notice.day)
    without = replace(then, notices=[one for one in then.notices if one != notice])
    left, given = {one.id for one in position_of(then).deadlines}, arrival(situation.contract, notice)
    answered = (one for one in position_of(without).deadlines if one.party == "buyer" and one.id not in left)
    return [one for one in answered if one.due < given and "renew" not in one.term]


def _awaiting_receipt(situation: Situation, given: Mapping[str, Any]) -> dict[str, Any]:
    for notice in reversed(situation.notices):
        fits = all(given.get(key, getattr(notice, key)) == getattr(notice, key) for key in ("kind", "month"))
        if fits and notice.received is None:
            return notice.model_dump(mode="json", exclude_none=True)
    if "kind" not in given:
        fix = "Give --sent too; or, for the vendor's notice, --kind change, retirement or fix."
        raise InputError("no notice of yours awaits its receipt", where="--received", fix=fix)
    return {}
