from dataclasses import asdict
from typing import Any

import click

from driftwatch.base.clock import utc_now
from driftwatch.base.errors import Exit, InputError
from driftwatch.cli.forecast_text import say_outlooks, show_pin_forecast, warn_of
from driftwatch.cli.output import json_option
from driftwatch.cli.progress import stderr_progress
from driftwatch.cli.review_text import say_pin_reviews
from driftwatch.cli.summary import show_summary
from driftwatch.spec.workspace import Workspace
from driftwatch.workflows.forecast import forecast
from driftwatch.workflows.pin import pin
from driftwatch.workflows.pin_plan import PinOptions
from driftwatch.workflows.pin_review import PinReview


@click.command("pin")
@click.argument("clauses", nargs=-1, metavar="[CLAUSE]...")
@click.option(
    "--reason",
    metavar="TEXT",
    help="Pin again, and say why. The old baseline stays on record. Corrected answers only regrade the stored replies.",
)
@click.option("--only", multiple=True, metavar="PROTOCOL", help="Just this protocol, or 'headline' for the claim.")
@click.option("--upgrade", is_flag=True, help="Write baselines to the lock as a fixed scorer grades them.")
@click.option("--allow-missing", is_flag=True, help="Accept a baseline in which some items never got a result.")
@click.option("--dry-run", is_flag=True, help="Print what each size of sample would cost and detect; send nothing.")
@click.option(
    "--drop",
    type=click.FloatRange(0, 100, min_open=True),
    metavar="POINTS",
    help="Say what it takes to detect a drop of this size. By default, the margin.",
)
@json_option
def pin_command(clauses: tuple[str, ...], dry_run: bool, drop: float | None, as_json: bool, **choices: Any) -> Exit:
    """Write each clause's claim, protocols and baseline scores to driftwatch.lock, and say what it can detect.

    \b
    Examples:
      driftwatch pin --dry-run --drop 1.5
      driftwatch pin acme-humaneval --only support-tickets --reason "Corrected three answers"
    """
    options = PinOptions(**choices)
    if options.reason is not None and not options.reason.strip():
        raise InputError("is empty", where="--reason", fix="Say why the baseline moves.")
    workspace = Workspace.open()
    if dry_run:
        return show_pin_forecast(workspace, clauses, options, drop, as_json)
    reviews: list[PinReview] = []
    summary = pin(workspace, clauses, options, progress=stderr_progress(), show=reviews.append)
    present = {file.id for file in workspace.clause_files()}
    sound = [clause.id for clause in summary.clauses if not clause.problems and clause.id in present]
    forecasts = forecast(workspace, sound, utc_now(), drop, may_be_edited=lambda part: True)[0] if sound else []
    if not as_json:
        say_pin_reviews(reviews)
    code = show_summary(summary, as_json, {"forecasts": list(map(asdict, forecasts)), "claims": reviews})
    if not as_json:
        say_outlooks(forecasts)
    warn_of(forecasts)
    return code
