"""Converts a suite's baseline between a run and the lock, and finds the plan that it was taken with."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import numpy as np

from driftwatch.base.errors import InputError
from driftwatch.measure.clauses.cases import Case
from driftwatch.measure.job import Job
from driftwatch.measure.suites.service_looks import tokens_per_item
from driftwatch.reproduce.plan import Plan, prepare
from driftwatch.reproduce.reply_marks import repeated_replies
from driftwatch.spec.clause import Pinned, Suite
from driftwatch.spec.decode_settings import Decode
from driftwatch.spec.digest import digest_of
from driftwatch.spec.lock import SuitePin
from driftwatch.stats.series import Flags
from driftwatch.store.runs import Run
from driftwatch.verdict.suite.look_history import Look

_ITEM_DIGEST_LENGTH = 12


def plan_of(job: Job, case: Case, suite: Suite) -> Plan:
    root = job.workspace.root
    return plan_from(root, case, suite, lambda name: job.once(("plan", name), lambda: prepare(root, name)))


def plan_from(root: Path, case: Case, suite: Suite, shared: Callable[[str], Plan]) -> Plan:
    """Return the suite's plan. Clauses use one `shared` plan, except that a growing subset keeps its pin's items."""
    name, pin = suite.protocol, case.pin.suites.get(suite.protocol)
    try:
        plan = shared(name)
    except InputError as error:
        needed_at = case.file.where(*field_of(case, suite))
        raise InputError(f"{error}\n  (needed by {needed_at})", place=error.place or needed_at) from None
    return prepare(root, name, keep=pin.items) if pin and plan.grows and plan.subset else plan


def as_pinned(plan: Plan, pin: SuitePin) -> Plan:
    """Return the plan with the pin's choices where the protocol makes none: sandbox, thinking, judge's settings."""
    if pin.sandbox:
        plan = replace(plan, sandbox=pin.sandbox)
    if plan.protocol.decode.reasoning_effort and not pin.adaptive_thinking:
        plan = replace(plan, adaptive_thinking=False)
    rubric, pinned = plan.protocol.rubric, pin.protocol["scorer"].get("decode")
    if rubric is None or pinned is None or "decode" in rubric.model_fields_set or pinned == rubric.decode.sent():
        return plan
    return plan.judged_with(Decode.model_validate(pinned))


def field_of(case: Case, suite: Suite) -> tuple[str | int, ...]:
    """Return the path of the suite's `protocol` key in the clause file, for error messages."""
    if isinstance(suite, Pinned):
        return "pinned", "protocol"
    return "private", case.clause.private.index(suite), "protocol"


def item_marks(plan: Plan) -> dict[str, str]:
    return {item: digest[:_ITEM_DIGEST_LENGTH] for item, digest in plan.item_digests.items()}


def pin_of(case: Case, suite: Suite, plan: Plan) -> SuitePin | None:
    """Return the suite's pin, even if the protocol's id has changed since."""
    renamed = (pin for pin in case.pin.suites.values() if pin.digest == digest_under(pin, as_pinned(plan, pin)))
    return case.pin.suites.get(suite.protocol) or next(renamed, None)


def digest_under(pin: SuitePin, plan: Plan) -> str:
    """Return the digest that the plan would have with the pin's scorer version."""
    version = {"version": pin.protocol["scorer"]["version"]}
    return digest_of(plan.manifest | {"scorer": plan.manifest["scorer"] | version})


def has_older_scorer(pin: SuitePin, plan: Plan) -> bool:
    return bool(pin.protocol["scorer"]["version"] != plan.manifest["scorer"]["version"])


def pin_run(case: Case, plan: Plan, run: Run, reason: str | None, now: datetime) -> SuitePin:
    """Return the lock's record of a baseline run."""
    marks, (repeated,) = item_marks(plan), repeated_replies([(run.items, run.marks)])
    repeats = zip(run.items, repeated.T, strict=True)
    return SuitePin(
        at=now,
        reason=reason,
        digest=plan.digest,
        protocol=plan.manifest,
        run=run.id,
        endpoint=run.endpoint,
        release=case.release.since,
        served_models=tuple(sorted(run.served_models)),
        sandbox=run.sandbox,
        adaptive_thinking=plan.adaptive_thinking,
        counts=run.counts.as_dict(),
        tokens=tokens_per_item(run, plan),
        items={
            item: (marks[item], [None if np.isnan(score) else round(score, 6) for score in scores])
            for item, scores in zip(run.items, run.scores.T.tolist(), strict=True)
        },
        cut={item: cut for item, cut in zip(run.items, run.cut.T.round(6).tolist(), strict=True) if any(cut)},
        repeated={item: np.flatnonzero(again).tolist() for item, again in repeats if any(again)},
    )


def run_look(run: Run, at: datetime, repeated: Flags | None = None) -> Look:
    return Look(at, run.items, run.scores, run.cut, repeated)


def baseline_look(pin: SuitePin) -> Look:
    scores = np.array([scores for _, scores in pin.items.values()], dtype=float).T
    cut, repeated = np.zeros(scores.shape), np.zeros(scores.shape, bool)
    for column, item in enumerate(pin.items if pin.cut or pin.repeated else ()):
        cut[:, column] = pin.cut.get(item, 0)
        repeated[pin.repeated.get(item, []), column] = True
    return Look(pin.at, tuple(pin.items), scores, cut, repeated)
