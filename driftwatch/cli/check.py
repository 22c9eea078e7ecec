import sys
from pathlib import Path

import click

from driftwatch.alerts.heartbeat import Scope, monitored
from driftwatch.base.clock import utc_now
from driftwatch.base.errors import Exit
from driftwatch.check import check
from driftwatch.cli.completion import complete_clause
from driftwatch.cli.forecast import show_check_forecast
from driftwatch.cli.output import json_option, warn
from driftwatch.cli.progress import stderr_progress
from driftwatch.cli.summary import show_news, show_summary
from driftwatch.measure.cases import open_cases
from driftwatch.measure.shards import cases_in, parse_shard
from driftwatch.spec.lock import Lock
from driftwatch.spec.workspace import Workspace
from driftwatch.verdict.result import Summary


@click.command("check")
@click.argument("clauses", nargs=-1, metavar="[CLAUSE]...", shell_complete=complete_clause)
@click.option("--dry-run", is_flag=True, help="Print the requests and their cost, and send nothing.")
@click.option("--cards-only", is_flag=True, help="Read the cards, and call no endpoint.")
@click.option("--shard", metavar="I/N", help="Check one of N parts, split by endpoint.")
@click.option("-v", "--verbose", is_flag=True, help="Print every clause, even without a terminal or news.")
@json_option
def check_command(
    clauses: tuple[str, ...], dry_run: bool, cards_only: bool, shard: str | None, verbose: bool, as_json: bool
) -> Exit:
    """The weekly job: read each card, rerun the pinned protocol and the private suites, judge, and send what is news.

    Without a terminal it prints only news and errors, so that cron has nothing to mail in a quiet week.

    \b
    Example, in a crontab (`driftwatch schedule` prints yours):
      0 6 * * 1  driftwatch -C /srv/contracts check
    """
    if dry_run:
        return _dry_run(clauses, cards_only, shard, as_json)
    progress = stderr_progress()

    def run() -> Summary:
        part = None if shard is None else parse_shard(shard)
        return check(Workspace.open(Path()), clauses, cards_only=cards_only, shard=part, progress=progress)

    scope: Scope = "clauses" if clauses else "whole" if shard is None else "shard"
    summary = run() if cards_only else monitored(Path(), scope, progress, run)
    return show_summary(summary, as_json) if as_json or verbose or sys.stdout.isatty() else show_news(summary)


def _dry_run(ids: tuple[str, ...], cards_only: bool, shard: str | None, as_json: bool) -> Exit:
    if cards_only:
        raise click.UsageError("--cards-only calls no endpoint, so --dry-run has no cost to print. Leave one out.")
    workspace = Workspace.open(Path())
    if shard is not None:
        cases, broken = cases_in(parse_shard(shard), *open_cases(workspace, Lock(), ids, utc_now()))
        if not (ids := (*(case.clause.id for case in cases), *(result.id for result in broken))):
            warn(f"Shard {shard} has no clause.")
            return show_summary(Summary(clauses=()), as_json, {"dry_run": True, "forecasts": []})
    return show_check_forecast(workspace, ids, as_json)
