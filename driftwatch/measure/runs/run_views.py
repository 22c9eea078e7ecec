"""A run as plain data, for `run`, `show` and `regrade`."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import asdict, replace
from datetime import UTC, datetime
from typing import Any, cast

import numpy as np
from sqlmodel import Session

from driftwatch.base.spill import Kept, Spill
from driftwatch.reproduce.messages import Reply
from driftwatch.reproduce.records import GRADING, SELECTION, STATUSES, AttemptStatus, Execution, Key, Outcome, Selection
from driftwatch.reproduce.runner.stored_replies import reply_to_grade
from driftwatch.stats.proportions import pass_at_k, pass_hat_k
from driftwatch.stats.scores import confirmed_score, population_interval, run_interval
from driftwatch.store.adjudications import AdjudicationRow, adjudications_of
from driftwatch.store.run_records import read_records
from driftwatch.store.runs import REPLACES, Run

View = dict[str, Any]

# Past this many attempts an item, only round values of k are listed.
_EVERY_K = 100
_WORST_FIRST = ("system_error", "grader_error", "unjudgeable", "failed", "passed")


def summary(run: Run) -> View:
    """Scores are in points. A run whose grader failed its own check has none."""
    is_valid = not (run.failure and run.failure.kind == "grader" and np.isnan(run.scores).all())
    score = confirmed_score(run.scores)
    best_case = confirmed_score(np.nan_to_num(run.scores, nan=1.0))
    return {
        "run": run.id,
        "protocol": run.protocol,
        "endpoint": run.endpoint,
        "model": run.model,
        "digest": run.digest,
        "at": run.at.isoformat(),
        "trials": run.trials,
        "score": score if is_valid else None,
        "score_range": [score, best_case],
        "interval": list(run_interval(run.scores)),
        "population_interval": list(population_interval(run.scores)),
        "counts": run.counts,
        "pass_at_k": _by_k(run, pass_at_k) if is_valid else {},
        "pass_hat_k": _by_k(run, pass_hat_k) if is_valid else {},
        "served_models": run.served_models,
        "fingerprints": run.fingerprints,
        "requests": run.requests,
        "tokens": run.tokens,
        "cost": run.cost,
        "cost_is_estimate": run.cost_is_estimate,
        "list_price": run.list_price,
        "sandbox": run.sandbox,
        "subset": run.settings["subset"],
        "provider_defaults": run.settings["provider_defaults"],
        "ignored": run.settings.get("ignored", []),
        "regraded_from": run.regraded_from,
        "imported": run.settings.get("imported"),
        "judge": (judge := run.settings.get("judge")) and {name: judge[name] for name in ("endpoint", "model")},
        "adjudicated": run.adjudicated,
        "errors": run.errors,
        "failure": run.failure and {"kind": run.failure.kind, "message": run.failure.message},
    }


def _by_k(run: Run, estimate: Callable[[int, int, int], float]) -> dict[str, float]:
    """Over all of an item's attempts, in every trial. Like the score, it counts only confirmed passes."""
    attempts = run.trials * run.settings["samples"]
    items_with = Counter(run.passes.sum(axis=0).tolist())
    ks = (k for k in range(1, attempts + 1) if k <= _EVERY_K or k == attempts or (k <= 1000 and k % _EVERY_K == 0))
    return {
        str(k): round(100 * sum(n * estimate(attempts, c, k) for c, n in items_with.items()) / len(run.items), 9)
        for k in ks
    }


def item_status(run: Run, column: int) -> str:
    """The worst of its trials."""
    statuses: list[AttemptStatus] = [STATUSES[code] for code in run.statuses[:, column].tolist()]
    return min(statuses, key=_WORST_FIRST.index)


def items(session: Session, run: Run, only: Collection[str], *, bodies: bool) -> Iterator[View]:
    """The items in `only`, each with every attempt. `bodies` adds each request as sent and reply as received.

    The store is read at once, and the views are made one at a time, since all the replies may not fit in memory.
    """
    return StoredAttempts(session, run, only, bodies).items()


class StoredAttempts:
    """What the store holds of some items of a run."""

    def __init__(self, session: Session, run: Run, only: Collection[str], bodies: bool) -> None:
        self._run, self._only, self._bodies = run, only, bodies
        self._executions: dict[Key, list[Kept[Execution]]] = defaultdict(list)
        self._verdicts: dict[Key, list[Kept[Execution]]] = defaultdict(list)
        spill = Spill()
        self.outcomes: dict[Key, Outcome] = {}
        """As graded, whatever people have said since."""
        self.choices: dict[Key, Selection] = {}
        self.labels = {label.key: label for label in adjudications_of(session, [run.id])}
        for source in filter(None, (run.regraded_from, run.id)):
            for record in read_records(session, source, bodies=bodies):
                if record.key.item not in only:
                    continue
                if isinstance(record, Execution) and record.step != GRADING:
                    self._executions[record.key].append(spill.keep(record, record.size))
                elif isinstance(record, Execution) and (source == run.id or REPLACES in run.settings):
                    self._verdicts[record.key].append(spill.keep(record, record.size))
                elif source != run.id or isinstance(record, Execution):
                    continue
                elif isinstance(record, Outcome):
                    self.outcomes[record.key] = record
                else:
                    self.choices[record.key] = record

    def items(self) -> Iterator[View]:
        run, samples = self._run, range(self._run.settings["samples"])
        for column, item in enumerate(run.items):
            if item not in self._only:
                continue
            scores = run.scores[:, column]
            view = {
                "id": item,
                "status": item_status(run, column),
                "score": confirmed_score(scores),
                "statuses": [STATUSES[code] for code in run.statuses[:, column].tolist()],
                "attempts": [self.attempt(Key(trial, item, n), column) for trial in range(run.trials) for n in samples],
            }
            selections = [self.selection(Key(trial, item, SELECTION)) for trial in range(run.trials)]
            yield view | ({"selections": list(filter(None, selections))} if any(selections) else {})

    def said(self, key: Key) -> list[Reply]:
        """The replies that the user saw, of which the last is the one graded. Empty for an attempt that broke off."""
        outcome, replies = self.outcomes.get(key), list[Reply]()
        for execution in self._calls(key):
            if execution.reply:
                replies[execution.turn :] = [execution.reply]
        if not replies or (outcome and outcome.status == "system_error"):
            return []
        turns = outcome.turns if outcome else None
        return [*([replies[turn] for turn in turns] if turns else replies)[:-1], reply_to_grade(replies, turns)]

    def outcome(self, key: Key, column: int) -> Outcome:
        """With a person's label in place of the grade."""
        outcome = self.outcomes.get(key) or self._unmade(key, column)
        if not (label := self.labels.get(key)) or label.status == outcome.status:
            return outcome
        status = cast(AttemptStatus, label.status)
        prohibited = None if status == "passed" else outcome.prohibited
        return replace(outcome, status=status, score=float(status == "passed"), prohibited=prohibited)

    def attempt(self, key: Key, column: int) -> View:
        executions, outcome = self._calls(key), self.outcome(key, column)
        said = self.said(key) if outcome.status != "system_error" else []
        reply = said[-1] if said else None
        view = {
            "trial": key.trial,
            "sample": key.sample,
            "status": outcome.status,
            "score": 100 * outcome.score if outcome.status in ("passed", "failed") else None,
            "answer": outcome.answer,
            "detail": outcome.detail,
            "output": reply and reply.text,
            "reasoning": reply and reply.reasoning,
            "finish": reply and reply.finish,
            "tool_calls": [asdict(call) for call in reply.tool_calls] if reply else [],
            "effects": reply and reply.effects,
            "prohibited": list(outcome.prohibited or ()),
            "confidence": outcome.confidence,
            "latency": sum(each.latency for each in executions) if executions else None,
            "cost": sum(costs) if (costs := [each.cost for each in executions if each.cost is not None]) else None,
            "executions": self._views(executions),
        }
        if key in self._verdicts:
            verdicts = [kept() for kept in self._verdicts[key]]
            view["judgement"] = {"dimensions": outcome.dimensions, "executions": self._views(verdicts)}
        if key in self.labels:
            view["adjudication"] = _adjudication(self.labels[key], self.outcomes.get(key))
        return view

    def selection(self, key: Key) -> View | None:
        if (choice := self.choices.get(key)) is None:
            return None
        executions = self._views(self._calls(key))
        return {"trial": key.trial, "sample": choice.chosen, "detail": choice.detail, "executions": executions}

    def _calls(self, key: Key) -> list[Execution]:
        return [kept() for kept in self._executions.get(key, ())]

    def _unmade(self, key: Key, column: int) -> Outcome:
        failure = self._run.failure
        ungraded = STATUSES[self._run.statuses[key.trial, column]] == "grader_error"
        status: AttemptStatus = "grader_error" if ungraded else "system_error"
        return Outcome(key, status, detail=f"the run stopped: {failure.message}" if failure else None)

    def _views(self, executions: Sequence[Execution]) -> list[View]:
        return [_execution(each) | (_bodies(each) if self._bodies else {}) for each in executions]


def _adjudication(label: AdjudicationRow, graded: Outcome | None) -> View:
    return {"by": label.by, "at": label.at.isoformat(), "note": label.note, "graded": graded and graded.status}


def _execution(execution: Execution) -> View:
    """A call of a scaffold or a judge also gives its step and its reply, which is not the attempt's output."""
    reply = execution.reply
    stepped = {"step": execution.step, "output": reply and reply.text} if execution.step else {}
    return stepped | {
        "turn": execution.turn,
        "at": datetime.fromtimestamp(execution.at, UTC).isoformat(),
        "latency": execution.latency,
        "status": execution.status,
        "error": execution.error,
        "request_id": execution.request_id or (reply and reply.request_id),
        "model": reply and reply.model,
        "fingerprint": reply and reply.fingerprint,
        "finish": reply and reply.finish,
        "usage": asdict(reply.usage) if reply and reply.usage else None,
        "cost": execution.cost,
    }


def _bodies(execution: Execution) -> View:
    return {"request": execution.request, "raw": execution.raw}
