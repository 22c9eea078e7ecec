from pathlib import Path

import click

from driftwatch.base.errors import Exit, InputError
from driftwatch.base.text import count
from driftwatch.cli.grid_commands import grid_options, show_dry_run, show_result, spending_options
from driftwatch.cli.output import json_option, say
from driftwatch.cli.progress import stderr_progress
from driftwatch.reports.output_files import checked_output
from driftwatch.reports.studies.study_page import study_sheet
from driftwatch.spec.workspace import Workspace
from driftwatch.studies.study.run_study import StudyPlan, analyse_counts


@click.command("study")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@grid_options(".html", "a page with charts and every cell")
@json_option
def study_command(
    file: Path, output: Path | None, max_cost: float | None, dry_run: bool, force: bool, as_json: bool
) -> Exit:
    """Run endpoints by scaffolds by protocols by formats, and compare the cells.

    FILE is a plan in YAML, which is fixed before the first request. A table (CSV, JSONL, XLSX) with the columns
    endpoint, scaffold, protocol, passed and total is analysed as it is, and needs no workspace.

    \b
    Examples:
      driftwatch study studies/scaffolds.yaml --dry-run
      driftwatch study cells.csv -o study.html
    """
    spending = spending_options(max_cost, dry_run)
    page = checked_output(output, Path.cwd(), force=force) if output else None
    if file.suffix.lower() in (".yaml", ".yml"):
        planned = StudyPlan(Workspace.open(Path.cwd()), file)
        if dry_run:
            if not as_json:
                say(f"Study {planned.study.id}: {count(len(planned.cells), 'cell')}, plan {planned.digest[:12]}.")
            return show_dry_run(planned.grid.forecast, {"id": planned.study.id, "digest": planned.digest}, as_json)
        result = planned.run(spending, stderr_progress())
    elif dry_run:
        raise InputError("is a table of counts, for which nothing is run", where=file, fix="Leave out --dry-run.")
    else:
        result = analyse_counts(file)
    return show_result(result, study_sheet(result), page, as_json)
