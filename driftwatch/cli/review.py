"""`review export`, `import` and `agreement`."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from driftwatch.base.errors import DriftwatchError, Exit, InputError
from driftwatch.base.text import count
from driftwatch.cli.output import force_option, json_option, print_json, say, say_table, warn
from driftwatch.measure.job import start_job
from driftwatch.reports.output_files import claim
from driftwatch.reproduce.plan import Plan, prepare
from driftwatch.spec.workspace import Workspace
from driftwatch.store.jobs import JobKind
from driftwatch.store.runs import Run, find_run
from driftwatch.store.store import Store
from driftwatch.workflows.review import blind_sample, label_sheet
from driftwatch.workflows.review.agreement import agreement
from driftwatch.workflows.review.label_file import read_labels
from driftwatch.workflows.review.label_import import adjudicate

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
def export_command(run_id: str, output: Path, size: int, unknown: bool, force: bool, as_json: bool) -> Exit:
    """Write replies that have no label yet, shuffled, without the model's name or the grades.

    \b
    Example:
      driftwatch review export last -o sample.xlsx --size 100
    """
    if output.suffix.lower() not in label_sheet.SUFFIXES:
        raise InputError("is no spreadsheet", where=output, fix="End its name in .xlsx or .csv.")
    file = claim(output, kind="record", force=force)
    workspace = Workspace.open(Path.cwd())
    with Store.open(workspace) as store, store.read() as session:
        reviewed = blind_sample.RunUnderReview(session, run := find_run(session, run_id))
        entries = blind_sample.draw(session, reviewed, _own_plan(workspace, run), size, only_unknown=unknown)
    if entries:
        file.write(label_sheet.as_file(entries, blind_sample.guidance(reviewed.manifest), output.suffix.lower()))
    if as_json:
        print_json({"run": run.id, "file": str(output) if entries else None, "replies": len(entries)})
    elif entries:
        say(f"Wrote {len(entries):,} of the replies of run {run.id} to {output}.")
        say(f"Once its column 'label' holds pass, fail or unsure: driftwatch review import {output} --by NAME")
    else:
        say(f"Run {run.id} has no {'ungraded ' * unknown}reply left to label. Nothing was written.")
    return Exit.OK


def _own_plan(workspace: Workspace, run: Run) -> Plan | None:
    if run.settings.get("imported"):
        return None
    try:
        if (plan := prepare(workspace.root, run.protocol)).digest == run.digest:
            return plan
    except DriftwatchError:
        pass
    warn(f"warning: {run.protocol} is not as it was in this run, so each task is shown without its prompt and context")
    return None


@review_command.command("import")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--by", metavar="NAME", help="Who labelled the rows that name no reviewer.")
@click.option(
    "--run", "run_id", metavar="RUN", help="Another grading of the same replies, or the run of a file of ids."
)
@json_option
def import_command(file: Path, by: str | None, run_id: str | None, as_json: bool) -> Exit:
    """Record a file's labels. Each then stands in place of the grade, which stays on record.

    FILE comes from `review export`, or has the columns id and label.

    \b
    Example:
      driftwatch review import sample.xlsx --by "Support lead"
    """
    workspace = Workspace.open(Path.cwd())
    labels, blank = read_labels(file, by)
    with start_job(workspace, JobKind.REVIEW) as job:
        recorded = adjudicate(job, labels, run_id)
        with job.store.read() as session:
            view = agreement(blind_sample.RunUnderReview(session, find_run(session, recorded.run)))
    for reason, number in recorded.skipped.items():
        warn(f"warning: {count(number, 'label')} left out, since for each {reason}")
    if as_json:
        print_json(view | asdict(recorded) | {"blank": blank})
        return Exit.OK
    others = {"on record already": recorded.repeated, "in place of another": recorded.replaced, "left blank": blank}
    told = "".join(f"; {number:,} {what}" for what, number in others.items() if number)
    say(f"Recorded {count(recorded.recorded, 'label')}{told}.\n")
    _say_agreement(view)
    return Exit.OK


@review_command.command("agreement")
@click.argument("run_id", metavar="RUN")
@json_option
def agreement_command(run_id: str, as_json: bool) -> Exit:
    """Compare a run's grades with the labels on record: the confusion table and Cohen's kappa.

    \b
    Example:
      driftwatch review agreement last
    """
    with Store.open(Workspace.open(Path.cwd())) as store, store.read() as session:
        view = agreement(blind_sample.RunUnderReview(session, find_run(session, run_id)))
    print_json(view) if as_json else _say_agreement(view)
    return Exit.OK


def _say_agreement(view: dict[str, Any]) -> None:
    if not view["labelled"]:
        say(f"Run {view['run']} has no labels. Start with `driftwatch review export {view['run']} -o sample.xlsx`.")
        return
    say(f"Run {view['run']}: {count(view['labelled'], 'label')} by {', '.join(view['reviewers'])}\n")
    rows = ((f"judge: {side}", *row.values()) for side, row in view["confusion"].items())
    say_table(("", "people: passed", "failed", "unsure"), rows)
    if view["compared"]:
        say(f"\nagreement     {view['agreement']:.1f}% of {view['compared']:,}")
        say(f"kappa         {_kappa(view)}")
    for name, key, side in (("false passes", "false_passes", "failed"), ("false fails", "false_fails", "passed")):
        if view[key] is not None:
            say(f"{name:<13} {view[key]:.1f}% of the replies that people {side}")
    if differing := view["disagreements"]:
        say()
        keys = ("id", "judge", "people", "note", "detail")
        rows = (tuple(one[key] for key in keys) for one in differing[:_DISAGREEMENTS_SHOWN])
        say_table(("item", "judge", "people", "their note", "the judge's reason"), rows)
        if len(differing) > _DISAGREEMENTS_SHOWN:
            say(f"... and {len(differing) - _DISAGREEMENTS_SHOWN:,} more, with --json")


def _kappa(view: dict[str, Any]) -> str:
    if view["kappa"] is None:
        return "none: both sides gave only one label"
    return "{:.2f}  (95%: {:.2f} to {:.2f})".format(view["kappa"], *view["kappa_interval"])
