"""Choosing an export's format by its path, and writing it."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from driftwatch.base.errors import InputError
from driftwatch.interop.exporters import csv_tables, junit
from driftwatch.interop.exporters.every_eval import Submission, files_of
from driftwatch.interop.exporters.exported_run import Exported, load_exported
from driftwatch.measure.clauses.last_results import standing
from driftwatch.reports.output_files import claim
from driftwatch.reports.private_suites import private_protocols
from driftwatch.spec.workspace import Workspace
from driftwatch.store import results
from driftwatch.store.runs import find_run
from driftwatch.store.store import Store
from driftwatch.wording.audience import Audience, result_for

_FORMATS = "Use .csv, .xml (JUnit), or for Every Eval Ever .json or a folder."


def export(
    workspace: Workspace,
    run_ids: Sequence[str],
    path: Path,
    submission: Submission,
    *,
    audience: Audience = "chat",
    force: bool = False,
) -> list[Path]:
    """These runs, or without any the clauses' verdicts. Returns the files written.

    JUnit XML and Every Eval Ever records are read elsewhere, and hold what `audience` may see. CSV is the buyer's.
    """
    suffix = "" if path.is_dir() else path.suffix.lower()
    if suffix not in ("", ".csv", ".xml", ".json"):
        raise InputError("the extension names no format of export", where=path, fix=_FORMATS)
    with Store.open(workspace) as store, store.read() as session:
        if run_ids:
            runs = {run.id: run for run in (find_run(session, given) for given in run_ids)}
            private = () if audience == "buyer" else private_protocols(workspace)
            loaded = [load_exported(session, run, withheld=run.protocol in private) for run in runs.values()]
            files = _of_runs(loaded, path, suffix, submission)
        elif suffix == ".xml":
            clauses = standing(workspace, store, (), submission.now).clauses
            files = {path: [junit.clauses_as_junit([result_for(one, audience) for one in clauses])]}
        elif suffix == ".csv":
            past = [result for file in workspace.clause_files() for result in results.results_of(session, file.id)]
            files = {path: csv_tables.checks_as_csv(past)}
        else:
            raise InputError("Every Eval Ever records are of runs", where=path, fix="Name a run, or `last`.")
    outputs = {claim(file, workspace.root, force=force): data for file, data in files.items()}
    for output, data in outputs.items():
        output.write(data)
    return list(files)


def _of_runs(runs: Sequence[Exported], path: Path, suffix: str, submission: Submission) -> dict[Path, Iterable[bytes]]:
    if suffix in (".csv", ".xml"):
        return {path: csv_tables.runs_as_csv(runs) if suffix == ".csv" else [junit.runs_as_junit(runs)]}
    if submission.with_items and (private := next((one.run.protocol for one in runs if one.withheld), None)):
        fix = "Leave out --items, or add --audience buyer if the files stay with you."
        raise InputError(f"{private} is a private suite", where="--items", fix=fix)
    files = {name: data for run in runs for name, data in files_of(run, submission).items()}
    if not suffix:
        return {path / name: data for name, data in files.items()}
    if len(files) > 1:
        raise InputError("can hold one run's record, without its items", where=path, fix="Name a folder instead.")
    return {path: next(iter(files.values()))}
