"""`run`, `show` and `regrade`."""

from dataclasses import asdict
from pathlib import Path

import click

from driftwatch.base.errors import Exit, InputError
from driftwatch.base.text import count, one_line, suggest
from driftwatch.cli import run_text
from driftwatch.cli.output import json_option, print_json, say, warn
from driftwatch.cli.progress import stderr_progress
from driftwatch.cli.protocols import plan_named
from driftwatch.cli.run_options import MOST_TRIALS, chosen_endpoint, endpoint_option, max_cost_option
from driftwatch.measure.job import start_job
from driftwatch.measure.runs import run_views
from driftwatch.measure.runs.estimates import RunEstimate, estimate, estimate_regrade
from driftwatch.measure.runs.past_usage import PastUse, past_use
from driftwatch.measure.runs.regradable import require_own_replies
from driftwatch.measure.runs.take_run import measure, regrade, replies_to_regrade, run_job
from driftwatch.reproduce.plan import Plan
from driftwatch.spec.workspace import Workspace
from driftwatch.store.jobs import JobKind
from driftwatch.store.runs import Run, find_run
from driftwatch.store.store import Store

_max_cost_option = max_cost_option("Stop before the run costs more.")
_dry_run_option = click.option("--dry-run", is_flag=True, help="Print the requests and their cost, and send nothing.")


@click.command("run")
@click.argument("protocol")
@endpoint_option
@click.option("--trials", type=click.IntRange(1, MOST_TRIALS), default=1, help="Passes over the items (default 1).")
@_max_cost_option
@_dry_run_option
@json_option
def run_command(
    protocol: str, endpoint: str | None, trials: int, max_cost: float | None, dry_run: bool, as_json: bool
) -> Exit:
    """Measure a protocol, given by id or file, on an endpoint. Every request and reply is stored.

    After Ctrl-C or a kill, the same command goes on from where it stopped. The exit code is 3 if any item is missing.

    \b
    Examples:
      driftwatch run humaneval-greedy --endpoint acme --dry-run
      driftwatch run protocols/support-tickets.yaml --endpoint acme --trials 3
    """
    workspace = Workspace.open(Path.cwd())
    endpoint = chosen_endpoint(workspace, endpoint)
    plan = plan_named(workspace.root, protocol)
    if dry_run:
        with past_use(workspace) as past:
            expected = estimate(workspace, plan, endpoint, trials, past)
        return _report_estimate(workspace, plan, endpoint, expected, max_cost, as_json)
    with run_job(workspace, plan, endpoint, progress=stderr_progress()) as job:
        run = measure(job, plan, endpoint, trials, max_cost=max_cost)
    if run.trials < trials:
        warn(f"warning: {endpoint} has only {count(run.trials, 'trial')} recorded")
    return _report(run, as_json)


@click.command("show")
@click.argument("run_id", metavar="RUN")
@click.option("--item", "wanted", multiple=True, metavar="ID", help="Show this item in full. Can be repeated.")
@click.option("--failed", is_flag=True, help="Only the items that did not pass every trial.")
@click.option("--raw", is_flag=True, help="Add each request as it was sent, and each reply as it came.")
@json_option
def show_command(run_id: str, wanted: tuple[str, ...], failed: bool, raw: bool, as_json: bool) -> Exit:
    """Show a run, item by item. RUN is its id, the start of it, or "last".

    \b
    Examples:
      driftwatch show last --failed
      driftwatch show 3fa9 --item HumanEval/7 --raw
    """
    with Store.open(Workspace.open(Path.cwd())) as store, store.read() as session:
        run = find_run(session, run_id)
        items = run_views.items(session, run, _chosen_items(run, wanted, failed), bodies=raw)
    view = run_views.summary(run)
    if as_json:
        print_json(view | {"items": list(items)})
    else:
        say(run_text.summary(view) + "\n")
        run_text.say_items(items, in_full=bool(wanted) or raw)
    return Exit.OK


@click.command("regrade")
@click.argument("run_id", metavar="RUN")
@click.argument("protocol", required=False)
@click.option("--protocol", "named", metavar="PROTOCOL", help="The same as the second argument.")
@_max_cost_option
@_dry_run_option
@json_option
def regrade_command(
    run_id: str, protocol: str | None, named: str | None, max_cost: float | None, dry_run: bool, as_json: bool
) -> Exit:
    """Score a run's stored replies under another protocol, as a new run. Only a rubric's judge is sent requests.

    PROTOCOL must ask the same questions in the same way. Without it, the run's own is used, as its file is now.

    \b
    Example:
      driftwatch regrade 3fa9 support-tickets-lenient
    """
    workspace = Workspace.open(Path.cwd())
    with Store.open(workspace) as store:
        with store.read() as session:
            origin = find_run(session, run_id)
        require_own_replies(origin)
        plan = plan_named(workspace.root, named or protocol or origin.protocol)
        if dry_run:
            replies_to_regrade(store, origin.id, plan)
            expected = estimate_regrade(workspace, plan, origin.endpoint, origin.trials, PastUse(workspace, store))
            return _report_estimate(workspace, plan, origin.endpoint, expected, max_cost, as_json)
    with start_job(workspace, JobKind.REGRADE, plan.digest[:16], progress=stderr_progress()) as job:
        run = regrade(job, origin.id, plan, max_cost=max_cost)
    return _report(run, as_json)


def _report_estimate(
    workspace: Workspace, plan: Plan, endpoint: str, expected: RunEstimate, max_cost: float | None, as_json: bool
) -> Exit:
    cap = workspace.settings.max_cost.run if max_cost is None else max_cost
    view = {"dry_run": True, "protocol": plan.protocol.id, "endpoint": endpoint, "digest": plan.digest}
    view |= {"items": len(plan.items), **asdict(expected), "max_cost": cap}
    print_json(view) if as_json else say(run_text.dry_run(view))
    return Exit.OK


def _chosen_items(run: Run, wanted: tuple[str, ...], failed: bool) -> set[str]:
    if unknown := sorted(set(wanted) - set(run.items)):
        fix = suggest(unknown[0], run.items) if len(run.items) <= 20 else f"Its ids look like '{run.items[0]}'."
        raise InputError(f"run {run.id} has no item '{one_line(unknown[0], 60)}'", fix=fix)
    chosen = set(wanted or run.items)
    if failed:
        chosen &= {item for column, item in enumerate(run.items) if run_views.item_status(run, column) != "passed"}
    return chosen


def _report(run: Run, as_json: bool) -> Exit:
    view = run_views.summary(run)
    print_json(view) if as_json else say(run_text.summary(view))
    if run.complete:
        return Exit.OK
    warn(run_text.gap(view))
    return Exit.UNAVAILABLE
