"""A run, in words for the terminal."""

import json
import textwrap
from collections.abc import Iterable, Iterator

from driftwatch.base.text import cost_text, count, money, one_line
from driftwatch.cli.output import say, say_table
from driftwatch.measure.runs.estimates import forecast_text
from driftwatch.measure.runs.run_views import View
from driftwatch.reproduce.tally import FLAGGED_FINISHES

_KS_SHOWN = 6
_FIXES = {
    "auth": "Check the endpoint's api_key.",
    "quota": "Raise the quota with the vendor, or wait for it.",
    "model_retired": "Check the endpoint's model; if it is spelt right, the vendor no longer serves it.",
    "dead": "Check the endpoint's address, or try again later.",
    "rejected": "Check the protocol against the model's limits.",
}


def summary(view: View) -> str:
    title = f"Run {view['run']}: {view['protocol']} on {view['endpoint']}, {count(view['trials'], 'trial')}"
    return "\n".join([title, *(f"  {name:<9} {text}" for name, text in _facts(view) if text)])


def _facts(view: View) -> Iterator[tuple[str, str | None]]:
    counts = view["counts"]
    yield "score", _score(view)
    others = [count(counts["system_errors"], "system error")] if counts["system_errors"] else []
    share = 100 * counts["unknown"] / max(counts["scheduled"], 1)
    others += [f"{counts['unknown']:,} unknown ({share:.3g}%)"] if counts["unknown"] else []
    yield "items", ", ".join((f"{counts['passed']:,} passed", f"{counts['failed']:,} failed", *others))
    yield "replies", ", ".join(f"{counts[n]:,} {n}" for n in FLAGGED_FINISHES if counts.get(n))
    for name, key in (("pass@k", "pass_at_k"), ("pass^k", "pass_hat_k")):
        values = [f"{k}: {value:.1f}" for k, value in view[key].items()]
        shown = values if len(values) <= _KS_SHOWN else [*values[: _KS_SHOWN - 1], values[-1]]
        yield name, "   ".join(shown) if len(values) > 1 else None
    yield "served", ", ".join(f"{one_line(model)} ({n:,})" for model, n in view["served_models"].items())
    yield "judge", view["judge"] and "{model} on {endpoint}".format(**view["judge"])
    yield "reviewed", view["adjudicated"] and f"a person's label stands on {count(view['adjudicated'], 'attempt')}"
    yield "imported", view["imported"] and f"from {view['imported']}, unpinned"
    yield "spent", _spent(view)
    yield "sandbox", view["sandbox"]
    yield "subset", view["subset"]
    if view["provider_defaults"]:
        yield "unpinned", f"{', '.join(view['provider_defaults'])}: the provider's default, which it can change"
    yield "ignored", view["ignored"] and f"{', '.join(view['ignored'])}: sent, but this endpoint is known to ignore it"
    yield "regraded", view["regraded_from"] and f"from the replies of run {view['regraded_from']}"
    yield "digest", view["digest"][:16]


def _score(view: View) -> str:
    if view["score"] is None:
        return "none: the grader cannot be trusted"
    least, most = view["score_range"]
    if most > least:
        return f"{least:.1f} to {most:.1f}, depending on the missing items"
    spread = "{:.1f} to {:.1f} on other items like these".format(*view["population_interval"])
    noise = "{:.1f} to {:.1f} from run to run; ".format(*view["interval"]) if view["trials"] > 1 else ""
    return f"{least:.1f}  (95%: {noise}{spread})"


def _spent(view: View) -> str | None:
    if not view["requests"]:
        return None
    parts = [count(view["requests"], "request")]
    if any(view["tokens"].values()):
        parts.append("{input:,} tokens in and {output:,} out".format(**view["tokens"]))
    if view["cost"] is not None:
        about = "about " if view["cost_is_estimate"] else ""
        parts.append(f"cost {about}{cost_text(view['cost'], view['list_price'])}")
    return ", ".join(parts)


def gap(view: View) -> str:
    """Why items are missing."""
    counts = view["counts"]
    told = f"error: {counts['system_errors'] + counts['unknown']:,} of {count(counts['scheduled'], 'item')} missing"
    if failure := view["failure"]:
        return f"{told}. The run stopped: {failure['message'].rstrip('.')}. {_FIXES.get(failure['kind'], '')}".rstrip()
    reasons = (f"\n  {n:,} × {one_line(reason, 200)}" for reason, n in list(view["errors"].items())[:3])
    return f"{told}. See `driftwatch show {view['run']} --failed`.{''.join(reasons)}"


def dry_run(view: View) -> str:
    cost = "not known, since a price is missing"
    if view["cost"] is not None:
        cost = forecast_text(view["cost"], view["list_price"], view["basis"])
    if view["cost"] is not None and view["max_cost"] is not None and view["cost"] > view["max_cost"]:
        cost += f", so the cap of {money(view['max_cost'])} may stop it"
    requests = f"{view['requests']:,}"
    if view["least_requests"] < view["requests"]:
        requests = f"{view['least_requests']:,} to {requests}"
    if view["judge_requests"]:
        requests += f", of which {view['judge_requests']:,} to the judge"
    return (
        f"{view['protocol']} on {view['endpoint']}: {count(view['items'], 'item')}, {count(view['trials'], 'trial')}\n"
        f"  requests  {requests}\n"
        f"  tokens    about {view['input_tokens']:,} in and {view['output_tokens']:,} out\n"
        f"  cost      {cost}\n"
        "Nothing was sent."
    )


def say_items(items: Iterable[View], *, in_full: bool) -> None:
    if in_full:
        attempts = (_in_full(item["id"], attempt) for item in items for attempt in item["attempts"])
        for number, lines in enumerate(attempts):
            say("\n" * bool(number) + "\n".join(lines))
    elif rows := list(map(_row, items)):
        say_table(("item", "status", "passed", "answer", "detail"), rows)


def _row(item: View) -> tuple[object, ...]:
    attempts = item["attempts"]
    passed = sum(attempt["status"] == "passed" for attempt in attempts)
    telling = next((attempt for attempt in attempts if attempt["status"] == item["status"]), attempts[0])
    finish = telling["finish"] if telling["finish"] not in ("stop", "tool_calls") else None
    detail = "; ".join(filter(None, (finish, telling["detail"])))
    return item["id"], item["status"], f"{passed}/{len(attempts)}", telling["answer"], detail


def _in_full(item: str, attempt: View) -> Iterator[str]:
    yield f"{one_line(item)}, trial {attempt['trial']}, sample {attempt['sample']}: {attempt['status']}"
    parts = [(name, attempt[name]) for name in ("answer", "detail", "reasoning", "output", "tool_calls", "effects")]
    parts += [("prohibited", ", ".join(attempt["prohibited"])), ("confidence", attempt["confidence"])]
    if label := attempt.get("adjudication"):
        told = f"by {label['by']} on {label['at'][:10]}; it was graded as {label['graded']}"
        parts.append(("reviewed", "; ".join(filter(None, (told, label["note"])))))
    for execution in (*attempt["executions"], *attempt.get("judgement", {}).get("executions", ())):
        facts = (execution[name] for name in ("error", "finish", "model", "request_id"))
        name = execution.get("step") or f"turn {execution['turn']}"
        parts += [
            (name, ", ".join((f"{execution['latency']:g} s", *filter(None, facts)))),
            ("", execution.get("output")),
        ]
        parts += [("sent", execution.get("request")), ("received", execution.get("raw"))]
    for name, value in parts:
        if value not in (None, "", []):
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            yield f"  {name:<10} {textwrap.indent(text, ' ' * 13).lstrip()}"
