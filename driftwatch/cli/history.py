"""`history`: every version of a clause's claim, and its suites' tokens, cost and latency over time."""

from collections.abc import Callable
from datetime import date, datetime
from pathlib import Path

import click

from driftwatch.base.errors import Exit, worst_exit
from driftwatch.base.text import count, money, one_line
from driftwatch.cards.claim import ClaimChange
from driftwatch.cards.compare.text_diff import word_diff
from driftwatch.cli.output import json_option, print_json, say, say_table, warn
from driftwatch.cli.progress import stderr_progress
from driftwatch.measure.snapshots.backfill import BackfillResult
from driftwatch.measure.snapshots.timeline import Timeline
from driftwatch.spec.fields import read_date
from driftwatch.spec.workspace import Workspace
from driftwatch.store.snapshots import LIVE
from driftwatch.verdict.claim_versions import Version
from driftwatch.verdict.service_result import ServicePoint
from driftwatch.wording.card_text import facet_label, facet_value
from driftwatch.wording.service_text import amount, percent
from driftwatch.workflows.history import ClaimHistory, claim_history

_NO_CLAIM: dict[str, object] = dict.fromkeys(("printed", "value", "metric", "page")) | {"methodology": {}, "notes": []}
_CONTEXT = 60
"""The number of unchanged characters that are shown on each side of an edit."""
_BAR = 10
_SERVICE_COLUMNS: dict[str, tuple[str, Callable[[float], str]]] = {
    "input_tokens": ("input tokens", amount),
    "output_tokens": ("output tokens", amount),
    "cost": ("cost of 1,000", lambda cost: money(1000 * cost)),
    "seconds": ("seconds", amount),
    "other_model_percent": ("by another model", percent),
}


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
    """List every version of a clause's claim, and the tokens, cost and latency of its suites over time.

    With --backfill, earlier versions come from the commits of a Hugging Face or GitHub source, from the git repository
    of a file, and from the Wayback Machine for any other page.

    \b
    Example:
      driftwatch history acme-humaneval --backfill --since 2026-03-01
    """
    workspace = Workspace.open()
    history = claim_history(workspace, clause_id, stderr_progress(), importing=importing, since=since, clone=clone)
    _warn_of_imports(history.imports)
    if as_json:
        print_json(_as_json(history))
    else:
        _say_history(history)
    return worst_exit(each.error.exit for each in history.imports if each.error)


def _warn_of_imports(imports: list[BackfillResult]) -> None:
    for each in imports:
        if each.error:
            warn(f"error: {each.source}: {each.error}")
        if each.skipped:
            warn(f"warning: {each.source}: {each.skipped}")
        elif each.listed or not each.error:
            more = f" Run it again for {each.left} more." if each.left else ""
            warn(f"{each.source}: imported {each.imported} of {count(each.listed, 'archived version')}.{more}")


def _as_json(history: ClaimHistory) -> dict[str, object]:
    headline, timelines, periods = history.headline, history.timelines, history.disagreements
    versions = [(timeline, each) for timeline in timelines for each in timeline.versions]
    versions.sort(key=lambda pair: pair[1].first.at)
    return {
        "clause": history.clause,
        "benchmark": headline and headline.benchmark,
        "cited": headline and headline.cited,
        "versions": [_version_json(timeline, version) for timeline, version in versions],
        "flapping": any(timeline.flapping for timeline in timelines),
        "sources_disagree": any(period.until is None for period in periods),
        "disagreements": [
            {"since": _time(period.since), "until": period.until and _time(period.until), "values": period.values}
            for period in periods
        ],
        "sources": [
            {
                "source": timeline.source,
                "model": timeline.model,
                "flapping": timeline.flapping,
                "fetches": len(timeline.fetches),
                "unreadable": timeline.unreadable,
                "error": _last_error(timeline),
            }
            for timeline in timelines
        ],
        "backfill": [{**vars(each), "error": each.error and str(each.error)} for each in history.imports],
        "service": [
            {"protocol": name, "looks": [point.model_dump(mode="json") | {"at": _time(point.at)} for point in points]}
            for name, points in history.service.items()
        ],
    }


def _version_json(timeline: Timeline, version: Version) -> dict[str, object]:
    claim = version.first.claim
    return {
        "source": timeline.source,
        "model": claim.model if claim else timeline.model,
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


def _last_error(timeline: Timeline) -> str | None:
    return next((row.error for row in reversed(timeline.fetches) if row.origin == LIVE), None)


def _say_history(history: ClaimHistory) -> None:
    if headline := history.headline:
        cited = "" if headline.cited is None else f", cited as {headline.cited:g}"
        say(one_line(f"{history.clause}: {headline.benchmark}{cited}"))
    else:
        say(f"{history.clause} watches no card{'' if history.service else ', and no tokens or times are stored'}.")
    for timeline in history.timelines:
        say(f"\n{one_line(timeline.model)} on {one_line(timeline.source)}")
        _say_timeline(timeline)
    for period in history.disagreements:
        values = "; ".join(f"{name} gives {'none' if n is None else f'{n:g}'}" for name, n in period.values.items())
        until = f"until {period.until:%Y-%m-%d}" if period.until else "and still do"
        say(f"\nThe sources disagreed from {period.since:%Y-%m-%d} {until}: {one_line(values)}.")
    for name, points in history.service.items():
        _say_service(name, points)


def _say_service(protocol: str, points: list[ServicePoint]) -> None:
    """Print a row for each look, with a bar beside each figure. A figure that no look has is left out."""
    columns = {"day": [f"{point.at:%Y-%m-%d}" for point in points]}
    for name, (title, written) in _SERVICE_COLUMNS.items():
        values = [getattr(point, name) for point in points]
        if highest := max(value or 0 for value in values):
            texts = ["-" if value is None else written(value) for value in values]
            bars = ("#" * round(_BAR * (value or 0) / highest) for value in values)
            width = max(map(len, texts))
            columns[title] = [f"{text:>{width}} {bar}".rstrip() for text, bar in zip(texts, bars, strict=True)]
    say(f"\n{one_line(protocol)}, per item")
    say_table(tuple(columns), zip(*columns.values(), strict=True))


def _say_timeline(timeline: Timeline) -> None:
    if not timeline.fetches:
        say("Not fetched yet. Run `driftwatch pin`, or add --backfill.")
    elif not timeline.versions:
        say("No stored copy holds this claim.")
    else:
        header = ("first seen", "last seen", "value", "change", "from", "method")
        say_table(header, (_row(version, first=not place) for place, version in enumerate(timeline.versions)))
    for version in timeline.versions:
        for change in (change for change in version.changes if change.what in ("methodology", "review")):
            say(f"{version.first.at:%Y-%m-%d}: {_marked(change)}")
    if timeline.flapping:
        say("Flapping: the source keeps switching between values, as when two versions are served by turns.")
    if timeline.unreadable:
        last = f" The last one: {error}." if (error := _last_error(timeline)) else ""
        say(f"{timeline.unreadable} of {len(timeline.fetches)} fetches could not tell.{last}")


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
    """Return the edit as `git diff --word-diff` writes it, with long unchanged stretches cut."""
    marks = {"removed": "[-{}-]", "added": "{{+{}+}}"}
    parts = []
    for kind, text in word_diff(change.before or "", change.after or ""):
        if kind == "same" and len(text) > 2 * _CONTEXT:
            text = f"{text[:_CONTEXT]} … {text[-_CONTEXT:]}"
        parts.append(marks.get(kind, "{}").format(text.strip()))
    return one_line(" ".join(parts))
