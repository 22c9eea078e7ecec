"""The `run`, `show` and `regrade` commands."""

from dataclasses import asdict

import click

from driftwatch.base.errors import Exit
from driftwatch.base.text import count
from driftwatch.cli import run_json, run_text
from driftwatch.cli.output import dry_run_option, json_option, print_json, say, warn
from driftwatch.cli.progress import stderr_progress
from driftwatch.cli.protocols import plan_named
from driftwatch.cli.run_options import MAX_TRIALS, chosen_endpoint, endpoint_option, max_cost_option
from driftwatch.measure.runs.estimates import RunEstimate
from driftwatch.reproduce.plan import Plan
from driftwatch.spec.workspace import Workspace
from driftwatch.store.runs import Run
from driftwatch.workflows import single_runs

_max_cost_option = max_cost_option("Stop before the run costs more.")


@click.command("run")
@click.argument("protocol")
@endpoint_option
@click.option("--trials", type=click.IntRange(1, MAX_TRIALS), default=1, help="Passes over the items (default 1).")
@_max_cost_option
@dry_run_option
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
    workspace = Workspace.open()
    endpoint = chosen_endpoint(workspace, endpoint)
    plan = plan_named(workspace.root, protocol)
    if dry_run:
        expected = single_runs.forecast_run(workspace, plan, endpoint, trials)
        return _print_estimate(workspace, plan, endpoint, expected, max_cost, as_json)
    run = single_runs.take_single_run(workspace, plan, endpoint, trials, max_cost, stderr_progress())
    if run.trials < trials:
        warn(f"warning: {endpoint} has only {count(run.trials, 'trial')} recorded")
    return _print_run(run, as_json)


@click.command("show")
@click.argument("run_id", metavar="RUN")
@click.option("--item", "wanted", multiple=True, metavar="ID", help="Show this item in full. Can be repeated.")
@click.option("--failed", is_flag=True, help="Only the items that did not pass every trial.")
@click.option("--raw", is_flag=True, help="Add each request as it was sent, and each reply as it came.")
@json_option
def show_command(run_id: str, wanted: tuple[str, ...], failed: bool, raw: bool, as_json: bool) -> None:
    """Show a run, item by item. RUN is its id, the start of it, or "last".

    \b
    Examples:
      driftwatch show last --failed
      driftwatch show 3fa9 --item HumanEval/7 --raw
    """
    stored = single_runs.read_run(Workspace.open(), run_id, wanted, only_failed=failed, bodies=raw)
    if as_json:
        print_json(run_json.with_items(stored, bodies=raw))
    else:
        say(run_text.summary(stored.run) + "\n")
        run_text.say_items(stored.items(), in_full=bool(wanted) or raw, bodies=raw)


@click.command("regrade")
@click.argument("run_id", metavar="RUN")
@click.argument("protocol", required=False)
@click.option("--protocol", "named", metavar="PROTOCOL", help="The same as the second argument.")
@_max_cost_option
@dry_run_option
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
    workspace = Workspace.open()
    origin = single_runs.find_run_to_regrade(workspace, run_id)
    plan = plan_named(workspace.root, named or protocol or origin.protocol)
    if dry_run:
        expected = single_runs.forecast_regrade(workspace, origin, plan)
        return _print_estimate(workspace, plan, origin.endpoint, expected, max_cost, as_json)
    return _print_run(single_runs.regrade_single_run(workspace, origin, plan, max_cost, stderr_progress()), as_json)


def _print_run(run: Run, as_json: bool) -> Exit:
    print_json(run_json.summary(run)) if as_json else say(run_text.summary(run))
    if run.complete:
        return Exit.OK
    warn(run_text.missing_items(run))
    return Exit.UNAVAILABLE


def _print_estimate(
    workspace: Workspace, plan: Plan, endpoint: str, expected: RunEstimate, max_cost: float | None, as_json: bool
) -> Exit:
    cap = workspace.settings.max_cost.run if max_cost is None else max_cost
    fields = {"dry_run": True, "protocol": plan.protocol.id, "endpoint": endpoint, "digest": plan.digest}
    fields |= {"items": len(plan.items), **asdict(expected), "max_cost": cap}
    print_json(fields) if as_json else say(run_text.dry_run(plan, endpoint, expected, cap))
    return Exit.OK
