"""`suite check` and `suite generate`."""

import json
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, get_args

import click

from driftwatch.base.errors import Exit, InputError
from driftwatch.base.files import MB, write_atomically
from driftwatch.base.text import count, listed, one_line
from driftwatch.cli.output import json_option, print_json, say
from driftwatch.cli.protocols import plan_named
from driftwatch.cli.run_options import FiniteRange
from driftwatch.reproduce.items import Item
from driftwatch.reproduce.suites import long_context
from driftwatch.reproduce.suites.duplicates import DuplicateGroup, SourcedItem, find_groups, shown_text
from driftwatch.reproduce.suites.item_reader import items_in
from driftwatch.reproduce.suites.rows import MAX_BYTES, format_of
from driftwatch.spec.decode_settings import ROOMY_BUDGET

_GROUPS_SHOWN = 50
_PROTOCOL = """\
id: {name}
test_set:
  name: Two facts in a long text (generated, seed {seed})
  source: suites/{name}.jsonl
decode: {{temperature: provider_default, max_tokens: {budget}}}
scorer: {{type: number}}
"""


@click.group("suite")
def suite_command() -> None:
    """Find the items of a suite that repeat each other, or generate a long-context test.

    \b
    Example:
      driftwatch suite check support-tickets
    """


@suite_command.command("check")
@click.argument("suite", metavar="PROTOCOL|FILE")
@click.option("--against", multiple=True, metavar="PROTOCOL|FILE", help="Items that it must not repeat either.")
@click.option("--similarity", type=FiniteRange(0.3, 1), default=0.7, help="What counts as near (default 0.7).")
@json_option
def check_command(suite: str, against: tuple[str, ...], similarity: float, as_json: bool) -> Exit:
    """List duplicates and near-duplicates, among the items and against the few-shot examples. Exit 1 if there are any.

    \b
    Examples:
      driftwatch suite check support-tickets
      driftwatch suite check suites/holdout.csv --against suites/development.csv
    """
    items, examples = _items(suite)
    entries = [*(SourcedItem("", item) for item in items), *(SourcedItem("example", item) for item in examples)]
    entries += [SourcedItem(other, item) for other in against for item in _items(other)[0]]
    groups = find_groups(entries, similarity)
    if as_json:
        print_json({"items": len(items), "examples": len(examples), "groups": [_group(one) for one in groups]})
    else:
        for group in groups[:_GROUPS_SHOWN]:
            _say_group(group)
        rest = f" `--json` lists all; these are the first {_GROUPS_SHOWN}." if len(groups) > _GROUPS_SHOWN else ""
        among = count(len(items), "item") + (f" and {count(len(examples), 'example')}" if examples else "")
        say(f"{count(len(groups), 'group')} of repeats among {among}.{rest}")
    return Exit.FINDING if groups else Exit.OK


def _items(given: str) -> tuple[Sequence[Item], Sequence[Item]]:
    if format_of(given) not in (None, "yaml"):
        return items_in(Path(given)), ()
    plan = plan_named(Path.cwd(), given)
    return plan.items, plan.examples


def _group(group: DuplicateGroup) -> dict[str, Any]:
    return {
        "kind": group.kind,
        "items": [item.id for origin, item in group.entries if not origin],
        "others": [{"in": origin, "id": item.id} for origin, item in group.entries if origin],
        "similarity": group.similarity,
        "answers_differ": group.answers_differ,
    }


def _say_group(group: DuplicateGroup) -> None:
    names = listed(f"{origin} {item.id}".strip() for origin, item in group.entries)
    kind = "duplicates" if group.kind == "duplicate" else f"near-duplicates ({group.similarity:.0%} alike)"
    say(f"{kind}{', with different answers' if group.answers_differ else ''}: {names}")
    for _, item in group.entries[: 1 if group.kind == "duplicate" else 2]:
        say(f"    {one_line(shown_text(item), 110)}")


def _numbers(lowest: int, highest: int, example: str) -> Callable[[click.Context, click.Parameter, str], list[int]]:
    def read(context: click.Context, option: click.Parameter, text: str) -> list[int]:
        matches = [re.fullmatch(r"(\d{1,9})(k|%)?", part) for part in re.split(r"[,\s]+", text.strip().lower())]
        numbers = [int(match[1]) * (1000 if match[2] == "k" else 1) if match else -1 for match in matches]
        if not all(lowest <= number <= highest for number in numbers):
            raise click.BadParameter(f"Give whole numbers from {lowest:,} to {highest:,}, as in {example}.")
        return list(dict.fromkeys(numbers))

    return read


@suite_command.command("generate")
@click.argument("name", default="two-facts")
@click.option(
    "--lengths", default="2k,8k,32k", callback=_numbers(200, 2_000_000, "2k,8k"), help="In tokens (2k,8k,32k)."
)
@click.option(
    "--positions",
    default="10,50,90",
    callback=_numbers(0, 100, "10,50,90"),
    help="Of the second fact, in per cent of the text (10,50,90).",
)
@click.option(
    "--kind",
    "kinds",
    multiple=True,
    default=["combine"],
    type=click.Choice(get_args(long_context.CaseKind)),
    help="What the second fact asks of the model (combine). Can be repeated.",
)
@click.option("--cases", type=click.IntRange(1, 10_000), default=10, help="For each length and position (10).")
@click.option("--seed", type=int, default=0, help="Another seed gives other facts (0).")
@json_option
def generate_command(
    name: str,
    lengths: list[int],
    positions: list[int],
    kinds: tuple[long_context.CaseKind, ...],
    cases: int,
    seed: int,
    as_json: bool,
) -> None:
    """Write suites/NAME.jsonl and its protocol: questions that need two facts, far apart in a long text.

    \b
    Example:
      driftwatch suite generate --lengths 4k,64k --positions 25,75
    """
    if not re.fullmatch(r"[A-Za-z][\w.+-]{0,99}", name):
        raise InputError(f"'{name}' cannot be a protocol's id", fix="Use letters, digits and hyphens, as in two-facts.")
    suite, protocol = Path(f"suites/{name}.jsonl"), Path(f"protocols/{name}.yaml")
    if there := next((path for path in (suite, protocol) if path.exists() or path.is_symlink()), None):
        raise InputError("is there already", where=there, fix="Give another NAME, or delete it first.")
    kinds = tuple(dict.fromkeys(kinds))
    tokens = sum(lengths) * len(positions) * len(kinds) * cases
    if tokens * long_context.BYTES_PER_TOKEN > MAX_BYTES * 0.9:
        problem = f"the suite would pass the limit of {MAX_BYTES // MB} MB"
        raise InputError(problem, fix="Ask for fewer cases, lengths or positions.")
    rows = [json.dumps(row) + "\n" for row in long_context.generate(lengths, positions, kinds, cases, seed)]
    write_atomically(suite, "".join(rows).encode())
    write_atomically(protocol, _PROTOCOL.format(name=name, seed=seed, budget=ROOMY_BUDGET).encode())
    if as_json:
        print_json({"protocol": name, "files": [str(suite), str(protocol)], "items": len(rows), "tokens": tokens})
    else:
        say(f"Wrote {suite} ({count(len(rows), 'item')}, about {count(tokens, 'token')}) and {protocol}.")
        say(f"See its cost with `driftwatch run {name} --dry-run`.")
