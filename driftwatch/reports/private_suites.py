"""Finds the private protocols of a workspace. A suite that one clause keeps private is private for all."""

from collections.abc import Iterable
from contextlib import suppress

from driftwatch.base.errors import DriftwatchError
from driftwatch.base.urls import is_url
from driftwatch.spec.clause import Clause
from driftwatch.spec.protocol import Protocol
from driftwatch.spec.protocol_loading import load_protocol
from driftwatch.spec.workspace import Workspace


def private_protocols(workspace: Workspace) -> dict[str, Protocol]:
    """Return the private protocols of every clause, by id."""
    clauses = (file.clause for file in workspace.clause_files() if isinstance(file.clause, Clause))
    found = {}
    for name in {suite.protocol for clause in clauses for suite in clause.private}:
        with suppress(DriftwatchError):
            protocol = load_protocol(workspace.root, name)
            found[protocol.id] = protocol
    return found


def kept_private(workspace: Workspace, clauses: Iterable[Clause]) -> set[str]:
    """Return these clauses' pinned protocols that another clause lists as private, unless their items are published."""
    own = {name for name, protocol in private_protocols(workspace).items() if not is_url(protocol.test_set.source)}
    found = set()
    for name in {clause.pinned.protocol for clause in clauses if clause.pinned} if own else ():
        with suppress(DriftwatchError):
            if load_protocol(workspace.root, name).id in own:
                found.add(name)
    return found
