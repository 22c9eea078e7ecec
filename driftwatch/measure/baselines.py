"""A suite's baseline: from a run into the lock, back out of it, and whether today's protocol still is that one."""

import json
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from pathlib import Path

import numpy as np
from sqlmodel import Session

from driftwatch.base.errors import InputError
from driftwatch.base.text import listed, one_line
from driftwatch.measure.cases import Case
from driftwatch.measure.job import Job
from driftwatch.reproduce.plan import Plan, manifest_differences, prepare
from driftwatch.reproduce.reply_marks import repeats
from driftwatch.spec.asking import Decode
from driftwatch.spec.clause import Pinned, Suite
from driftwatch.spec.digest import digest_of
from driftwatch.spec.lock import SuitePin
from driftwatch.store import blobs
from driftwatch.store.results import LookRow
from driftwatch.store.runs import Run
from driftwatch.verdict.suite import Look

ITEMS = "test_set items"
"""The field under which `edits` lists items."""
_ITEM_DIGEST_LENGTH = 12


def plan_of(job: Job, case: Case, suite: Suite) -> Plan:
    root = job.workspace.root
    return plan_from(root, case, suite, lambda name: job.once(("plan", name), lambda: prepare(root, name)))


def plan_from(root: Path, case: Case, suite: Suite, shared: Callable[[str], Plan]) -> Plan:
    """One `shared` plan serves all the clauses that name a protocol, but a growing subset keeps its own pin's items."""
    name, pin = suite.protocol, case.pin.suites.get(suite.protocol)
    try:
        plan = shared(name)
    except InputError as error:
        needed_at = case.file.where(*field_of(case, suite))
        raise InputError(f"{error}\n  (needed by {needed_at})") from None
    return prepare(root, name, keep=pin.items) if pin and plan.grows and plan.subset else plan


def as_pinned(plan: Plan, pin: SuitePin) -> Plan:
    """A judge whose settings the protocol leaves out keeps those of the pin, whatever the default is today."""
    rubric, pinned = plan.protocol.rubric, pin.protocol["scorer"].get("decode")
    if rubric is None or pinned is None or "decode" in rubric.model_fields_set or pinned == rubric.decode.sent():
        return plan
    return plan.judged_with(Decode.model_validate(pinned))


def field_of(case: Case, suite: Suite) -> tuple[str | int, ...]:
    return (
        ("pinned", "protocol")
        if isinstance(suite, Pinned)
        else ("private", case.clause.private.index(suite), "protocol")
    )


def item_marks(plan: Plan) -> dict[str, str]:
    return {item: digest[:_ITEM_DIGEST_LENGTH] for item, digest in plan.item_digests.items()}


def pin_of(case: Case, suite: Suite, plan: Plan) -> SuitePin | None:
    """The suite's pin, also where only the protocol's id has changed."""
    renamed = (pin for pin in case.pin.suites.values() if pin.digest == _digest_under(pin, as_pinned(plan, pin)))
    return case.pin.suites.get(suite.protocol) or next(renamed, None)


def _digest_under(pin: SuitePin, plan: Plan) -> str:
    """The plan's digest, had its scorer the version of the pin."""
    version = {"version": pin.protocol["scorer"]["version"]}
    return digest_of(plan.manifest | {"scorer": plan.manifest["scorer"] | version})


def has_older_scorer(pin: SuitePin, plan: Plan) -> bool:
    return _digest_under(pin, plan) != plan.digest


def pin_run(case: Case, plan: Plan, run: Run, reason: str | None, now: datetime) -> SuitePin:
    marks, (repeated,) = item_marks(plan), repeats([(run.items, run.marks)])
    return SuitePin(
        at=now,
        reason=reason,
        digest=plan.digest,
        protocol=plan.manifest,
        run=run.id,
        endpoint=run.endpoint,
        release=case.evidence.release.since,
        served_models=tuple(sorted(run.served_models)),
        sandbox=run.sandbox,
        counts=dict(run.counts),
        items={
            item: (marks[item], [None if np.isnan(score) else round(score, 6) for score in scores])
            for item, scores in zip(run.items, run.scores.T.tolist(), strict=True)
        },
        cut={item: cut for item, cut in zip(run.items, run.cut.T.round(6).tolist(), strict=True) if any(cut)},
        repeated={
            item: np.flatnonzero(again).tolist()
            for item, again in zip(run.items, repeated.T, strict=True)
            if any(again)
        },
    )


def baseline_look(pin: SuitePin) -> Look:
    scores = np.array([scores for _, scores in pin.items.values()], dtype=float).T
    cut, repeated = np.zeros(scores.shape), np.zeros(scores.shape, bool)
    for column, item in enumerate(pin.items if pin.cut or pin.repeated else ()):
        cut[:, column] = pin.cut.get(item, 0)
        repeated[pin.repeated.get(item, []), column] = True
    return Look(pin.at, tuple(pin.items), scores, cut, repeated)


def joined_items(session: Session, pin: SuitePin, rows: Sequence[LookRow]) -> dict[str, str] | None:
    """The marks of a growing suite's items at its last look, unless answers have been corrected since."""
    if not (rows and rows[-1].items and rows[-1].baseline == pin.run):
        return None
    marks: dict[str, str] = json.loads(blobs.get(session, rows[-1].items))
    return marks


def edits(pin: SuitePin, plan: Plan, joined: Mapping[str, str] | None = None) -> dict[str, str]:
    """By field, how the user's protocol differs from the pinned one. `joined` marks the items gained since."""
    if pin.digest == _digest_under(pin, plan) and not joined:
        return {}
    changed = {
        field: f"was {_shown(before)}, is {_shown(after)}"
        for field, before, after in manifest_differences(pin.protocol, plan.manifest)
        if not field.startswith("items") and field != "scorer.version"
    }
    before, after = {**(joined or {}), **{item: mark for item, (mark, _) in pin.items.items()}}, item_marks(plan)
    kinds = {
        "removed": [item for item in before if item not in after],
        "edited": [item for item in before if after.get(item, before[item]) != before[item]],
        "added": [] if plan.grows else [item for item in after if item not in before],
    }
    if told := "; ".join(f"{kind} {listed(items, 5)}" for kind, items in kinds.items() if items):
        changed[ITEMS] = told
    return changed


def _shown(value: object) -> str:
    return "not set" if value is None else one_line(repr(value), 60)


def require_unedited(case: Case, suite: Suite, changed: Mapping[str, str]) -> None:
    if not changed:
        return
    command = f"driftwatch pin {case.clause.id} --only {suite.protocol}"
    fix = f"Undo the edit, or take a new baseline with `{command} --reason TEXT`."
    if set(changed) == {ITEMS}:
        fix += " If only expected answers changed, that regrades the stored replies instead, and the history stays."
    told = "; ".join(f"{field}: {change}" for field, change in changed.items())
    raise InputError(
        f"'{suite.protocol}' has changed since the pin ({told})", where=case.file.where(*field_of(case, suite)), fix=fix
    )
