"""The types of `compare`'s result. A is the first run, the current model; B is the second, the candidate."""

from datetime import datetime
from typing import Any, Literal

from driftwatch.base.record import Interval, Record
from driftwatch.reproduce.records import AttemptStatus
from driftwatch.spec.assumptions import Criterion
from driftwatch.stats.calibration import Calibration
from driftwatch.verdict.result import GateResult

Recommendation = Literal["switch", "keep_current", "not_enough_evidence", "neither"]


class Stability(Record):
    trial_scores: tuple[float, ...]
    steady: float
    """The share of items, in points, that passed in every graded trial or in none."""
    flipped: tuple[str, ...]
    """The items that both passed and failed."""


class Latency(Record):
    """Latency in seconds, over the attempts that got a reply."""

    attempts: int
    p50: float
    p95: float


class RunCost(Record):
    """The cost of the model's own calls, without a judge's."""

    total: float
    per_request: float
    """The cost of one item in one trial."""
    per_1000_accepted: float | None
    list_price: bool = False
    """Whether the cost rests on a list price, in US dollars."""


class RunMetrics(Record):
    """One run of a comparison, measured by itself."""

    name: str
    run: str
    endpoint: str
    model: str | None
    protocol: str
    digest: str
    imported: str | None
    """The harness that made the run, if it was imported. Such a run is unpinned."""
    at: datetime
    trials: int
    score: float
    population_interval: Interval
    counts: dict[str, int]
    prohibited: dict[str, tuple[str, ...]]
    """The prohibited outcomes, by item."""
    stability: Stability | None
    latency: Latency | None
    cost: RunCost | None
    calibration: Calibration | None


class SettingDifference(Record):
    field: str
    a: Any
    b: Any


class SliceChange(Record):
    name: str
    items: int
    missing: int
    a: float
    b: float
    change: float
    change_interval: Interval
    fixed: int
    regressed: int
    p_value: float
    adjusted_p_value: float
    """Adjusted for the number of slices, by Holm's method."""
    different: bool


class ItemAnswer(Record):
    """An item's score in one run, with an example attempt.

    That is one with a prohibited outcome, or else the best of the better run and the worst of the other.
    """

    score: float | None
    passes: int
    attempts: int
    status: AttemptStatus
    output: str | None
    answer: str | None
    detail: str | None
    prohibited: tuple[str, ...]


class ItemChange(Record):
    id: str
    slice: str | None
    input: str
    expected: Any
    a: ItemAnswer
    b: ItemAnswer


class RatedRun(Record):
    name: str
    run: str
    wins: int
    ties: int
    losses: int
    rating: float
    interval: Interval


class PairwiseResult(Record):
    judge: str
    model: str | None
    run: str | None
    """The run that holds every verdict. None where no two replies differed."""
    cost: float | None
    list_price: bool = False
    a_wins: tuple[str, ...]
    b_wins: tuple[str, ...]
    ties: int
    identical: int
    """Ties that needed no judge."""
    order_dependent: int
    """Ties in which the verdict changed with the order."""
    unknown: int
    """Items without both replies, or without a verdict in both orders."""
    p_value: float
    """The exact sign test of the wins of A and B."""
    preferred: Literal["a", "b"] | None
    """Set only if the preference holds whichever way the unknown items went."""
    first_shown: float | None
    """The share of picks, in points, that went to the reply shown first. An even-handed judge is near 50."""
    longer: float | None
    """The share of wins, in points, that went to the longer reply."""
    ratings: tuple[RatedRun, ...]
    failure: str | None
    """Why the judge gave fewer verdicts than were asked for."""


class MonthlyCost(Record):
    per_request: float
    measured: bool
    """Whether `per_request` comes from the run, and not from the assumptions."""
    requests: float
    failures: float
    fixed: float
    one_off: float
    total: float
    per_1000_accepted: float | None
    list_price: bool = False
    """Whether a measured `per_request` rests on a list price, in US dollars."""


class MemoOption(Record):
    name: str
    gates: tuple[GateResult, ...]
    monthly: MonthlyCost | None
    total: float | None
    """The scorecard's total, from 0 to 100. None if a weighted criterion was not measured."""


class ScorecardRow(Record):
    criterion: Criterion
    weight: float
    """The criterion's weight, in per cent."""
    current: float | None
    candidate: float | None


class TippingPoint(Record):
    """The value of one assumption at which the two options draw level, if the other assumptions stay."""

    assumption: str
    on: Literal["scorecard", "monthly_cost"]
    now: float
    level_at: float


class Memo(Record):
    outcome: Recommendation
    choice: str | None
    runner_up: str | None
    headline: str
    reasons: tuple[str, ...]
    current: MemoOption
    candidate: MemoOption
    scorecard: tuple[ScorecardRow, ...]
    tipping_points: tuple[TippingPoint, ...]
    volume: int | None
    currency: str | None
    months: float
    tested: tuple[str, ...]
    not_tested: tuple[str, ...]
    owner: str | None
    canary: str | None
    rollback: tuple[str, ...]
    reassess: tuple[str, ...]


class RunComparison(Record):
    a: RunMetrics
    b: RunMetrics
    comparison_of: Literal["models", "configurations"]
    label: str
    differences: tuple[SettingDifference, ...]
    """The settings in which the two protocols differ."""
    items: int
    """The number of items scored in both runs."""
    missing: int
    """The number of other items. The interval and the booleans hold whichever way they went."""
    change: float
    """B minus A, in points."""
    change_interval: Interval
    fixed: int
    regressed: int
    p_value: float
    margin: float
    different: bool
    equivalent: bool
    non_inferior: bool
    conclusion: str
    subset: str | None
    notes: tuple[str, ...]
    slices: tuple[SliceChange, ...]
    fixes: tuple[ItemChange, ...]
    regressions: tuple[ItemChange, ...]
    prohibited: tuple[ItemChange, ...]
    """The items with a prohibited outcome in either run, whether or not their score changed."""
    pairwise: PairwiseResult | None = None
    memo: Memo | None = None
    files: tuple[str, ...] = ()
