"""The `verify` command."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

import click

from driftwatch.base.errors import Exit
from driftwatch.base.text import count, one_line
from driftwatch.cli.output import FILE, json_option, print_json, say
from driftwatch.cli.progress import stderr_progress
from driftwatch.cli.summary import say_wrapped
from driftwatch.measure.verification import Verification
from driftwatch.spec.workspace import Workspace
from driftwatch.wording.number_text import figure
from driftwatch.workflows.verify import verify_store

if TYPE_CHECKING:
    from driftwatch.packs.verify.confirmed_figures import Figures, NotChecked

_MAX_LINES = 50
_PARTS = {
    "clause": "the clause {}",
    "headline": "the card's {}",
    "pinned": "the pinned suite {}",
    "private": "from its stated scores, the private suite {}",
}


@click.command("verify")
@click.argument("pack", required=False, type=FILE, metavar="[FILE.zip]")
@click.option("--head", metavar="HASH", help="A chain head from an earlier alert or pack, which the store must hold.")
@click.option(
    "--revealed", type=FILE, metavar="FILE", help="Private items from `pack --reveal`, to check against the pack."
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
        return show_verification(verify_store(Workspace.open(), head), as_json)
    if head:
        raise click.UsageError("--head is for a store. Leave out the pack.")
    from driftwatch.packs.verify.verify_pack import verify_pack

    result = verify_pack(pack, revealed, stderr_progress())
    if result.figures and not as_json:
        for line in (*_confirmed_lines(result.figures), *_not_checked_lines(result.not_checked)):
            say_wrapped(one_line(line), 0)
    return show_verification(result, as_json)


def _confirmed_lines(figures: "Sequence[Figures]") -> Iterator[str]:
    for part in (each for each in figures if each.part != "finding"):
        values = ", ".join(f"{name.replace('_', ' ')} {_value_text(value)}" for name, value in part.values.items())
        yield f"confirmed: {_PARTS[part.part].format(part.name)}: {values}"
    if findings := [each.name.partition("/")[2] for each in figures if each.part == "finding"]:
        yield f"confirmed: the findings {', '.join(findings)}"


def _not_checked_lines(parts: "Sequence[NotChecked]") -> Iterator[str]:
    for reason, alike in groupby(parts, key=lambda part: part.reason):
        names = (each.file + f" ({', '.join(each.fields)})" * bool(each.fields) for each in alike)
        yield f"not checked: {', '.join(names)}. {reason}"


def _value_text(value: object) -> str:
    if isinstance(value, list):
        return " to ".join(map(_value_text, value))
    return figure(round(value, 4)) if isinstance(value, float) else str(value).replace("_", " ")


def show_verification(result: Verification, as_json: bool, **more: object) -> Exit:
    if as_json:
        verdict = {"ok": not result.problems, "confirmed": not (result.problems or result.differences)}
        print_json({**verdict, **result.model_dump(mode="json"), **more})
    else:
        for word, lines in (("damaged", result.problems), ("differs", result.differences), ("note", result.notes)):
            for line in lines[:_MAX_LINES]:
                say(f"{word}: {one_line(line)}")
            if len(lines) > _MAX_LINES:
                say(f"{word}: and {len(lines) - _MAX_LINES:,} more, which --json lists")
        say(_conclusion(result))
    return Exit.FINDING if result.problems else Exit.UNAVAILABLE if result.differences else Exit.OK


def _conclusion(result: Verification) -> str:
    if result.problems:
        return f"Not verified: {count(len(result.problems), 'problem')}."
    checked = ", ".join(count(number, noun.removesuffix("s")) for noun, number in result.checked.items())
    lines = [f"Verified: {checked}." + " That covers only what is listed as confirmed." * bool(result.digest)]
    if result.differences:
        lines = [f"Not confirmed: {count(len(result.differences), 'difference')}. No damage was found in {checked}."]
    lines += [f"{name}: {value}" for name, value in (("Pack digest", result.digest), ("Head", result.head)) if value]
    return "\n".join(lines)
