from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

import click

from driftwatch.base.errors import Exit
from driftwatch.base.text import count, one_line
from driftwatch.cli.output import json_option, print_json, say
from driftwatch.cli.progress import stderr_progress
from driftwatch.cli.summary import say_wrapped
from driftwatch.measure.verification import Verification
from driftwatch.spec.workspace import Workspace
from driftwatch.wording.number_text import figure
from driftwatch.workflows.verify import verify_store

if TYPE_CHECKING:
    from driftwatch.packs.verify.confirmed_figures import Figures, NotChecked

_MOST_LINES = 50
_PARTS = {
    "clause": "the clause {}",
    "headline": "the card's {}",
    "pinned": "the pinned suite {}",
    "private": "from its stated scores, the private suite {}",
}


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
    It prints the figures that it confirmed, and names what it cannot check. It exits with 1 if anything is damaged,
    and with 3 if the pack is intact but this release cannot confirm it.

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
    from driftwatch.packs.verify.verify_pack import verify_pack

    found = verify_pack(pack, revealed, stderr_progress())
    if found.figures and not as_json:
        for line in (*_confirmed(found.figures), *_not_checked(found.not_checked)):
            say_wrapped(one_line(line), 0)
    return show_verification(found, as_json)


def _confirmed(figures: "Sequence[Figures]") -> Iterator[str]:
    for part in (one for one in figures if one.part != "finding"):
        values = ", ".join(f"{name.replace('_', ' ')} {_shown(value)}" for name, value in part.values.items())
        yield f"confirmed: {_PARTS[part.part].format(part.name)}: {values}"
    if findings := [one.name.partition("/")[2] for one in figures if one.part == "finding"]:
        yield f"confirmed: the findings {', '.join(findings)}"


def _not_checked(parts: "Sequence[NotChecked]") -> Iterator[str]:
    for reason, alike in groupby(parts, key=lambda part: part.reason):
        names = (one.file + f" ({', '.join(one.fields)})" * bool(one.fields) for one in alike)
        yield f"not checked: {', '.join(names)}. {reason}"


def _shown(value: object) -> str:
    if isinstance(value, list):
        return " to ".join(map(_shown, value))
    return figure(round(value, 4)) if isinstance(value, float) else str(value).replace("_", " ")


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
    return Exit.FINDING if found.problems else Exit.UNAVAILABLE if found.differences else Exit.OK


def _conclusion(found: Verification) -> str:
    if found.problems:
        return f"Not verified: {count(len(found.problems), 'problem')}."
    checked = ", ".join(count(number, noun.removesuffix("s")) for noun, number in found.checked.items())
    lines = [f"Verified: {checked}." + " That covers only what is listed as confirmed." * bool(found.digest)]
    if found.differences:
        lines = [f"Not confirmed: {count(len(found.differences), 'difference')}. No damage was found in {checked}."]
    lines += [f"{name}: {value}" for name, value in (("Pack digest", found.digest), ("Head", found.head)) if value]
    return "\n".join(lines)
