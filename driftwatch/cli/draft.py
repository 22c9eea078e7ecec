"""`init --card`: pick a claim from a card, and draft its clause and protocol."""

import re
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

import click

from driftwatch.base.errors import Exit, InputError
from driftwatch.base.text import count, one_line, suggest
from driftwatch.cards.citing import candidates, cite
from driftwatch.cards.claim import Claim, FacetValue
from driftwatch.cards.facets import describe
from driftwatch.cards.sources import load_card
from driftwatch.cards.sources.source_names import name_of
from driftwatch.cli.output import print_json, say, say_table, warn
from driftwatch.cli.run_options import F
from driftwatch.spec.clause import Where
from driftwatch.spec.workspace import Workspace
from driftwatch.spec.yamlfile import parse_yaml
from driftwatch.workflows.drafting import DraftResult, write_drafts

_OPTIONS = (
    click.option("--card", metavar="SOURCE", help="Draft a clause from this card: a URL, hf:owner/name or a file."),
    click.option("--model", metavar="NAME", help="The claim's model, as the card prints it."),
    click.option("--benchmark", metavar="NAME", help="The claim's benchmark."),
    click.option("--where", multiple=True, metavar="KEY=VALUE", help="Tell matches apart: metric, table or a facet."),
    click.option("--vendor", metavar="NAME", help="The other party to the contract."),
    click.option("--id", "clause_id", metavar="ID", help="The clause's id and file name."),
    click.option(
        "--endpoint",
        metavar="NAME",
        help="The endpoint to rerun the benchmark on. One question finds the settings that it takes.",
    ),
)
_SHOWN = {"model", "benchmark", "printed", "value", "metric", "methodology", "table"}


def card_options(command: F) -> F:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def draft_from_card(
    root: Path,
    as_json: bool,
    *,
    card: str,
    model: str | None = None,
    benchmark: str | None = None,
    where: Sequence[str] = (),
    vendor: str | None = None,
    clause_id: str | None = None,
    endpoint: str | None = None,
) -> Exit:
    workspace, conditions, name = Workspace.open(root), _conditions(where), name_of(card)
    spellings = workspace.settings.benchmarks
    read = load_card(card, benchmarks=spellings, tokens=workspace.settings.tokens)
    for warning in read.warnings:
        warn(f"warning: {name}: {warning}")
    if not read.claims:
        raise InputError("has no scores that can be read", where=name, fix="Give the page that holds the table.")
    claims = candidates(read, model or "", benchmark or "", conditions, spellings)
    if not claims:
        return _list(read.claims, as_json, "no claim fits what was asked for", name)
    if len(claims) > 1 and (as_json or not (sys.stdin and sys.stdin.isatty())):
        how = [cite(read, claims[0], name, conditions, spellings)] if model and benchmark else []
        example = "".join(f" --where {shlex.quote(f'{k}={v}')}" for each in how for k, v in each.where.items())
        return _list(claims, as_json, f"{count(len(claims), 'claim')} could be meant", name, example)
    claim = claims[0] if len(claims) == 1 else _ask(claims)
    drafted = write_drafts(workspace, cite(read, claim, card, conditions, spellings), vendor, clause_id, endpoint)
    for caution in drafted.cautions:
        warn(f"warning: {caution}")
    (_print_drafted if as_json else _say_drafted)(claim, drafted)
    return Exit.OK


def _conditions(written: Sequence[str]) -> dict[str, FacetValue]:
    conditions: dict[str, FacetValue] = {}
    for each in written:
        if not (pair := re.fullmatch(r"\s*(\w+)\s*[=:]\s*(\S.*?)\s*", each)):
            raise InputError(f"'{each}' is no condition", where="--where", fix="Write KEY=VALUE, as in shots=5.")
        name, text = pair.groups()
        if name not in Where.model_fields:
            raise InputError(f"'{name}' is not known", where="--where", fix=suggest(name, Where.model_fields))
        is_literal = name != "metric" and re.fullmatch(r"(?i)true|false|\d+(\.\d+)?", text)
        conditions[name] = parse_yaml(text, "--where").value if is_literal else text
    return conditions


def _say_claims(claims: Sequence[Claim]) -> None:
    say_table(
        ("", "model", "benchmark", "value", "metric", "table", "methodology"),
        (
            (number, each.model, f"{each.benchmark} {each.label}", each.printed, each.metric, each.table, _method(each))
            for number, each in enumerate(claims, 1)
        ),
    )


def _method(claim: Claim) -> str:
    return describe(claim.methodology) or "not stated"


def _ask(claims: Sequence[Claim]) -> Claim:
    _say_claims(claims)
    number: int = click.prompt("Which one does the contract cite?", type=click.IntRange(1, len(claims)), err=True)
    return claims[number - 1]


def _list(claims: Sequence[Claim], as_json: bool, problem: str, source: str, where: str = "") -> Exit:
    first = claims[0]
    flags = shlex.join(["--model", one_line(first.model), "--benchmark", one_line(first.benchmark)]) + where
    message = f"{source}: {problem}, so no clause was drafted. Pick one, as in: {flags}"
    if as_json:
        print_json({"error": message, "claims": [each.model_dump(mode="json", include=_SHOWN) for each in claims]})
    else:
        _say_claims(claims)
    warn(f"error: {message}")
    return Exit.BAD_INPUT


def _print_drafted(claim: Claim, drafted: DraftResult) -> None:
    protocol = drafted.protocol
    print_json(
        {
            "clause": drafted.clause_id,
            "claim": claim.model_dump(mode="json", include=_SHOWN),
            "protocol": protocol and protocol.id,
            "extends": protocol and protocol.extends,
            "not_stated": drafted.not_stated,
            "not_followed": protocol.not_followed if protocol else (),
            "written": drafted.written,
            "warnings": drafted.cautions,
        }
    )


def _say_drafted(claim: Claim, drafted: DraftResult) -> None:
    say(one_line(f"{claim.model}, {claim.benchmark}: {claim.printed} (method: {_method(claim)})"))
    say("\n".join(f"Wrote {name}" for name in drafted.written))
    if drafted.not_stated:
        say(f"Not stated on the card: {', '.join(drafted.not_stated)}.")
    say("Check the drafts against the contract, then run `driftwatch doctor && driftwatch pin`.")
