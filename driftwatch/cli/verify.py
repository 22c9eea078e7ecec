from pathlib import Path

import click

from driftwatch.base.errors import Exit
from driftwatch.base.text import count, one_line
from driftwatch.cli.output import json_option, print_json, say
from driftwatch.cli.progress import stderr_progress
from driftwatch.measure.verification import Verification, verify_store
from driftwatch.spec.workspace import Workspace

_MOST_LINES = 50


@click.command("verify")
@click.argument("pack", required=False, type=click.Path(dir_okay=False, path_type=Path), metavar="[FILE.zip]")
@click.option("--head", metavar="HASH", help="A chain head from an earlier alert or pack, which the store must hold.")
@click.option(
    "--revealed",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Private items from `pack --reveal`, to check against the pack.",
)
@json_option
def verify_command(pack: Path | None, head: str | None, revealed: Path | None, as_json: bool) -> Exit:
    """Check an evidence pack, offline and in any folder. Without one, audit this workspace's store.

    For a pack it checks every hash, reads the cards again, grades the replies again and recomputes the verdict.
    It exits with 1 if anything is damaged.

    \b
    Examples:
      driftwatch verify acme.zip
      driftwatch verify --head 9f2c41d07be3a655
    """
    if pack is None:
        if revealed:
            raise click.UsageError("--revealed needs the pack that it belongs to.")
        return show_verification(verify_store(Workspace.open(Path()), head), as_json)
    if head:
        raise click.UsageError("--head is for a store. Leave out the pack.")
    from driftwatch.reports.pack.checking import verify_pack

    return show_verification(verify_pack(pack, revealed, stderr_progress()), as_json)


def show_verification(found: Verification, as_json: bool, **more: object) -> Exit:
    if as_json:
        verdict = {"ok": not found.problems, "confirmed": not (found.problems or found.differences)}
        print_json({**verdict, **found.model_dump(mode="json"), **more})
    else:
        for word, lines in (("damaged", found.problems), ("differs", found.differences), ("note", found.notes)):
            for line in lines[:_MOST_LINES]:
                say(f"{word}: {one_line(line)}")
            if len(lines) > _MOST_LINES:
                say(f"{word}: and {len(lines) - _MOST_LINES:,} more, which --json lists")
        say(_conclusion(found))
    return Exit.FINDING if found.problems else Exit.OK


def _conclusion(found: Verification) -> str:
    if found.problems:
        return f"Not verified: {count(len(found.problems), 'problem')}."
    checked = ", ".join(count(number, noun.removesuffix("s")) for noun, number in found.checked.items())
    lines = [f"Verified: {checked}."]
    if found.differences:
        lines = [f"The files are intact ({checked}), but this release does not confirm all that they conclude."]
    lines += [f"{name}: {value}" for name, value in (("Pack digest", found.digest), ("Head", found.head)) if value]
    return "\n".join(lines)
