"""What one check concluded about one clause. This is the `--json` output, and what the store keeps of it."""

from collections.abc import Mapping
from datetime import date
from typing import Literal, Self

from pydantic import AwareDatetime

from driftwatch.base.errors import Exit, worst_exit
from driftwatch.base.record import Interval, Record
from driftwatch.cards.claim import FacetValue
from driftwatch.contracts.terms.position import Position
from driftwatch.spec.decode_settings import Decode
from driftwatch.verdict.kinds import KINDS, Kind, KindName, Severity

ClauseStatus = Literal["breached", "undecided", "met", "not_measured"]
"""Worst first."""
State = Literal["new", "open", "acknowledged", "resolved"]
SourceState = Literal["read", "withdrawn", "unreadable"]
GateState = Literal["passed", "failed", "unknown"]


class Finding(Record):
    id: str
    clause: str
    kind: KindName
    severity: Severity
    state: State = "new"
    summary: str
    chat_summary: str | None = None
    """The summary without private names or quoted errors. Null where an earlier release stored the finding."""
    private_part: str | None = None
    """The end of the id, where that names a private slice; else empty. Null where `chat_summary` is."""
    seen: str = ""
    """A mark of what was seen. Another mark is a material change."""
    level: float | None = None
    """For a finding about a score, that score."""
    slack: float = 0.0
    """How much further `level` must fall to be a material change."""
    since: AwareDatetime | None = None
    """For a breach, the first check that its score rests on."""
    withdrawn: bool = False
    """It is resolved because it should never have been raised. The summary says why."""
    closed: bool = False
    """It is resolved by a new pin or an edit of the clause, and not by evidence. The summary says which."""
    flapping: bool = False
    """It comes and goes from check to check, and stays open until four in a row agree."""
    absent: bool = False
    """It is flapping, and the last check did not find it."""

    @property
    def traits(self) -> Kind:
        """The row of its kind in the table of kinds."""
        return KINDS[self.kind]

    def is_a(self, *kinds: Kind) -> bool:
        return self.traits in kinds

    @property
    def needs_action(self) -> bool:
        return self.severity != "info" and self.state in ("new", "open")


class StatedClaim(Record):
    """What a card says about the claim."""

    value: float | None = None
    """On the card's scale. Null where the claim could not be read."""
    printed: str | None = None
    metric: str | None = None
    methodology: dict[str, FacetValue] = {}
    notes: tuple[str, ...] = ()


class SourceResult(Record):
    source: str
    state: SourceState
    value: float | None = None
    problem: str | None = None
    snapshots: tuple[str, ...] = ()


class FacetResult(Record):
    facet: str
    card: FacetValue | None
    pinned: FacetValue | None
    verdict: Literal["matches", "differs", "not stated", "not pinned"]


class HeadlineResult(StatedClaim):
    model: str
    benchmark: str
    state: SourceState
    cited: float
    change: float | None = None
    """`value` less `cited`, on the card's scale."""
    move: float | None = None
    """The change since the pin, in points of which more are better. Null on an open scale."""
    since: AwareDatetime | None = None
    """The check that first saw this value."""
    at_pin: StatedClaim
    method_mark: str | None = None
    """Null while the method is as at the pin. It changes with every edit that is more than wording."""
    edited: bool = False
    """The value or the method differs from the last reading."""
    edited_at: AwareDatetime | None = None
    """The last check that saw such an edit."""
    flapping: tuple[float, ...] = ()
    """The values between which the card keeps switching."""
    source: str | None = None
    page: int | None = None
    ocr: bool = False
    sources: tuple[SourceResult, ...] = ()
    facets: tuple[FacetResult, ...] = ()

    @property
    def unread_sources(self) -> list[str]:
        """The sources that could not be read, or not in full."""
        return [source.source for source in self.sources if source.problem]

    @property
    def withdrawn_sources(self) -> list[str]:
        return [source.source for source in self.sources if source.state == "withdrawn"]


def graded(counts: Mapping[str, int]) -> int:
    """How many results passed or failed."""
    return counts["passed"] + counts["failed"]


class CheckMeasurement(Record):
    """One check's own trials."""

    run: str
    at: AwareDatetime | None = None
    trials: int
    score: float
    counts: dict[str, int]
    cost: float | None = None
    cut: int = 0
    """Results that lost points after the output limit cut a reply."""
    repeated: int = 0
    """Results whose replies a cache gave again. They are in `counts`, but are no evidence."""
    best_score: float | None = None
    """With all that is missing or repeated counted as passed, and all that is cut unless the budget is fixed."""

    @property
    def answered(self) -> int:
        return graded(self.counts) - self.repeated

    @property
    def missing(self) -> int:
        return self.counts["scheduled"] - graded(self.counts)


class OutputLimit(Record):
    """The protocol's settings that can cut a reply."""

    max_tokens: int | None = None
    has_stop: bool = False
    """A stop string can fire inside a model's reasoning."""

    @classmethod
    def of(cls, decode: Decode) -> Self:
        return cls(max_tokens=decode.sent().get("max_tokens"), has_stop=bool(decode.stop))


class SuccessorLevel(Record):
    """A successor against its own first check, where the rest of a result holds it against the pin."""

    since: AwareDatetime
    baseline: float
    change: float
    """With missing results and cut replies counted as passed."""
    change_interval: Interval
    movement: Literal["steady", "down", "up", "undecided"]


class GateResult(Record):
    gate: str
    """Its key in the clause, as in `max_prohibited` or `slices.refunds`."""
    state: GateState
    summary: str
    chat_summary: str | None = None
    """The summary without the names of slices and outcomes. Null where an earlier release stored the result."""
    limit: str | None = None
    """For prohibited outcomes and slices: the most or the least that the gate accepts."""
    items: tuple[str, ...] = ()
    """Those behind a failure."""
    seen: str = ""
    """What kind of failure it is. Another kind is a material change."""
    open_by_cut: bool = False
    """It would fail, but not with the replies that the output limit cut counted as passed."""

    @property
    def key(self) -> str:
        """Without the slice or fact that it is about."""
        return self.gate.partition(".")[0]


class SliceResult(Record):
    name: str
    """Empty where the audience may not see it."""
    items: int
    score: float
    interval: Interval
    population_interval: Interval
    baseline: float
    change: float
    change_interval: Interval
    best_score: float | None = None
    """Where results are missing or cut: the score if they had passed."""
    movement: Literal["steady", "down", "up", "undecided"]


class JudgeCheck(Record):
    state: Literal["steady", "drifted", "unknown"]
    summary: str
    change: float | None = None
    """In points, on the replies that were graded again."""
    replies: int = 0
    """How many those were."""
    may_explain: bool = False
    """No drift is shown, but the judge's change could account for the suite's drop."""


def is_in_doubt(judge: JudgeCheck | None) -> bool:
    """Whether the judge, and not the vendor, may be behind a change of the score."""
    return judge is not None and (judge.state == "drifted" or judge.may_explain)


class SuiteResult(Record):
    protocol: str
    digest: str
    pinned_digest: str | None = None
    """The digest at the pin. It differs from `digest` once the grading is fixed or the suite has grown."""
    binding: bool = True
    """The contract names the suite. One that it does not name is never breached, and has no part in the status."""
    status: Literal["breached", "undecided", "met"]
    score: float
    interval: Interval
    population_interval: Interval | None
    baseline: float
    change: float
    change_interval: Interval
    best_score: float | None = None
    best_change: float | None = None
    """These two take missing results and cut replies as passed; `score` and `change` take them as failed."""
    earlier_baseline: float | None = None
    """At a new pin and in the first check after it, the baseline that it replaced."""
    movement: Literal["steady", "down", "up", "undecided"]
    trials: int
    """Those on which `score` rests."""
    counts: dict[str, int]
    """Items, summed over those trials; over the latest ones alone, if these scored none."""
    items: int
    added: int = 0
    """Items that joined after the pin. Each is compared with its own first trials, and is not in `baseline`."""
    at_least: float | None = None
    at_most: float | None = None
    """The error rate that the clause names, of which `at_least` is 100 less."""
    margin: float
    drop_is_term: bool = True
    """For a private suite: the clause gives `margin` as its `max_drop`."""
    limit: OutputLimit = OutputLimit()
    fixed_budget: bool = False
    successor: SuccessorLevel | None = None
    changed_at: AwareDatetime | None = None
    served_models: tuple[str, ...] = ()
    regressed: tuple[str, ...] = ()
    """The items behind a drop, clearest first."""
    flipped: dict[Literal["gained", "lost"], tuple[str, ...]] | None = None
    """The items behind a change of behaviour."""
    slices: tuple[SliceResult, ...] = ()
    gates: tuple[GateResult, ...] = ()
    judge: JudgeCheck | None = None
    subset: str | None = None
    provider_defaults: tuple[str, ...] = ()
    """The settings that are pinned to whatever the provider chooses."""
    ignored: tuple[str, ...] = ()
    """The settings that are sent, and that the endpoint is known to ignore."""
    caveats: tuple[str, ...] = ()
    latest: CheckMeasurement
    at_pin: CheckMeasurement | None = None
    regraded: tuple[CheckMeasurement, ...] = ()
    """In the first result after a fix of the scorer or the answers: the baseline and each check, graded anew."""
    recorded: bool = False
    """The latest replies come from a recording, which was first read at `latest.at` and counts once."""
    is_baseline: bool = False
    """Nothing has been measured since the pin."""

    @property
    def fell(self) -> bool:
        """From the pin's level, or from a successor's own."""
        return self.movement == "down" or (self.successor is not None and self.successor.movement == "down")

    @property
    def own_fall(self) -> SuccessorLevel | None:
        """The successor's own level, where the score fell from that and not from the pin's."""
        return self.successor if self.fell and self.movement != "down" else None


class FacetEffect(Record):
    facet: str
    """`model`, or a protocol key such as `attempts` or `prompt.system`. Inseparable keys are joined by +."""
    label: str
    """For a reader, as in "best-of-three"."""
    effect: float
    interval: Interval
    upper_bound: bool = False


class Explanation(Record):
    headline_change: float
    parts: tuple[FacetEffect, ...]
    unexplained: float
    summary: str
    assumptions: tuple[str, ...] = ()
    questions: tuple[str, ...] = ()
    """For the vendor: what the card names, and we cannot rerun."""
    unexplained_interval: Interval | None = None
    """From our own measurements alone: the card gives no noise for its number."""
    at: AwareDatetime | None = None
    runs: tuple[str, ...] = ()
    """The runs that it took."""


class Problem(Record):
    """Something that kept a part of the clause from being checked."""

    message: str
    exit: Exit
    capped: bool = False
    """A spending cap stopped it."""
    place: str | None = None
    """The file and line, or the source, that it is about. Unlike the message, it quotes no content."""


class ClauseResult(Record):
    id: str
    vendor: str | None = None
    status: ClauseStatus = "not_measured"
    checked_at: AwareDatetime | None = None
    cards_only: bool = False
    """That check called no endpoint, so each suite's figures are those of `latest.at`."""
    release: date | None = None
    """The day on which the successor in force took over."""
    not_run: str | None = None
    """The benchmark that the clause cites, where no pinned protocol reruns it."""
    headline: HeadlineResult | None = None
    pinned: SuiteResult | None = None
    private: tuple[SuiteResult, ...] = ()
    explanation: Explanation | None = None
    position: Position | None = None
    """Under the contract's terms: the next action, deadlines and credits."""
    findings: tuple[Finding, ...] = ()
    problems: tuple[Problem, ...] = ()
    unchecked: tuple[str, ...] = ()
    """Between checks: the problems that the last one had."""
    dropped: tuple[str, ...] = ()
    """What is pinned but no longer in the clause: protocols, or `headline`."""
    misdated: tuple[AwareDatetime, ...] = ()
    """The times of checks that lie in the future, or out of order behind an open finding."""

    @property
    def suites(self) -> tuple[SuiteResult, ...]:
        return (self.pinned, *self.private) if self.pinned else self.private

    def has(self, *kinds: Kind) -> bool:
        """Return whether any finding is of one of these kinds."""
        return any(finding.is_a(*kinds) for finding in self.findings)

    @property
    def exit(self) -> Exit:
        found = [Exit.FINDING for finding in self.findings if finding.needs_action]
        return worst_exit([*found, *(problem.exit for problem in self.problems)])


class Summary(Record):
    """What `check`, `pin` and `status` return."""

    clauses: tuple[ClauseResult, ...]
    problems: tuple[Problem, ...] = ()
    """Those that belong to no clause, such as an alert that could not be delivered."""
    alerts_owed: int = 0
    requests: int = 0
    cost: float | None = None
    """What this call spent, on the endpoints that have a price."""
    list_price: bool = False
    """Whether the cost rests on a list price, in US dollars, for an endpoint that has no `price`."""

    @property
    def exit(self) -> Exit:
        return worst_exit([*(clause.exit for clause in self.clauses), *(problem.exit for problem in self.problems)])

    @property
    def all_problems(self) -> list[Problem]:
        return list(
            dict.fromkeys([*(problem for clause in self.clauses for problem in clause.problems), *self.problems])
        )
