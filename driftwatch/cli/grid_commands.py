"""The options and output that `explain`, `sensitivity` and `study` share."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import click

from driftwatch.base.errors import Exit, InputError
from driftwatch.base.text import cost_text, count
from driftwatch.cli.output import force_option, print_json, say, say_table, warn
from driftwatch.cli.run_options import F, max_cost_option
from driftwatch.cli.summary import say_wrapped
from driftwatch.reports.blocks import BulletsBlock, ParagraphBlock, TableBlock
from driftwatch.reports.output_files import OutputFile
from driftwatch.reports.studies.answer_sheet import AnswerSheet
from driftwatch.studies.run_grid import GridCost, SpendingOptions
from driftwatch.studies.sensitivity.run_sensitivity import SensitivityResult
from driftwatch.studies.study.analysis import StudyResult


def grid_options(suffix: str, drawn: str) -> Callable[[F], F]:
    def check_file(context: click.Context, option: click.Parameter, path: Path | None) -> Path | None:
        if path and path.suffix.lower() != suffix:
            raise InputError(f"only {suffix} can be written", where=path, fix=f"Name it {path.stem}{suffix}.")
        return path

    file = click.Path(dir_okay=False, path_type=Path)
    options = (
        force_option,
        click.option("--dry-run", is_flag=True, help="Print what would be run and its cost, and call no model."),
        max_cost_option("The cap on all the runs together."),
        click.option("-o", "--output", type=file, metavar=f"FILE{suffix}", callback=check_file, help=f"Write {drawn}."),
    )

    def decorate(command: F) -> F:
        for option in options:
            command = option(command)
        return command

    return decorate


def spending_options(max_cost: float | None, dry_run: bool) -> SpendingOptions:
    return SpendingOptions(max_cost, dry_run, announce=lambda cost: warn(f"This takes {cost}."))


def show_dry_run(cost: GridCost, fields: Mapping[str, object], as_json: bool) -> Exit:
    if as_json:
        print_json({"dry_run": True, **fields, **cost.model_dump()})
    else:
        say(f"This would take {cost}. No model was called.")
    return Exit.OK


def say_list(title: str, lines: Sequence[str]) -> None:
    if lines:
        say(f"\n{title}")
    for line in lines:
        say_wrapped(f"- {line}", 2, hanging=2)


def show_result(
    result: SensitivityResult | StudyResult, sheet: AnswerSheet, output: OutputFile | None, as_json: bool
) -> Exit:
    if as_json:
        print_json(result.model_dump(mode="json"))
    else:
        _say_sheet(sheet)
        if result.requests:
            say_spent(result.requests, result.cost, result.list_price)
    if output:
        output.write(sheet.as_html())
    return report_gaps(result.gaps)


def _say_sheet(sheet: AnswerSheet) -> None:
    """Print the page without its pictures and its appendix."""
    say(f"{sheet.title}\n{sheet.byline}\n")
    for line in sheet.answers.values():
        say_wrapped(line, 0, hanging=0)
    for section in sheet.sections:
        blocks = [block for block in section.blocks if isinstance(block, TableBlock | BulletsBlock | ParagraphBlock)]
        if blocks:
            say(f"\n{section.title}" + (f" ({section.note})" if section.note else ""))
        for block in blocks:
            if isinstance(block, TableBlock):
                say_table([name for name, _ in block.columns], ([cell.text for cell in row] for row in block.rows))
            else:
                for line in block.items if isinstance(block, BulletsBlock) else [block.text]:
                    say_wrapped(line, 2, hanging=2)


def say_spent(requests: int, cost: float | None, list_price: bool) -> None:
    say(f"\n{count(requests, 'request')}" + (f", at a cost of {cost_text(cost, list_price)}." if cost else "."))


def report_gaps(gaps: Sequence[str]) -> Exit:
    for gap in gaps:
        warn(f"error: {gap}")
    return Exit.UNAVAILABLE if gaps else Exit.OK
