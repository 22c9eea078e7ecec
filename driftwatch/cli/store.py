"""`store backup`, `restore`, `rebuild-lock` and `prune`."""

import re
from dataclasses import asdict
from pathlib import Path

import click

from driftwatch.base.clock import utc_now
from driftwatch.base.errors import Exit
from driftwatch.base.files import MB
from driftwatch.base.text import count, day, listed
from driftwatch.cli.output import FILE, force_option, json_option, print_json, say
from driftwatch.cli.verify import show_verification
from driftwatch.spec.workspace import Workspace
from driftwatch.store import backups
from driftwatch.workflows.store_upkeep import prune, rebuild_lock
from driftwatch.workflows.verify import summary_of


@click.group("store")
def store_command() -> None:
    """Back up, restore and prune the evidence, or rebuild the lock from it.

    \b
    Example:
      driftwatch store backup /backups/evidence.db
    """


@store_command.command("backup")
@click.argument("file", type=FILE)
@force_option
@json_option
def backup_command(file: Path, force: bool, as_json: bool) -> Exit:
    """Write the whole store to one file, and verify that file. A check may be running.

    An earlier backup of this store is replaced, but never by a damaged one.

    \b
    Example:
      driftwatch store backup /backups/evidence.db
    """
    existed = file.exists()
    audit = backups.back_up(Workspace.open(), file, force=force)
    written = not (audit.problems and existed)
    if not as_json:
        say(f"Wrote {file}" if written else f"The store is damaged, so {file} was left as it was.")
    return show_verification(summary_of(audit), as_json, file=str(file), written=written)


@store_command.command("restore")
@click.argument("file", type=FILE)
@click.option("--force", is_flag=True, help="Replace a store that holds evidence. It is kept in .driftwatch/.")
@json_option
def restore_command(file: Path, force: bool, as_json: bool) -> Exit:
    """Fill this workspace's store from a backup, which may be of an older release or of the other database.

    Checks that are newer than the backup are named. Their findings, dates and scores are carried over.

    \b
    Example, after setting `database` to move to PostgreSQL:
      driftwatch store restore .driftwatch/store.db
    """
    restored = backups.restore(Workspace.open(), file, utc_now(), replace=force)
    replaced = str(restored.replaced) if restored.replaced else None
    if not as_json:
        say(f"Restored {file}" + (f"\nThe store that was here is now {replaced}" if replaced else ""))
        for one in restored.dropped:
            days = listed(dict.fromkeys(map(day, one.checks)))
            say(f"{one.clause}: the backup lacks {count(len(one.checks), 'later result')}, of {days}.")
            if one.findings:
                say(f"  These stay open, and keep their dates and deadlines: {listed(one.findings, 20)}.")
    dropped = [asdict(one) | {"checks": [at.isoformat() for at in one.checks]} for one in restored.dropped]
    return show_verification(summary_of(restored.audit), as_json, file=str(file), replaced=replaced, dropped=dropped)


@store_command.command("rebuild-lock")
@json_option
def rebuild_lock_command(as_json: bool) -> None:
    """Write the store's pins to driftwatch.lock, where that is deleted, damaged or edited. No baseline moves.

    \b
    Example:
      driftwatch store rebuild-lock
    """
    rebuilt = rebuild_lock(Workspace.open(), utc_now())
    if as_json:
        print_json({"clauses": rebuilt.clauses, "replaced": rebuilt.replaced and str(rebuilt.replaced)})
    elif rebuilt.clauses:
        say(f"Wrote the store's pin of {listed(rebuilt.clauses)} to driftwatch.lock. Commit it.")
        if rebuilt.replaced:
            say(f"The lock that was here is now {rebuilt.replaced}")
    else:
        say("The lock and the store agree, so nothing was written.")


def _read_days(ctx: click.Context, parameter: click.Parameter, written: str) -> int:
    if not (match := re.fullmatch(r"([0-9]{1,4}) ?(d|days?)?", written.strip().lower())):
        raise click.BadParameter("give a number of days, as in 180.")
    return int(match[1])


@store_command.command("prune")
@click.option("--older-than", "days", default="180", callback=_read_days, show_default=True, metavar="DAYS")
@click.option("--dry-run", is_flag=True, help="Say what would be dropped, and drop nothing.")
@json_option
def prune_command(days: int, dry_run: bool, as_json: bool) -> None:
    """Drop the raw HTTP replies of old runs that no baseline, finding, explanation or label cites.

    Each reply's text, its request and its grade stay, so these runs can still be shown and graded again.

    \b
    Example:
      driftwatch store prune --older-than 365
    """
    workspace = Workspace.open()
    backups.require_store(workspace)
    pruned = prune(workspace, days, dry_run=dry_run)
    if as_json:
        print_json({"runs": pruned.runs, "kept": pruned.kept, "bytes": pruned.size, "dry_run": dry_run})
    else:
        verb, size = "Would drop" if dry_run else "Dropped", f"{pruned.size / MB:.1f} MB"
        say(f"{verb} the raw replies of {count(len(pruned.runs), 'run')} ({size}).")
        if pruned.kept:
            say(f"Kept those of {count(pruned.kept, 'run')} that a baseline, finding, explanation or label cites.")
