"""Turns a run into the JSON that `run`, `show` and `regrade` print."""

from dataclasses import asdict
from datetime import UTC, datetime

from driftwatch.measure.runs.stored_run import StoredAttempt, StoredItem, StoredRun
from driftwatch.reproduce.records import Execution
from driftwatch.stats.proportions import pass_at_k, pass_hat_k
from driftwatch.stats.scores import population_interval, run_interval
from driftwatch.store.runs import Run

JsonObject = dict[str, object]


def summary(run: Run) -> JsonObject:
    settings, judge = run.settings, run.settings.judge
    return {
        "run": run.id,
        "protocol": run.protocol,
        "endpoint": run.endpoint,
        "model": run.model,
        "digest": run.digest,
        "at": run.at.isoformat(),
        "trials": run.trials,
        "score": run.score,
        "score_range": run.score_range,
        "interval": run_interval(run.scores),
        "population_interval": population_interval(run.scores),
        "counts": run.counts.as_dict(),
        "pass_at_k": run.pass_rates(pass_at_k),
        "pass_hat_k": run.pass_rates(pass_hat_k),
        "served_models": run.served_models,
        "fingerprints": run.fingerprints,
        "requests": run.requests,
        "tokens": {"input": run.input_tokens, "output": run.output_tokens},
        "cost": run.cost,
        "cost_is_estimate": run.cost_is_estimate,
        "list_price": run.list_price,
        "sandbox": run.sandbox,
        "subset": settings.subset,
        "provider_defaults": settings.provider_defaults,
        "ignored": settings.ignored,
        "regraded_from": run.regraded_from,
        "imported": settings.imported,
        "judge": judge and {"endpoint": judge.endpoint, "model": judge.model},
        "adjudicated": run.adjudicated,
        "errors": run.errors,
        "failure": run.failure and {"kind": run.failure.kind, "message": run.failure.message},
    }


def with_items(stored: StoredRun, *, bodies: bool) -> JsonObject:
    """Return the summary with every attempt. `bodies` adds each request as sent and each reply as received."""
    return summary(stored.run) | {"items": [_item(stored, item, bodies) for item in stored.items()]}


def _item(stored: StoredRun, item: StoredItem, bodies: bool) -> JsonObject:
    fields: JsonObject = {
        "id": item.id,
        "status": item.status,
        "score": item.score,
        "statuses": stored.run.statuses_of(item.id),
        "attempts": [_attempt(attempt, bodies) for attempt in item.attempts],
    }
    selections = [
        {"trial": trial, "sample": selection.chosen, "detail": selection.detail}
        | {"executions": [_call(call, bodies) for call in stored.calls(selection.key)]}
        for trial in range(stored.run.trials)
        if (selection := stored.selection(trial, item.id))
    ]
    return fields | {"selections": selections} if selections else fields


def _attempt(attempt: StoredAttempt, bodies: bool) -> JsonObject:
    outcome, reply = attempt.outcome, attempt.reply
    fields: JsonObject = {
        "trial": attempt.key.trial,
        "sample": attempt.key.sample,
        "status": attempt.status,
        "score": attempt.score,
        "answer": outcome.answer,
        "detail": outcome.detail,
        "output": attempt.output,
        "reasoning": reply and reply.reasoning,
        "finish": reply and reply.finish,
        "tool_calls": attempt.tool_calls,
        "effects": reply and reply.effects,
        "prohibited": attempt.prohibited,
        "confidence": outcome.confidence,
        "latency": attempt.latency,
        "cost": attempt.cost,
        "executions": [_call(call, bodies) for call in attempt.calls],
    }
    if attempt.judge_calls:
        calls = [_call(call, bodies) for call in attempt.judge_calls]
        fields["judgement"] = {"dimensions": outcome.dimensions, "executions": calls}
    if label := attempt.label:
        graded = attempt.scorer_outcome and attempt.scorer_outcome.status
        fields["adjudication"] = {"by": label.by, "at": label.at.isoformat(), "note": label.note, "graded": graded}
    return fields


def _call(call: Execution, bodies: bool) -> JsonObject:
    reply = call.reply
    return {
        # The reply to a scaffold's step or to a judge's call is not the attempt's output, so it is given here.
        **({"step": call.step, "output": reply and reply.text} if call.step else {}),
        "turn": call.turn,
        "at": datetime.fromtimestamp(call.at, UTC).isoformat(),
        "latency": call.latency,
        "status": call.status,
        "error": call.error,
        "request_id": call.request_id or (reply and reply.request_id),
        "model": reply and reply.model,
        "fingerprint": reply and reply.fingerprint,
        "finish": reply and reply.finish,
        "usage": asdict(reply.usage) if reply and reply.usage else None,
        "cost": call.cost,
        **({"request": call.request, "raw": call.raw} if bodies else {}),
    }
