"""`explain`, `sensitivity` and `study`: the commands that run a grid of protocols and endpoints under one cap."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from driftwatch.base.errors import Exit, InputError
from driftwatch.base.text import cost_text, count, listed
from driftwatch.cli.output import FILE, force_option, json_option, print_errors, print_json, say, say_table, warn
from driftwatch.cli.progress import stderr_progress
from driftwatch.cli.protocols import plan_named
from driftwatch.cli.run_options import F, FiniteRange, chosen_endpoint, endpoint_option, max_cost_option
from driftwatch.cli.summary import say_sections, say_wrapped
from driftwatch.reports.output_files import OutputFile, checked_output, require_suffix
from driftwatch.reports.studies.answer_sheet import AnswerSheet
from driftwatch.reports.studies.sensitivity_page import sensitivity_sheet
from driftwatch.reports.studies.study_page import study_sheet
from driftwatch.reports.waterfall import waterfall_svg, waterfall_text
from driftwatch.spec.workspace import Workspace
from driftwatch.studies.explain.explain_move import ExplainResult, explain
from driftwatch.studies.run_grid import GridCost, SpendingOptions
from driftwatch.studies.sensitivity.run_sensitivity import SensitivityOptions, SensitivityPlan, SensitivityResult
from driftwatch.studies.study.analysis import StudyResult
from driftwatch.studies.study.run_study import StudyPlan, analyse_counts

_DEFAULTS = SensitivityOptions()
_NUMBER = click.IntRange(1, 1000)


def _grid_options(suffix: str, drawn: str) -> Callable[[F], F]:
    def check_file(context: click.Context, option: click.Parameter, path: Path | None) -> Path | None:
        if path:
            require_suffix(path, suffix)
        return path

    options = (
        force_option,
        click.option("--dry-run", is_flag=True, help="Print what would be run and its cost, and call no model."),
        max_cost_option("The cap on all the runs together."),
        click.option("-o", "--output", type=FILE, metavar=f"FILE{suffix}", callback=check_file, help=f"Write {drawn}."),
    )

    def decorate(command: F) -> F:
        for option in options:
            command = option(command)
        return command

    return decorate


@click.command("explain")
@click.argument("clause")
@click.option(
    "--vendor-protocol", metavar="ID", help="The vendor's new protocol. By default it is built from the card."
)
@click.option("--trials", type=_NUMBER, help="Passes over the items in each run (default: as at the pin).")
@_grid_options(".svg", "the waterfall")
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
    workspace = Workspace.open()
    picture = checked_output(output, workspace.root, force=force) if output else None
    vendor = plan_named(workspace.root, vendor_protocol) if vendor_protocol else None
    spending = _spending_options(max_cost, dry_run)
    result = explain(workspace, clause, vendor=vendor, trials=trials, spending=spending, progress=stderr_progress())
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
        _say_list("Assumed:", explanation.assumptions)
        _say_list("Questions for the vendor:", explanation.questions)
        _say_spent(result.cost.requests, result.cost.cost, result.cost.list_price)
    return print_errors(result.gaps, Exit.UNAVAILABLE)


def _show_plan(result: ExplainResult, about: dict[str, object], as_json: bool) -> Exit:
    rerun = result.rerun
    facets = [facet.name for facet in rerun.facets]
    if not as_json:
        say(f"To rerun: {listed(['the pinned protocol', *facets])}.")
        _say_list("Assumed:", rerun.assumptions)
        _say_list("Questions for the vendor:", rerun.questions)
        say()
    remarks = {"facets": facets, "assumptions": rerun.assumptions, "questions": rerun.questions}
    return _show_dry_run(result.cost, {**about, **remarks}, as_json)


@click.command("sensitivity", context_settings={"show_default": True})
@click.argument("protocol")
@endpoint_option
@click.option("--variant", "own", multiple=True, metavar="ID", help="A protocol of yours to try too. Can be repeated.")
@click.option("--trials", type=_NUMBER, default=_DEFAULTS.trials, help="Passes over the items for each variant.")
@click.option("--attempts", type=_NUMBER, default=_DEFAULTS.attempts, help="The largest k of pass@k and pass^k.")
@click.option("--margin", type=FiniteRange(0, 100), default=_DEFAULTS.margin, help="A larger move is brittle.")
@click.option("--seed", type=int, default=_DEFAULTS.seed, help="Chooses the variants.")
@_grid_options(".html", "a page with charts")
@json_option
def sensitivity_command(
    protocol: str,
    endpoint: str | None,
    own: tuple[str, ...],
    output: Path | None,
    max_cost: float | None,
    dry_run: bool,
    force: bool,
    as_json: bool,
    **settings: Any,
) -> Exit:
    """Rerun a protocol under changes that keep its meaning, and call its score robust, brittle or undecided.

    It also gives pass@k and pass^k against k, and says whether more attempts or other prompts still reach new items.

    \b
    Examples:
      driftwatch sensitivity gsm8k-8-shot --endpoint acme --dry-run
      driftwatch sensitivity support-tickets --variant tickets-terse -o sensitivity.html
    """
    workspace, spending = Workspace.open(), _spending_options(max_cost, dry_run)
    page = checked_output(output, workspace.root, force=force) if output else None
    plan, *variants = (plan_named(workspace.root, name) for name in (protocol, *dict.fromkeys(own)))
    options = SensitivityOptions(**settings)
    planned_run = SensitivityPlan(workspace, plan, chosen_endpoint(workspace, endpoint), variants, options)
    if dry_run:
        planned = [{"kind": variant.kind, "change": variant.change} for variant in planned_run.variants]
        if planned and not as_json:
            say_table(("kind", "change"), (list(variant.values()) for variant in planned), widest=80)
        about = {"protocol": plan.protocol.id, "endpoint": planned_run.endpoint, "variants": planned}
        return _show_dry_run(planned_run.grid.forecast, about, as_json)
    result = planned_run.run(spending, stderr_progress())
    return _show_result(result, sensitivity_sheet(result), page, as_json)


@click.command("study")
@click.argument("file", type=FILE)
@_grid_options(".html", "a page with charts and every cell")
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
    spending = _spending_options(max_cost, dry_run)
    page = checked_output(output, Path.cwd(), force=force) if output else None
    if file.suffix.lower() in (".yaml", ".yml"):
        planned = StudyPlan(Workspace.open(), file)
        if dry_run:
            if not as_json:
                say(f"Study {planned.study.id}: {count(len(planned.cells), 'cell')}, plan {planned.digest[:12]}.")
            return _show_dry_run(planned.grid.forecast, {"id": planned.study.id, "digest": planned.digest}, as_json)
        result = planned.run(spending, stderr_progress())
    elif dry_run:
        raise InputError("is a table of counts, for which nothing is run", where=file, fix="Leave out --dry-run.")
    else:
        result = analyse_counts(file)
    return _show_result(result, study_sheet(result), page, as_json)


def _spending_options(max_cost: float | None, dry_run: bool) -> SpendingOptions:
    return SpendingOptions(max_cost, dry_run, announce=lambda cost: warn(f"This takes {cost}."))


def _show_dry_run(cost: GridCost, fields: Mapping[str, object], as_json: bool) -> Exit:
    if as_json:
        print_json({"dry_run": True, **fields, **cost.model_dump()})
    else:
        say(f"This would take {cost}. No model was called.")
    return Exit.OK


def _say_list(title: str, lines: Sequence[str]) -> None:
    if lines:
        say(f"\n{title}")
    _say_indented(f"- {line}" for line in lines)


def _say_indented(lines: Iterable[str]) -> None:
    for line in lines:
        say_wrapped(line, 2, hanging=2)


def _show_result(
    result: SensitivityResult | StudyResult, sheet: AnswerSheet, output: OutputFile | None, as_json: bool
) -> Exit:
    if as_json:
        print_json(result.model_dump(mode="json"))
    else:
        _say_sheet(sheet)
        if result.requests:
            _say_spent(result.requests, result.cost, result.list_price)
    if output:
        output.write(sheet.as_html())
    return print_errors(result.gaps, Exit.UNAVAILABLE)


def _say_sheet(sheet: AnswerSheet) -> None:
    """Print the page without its pictures and its appendix."""
    say(f"{sheet.title}\n{sheet.byline}\n")
    for line in sheet.answers.values():
        say_wrapped(line, 0, hanging=0)
    say_sections(sheet.sections, _say_indented, with_notes=True)


def _say_spent(requests: int, cost: float | None, list_price: bool) -> None:
    say(f"\n{count(requests, 'request')}" + (f", at a cost of {cost_text(cost, list_price)}." if cost else "."))
