"""A suite's baseline: from a run into the lock, back out of it, and whether today's protocol still is that one."""

from collections.abc import Callable, Mapping
from datetime import datetime
from pathlib import Path

import numpy as np

from driftwatch.base.errors import InputError
from driftwatch.base.text import listed, one_line
from driftwatch.measure.cases import Case
from driftwatch.measure.job import Job
from driftwatch.reproduce.plan import Plan, manifest_differences, prepare
from driftwatch.spec.clause import Pinned, Suite
from driftwatch.spec.lock import SuitePin
from driftwatch.store.runs import Run
from driftwatch.verdict.suite import Look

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
    renamed = (pin for pin in case.pin.suites.values() if pin.digest == plan.digest)
    return case.pin.suites.get(suite.protocol) or next(renamed, None)


def pin_run(case: Case, plan: Plan, run: Run, reason: str | None, now: datetime) -> SuitePin:
    marks = item_marks(plan)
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
    )


def baseline_look(pin: SuitePin) -> Look:
    return Look(pin.at, tuple(pin.items), np.array([scores for _, scores in pin.items.values()], dtype=float).T)


def edits(pin: SuitePin, plan: Plan, joined: Mapping[str, str] | None = None) -> dict[str, str]:
    """By field, how the protocol differs from the pinned one. `joined` marks the items that a suite gained since."""
    if pin.digest == plan.digest and not joined:
        return {}
    changed = {
        field: f"was {_shown(before)}, is {_shown(after)}"
        for field, before, after in manifest_differences(pin.protocol, plan.manifest)
        if not field.startswith("items")
    }
    before, after = {**(joined or {}), **{item: mark for item, (mark, _) in pin.items.items()}}, item_marks(plan)
    kinds = {
        "removed": [item for item in before if item not in after],
        "edited": [item for item in before if after.get(item, before[item]) != before[item]],
        "added": [] if plan.grows else [item for item in after if item not in before],
    }
    if told := "; ".join(f"{kind} {listed(items, 5)}" for kind, items in kinds.items() if items):
        changed["test_set items"] = told
    return changed


def _shown(value: object) -> str:
    return "not set" if value is None else one_line(repr(value), 60)


def require_unedited(case: Case, suite: Suite, changed: Mapping[str, str]) -> None:
    if not changed:
        return
    command = f"driftwatch pin {case.clause.id} --only {suite.protocol}"
    if set(changed) == {"scorer.version"}:
        fix = f"Its scorer has been fixed: `{command} --upgrade` regrades the stored baseline, without a request."
    else:
        fix = f"Undo the edit, or take a new baseline with `{command} --reason TEXT`."
    told = "; ".join(f"{field}: {change}" for field, change in changed.items())
    raise InputError(
        f"'{suite.protocol}' has changed since the pin ({told})", where=case.file.where(*field_of(case, suite)), fix=fix
    )
