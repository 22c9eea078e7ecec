"""The steps of `map`: choose the runs, by name or as a clause's pin and checks, then build and write the map."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from sqlmodel import Session

from driftwatch.base.clock import utc_now
from driftwatch.base.errors import InputError, Unavailable
from driftwatch.base.text import count, day, suggest
from driftwatch.compare.display_text import names_of
from driftwatch.compare.outcome_map import MAX_RUNS, MapRows, OutcomeMap, attempt_statuses, outcome_map
from driftwatch.compare.same_items import shared_tasks
from driftwatch.reports.compare import map_page
from driftwatch.reports.output_files import checked_output
from driftwatch.spec.lock import LOCK_FILE, read_lock
from driftwatch.spec.workspace import Workspace
from driftwatch.store.results import looks_of
from driftwatch.store.run_tasks import tasks_of
from driftwatch.store.runs import find_run, load_runs, regradings_of
from driftwatch.store.store import Store

_MAX_LOOKS = 53


def map_runs(
    workspace: Workspace, runs: Sequence[str], clause: str | None, protocol: str | None, path: Path | None, force: bool
) -> OutcomeMap:
    """Map the named runs, or else a suite of `clause`. The HTML page is written only if there is a `path`."""
    if named := [file.id for file in workspace.clause_files() if file.id in runs]:
        raise InputError(f"'{named[0]}' is a clause, and not a run", fix=f"Use --clause {named[0]}.")
    page = checked_output(path, workspace.root, force=force) if path else None
    with Store.open(workspace) as store, store.read() as session:
        rows = _rows_of_checks(session, workspace, clause, protocol) if clause else _rows_of_runs(session, runs)
        statuses = [attempt_statuses(session, run, rows.tasks) for run in rows.runs]
        result = outcome_map(rows, statuses)
        if page:
            page.write(map_page.as_html(session, rows, statuses, result, utc_now()))
    return result.model_copy(update={"files": (str(path),) if path else ()})


def _rows_of_runs(session: Session, given: Sequence[str]) -> MapRows:
    if len(given) > MAX_RUNS:
        raise InputError(f"a map takes at most {MAX_RUNS} runs, not {len(given):,}", fix="Name fewer.")
    runs = list({run.id: run for run in (find_run(session, each) for each in given)}.values())
    return MapRows(runs, names_of(runs), shared_tasks(session, runs))


def _rows_of_checks(session: Session, workspace: Workspace, clause_id: str, protocol: str | None) -> MapRows:
    """Return the baseline and the latest checks of one suite: by default the first private one, else the pinned."""
    clause = workspace.clause(clause_id)
    suites = [suite.protocol for suite in (*clause.private, clause.pinned) if suite]
    if not suites:
        raise InputError("only watches a card, so it has no runs", where=clause.id, fix="Add 'pinned' or 'private'.")
    if protocol and protocol not in suites:
        raise InputError(f"has no suite '{protocol}'", where=clause.id, fix=suggest(protocol, suites))
    protocol, pins = protocol or suites[0], read_lock(workspace.root).clauses.get(clause.id)
    if not (pin := pins.suites.get(protocol) if pins else None):
        raise InputError(f"has no pin of {protocol} for {clause.id}", where=LOCK_FILE, fix="Run `driftwatch pin`.")
    looks = [row.run for row in looks_of(session, clause.id, pin.runs)]
    wanted = list(dict.fromkeys([pin.run, *looks[-_MAX_LOOKS:]]))
    regraded = regradings_of(session, wanted)
    wanted = [regraded.get(run, [run])[0] for run in wanted]
    stored = load_runs(session, wanted)
    if not (runs := [stored[run] for run in wanted if run in stored and stored[run].trials]):
        raise Unavailable("the store holds none of its runs", where=clause.id, fix="Restore it, or run a check.")
    common = set(runs[0].items).intersection(*(run.items for run in runs))
    tasks = {item: task for item, task in tasks_of(session, runs[-1].id).items() if item in common}
    if not tasks:
        raise InputError("its runs have no item in common", where=clause.id, fix="Name some of them instead.")
    notes = [f"Only the last {_MAX_LOOKS} of {len(looks):,} checks are drawn."] if len(looks) > _MAX_LOOKS else []
    if left_out := len({item for run in runs for item in run.items} - common):
        notes.append(f"The suite grows. Left out, since not every week asked them: {count(left_out, 'item')}.")
    names, seen = [], Counter[str]()
    for run in runs:
        name = f"pin, {day(run.at)}" if run.id == wanted[0] else day(run.at)
        name += f", {run.endpoint}" if run.endpoint != pin.endpoint else ""
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return MapRows(runs, names, tasks, clause.id, notes)
