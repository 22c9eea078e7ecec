"""Whether a run's stored replies answer what another protocol would have asked."""

from driftwatch.base.errors import InputError
from driftwatch.base.text import one_line
from driftwatch.reproduce.plan import Plan
from driftwatch.reproduce.records import Key, mark
from driftwatch.reproduce.runner.stored_replies import StoredReplies
from driftwatch.spec.digest import Manifest
from driftwatch.store.runs import Run


def require_own_replies(origin: Run) -> None:
    if tool := origin.settings.get("imported"):
        problem = f"run {origin.id} was imported from {tool}, so what it asked cannot be matched with a protocol"
        raise InputError(problem, fix="Give its replies to a `replay` endpoint, and use `driftwatch run`.")


def require_same_questions(origin: Run, manifest: Manifest, plan: Plan, recall: StoredReplies) -> None:
    """`manifest` and `recall` are the origin's."""
    fix = "Only the scorer, the answers and the aggregation may differ in a regrade. Use `driftwatch run` for the rest."

    def refuse(problem: str) -> InputError:
        return InputError(f"{problem} run {origin.id}", where=plan.protocol.id, fix=fix)

    require_own_replies(origin)
    if plan.protocol.attempts.samples > origin.settings["samples"]:
        raise refuse("takes more samples than")
    if plan.manifest["scaffold"] != manifest["scaffold"]:
        raise refuse("its scaffold differs from that of")
    if plan.manifest["prompt"].get("follow_ups") != manifest["prompt"].get("follow_ups"):
        raise refuse("its follow-ups differ from those of")
    known = set(origin.items)
    for item in plan.items:
        if item.id not in known:
            raise refuse(f"its item '{one_line(item.id, 60)}' is not in")
        stored = (recall.turns.get(Key(trial, item.id, 0)) for trial in range(origin.trials))
        if (turns := next(filter(None, stored), None)) and turns[0][0] != mark(plan.opening(item)):
            raise refuse(f"its prompt or decode settings for item '{one_line(item.id, 60)}' differ from those of")
