"""The Python API. Each function returns what its command prints with `--json`, so that there is one set of fields."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from driftwatch.base.clock import utc_now
from driftwatch.base.errors import DriftwatchError, InputError, Unavailable
from driftwatch.reports.write_report import write_report
from driftwatch.spec.workspace import Workspace
from driftwatch.verdict.result import Summary
from driftwatch.workflows import check as checking
from driftwatch.workflows import pin as pinning
from driftwatch.workflows.pin_plan import PinOptions
from driftwatch.workflows.status import status_of

__all__ = ["DriftwatchError", "InputError", "Unavailable", "check", "pin", "report", "status"]

Folder = str | PathLike[str]


def pin(folder: Folder = ".", clauses: Sequence[str] = (), *, reason: str | None = None) -> dict[str, Any]:
    """Pin what is not pinned yet, or, given a reason, pin again."""
    return _fields(pinning.pin(_open(folder), _ids(clauses), PinOptions(reason)))


def check(
    folder: Folder = ".",
    clauses: Sequence[str] = (),
    *,
    cards_only: bool = False,
    due: bool = False,
    alerts: bool = True,
) -> dict[str, Any]:
    """Run a check, including its alerts; with `due`, the daily job. Only the command sends the heartbeat."""
    return _fields(checking.check(Path(folder), _ids(clauses), cards_only=cards_only, due=due, alerts=alerts))


def status(folder: Folder = ".", clauses: Sequence[str] = ()) -> dict[str, Any]:
    """Return the last verdicts, without any request."""
    now = utc_now()
    summary, fresh = status_of(_open(folder), _ids(clauses), now)
    return _fields(summary) | fresh.fields(now)


def report(folder: Folder, file: Folder, clauses: Sequence[str] = (), *, force: bool = False) -> None:
    """Write the report, in the format that the file's extension names. `force` replaces a file that is not ours."""
    write_report(_open(folder), _ids(clauses), Path(file), utc_now(), force=force)


def _open(folder: Folder) -> Workspace:
    return Workspace.open(Path(folder))


def _ids(clauses: Sequence[str]) -> Sequence[str]:
    return [clauses] if isinstance(clauses, str) else clauses


def _fields(summary: Summary) -> dict[str, Any]:
    return summary.model_dump(mode="json") | {"exit": int(summary.exit)}
