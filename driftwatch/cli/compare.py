"""The `compare` command."""

import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path

import click

from driftwatch.base.clock import utc_now
from driftwatch.base.errors import Exit, InputError
from driftwatch.base.text import listed, one_line
from driftwatch.cli import run_text
from driftwatch.cli.output import FILE, force_option, json_option, print_json, say, warn
from driftwatch.cli.progress import stderr_progress
from driftwatch.cli.protocols import plan_named
from driftwatch.cli.run_options import MAX_TRIALS, FiniteRange, max_cost_option
from driftwatch.cli.summary import say_sections
from driftwatch.compare.result_types import RunComparison
from driftwatch.reports.compare import comparison_blocks, memo_blocks
from driftwatch.reports.compare.comparison_page import renderer_for
from driftwatch.reports.output_files import checked_output
from driftwatch.spec.assumptions import load_assumptions
from driftwatch.spec.workspace import Workspace
from driftwatch.workflows.compare import CompareOptions, compare_runs, take_runs

_MAX_RATED, _MAX_NAMED = 12, 20


@click.command("compare")
@click.argument("sides", nargs=-1, required=True, metavar="A B [MORE]...")
@click.option("--protocol", metavar="PROTOCOL", help="Take A and B as endpoints, and run this on both first.")
@click.option(
    "--trials", type=click.IntRange(1, MAX_TRIALS), help="With --protocol: passes over the items (default 1)."
)
@click.option(
    "--margin",
    type=FiniteRange(0, 100),
    default=2.0,
    metavar="POINTS",
    help="The change that would matter, for equivalence and non-inferiority (default 2).",
)
@click.option("--judge", metavar="ENDPOINT", help="A judge for each pair of replies, blinded and in both orders.")
@click.option("--memo", "assumptions", type=FILE, help="Add the decision memo, from this YAML file of assumptions.")
@max_cost_option("The cap on each run, including the judge's.")
@click.option("-o", "--output", "outputs", type=FILE, multiple=True, help="Write .html or .md. Can be repeated.")
@force_option
@json_option
def compare_command(
    sides: tuple[str, ...],
    protocol: str | None,
    trials: int | None,
    margin: float,
    judge: str | None,
    assumptions: Path | None,
    max_cost: float | None,
    outputs: tuple[Path, ...],
    force: bool,
    as_json: bool,
) -> Exit:
    """Compare two runs on the same items: A is the current one, and B the candidate.

    A run is its id, the start of it, or "last". With --judge, further runs join the ratings.

    \b
    Examples:
      driftwatch compare 3fa9 last -o comparison.html
      driftwatch compare acme rival --protocol support-tickets --trials 3
      driftwatch compare 3fa9 c41d --judge grader --memo assumptions.yaml -o memo.html -o memo.md
    """
    _check_arguments(sides, protocol, trials, judge)
    renderers = {path: renderer_for(path) for path in outputs}
    workspace, progress = Workspace.open(), stderr_progress()
    files = {path: checked_output(path, workspace.root, force=force) for path in outputs}
    options = CompareOptions(margin, judge, load_assumptions(assumptions) if assumptions else None, max_cost)
    plan = plan_named(workspace.root, protocol) if protocol else None
    taken = take_runs(workspace, plan, sides, trials or 1, options, progress) if plan else []
    gaps = [f"{run.endpoint}: {run_text.missing_items(run)}" for run in taken if not run.complete]
    for gap in gaps:
        warn(gap)
    compared = compare_runs(workspace, [run.id for run in taken] or sides, options, progress)
    for path, render in renderers.items():
        files[path].write(render(compared, utc_now()))
    compared = compared.model_copy(update={"files": tuple(map(str, renderers))})
    print_json(compared.model_dump(mode="json")) if as_json else _say(compared)
    if failure := compared.pairwise and compared.pairwise.failure:
        warn(failure)
    return Exit.UNAVAILABLE if gaps or failure else Exit.OK


def _check_arguments(sides: Sequence[str], protocol: str | None, trials: int | None, judge: str | None) -> None:
    if not 2 <= len(sides) <= (_MAX_RATED if judge else 2):
        fix = f"`driftwatch map` draws any number, and --judge rates up to {_MAX_RATED}." if sides[1:] else "Add B."
        raise InputError(f"a comparison takes two runs or endpoints, not {len(sides)}", fix=fix)
    if trials and not protocol:
        raise InputError("has no use with stored runs", where="--trials", fix="Add --protocol, or leave it out.")


def _say(compared: RunComparison) -> None:
    say(comparison_blocks.verdict(compared))
    _say_points([comparison_blocks.figures(compared), comparison_blocks.byline(compared), *compared.notes])
    say_sections(comparison_blocks.sections(compared), _say_points)
    for title, changes in comparison_blocks.item_lists(compared).items():
        say(f"\n{title}: {listed((one_line(change.id, 60) for change in changes), _MAX_NAMED)}")
    if compared.memo:
        say_sections(memo_blocks.sections(compared.memo, comparison_blocks.heads(compared)), _say_points)
        say(f"\n{compared.memo.headline}.")
        _say_points(filter(None, [*compared.memo.reasons, memo_blocks.saving(compared.memo)]))
    if compared.files:
        say(f"\nWrote {listed(compared.files)}")
    elif compared.fixed or compared.regressed:
        say("\nBoth replies to each item are in the output of --json, and on the page of -o FILE.html.")


def _say_points(points: Iterable[str]) -> None:
    for point in points:
        say(textwrap.fill(point, 118, initial_indent="- ", subsequent_indent="  ", break_on_hyphens=False))
