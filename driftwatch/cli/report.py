from datetime import date
from pathlib import Path

import click

from driftwatch.base.clock import utc_now
from driftwatch.base.errors import Exit, InputError
from driftwatch.cli.output import FILE, force_option, json_option, print_json, say, warn_each
from driftwatch.cli.summary import print_problems
from driftwatch.reports.clause.clause_record import ReportPeriod
from driftwatch.reports.write_report import write_report
from driftwatch.spec.fields import read_date
from driftwatch.spec.workspace import Workspace


@click.command("report")
@click.argument("clauses", nargs=-1, metavar="[CLAUSE]...")
@click.option(
    "-o",
    "--output",
    type=FILE,
    default="report.html",
    show_default=True,
    help="The file to write: .html, .pdf, .md, .xlsx, .json, or .ics for the deadlines.",
)
@click.option("--from", "first", type=read_date, metavar="DATE", help="The first day of the charts and the history.")
@click.option("--to", "last", type=read_date, metavar="DATE", help="Show the clauses as they stood on this day.")
@click.option("--for-vendor", is_flag=True, help="One vendor's copy: no private item, deadline or next action.")
@click.option("--vendor", metavar="NAME", help="Only the clauses with this vendor.")
@force_option
@json_option
def report_command(
    clauses: tuple[str, ...],
    output: Path,
    first: date | None,
    last: date | None,
    for_vendor: bool,
    vendor: str | None,
    force: bool,
    as_json: bool,
) -> Exit:
    """Write the review: for each clause, whether it is met, what changed and what to do by when; then the evidence.

    \b
    Examples:
      driftwatch report acme-humaneval -o acme.pdf
      driftwatch report --from 2026-10-01 --to 2026-12-31 -o quarter.xlsx
      driftwatch report --for-vendor --vendor "Acme AI" -o for-acme.pdf
    """
    now, warnings = utc_now(), list[str]()
    if first and first > min(last or date.max, now.date()):
        end = "--to" if last and last < first else "today"
        raise InputError(f"{first} is after {end}", where="--from", fix="Give an earlier day.")
    report = write_report(
        Workspace.open(),
        clauses,
        output,
        now,
        period=ReportPeriod(first=first, last=last),
        audience="vendor" if for_vendor else "buyer",
        vendor=vendor,
        force=force,
        warn=warnings.append,
    )
    warn_each(warnings)
    if as_json:
        print_json({"file": str(output), "clauses": [page.result.id for page in report.clauses], "warnings": warnings})
    else:
        say(f"Wrote {output}")
    own = (problem for page in report.clauses for problem in page.result.problems)
    return print_problems([*own, *report.problems, *report.left_out])
