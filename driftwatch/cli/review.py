"""The `review export`, `review import` and `review agreement` commands."""

from dataclasses import asdict
from pathlib import Path

import click

from driftwatch.base.text import count
from driftwatch.cli.output import force_option, json_option, print_json, say, say_table, warn
from driftwatch.cli.progress import stderr_progress
from driftwatch.spec.workspace import Workspace
from driftwatch.workflows.review.agreement import Agreement, agreement_of
from driftwatch.workflows.review.blind_sample import export_sample
from driftwatch.workflows.review.label_import import import_labels

_DISAGREEMENTS_SHOWN = 10


@click.group("review")
def review_command() -> None:
    """Have people label a blinded sample of a run, and see how far its judge agrees with them.

    \b
    Example:
      driftwatch review export last -o sample.xlsx
      driftwatch review import sample.xlsx --by "Support lead"
    """


@review_command.command("export")
@click.argument("run_id", metavar="RUN")
@click.option("--output", "-o", required=True, type=click.Path(path_type=Path), help="An .xlsx or .csv file.")
@click.option("--size", type=click.IntRange(1, 100_000), default=50, help="The most replies to list (default 50).")
@click.option("--unknown", is_flag=True, help="Only the replies that were left without a grade.")
@force_option
@json_option
def export_command(run_id: str, output: Path, size: int, unknown: bool, force: bool, as_json: bool) -> None:
    """Write replies that have no label yet, shuffled, without the model's name or the grades.

    \b
    Example:
      driftwatch review export last -o sample.xlsx --size 100
    """
    workspace = Workspace.open()
    run, rows = export_sample(workspace, run_id, output, size, stderr_progress(), only_unknown=unknown, force=force)
    if as_json:
        print_json({"run": run.id, "file": str(output) if rows else None, "replies": rows})
    elif rows:
        say(f"Wrote {rows:,} of the replies of run {run.id} to {output}.")
        say(f"Once its column 'label' holds pass, fail or unsure: driftwatch review import {output} --by NAME")
    else:
        say(f"Run {run.id} has no {'ungraded ' * unknown}reply left to label. Nothing was written.")


@review_command.command("import")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--by", metavar="NAME", help="Who labelled the rows that name no reviewer.")
@click.option("--run", "run_id", metavar="RUN", help="The run to label: a regrade, or any run for a file of ids.")
@json_option
def import_command(file: Path, by: str | None, run_id: str | None, as_json: bool) -> None:
    """Record a file's labels. Each label then counts in place of the scorer's grade, which is kept.

    FILE comes from `review export`, or has the columns id and label.

    \b
    Example:
      driftwatch review import sample.xlsx --by "Support lead"
    """
    workspace = Workspace.open()
    result = import_labels(workspace, file, by, run_id)
    agreement = agreement_of(workspace, result.run)
    for reason, number in result.skipped.items():
        warn(f"warning: {count(number, 'label')} left out, since for each {reason}")
    if as_json:
        print_json(asdict(agreement) | asdict(result))
        return
    others = {"on record already": result.repeated, "in place of another": result.replaced, "left blank": result.blank}
    extras = "".join(f"; {number:,} {what}" for what, number in others.items() if number)
    say(f"Recorded {count(result.recorded, 'label')}{extras}.\n")
    _say_agreement(agreement)


@review_command.command("agreement")
@click.argument("run_id", metavar="RUN")
@json_option
def agreement_command(run_id: str, as_json: bool) -> None:
    """Compare a run's grades with the labels on record: the confusion table and Cohen's kappa.

    \b
    Example:
      driftwatch review agreement last
    """
    agreement = agreement_of(Workspace.open(), run_id)
    print_json(asdict(agreement)) if as_json else _say_agreement(agreement)


def _say_agreement(agreement: Agreement) -> None:
    if not agreement.labelled:
        say(f"Run {agreement.run} has no labels. Start with `driftwatch review export {agreement.run} -o sample.xlsx`.")
        return
    say(f"Run {agreement.run}: {count(agreement.labelled, 'label')} by {', '.join(agreement.reviewers)}\n")
    rows = ((f"judge: {side}", *row.values()) for side, row in agreement.confusion.items())
    say_table(("", "people: passed", "failed", "unsure"), rows)
    if agreement.compared:
        say(f"\nagreement     {agreement.agreement:.1f}% of {agreement.compared:,}")
        say(f"kappa         {_kappa(agreement)}")
    if agreement.false_passes is not None:
        say(f"false passes  {agreement.false_passes:.1f}% of the replies that people failed")
    if agreement.false_fails is not None:
        say(f"false fails   {agreement.false_fails:.1f}% of the replies that people passed")
    if differing := agreement.disagreements:
        say()
        rows = ((each.id, each.judge, each.people, each.note, each.detail) for each in differing[:_DISAGREEMENTS_SHOWN])
        say_table(("item", "judge", "people", "their note", "the judge's reason"), rows)
        if len(differing) > _DISAGREEMENTS_SHOWN:
            say(f"... and {len(differing) - _DISAGREEMENTS_SHOWN:,} more, with --json")


def _kappa(agreement: Agreement) -> str:
    if agreement.kappa is None or agreement.kappa_interval is None:
        return "none: both sides gave only one label"
    return "{:.2f}  (95%: {:.2f} to {:.2f})".format(agreement.kappa, *agreement.kappa_interval)
