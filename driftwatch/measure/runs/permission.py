"""Enforces a contract's `may_test: false` for the commands that name an endpoint and no clause."""

from driftwatch.base.errors import InputError
from driftwatch.spec.clause import Clause
from driftwatch.spec.workspace import ClauseFile, Workspace


def may_not_test(file: ClauseFile) -> InputError:
    """Return the error for a clause whose contract forbids testing."""
    return InputError(
        "the contract does not allow testing, so the endpoint is never called",
        where=file.parsed.where("contract", "may_test"),
        fix="Get the vendor's written consent, then set 'may_test: true'.",
    )


def require_may_test(workspace: Workspace, endpoint: str) -> None:
    """Raise InputError if clauses name this endpoint, and none of their contracts allows testing."""
    naming = [
        (file, file.clause.contract.may_test)
        for file in workspace.clause_files()
        if isinstance(file.clause, Clause) and endpoint in endpoints_of(file.clause)
    ]
    if naming and not any(allowed for _, allowed in naming):
        raise may_not_test(naming[0][0])


def endpoints_of(clause: Clause) -> set[str]:
    return set(filter(None, (clause.endpoint, *(successor.endpoint for successor in clause.successors))))
