"""What is pinned but has left its clause, or the workspace. Nothing stops being watched silently."""

import shlex
from collections.abc import Iterator, Sequence

from driftwatch.base.errors import InputError
from driftwatch.measure.cases import Case
from driftwatch.spec.lock import HEADLINE, LOCK_FILE, Lock
from driftwatch.spec.workspace import Workspace


def dropped_parts(case: Case) -> tuple[str, ...]:
    """Call this once the suites' evidence is in, which tells a protocol with a new id from one that is gone."""
    named = {suite.protocol for suite in (*case.clause.suites, *case.barred)}
    digests = {suite.digest for suite in case.evidence.suites.values()}
    suites = [name for name, pin in case.pin.suites.items() if name not in named and pin.digest not in digests]
    may_be_renamed = any(name not in case.pin.suites and name not in case.evidence.suites for name in named)
    headline = [HEADLINE] if case.pin.headline and not case.clause.headline else []
    return tuple(headline if may_be_renamed else headline + suites)


def dropped_clauses(workspace: Workspace, lock: Lock) -> list[str]:
    """None while a file cannot be read, since that may be the one."""
    files = workspace.clause_files()
    if any(isinstance(file.clause, InputError) for file in files):
        return []
    present = {file.id for file in files}
    return [name for name, pin in lock.clauses.items() if (pin.headline or pin.suites) and name not in present]


def warnings_of(cases: Sequence[Case], clauses: Sequence[str]) -> Iterator[str]:
    for case in cases:
        for part in dropped_parts(case):
            yield _warning(case.file.name, part, "this clause", [case.clause.id, "--only", part])
    for name in clauses:
        yield _warning(LOCK_FILE, name, "clauses/", [name])


def _warning(where: str, name: str, home: str, arguments: Sequence[str]) -> str:
    return (
        f"{where}: '{name}' is pinned, but is no longer in {home}, so it is not checked. "
        f"Put it back, or say why it left: `driftwatch pin {shlex.join(arguments)} --reason TEXT`."
    )
