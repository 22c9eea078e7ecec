"""A case: one clause in one job, with its pin and the evidence gathered so far."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime

from driftwatch.base.errors import InputError
from driftwatch.cards.sources.source_names import mask_sources
from driftwatch.measure.job import Job
from driftwatch.measure.problems import problem_from
from driftwatch.measure.snapshots.scales import with_implied_scale
from driftwatch.spec.clause import Clause, Suite
from driftwatch.spec.lock import ClausePin, Lock
from driftwatch.spec.workspace import ClauseFile, Workspace
from driftwatch.spec.yamlfile import ParsedYaml
from driftwatch.store.check_scores import CheckScore
from driftwatch.store.last_checks import ClauseAccount
from driftwatch.verdict.evidence import Evidence
from driftwatch.verdict.lifecycle import TrackedFinding
from driftwatch.verdict.result import ClauseResult
from driftwatch.verdict.wrong_clock import SafeDates

_ENDPOINTS_AT_ONCE = 16


@dataclass(frozen=True)
class ClauseHistory:
    """What the store knows of a clause before this job, with each time that a wrong clock gave made safe."""

    findings: Mapping[str, TrackedFinding] = field(default_factory=dict)
    scores: Mapping[int, CheckScore] = field(default_factory=dict)
    account: ClauseAccount = field(default_factory=ClauseAccount)
    safe: SafeDates = field(default_factory=SafeDates)
    has_results: bool = False
    full_check_at: datetime | None = None

    @property
    def scores_in_order(self) -> list[CheckScore]:
        return sorted(self.scores.values(), key=lambda score: score.at)

    def misdated(self, now: datetime) -> tuple[datetime, ...]:
        """The wrong times that still matter: those to come, and those of open findings."""
        behind = {one.misdated_at for one in self.findings.values() if one.is_open}
        return tuple(time for time in self.safe.misdated if time > now or time in behind)


@dataclass(eq=False)
class Case:
    file: ParsedYaml
    pin: ClausePin
    evidence: Evidence
    barred: tuple[Suite, ...] = ()
    """The suites that `may_test: false` forbids. `clause` lacks them, so that nothing can run them."""
    past: ClauseHistory = field(default_factory=ClauseHistory)
    lock_fault: InputError | None = None
    """Why the lock cannot be trusted on this clause. `pin` is then the store's."""

    @property
    def clause(self) -> Clause:
        return self.evidence.clause

    @property
    def shard_key(self) -> str:
        """A clause without an endpoint goes by its vendor, so that a card is fetched once."""
        return self.evidence.release.endpoint or self.clause.contract.vendor

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Whatever fails in here is this clause's problem, and stops nothing else."""
        try:
            yield
        except Exception as error:
            self.report(error)

    def report(self, error: Exception) -> None:
        self.evidence.problems.append(problem_from(error))

    def not_pinned(self, *field: str | int) -> InputError:
        where = self.file.where(*field) if self.pin != ClausePin() else self.file.name
        return InputError("is not pinned", where=where, fix=f"Run `driftwatch pin {self.clause.id}`.")


def open_cases(
    workspace: Workspace, lock: Lock, ids: Sequence[str], now: datetime
) -> tuple[list[Case], list[ClauseResult]]:
    """A case for each clause that can be read, and a result that holds the error for each that cannot."""
    files = workspace.clause_files(ids)
    require_clauses(workspace)
    cases, broken = [], []
    for file in files:
        if isinstance(file.clause, InputError):
            broken.append(ClauseResult(id=file.id, problems=(problem_from(file.clause),)))
        else:
            cases.append(case_of(file, lock.clauses.get(file.id, ClausePin()), now))
    return cases, broken


def require_clauses(workspace: Workspace) -> None:
    if not workspace.clause_files():
        fix = "Write one in clauses/, or draft it with `driftwatch init --card SOURCE`."
        raise InputError("there is no clause", where=workspace.root / "clauses", fix=fix)


def case_of(file: ClauseFile, pin: ClausePin, now: datetime) -> Case:
    assert isinstance(file.clause, Clause)
    mask_sources(file.clause.pages)
    barred = () if file.clause.contract.may_test else file.clause.suites
    clause = file.clause.model_copy(update={"pinned": None, "private": ()}) if barred else file.clause
    return Case(file.parsed, pin, Evidence(with_implied_scale(clause, pin), clause.release_on(now.date())), barred)


def by_endpoint(job: Job, cases: Sequence[Case], work: Callable[[list[Case]], None]) -> None:
    """Do the work for each endpoint's cases, the endpoints in parallel."""
    groups: defaultdict[str | None, list[Case]] = defaultdict(list)
    for case in cases:
        if case.clause.suites:
            groups[case.evidence.release.endpoint].append(case)
    with ThreadPoolExecutor(_ENDPOINTS_AT_ONCE) as pool:
        try:
            list(pool.map(work, groups.values()))
        except BaseException:
            job.stopping.set()
            raise
