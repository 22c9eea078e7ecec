"""`extract` and `diff`: reading cards without a clause, and without storing anything."""

from pathlib import Path

import click

from driftwatch.base.errors import Exit
from driftwatch.base.text import count, one_line
from driftwatch.cards.claim import Card, Claim, ClaimChange
from driftwatch.cards.compare.claim_changes import compare_cards
from driftwatch.cards.compare.same_claim import may_still_stand
from driftwatch.cards.compare.text_diff import word_diff
from driftwatch.cards.facets import describe, show
from driftwatch.cards.names import key
from driftwatch.cards.sources import load_card
from driftwatch.cli.output import json_option, print_json, say, say_table, warn

follow_option = click.option(
    "--follow/--no-follow", default=True, help="Also read the methodology documents that a card links to."
)
model_option = click.option("--model", default="", metavar="TEXT", help="Only models whose name holds this.")
benchmark_option = click.option(
    "--benchmark", default="", metavar="TEXT", help="Only benchmarks whose name holds this."
)
_INTERNAL = {"lookalikes", "heading", "language"}


@click.command("extract")
@click.argument("source")
@model_option
@benchmark_option
@click.option("--notes", is_flag=True, help="Also print the text that governs each claim.")
@follow_option
@json_option
def extract_command(source: str, model: str, benchmark: str, notes: bool, follow: bool, as_json: bool) -> Exit:
    """List the claims on a card: a URL, hf:owner/name or a file.

    \b
    Example:
      driftwatch extract hf:HuggingFaceTB/SmolLM2-135M-Instruct --benchmark gsm8k --notes
    """
    card = _load(source, follow)
    claims = [claim for claim in card.claims if _is_wanted(claim, model, benchmark)]
    if as_json:
        rows = [claim.model_dump(mode="json", exclude=_INTERNAL) for claim in claims]
        print_json({"source": source, "claims": rows, "warnings": list(card.warnings), "complete": card.complete})
    elif not claims:
        say(f"None of the card's {count(len(card.claims), 'claim')} matches." if card.claims else "No claims found.")
    else:
        _say_claims(claims, notes)
    return Exit.OK


@click.command("diff")
@click.argument("old")
@click.argument("new")
@model_option
@benchmark_option
@follow_option
@json_option
def diff_command(old: str, new: str, model: str, benchmark: str, follow: bool, as_json: bool) -> Exit:
    """List what changed between two versions of a card. Exits 1 if a value or a method changed, or a claim went.

    \b
    Example:
      driftwatch diff signed/card.html https://acme.example/models/coder
    """
    before, after = _load(old, follow), _load(new, follow)
    changes = [change for change in compare_cards(before, after) if _is_wanted(change, model, benchmark)]
    doubts = _doubts(before, after, new)
    for doubt in doubts:
        warn(f"warning: {doubt}")
    if as_json:
        rows = [change.model_dump(mode="json") for change in changes]
        print_json({"changes": rows, "warnings": [*before.warnings, *after.warnings, *doubts]})
    else:
        _say_changes(changes, len(before.claims))
    return Exit.UNAVAILABLE if doubts else Exit.FINDING if any(change.counts for change in changes) else Exit.OK


def _load(source: str, follow: bool) -> Card:
    if Path("driftwatch.yaml").exists():
        from driftwatch.spec.workspace import Workspace

        settings = Workspace.open(Path.cwd()).settings
        card = load_card(source, follow=follow, benchmarks=settings.benchmarks, tokens=settings.tokens)
    else:
        card = load_card(source, follow=follow)
    for warning in card.warnings:
        warn(f"warning: {source}: {warning}")
    return card


def _doubts(before: Card, after: Card, new: str) -> list[str]:
    still = {(key(claim.model), key(claim.benchmark)) for claim in after.claims}
    missing = [claim for claim in before.claims if (key(claim.model), key(claim.benchmark)) not in still]
    unsure = [each for each in missing if not after.complete or (each.table and may_still_stand(each, after))]
    return [f"{new} was not read whole, so {count(len(unsure), 'missing claim')} may still be on it."] if unsure else []


def _is_wanted(row: Claim | ClaimChange, model: str, benchmark: str) -> bool:
    return key(model) in key(row.model or model) and key(benchmark) in key(row.benchmark)


def _say_claims(claims: list[Claim], with_notes: bool) -> None:
    numbers = {note: number for number, note in enumerate(dict.fromkeys(n for each in claims for n in each.notes), 1)}
    header = ["model", "benchmark", "value", "metric", "methodology", "place", *(["notes"] if with_notes else [])]
    rows = [
        [
            claim.model,
            f"{claim.benchmark} [{claim.label}]" if claim.label else claim.benchmark,
            claim.printed if claim.error is None else f"{claim.printed} ± {claim.error:g}",
            claim.metric,
            describe(claim.methodology) or "not stated",
            _place(claim),
            *([",".join(str(numbers[note]) for note in claim.notes)] if with_notes else []),
        ]
        for claim in claims
    ]
    say_table(header, rows, widest=110)
    if with_notes and numbers:
        say("\n" + "\n".join(f"[{number}] {one_line(note)}" for note, number in numbers.items()))
    elif numbers:
        warn(f"{count(len(claims), 'claim')}. Add --notes to see the text that governs them.")


def _place(claim: Claim) -> str:
    where = f"page {claim.page}" if claim.page else f"line {claim.line}" if claim.line else ""
    return ", ".join(filter(None, (f"table {claim.table}" if claim.table else claim.origin, where, "OCR" * claim.ocr)))


def _say_changes(changes: list[ClaimChange], compared: int) -> None:
    """One edit of a shared note is shown once, under all the claims that it touches."""
    edits: dict[tuple[str, ...], list[ClaimChange]] = {}
    for change in sorted(changes, key=lambda each: not each.counts):
        if change.what in ("methodology", "wording", "renamed"):
            edits.setdefault((change.what, *_edit_lines(change)), []).append(change)
        else:
            move = " -> ".join(filter(None, (change.before, change.after)))
            say(f"{change.what:<12} {_subject(change)}: {move}")
    for (what, *lines), touched in edits.items():
        say("\n".join([*(f"{what:<12} {name}" for name in dict.fromkeys(map(_subject, touched))), *lines]))
    counted = sum(change.counts for change in changes)
    others = f", and {len(changes) - counted} that do not count" if len(changes) > counted else ""
    say(f"{count(counted, 'change') if counted else 'No change'} to {count(compared, 'claim')}{others}.")


def _subject(change: ClaimChange) -> str:
    return one_line(" / ".join(filter(None, (change.model, change.benchmark, change.metric))))


def _edit_lines(change: ClaimChange) -> list[str]:
    pieces = word_diff(one_line(change.before or ""), one_line(change.after or ""))
    before = "".join(f"[-{text}-]" if kind == "removed" else text for kind, text in pieces if kind != "added")
    after = "".join(f"{{+{text}+}}" if kind == "added" else text for kind, text in pieces if kind != "removed")
    facets = [
        f"    {name}: {' -> '.join('not stated' if value is None else one_line(show(value)) for value in pair)}"
        for name, pair in change.facets.items()
    ]
    return [f"    before: {before or '(nothing stated)'}", f"    after:  {after or '(nothing stated)'}", *facets]
