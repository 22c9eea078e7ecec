"""`history`: every version of a clause's claim."""

from datetime import date, datetime
from pathlib import Path

import click

from driftwatch.base.errors import Exit, InputError, worst_exit
from driftwatch.base.text import count, one_line
from driftwatch.cards.claim import ClaimChange
from driftwatch.cards.compare.text_diff import word_diff
from driftwatch.cli.output import json_option, print_json, say, say_table, warn
from driftwatch.cli.progress import stderr_progress
from driftwatch.measure.job import start_job
from driftwatch.measure.snapshots.card_cache import CardCache
from driftwatch.measure.snapshots.source_readings import watch
from driftwatch.measure.snapshots.timeline import Timeline, releases, timelines
from driftwatch.spec.clause import Clause, Headline
from driftwatch.spec.fields import read_date
from driftwatch.spec.workspace import Workspace
from driftwatch.store.jobs import JobKind
from driftwatch.store.snapshots import LIVE
from driftwatch.store.store import Store
from driftwatch.verdict.claim_versions import Disagreement, Version, disagreements
from driftwatch.verdict.facet_comparison import facet_label, facet_value
from driftwatch.workflows.backfill import BackfillResult, backfill

_NO_CLAIM: dict[str, object] = dict.fromkeys(("printed", "value", "metric", "page")) | {"methodology": {}, "notes": []}
_CONTEXT = 60
"""Characters of unchanged text that are shown on each side of an edit."""


@click.command("history")
@click.argument("clause_id", metavar="CLAUSE")
@click.option("--backfill", "importing", is_flag=True, help="First import the versions from before your own fetches.")
@click.option("--since", type=read_date, metavar="DATE", help="Backfill no further than the version of this day.")
@click.option(
    "--git",
    "clone",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Backfill the first source from this file in a git clone.",
)
@json_option
def history_command(clause_id: str, importing: bool, since: date | None, clone: Path | None, as_json: bool) -> Exit:
    """List every version of a clause's claim, from the stored snapshots.

    With --backfill, earlier versions come from the commits of a Hugging Face or GitHub source, from the git repository
    of a file, and from the Wayback Machine for any other page.

    \b
    Example:
      driftwatch history acme-humaneval --backfill --since 2026-03-01
    """
    workspace = Workspace.open(Path.cwd())
    clause = workspace.clause(clause_id)
    if not (headline := clause.headline):
        raise InputError("watches no card, so it has no history", where=clause.id, fix="Add a 'headline' to it.")
    if since and not (importing or clone):
        raise InputError("--since limits a backfill", fix="Add --backfill.")
    imports = _import(workspace, clause, since, clone) if importing or clone else []
    with Store.open(workspace) as store:
        lines = timelines(CardCache(workspace, store), clause, headline)
    spells = [
        spell
        for model in dict.fromkeys(line.model for line in lines)
        for spell in disagreements({line.source: line.versions for line in lines if line.model == model})
    ]
    if as_json:
        print_json(_as_json(clause, headline, lines, spells, imports))
    else:
        _say_history(clause, headline, lines, spells)
    return worst_exit(each.error.exit for each in imports if each.error)


def _import(workspace: Workspace, clause: Clause, since: date | None, clone: Path | None) -> list[BackfillResult]:
    groups = [release.sources for release in releases(clause)]
    with start_job(workspace, JobKind.HISTORY, progress=stderr_progress()) as job:
        # Today's version too, which no archive need have.
        for readings in watch(job, groups).values():
            for reading in readings:
                if reading.error:
                    job.progress.warn(str(reading.error))
        imports = backfill(job, [source for group in groups for source in group], since, clone)
    for each in imports:
        if each.error:
            warn(f"error: {each.source}: {each.error}")
        if each.skipped:
            warn(f"warning: {each.source}: {each.skipped}")
        elif each.listed or not each.error:
            more = f" Run it again for {each.left} more." if each.left else ""
            warn(f"{each.source}: imported {each.imported} of {count(each.listed, 'archived version')}.{more}")
    return imports


def _as_json(
    clause: Clause, headline: Headline, lines: list[Timeline], spells: list[Disagreement], imports: list[BackfillResult]
) -> dict[str, object]:
    versions = sorted(((line, each) for line in lines for each in line.versions), key=lambda pair: pair[1].first.at)
    return {
        "clause": clause.id,
        "benchmark": headline.benchmark,
        "cited": headline.cited,
        "versions": [_version_json(line, version) for line, version in versions],
        "flapping": any(line.flapping for line in lines),
        "sources_disagree": any(spell.until is None for spell in spells),
        "disagreements": [
            {"since": _time(spell.since), "until": spell.until and _time(spell.until), "values": spell.values}
            for spell in spells
        ],
        "sources": [
            {
                "source": line.source,
                "model": line.model,
                "flapping": line.flapping,
                "fetches": len(line.fetches),
                "unreadable": line.untold,
                "error": _last_error(line),
            }
            for line in lines
        ],
        "backfill": [{**vars(each), "error": each.error and str(each.error)} for each in imports],
    }


def _version_json(line: Timeline, version: Version) -> dict[str, object]:
    claim = version.first.claim
    return {
        "source": line.source,
        "model": claim.model if claim else line.model,
        "first_seen": _time(version.first.at),
        "last_seen": _time(version.last.at),
        "seen": version.seen,
        "withdrawn": claim is None,
        **(claim.model_dump(mode="json", include=set(_NO_CLAIM)) if claim else _NO_CLAIM),
        "changes": [change.model_dump(mode="json", include={"what", "before", "after"}) for change in version.changes],
        "origin": version.first.origin,
        "revision": version.first.revision,
        "snapshots": version.first.snapshots,
    }


def _time(at: datetime) -> str:
    return f"{at:%Y-%m-%dT%H:%M:%SZ}"


def _last_error(line: Timeline) -> str | None:
    return next((row.error for row in reversed(line.fetches) if row.origin == LIVE), None)


def _say_history(clause: Clause, headline: Headline, lines: list[Timeline], spells: list[Disagreement]) -> None:
    cited = "" if headline.cited is None else f", cited as {headline.cited:g}"
    say(one_line(f"{clause.id}: {headline.benchmark}{cited}"))
    for line in lines:
        say(f"\n{one_line(line.model)} on {one_line(line.source)}")
        _say_timeline(line)
    for spell in spells:
        values = "; ".join(f"{name} gives {'none' if n is None else f'{n:g}'}" for name, n in spell.values.items())
        until = f"until {spell.until:%Y-%m-%d}" if spell.until else "and still do"
        say(f"\nThe sources disagreed from {spell.since:%Y-%m-%d} {until}: {one_line(values)}.")


def _say_timeline(line: Timeline) -> None:
    if not line.fetches:
        say("Not fetched yet. Run `driftwatch pin`, or add --backfill.")
    elif not line.versions:
        say("No stored copy holds this claim.")
    else:
        header = ("first seen", "last seen", "value", "change", "from", "method")
        say_table(header, (_row(version, first=not place) for place, version in enumerate(line.versions)))
    for version in line.versions:
        for change in (change for change in version.changes if change.what == "methodology"):
            say(f"{version.first.at:%Y-%m-%d}: {_marked(change)}")
    if line.flapping:
        say("Flapping: the source keeps switching between values, as when two versions are served by turns.")
    if line.untold:
        last = f" The last one: {error}." if (error := _last_error(line)) else ""
        say(f"{line.untold} of {len(line.fetches)} fetches could not tell.{last}")


def _row(version: Version, *, first: bool) -> tuple[str, ...]:
    seen, claim = version.first, version.first.claim
    what = ", ".join(dict.fromkeys(change.what for change in version.changes)) or ("" if first else "restored")
    facets = claim.methodology.items() if claim else ()
    method = ", ".join(f"{facet_label(name)} {facet_value(value)}" for name, value in facets)
    revision = "" if seen.origin == "wayback" else (seen.revision or "")[:8]
    days = (f"{seen.at:%Y-%m-%d}", f"{version.last.at:%Y-%m-%d}")
    if claim is None:
        return (*days, "-", "withdrawn", f"{seen.origin} {revision}", "")
    return (*days, claim.printed, what, f"{seen.origin} {revision}", method or "not stated")


def _marked(change: ClaimChange) -> str:
    """The edit as `git diff --word-diff` writes it, with long unchanged stretches cut."""
    marks = {"removed": "[-{}-]", "added": "{{+{}+}}"}
    parts = []
    for kind, text in word_diff(change.before or "", change.after or ""):
        if kind == "same" and len(text) > 2 * _CONTEXT:
            text = f"{text[:_CONTEXT]} … {text[-_CONTEXT:]}"
        parts.append(marks.get(kind, "{}").format(text.strip()))
    return one_line(" ".join(parts))
