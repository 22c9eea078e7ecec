"""Whether the user has edited a protocol or its items since the pin."""

import json
import re
from collections.abc import Mapping

from sqlmodel import Session

from driftwatch.base.errors import InputError
from driftwatch.base.text import listed, one_line
from driftwatch.measure.clauses.cases import Case
from driftwatch.measure.suites.baselines import digest_under, field_of, has_older_scorer, item_marks
from driftwatch.reproduce.items import Item
from driftwatch.reproduce.plan import Plan
from driftwatch.spec.clause import Suite
from driftwatch.spec.digest import manifest_differences
from driftwatch.spec.lock import SuitePin
from driftwatch.store import blobs
from driftwatch.store.results import looks_of
from driftwatch.store.run_tasks import Task, tasks_of
from driftwatch.store.runs import load_runs
from driftwatch.wording.suite_text import repin_command

ITEMS = "test_set items"
"""The field under which `edits` lists items."""


def edits(pin: SuitePin, plan: Plan, joined: Mapping[str, str] | None = None) -> dict[str, str]:
    """By field, how the user's protocol differs from the pinned one. `joined` marks the items gained since."""
    if pin.digest == digest_under(pin, plan) and not joined:
        return {}
    changed = {
        field: f"was {_shown(before)}, is {_shown(after)}"
        for field, before, after in manifest_differences(pin.protocol, plan.manifest)
        if not field.startswith("items") and field != "scorer.version"
    }
    before, after = _marks_before(pin, joined or {}), item_marks(plan)
    kinds = {
        "removed": [item for item in before if item not in after],
        "edited": [item for item in before if after.get(item, before[item]) != before[item]],
        "added": [] if plan.grows else [item for item in after if item not in before],
    }
    if told := "; ".join(f"{kind} {listed(items, 5)}" for kind, items in kinds.items() if items):
        changed[ITEMS] = told
    return changed


def user_edits(session: Session, case: Case, pin: SuitePin, plan: Plan) -> dict[str, str]:
    """As `edits`, also of the items that joined a growing suite, and without those that only we read otherwise.

    The plan is the one that `as_pinned` gives.
    """
    rows = looks_of(session, case.clause.id, pin.runs) if plan.grows else []
    # Marks from before a correction of the answers no longer hold.
    joined = (
        json.loads(blobs.get(session, name))
        if rows and rows[-1].baseline == pin.run and (name := rows[-1].items)
        else {}
    )
    changed = edits(pin, plan, joined)
    if set(changed) == {ITEMS} and has_older_scorer(pin, plan) and load_runs(session, [pin.run]):
        marks = _marks_before(pin, joined)
        before = (tasks_of(session, rows[-1].run) if joined else {}) | tasks_of(session, pin.run)
        after = item_marks(plan)
        edited = [item for item in plan.items if marks.get(item.id, after[item.id]) != after[item.id]]
        same_ids = marks.keys() <= after.keys() if plan.grows else marks.keys() == after.keys()
        if same_ids and all(_is_read_better(before[item.id], item) for item in edited):
            return {}
    return changed


def _marks_before(pin: SuitePin, joined: Mapping[str, str]) -> dict[str, str]:
    return {**joined, **{item: mark for item, (mark, _) in pin.items.items()}}


def _digits(answer: object) -> str:
    return re.sub(r"[.,]", "", str(answer)).rstrip("0")


def _is_read_better(old: Task, new: Item) -> bool:
    """Whether the same row can give both: a merged cell fills a blank, and a decimal comma leaves the digits."""
    same_digits = _digits(old.expected) == _digits(new.expected)
    is_same_question = all(
        getattr(old, key) == getattr(new, key) for key in ("input", "choices", "history", "follow_ups", "shown")
    )
    differs = (old.expected, old.slice) != (new.expected, new.slice)
    return is_same_question and differs and (same_digits or not old.expected) and old.slice in (None, new.slice)


def _shown(value: object) -> str:
    return "not set" if value is None else one_line(repr(value), 60)


def require_unedited(case: Case, suite: Suite, changed: Mapping[str, str]) -> None:
    if not changed:
        return
    fix = f"Undo the edit, or take a new baseline with `{repin_command(case.clause.id, suite.protocol)}`."
    if set(changed) == {ITEMS}:
        fix += " If only expected answers changed, that regrades the stored replies instead, and the history stays."
    told = "; ".join(f"{field}: {change}" for field, change in changed.items())
    raise InputError(
        f"'{suite.protocol}' has changed since the pin ({told})", where=case.file.where(*field_of(case, suite)), fix=fix
    )
