"""The `map` command."""

from pathlib import Path

import click

from driftwatch.base.errors import InputError
from driftwatch.base.text import listed, one_line
from driftwatch.cli.output import FILE, force_option, json_option, print_json, say, say_table
from driftwatch.compare.outcome_map import OutcomeMap
from driftwatch.reports.compare import map_page
from driftwatch.reports.output_files import require_suffix
from driftwatch.spec.workspace import Workspace
from driftwatch.workflows.map_runs import map_runs

_DEFAULT_FILE = Path("map.html")


@click.command("map")
@click.argument("runs", nargs=-1, metavar="[RUN]...")
@click.option("--clause", metavar="CLAUSE", help="Draw this clause's pin and weekly checks, in place of runs.")
@click.option("--protocol", metavar="ID", help="With --clause: which suite. The first private one by default.")
@click.option("-o", "--output", type=FILE, help="The HTML file to write: map.html by default, and none with --json.")
@force_option
@json_option
def map_command(
    runs: tuple[str, ...], clause: str | None, protocol: str | None, output: Path | None, force: bool, as_json: bool
) -> None:
    """Draw which runs solve which items, as one HTML file that works offline.

    A run is its id, the start of it, or "last". All must be on the same items.

    \b
    Examples:
      driftwatch map 3fa9 c41d 77b0 -o models.html
      driftwatch map --clause acme-humaneval
    """
    if bool(runs) == bool(clause):
        raise InputError("a map takes either runs or --clause", fix="As in `driftwatch map 3fa9 c41d`.")
    if protocol and not clause:
        raise InputError("picks a suite of a clause", where="--protocol", fix="Use it with --clause, or leave it out.")
    output = output or (None if as_json else _DEFAULT_FILE)
    if output:
        require_suffix(output, ".html", ".htm")
    result = map_runs(Workspace.open(), runs, clause, protocol, output, force)
    print_json(result.model_dump(mode="json")) if as_json else _say(result)


def _say(result: OutcomeMap) -> None:
    say("\n".join([" ".join(map_page.verdict(result)), *result.notes, ""]))
    say_table(["zone", "items", "meaning"], ([z.title, f"{z.items:,}", z.meaning] for z in map_page.zone_rows(result)))
    say()
    shares = ([f"{share:.1f}" for share in (run.average, run.at_least_once, run.every_time)] for run in result.runs)
    rows = ([run.name, *cells, f"{run.alone:,}"] for run, cells in zip(result.runs, shares, strict=True))
    say_table(["run", "average", "at least once", "every time", "solves alone"], rows)
    if result.separating:
        say(f"\nSeparating, most trainable first: {listed((one_line(item, 60) for item in result.separating), 10)}")
    say(f"\nWrote {result.files[0]}")
