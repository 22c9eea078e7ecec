"""`clause lint` and `clause text`: lists the gaps in clauses, and words a clause for a contract."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from driftwatch.base.errors import InputError
from driftwatch.base.record import Record
from driftwatch.contracts.reading.lint import LintPoint, lint_clause
from driftwatch.contracts.terms.day_counting import local_day
from driftwatch.measure.suites.baselines import baseline_look
from driftwatch.reproduce.plan import prepare
from driftwatch.spec.clause import Clause, Suite
from driftwatch.spec.loading import read_yaml, validate
from driftwatch.spec.lock import SuitePin, read_lock
from driftwatch.spec.protocol_loading import load_protocol
from driftwatch.spec.workspace import Workspace
from driftwatch.wording.contract_text import PinnedMethod, clause_text
from driftwatch.workflows.drafting.from_contract import ContractLint, DraftOptions, lint_contract


class ClauseLint(Record):
    id: str
    points: tuple[LintPoint, ...]


def lint_all(
    workspace: Workspace, names: Sequence[str], options: DraftOptions
) -> Iterator[ClauseLint | ContractLint | InputError]:
    """Lint each named clause or contract file, or else every clause. A file that is wrong yields its error."""
    if options.endpoint and (workspace.settings.endpoints or workspace.broken):
        workspace.endpoint(options.endpoint)
    if not (names := names or [file.parsed.name for file in workspace.clause_files()]):
        raise InputError(
            "there is no clause", where="clauses/", fix="Name a contract's file, to draft clauses from it."
        )
    for name in names:
        try:
            is_contract = _is_contract(workspace, name)
            yield lint_contract(workspace, Path(name), options) if is_contract else _lint_clause(workspace, name)
        except InputError as error:
            yield error


def is_yaml(name: str) -> bool:
    return name.lower().endswith((".yaml", ".yml"))


def _is_contract(workspace: Workspace, name: str) -> bool:
    if is_yaml(name) or name in {file.id for file in workspace.clause_files()}:
        return False
    return Path(name).exists() or Path(name).suffix[1:].isalpha()


def find_clause(workspace: Workspace, name: str) -> Clause:
    """Return the clause with this id, or the one in this YAML file."""
    return validate(Clause, read_yaml(Path(name), name)) if is_yaml(name) else workspace.clause(name)


def _lint_clause(workspace: Workspace, name: str) -> ClauseLint:
    clause = find_clause(workspace, name)
    protocol = load_protocol(workspace.root, clause.suites[0].protocol) if clause.suites else None
    return ClauseLint(id=clause.id, points=tuple(lint_clause(clause, protocol)))


def contract_wording(workspace: Workspace, clause: Clause) -> tuple[str, list[str]]:
    """Return the clause as contract text, and the protocols in it that are not pinned yet."""
    pins = pinned.suites if (pinned := read_lock(workspace.root).clauses.get(clause.id)) else {}
    methods = [_method(workspace, clause, suite, pins.get(suite.protocol)) for suite in clause.suites]
    return clause_text(clause, methods), [suite.protocol for suite in clause.suites if suite.protocol not in pins]


def _method(workspace: Workspace, clause: Clause, suite: Suite, pin: SuitePin | None) -> PinnedMethod:
    if pin is None:
        plan = prepare(workspace.root, suite.protocol)
        return PinnedMethod(suite, plan.protocol.test_set, plan.manifest, plan.digest)
    baseline = 100 * float(np.nanmean(baseline_look(pin).scores))
    test_set = load_protocol(workspace.root, suite.protocol).test_set
    return PinnedMethod(suite, test_set, pin.protocol, pin.digest, baseline, local_day(clause.contract, pin.at))
