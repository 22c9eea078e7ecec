"""`clause lint` and `clause text`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from driftwatch.base.errors import Exit, InputError
from driftwatch.base.text import count, listed
from driftwatch.cli.output import json_option, print_json, say, warn
from driftwatch.cli.summary import say_wrapped
from driftwatch.contracts.reading.lint import LintPoint
from driftwatch.spec.workspace import Workspace
from driftwatch.workflows import clause_lint

_STATES = {"open": "open", "pinned": "pinned only", "agreed": "agreed"}


@click.group("clause")
def clause_command() -> None:
    """Find what a clause leaves in the vendor's hands, or word it for a contract. Neither is legal advice.

    \b
    Examples:
      driftwatch clause lint msa.pdf
      driftwatch clause text acme-humaneval > annex.md
    """


@clause_command.command("lint")
@click.argument("names", nargs=-1, metavar="[CLAUSE | CONTRACT_FILE]...")
@click.option("-o", "--output", "folder", default="drafts", type=Path, metavar="DIR", help="Where drafts go (drafts).")
@click.option("--vendor", metavar="NAME", help="For drafts: the vendor.")
@click.option("--model", metavar="NAME", help="For drafts: the model, as its card prints it.")
@click.option("--card", metavar="SOURCE", help="For drafts: the card to watch.")
@click.option("--endpoint", metavar="NAME", help="For drafts: the endpoint on which to rerun the benchmark.")
@json_option
def lint_command(names: tuple[str, ...], folder: Path, as_json: bool, **given: str | None) -> Exit:
    """Say what each clause leaves in the vendor's hands.

    Given a contract as text, PDF or DOCX, find the sentences that cite a benchmark, and draft a clause file for each.
    No file is ever replaced.

    \b
    Examples:
      driftwatch clause lint
      driftwatch clause lint msa.docx --card https://acme.example/models/coder --endpoint acme
    """
    workspace = Workspace.open(optional=bool(names))
    options = clause_lint.DraftOptions(folder, **{key: (value or "").strip() or None for key, value in given.items()})
    found: dict[str, list[Any]] = {"clauses": [], "contracts": [], "problems": []}
    for result in clause_lint.lint_all(workspace, names, options):
        if isinstance(result, InputError):
            found["problems"].append(str(result))
            warn(f"error: {result}")
        elif isinstance(result, clause_lint.ContractLint):
            found["contracts"].append(result)
            if not as_json:
                _say_contract(result)
        else:
            found["clauses"].append(result)
            if not as_json:
                _say_points(result.id, result.points)
    if as_json:
        print_json(found)
    elif found["clauses"] or found["contracts"]:
        say("This is not legal advice. `driftwatch clause text CLAUSE` gives words that close these gaps.")
    return Exit.BAD_INPUT if found["problems"] else Exit.OK


def _say_points(title: str, points: Sequence[LintPoint]) -> None:
    gaps = sum(point.state != "agreed" for point in points)
    say(f"{title}: {count(gaps, 'gap') if gaps else 'no gap found'}")
    for point in sorted(points, key=lambda point: list(_STATES).index(point.state)):
        say_wrapped(f"{point.topic.replace('_', ' ')} ({_STATES[point.state]}): {point.detail} {point.fix or ''}", 2)
    say()


def _say_contract(contract: clause_lint.ContractLint) -> None:
    for warning in contract.warnings:
        warn(f"warning: {contract.file}: {warning}")
    if not contract.citations:
        say(f"{contract.file}: no benchmark is cited. List unusual ones under 'benchmarks' in driftwatch.yaml.\n")
    for cited in contract.citations:
        place = [contract.file, cited.section, f"page {cited.page}" if cited.page else None]
        say(", ".join(filter(None, place)))
        for sentence in (cited.sentence, *cited.related[:5]):
            say_wrapped(f"“{sentence}”", 2, hanging=1)
        blanks = f" Fill in {listed(cited.blanks)}." if cited.blanks else ""
        move = "" if Path(cited.draft).is_relative_to("clauses") else " Check it, and move it to clauses/."
        say_wrapped(f"Drafted {cited.draft}.{blanks}{move}" if cited.written else f"Kept {cited.draft} as it was.", 2)
        _say_points(cited.benchmark + ("" if cited.value is None else f" at {cited.value:g}"), cited.points)


@clause_command.command("text")
@click.argument("name", metavar="CLAUSE")
@json_option
def text_command(name: str, as_json: bool) -> None:
    """Word a clause as contract language, with its pinned protocol as a technical annex.

    The stronger form follows it, which names your private suites and discloses none of their items.

    \b
    Example:
      driftwatch clause text acme-humaneval > annex.md
    """
    workspace = Workspace.open(optional=clause_lint.is_yaml(name))
    text, unpinned = clause_lint.contract_wording(workspace, clause := clause_lint.find_clause(workspace, name))
    if unpinned:
        warn(f"warning: not pinned yet, and so without a baseline: {listed(unpinned)}.")
    if not clause.pinned:
        warn("warning: the clause has no 'pinned' protocol, so the text promises no benchmark score.")
    if as_json:
        print_json({"clause": clause.id, "text": text})
    else:
        say(text.rstrip())
