"""The steps of `export`: choose the format by the path's extension, and write the files."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path, PurePosixPath

from driftwatch.base.errors import InputError
from driftwatch.interop.exporters import csv_tables, junit
from driftwatch.interop.exporters.every_eval import Submission, files_of
from driftwatch.measure.clauses.summaries import current_summary
from driftwatch.measure.runs.stored_run import StoredRun
from driftwatch.reports.output_files import checked_output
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
    """Write these runs, or the clauses' verdicts if no run is named, and return the files written.

    JUnit XML and Every Eval Ever records are read elsewhere, so they hold only what `audience` may see. CSV is for the
    buyer.
    """
    suffix = "" if path.is_dir() else path.suffix.lower()
    if suffix not in ("", ".csv", ".xml", ".json"):
        raise InputError("the extension names no format of export", where=path, fix=_FORMATS)
    with Store.open(workspace) as store, store.read() as session:
        if run_ids:
            runs = {run.id: run for run in (find_run(session, given) for given in run_ids)}
            private = () if audience == "buyer" else private_protocols(workspace)
            files = _run_files([StoredRun(session, run) for run in runs.values()], private, path, suffix, submission)
        elif suffix == ".xml":
            clauses = current_summary(workspace, store, (), submission.now).clauses
            files = {path: [junit.clauses_as_junit([result_for(clause, audience) for clause in clauses])]}
        elif suffix == ".csv":
            past = [result for file in workspace.clause_files() for result in results.results_of(session, file.id)]
            files = {path: csv_tables.checks_as_csv(past)}
        else:
            raise InputError("Every Eval Ever records are of runs", where=path, fix="Name a run, or `last`.")
        outputs = {checked_output(file, workspace.root, force=force): data for file, data in files.items()}
        for output, data in outputs.items():
            output.write(data)
    return list(files)


def _run_files(
    runs: Sequence[StoredRun], private: Collection[str], path: Path, suffix: str, submission: Submission
) -> dict[Path, Iterable[bytes]]:
    if suffix in (".csv", ".xml"):
        return {path: csv_tables.runs_as_csv(runs) if suffix == ".csv" else [junit.runs_as_junit(runs, private)]}
    if submission.with_items and (withheld := [each.run.protocol for each in runs if each.run.protocol in private]):
        fix = "Leave out --items, or add --audience buyer if the files stay with you."
        raise InputError(f"{withheld[0]} is a private suite", where="--items", fix=fix)
    files: dict[PurePosixPath, Iterable[bytes]] = {}
    for stored in runs:
        files |= files_of(stored, submission, private=stored.run.protocol in private)
    if not suffix:
        return {path / name: data for name, data in files.items()}
    if len(files) > 1:
        raise InputError("can hold one run's record, without its items", where=path, fix="Name a folder instead.")
    return {path: next(iter(files.values()))}
