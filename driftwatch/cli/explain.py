from pathlib import Path

import click

from driftwatch.base.errors import Exit
from driftwatch.base.text import listed
from driftwatch.cli.grid_commands import grid_options, report_gaps, say_list, say_spent, show_dry_run, spending_options
from driftwatch.cli.output import json_option, print_json, say
from driftwatch.cli.progress import stderr_progress
from driftwatch.cli.protocols import plan_named
from driftwatch.cli.summary import say_wrapped
from driftwatch.reports.output_files import checked_output
from driftwatch.reports.waterfall import waterfall_svg, waterfall_text
from driftwatch.spec.workspace import Workspace
from driftwatch.studies.explain.explain_move import ExplainResult, explain


@click.command("explain")
@click.argument("clause")
@click.option(
    "--vendor-protocol", metavar="ID", help="The vendor's new protocol. By default it is built from the card."
)
@click.option(
    "--trials", type=click.IntRange(1, 1000), help="Passes over the items in each run (default: as at the pin)."
)
@grid_options(".svg", "the waterfall")
@json_option
def explain_command(
    clause: str,
    vendor_protocol: str | None,
    trials: int | None,
    output: Path | None,
    max_cost: float | None,
    dry_run: bool,
    force: bool,
    as_json: bool,
) -> Exit:
    """Split the card's change since the pin into the model's part, each protocol change's part, and the rest.

    It reruns the model that you are served under the pinned protocol and under the vendor's new one. `status` and
    `report` then show the answer.

    \b
    Examples:
      driftwatch explain acme-humaneval --dry-run
      driftwatch explain acme-humaneval --vendor-protocol acme-best-of-3 -o waterfall.svg
    """
    workspace = Workspace.open(Path.cwd())
    picture = checked_output(output, workspace.root, force=force) if output else None
    result = explain(
        workspace,
        clause,
        vendor=plan_named(workspace.root, vendor_protocol) if vendor_protocol else None,
        trials=trials,
        spending=spending_options(max_cost, dry_run),
        progress=stderr_progress(),
    )
    explanation, about = result.explanation, {"clause": result.clause, "trials": result.trials}
    if explanation is None:
        return _show_plan(result, about, as_json)
    if picture:
        picture.write(waterfall_svg(explanation, result.start).encode())
    if as_json:
        spent = {"requests": result.cost.requests, "cost": result.cost.cost, "list_price": result.cost.list_price}
        print_json({**about, **explanation.model_dump(mode="json"), **spent})
    else:
        say_wrapped(explanation.summary, 0, hanging=0)
        say(f"\n{waterfall_text(explanation, result.start)}")
        say_list("Assumed:", explanation.assumptions)
        say_list("Questions for the vendor:", explanation.questions)
        say_spent(result.cost.requests, result.cost.cost, result.cost.list_price)
    return report_gaps(result.gaps)


def _show_plan(result: ExplainResult, about: dict[str, object], as_json: bool) -> Exit:
    rerun = result.rerun
    facets = [facet.name for facet in rerun.facets]
    if not as_json:
        say(f"To rerun: {listed(['the pinned protocol', *facets])}.")
        say_list("Assumed:", rerun.assumptions)
        say_list("Questions for the vendor:", rerun.questions)
        say()
    remarks = {"facets": facets, "assumptions": rerun.assumptions, "questions": rerun.questions}
    return show_dry_run(result.cost, {**about, **remarks}, as_json)
