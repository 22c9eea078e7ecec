import sys
from collections.abc import Sequence
from pathlib import Path

import click

from driftwatch.base.clock import utc_now
from driftwatch.base.errors import DriftwatchError, Exit, InputError
from driftwatch.base.text import listed
from driftwatch.cli.completion import complete_clause
from driftwatch.cli.forecast_text import show_check_forecast
from driftwatch.cli.output import dry_run_option, json_option, warn
from driftwatch.cli.progress import stderr_progress
from driftwatch.cli.summary import show_changes, show_summary
from driftwatch.measure.problems import problem_from
from driftwatch.spec.workspace import Workspace
from driftwatch.store.locks import parse_shard
from driftwatch.verdict.result import Summary
from driftwatch.wording.audience import Audience, problem_for, summary_for
from driftwatch.workflows.check import monitored_check
from driftwatch.workflows.forecast import clauses_in_shard
from driftwatch.workflows.status import clauses_pinned_elsewhere


@click.command("check")
@click.argument("clauses", nargs=-1, metavar="[CLAUSE]...", shell_complete=complete_clause)
@click.option("--due", is_flag=True, help="The daily job: read the cards, and run only the trials that are due.")
@dry_run_option
@click.option("--cards-only", is_flag=True, help="Read the cards, and call no endpoint.")
@click.option("--no-alerts", is_flag=True, help="Judge and record, and send nothing. The alerts stay pending.")
@click.option("--shard", metavar="I/N", help="Check one of N parts, split by endpoint.")
@click.option("-v", "--verbose", is_flag=True, help="Print every clause, even without a terminal or a change.")
@click.option(
    "--audience",
    type=click.Choice(["buyer", "chat"]),
    default="buyer",
    show_default=True,
    help="With `chat`, for a log that others read: count private items, and give an error's place without its text.",
)
@json_option
def check_command(
    clauses: tuple[str, ...],
    due: bool,
    dry_run: bool,
    cards_only: bool,
    no_alerts: bool,
    shard: str | None,
    verbose: bool,
    audience: Audience,
    as_json: bool,
) -> Exit:
    """Read each card, rerun the pinned protocol and the private suites, judge, and send alerts.

    Without a terminal it prints only changes and errors, so that cron has nothing to mail in a quiet week.

    \b
    Example, in a crontab (`driftwatch schedule` prints yours):
      0 6 * * *  driftwatch -C /srv/contracts check --due
    """
    if due and cards_only:
        raise click.UsageError("--due runs trials, and --cards-only runs none. Leave one out.")
    if dry_run and due:
        warn("The daily job takes a quiet check once a week, and on the days of a baseline or a confirmation.")
    if dry_run:
        return _dry_run(clauses, cards_only, shard, as_json)
    if _is_interactive() and not no_alerts:
        _ask_in_a_clone(clauses)
    try:
        summary = monitored_check(
            Path(),
            clauses,
            cards_only=cards_only,
            due=due,
            alerts=not no_alerts,
            shard=shard,
            progress=stderr_progress(),
        )
        summary = summary_for(summary, audience)
    except DriftwatchError as error:
        if audience == "buyer":
            raise
        summary = Summary(clauses=(), problems=(problem_for(problem_from(error), audience),))
    return show_summary(summary, as_json) if as_json or verbose or sys.stdout.isatty() else show_changes(summary)


def _is_interactive() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()


def _ask_in_a_clone(ids: tuple[str, ...]) -> None:
    """Ask before a person's try in a fresh clone spends money and alerts the team."""
    if elsewhere := clauses_pinned_elsewhere(Path(), ids, utc_now()):
        problem = f"the evidence of {listed(elsewhere)} is not in this store"
        if not click.confirm(f"Check from the lock alone, and alert, although {problem}?", err=True):
            fix = (
                "Bring it with `driftwatch store restore FILE`, or send no alerts with `driftwatch check --no-alerts`."
            )
            raise InputError(problem, fix=fix)


def _dry_run(ids: Sequence[str], cards_only: bool, shard: str | None, as_json: bool) -> Exit:
    if cards_only:
        raise click.UsageError("--cards-only calls no endpoint, so --dry-run has no cost to print. Leave one out.")
    workspace = Workspace.open()
    if shard is not None and not (ids := clauses_in_shard(workspace, ids, parse_shard(shard), utc_now())):
        warn(f"Shard {shard} has no clause.")
        return show_summary(Summary(clauses=()), as_json, {"dry_run": True, "forecasts": []})
    return show_check_forecast(workspace, ids, as_json)
