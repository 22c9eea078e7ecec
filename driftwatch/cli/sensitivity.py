from pathlib import Path

import click

from driftwatch.base.errors import Exit
from driftwatch.cli.grid_commands import grid_options, show_dry_run, show_result, spending_options
from driftwatch.cli.output import json_option, say_table
from driftwatch.cli.progress import stderr_progress
from driftwatch.cli.protocols import plan_named
from driftwatch.cli.run_options import FiniteRange, chosen_endpoint, endpoint_option
from driftwatch.reports.output_files import checked_output
from driftwatch.reports.studies.sensitivity_page import sensitivity_sheet
from driftwatch.spec.workspace import Workspace
from driftwatch.studies.sensitivity.run_sensitivity import SensitivityOptions, SensitivityPlan

_DEFAULTS = SensitivityOptions()
_NUMBER = click.IntRange(1, 1000)


@click.command("sensitivity", context_settings={"show_default": True})
@click.argument("protocol")
@endpoint_option
@click.option("--variant", "own", multiple=True, metavar="ID", help="A protocol of yours to try too. Can be repeated.")
@click.option("--trials", type=_NUMBER, default=_DEFAULTS.trials, help="Passes over the items for each variant.")
@click.option("--attempts", type=_NUMBER, default=_DEFAULTS.attempts, help="The largest k of pass@k and pass^k.")
@click.option("--margin", type=FiniteRange(0, 100), default=_DEFAULTS.margin, help="A larger move is brittle.")
@click.option("--seed", type=int, default=_DEFAULTS.seed, help="Chooses the variants.")
@grid_options(".html", "a page with charts")
@json_option
def sensitivity_command(
    protocol: str,
    endpoint: str | None,
    own: tuple[str, ...],
    trials: int,
    attempts: int,
    margin: float,
    seed: int,
    output: Path | None,
    max_cost: float | None,
    dry_run: bool,
    force: bool,
    as_json: bool,
) -> Exit:
    """Rerun a protocol under changes that keep its meaning, and call its score robust, brittle or undecided.

    It also gives pass@k and pass^k against k, and says whether more attempts or other prompts still reach new items.

    \b
    Examples:
      driftwatch sensitivity gsm8k-8-shot --endpoint acme --dry-run
      driftwatch sensitivity support-tickets --variant tickets-terse -o sensitivity.html
    """
    workspace, spending = Workspace.open(Path.cwd()), spending_options(max_cost, dry_run)
    page = checked_output(output, workspace.root, force=force) if output else None
    plan, *variants = (plan_named(workspace.root, name) for name in (protocol, *dict.fromkeys(own)))
    options = SensitivityOptions(trials, attempts, margin, seed)
    planned_run = SensitivityPlan(workspace, plan, chosen_endpoint(workspace, endpoint), variants, options)
    if dry_run:
        planned = [{"kind": variant.kind, "change": variant.change} for variant in planned_run.variants]
        if planned and not as_json:
            say_table(("kind", "change"), (list(variant.values()) for variant in planned), widest=80)
        about = {"protocol": plan.protocol.id, "endpoint": planned_run.endpoint, "variants": planned}
        return show_dry_run(planned_run.grid.forecast, about, as_json)
    result = planned_run.run(spending, stderr_progress())
    return show_result(result, sensitivity_sheet(result), page, as_json)
