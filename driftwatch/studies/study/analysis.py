"""Computes a study's contrasts, format shares and variance shares. Scores of different protocols are never averaged."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Literal

import numpy as np
from pydantic import AwareDatetime

from driftwatch.base.record import Interval, Record
from driftwatch.spec.study import AS_WRITTEN, OPEN_ENDED
from driftwatch.stats.factors import g_coefficient, g_interval, number_needed_to_harm, ratio_interval, variance_share
from driftwatch.stats.paired import holm
from driftwatch.stats.quantiles import NORMAL
from driftwatch.stats.scores import Floats, points
from driftwatch.studies.study.arms import Arm, ArmDifference, StudyCell, aligned_scores, arm_difference, pooled_rates

Conclusion = Literal["lower", "higher", "equivalent", "undecided"]
TESTS = {"difference": "mcnemar or clustered t", "equivalence": "tost", "multiplicity": "holm", "version": 1}
"""The statistical tests, which are part of a plan's digest."""

Factor = Literal["scaffold", "format"]
FACTORS: tuple[Factor, ...] = ("scaffold", "format")
_POOLINGS: tuple[tuple[str, ...], ...] = (("endpoint", "protocol"), ("protocol",), ("endpoint",))


class CellScore(Record):
    endpoint: str
    scaffold: str
    protocol: str
    format: str
    items: int
    missing: int
    score: float
    """Confirmed passes over all the items."""
    run: str | None


class Contrast(Record):
    """A scaffold against the reference, or the open-ended format against the written one. Null is "pooled"."""

    factor: Factor
    endpoint: str | None
    scaffold: str | None
    protocol: str | None
    format: str | None
    items: int
    change: float
    interval: Interval
    p_value: float
    """The p-value, adjusted by Holm's method among the contrasts of this factor that pool alike."""
    equivalent: bool
    conclusion: Conclusion
    nnh: int | None
    """Items for one more failure; negative for one failure fewer. Null where the interval includes zero."""


class FormatShare(Record):
    """The per cent of a scaffold's loss that goes when the options cannot be lost. It may lie outside 0 to 100."""

    scaffold: str
    endpoint: str | None
    shown_by: Literal["map_reduce_options", "open_ended"]
    loss: float
    share: float
    interval: Interval


class OppositeEffects(Record):
    """The endpoints that clearly gain, and those that clearly lose, from one scaffold on the same items."""

    scaffold: str
    protocol: str
    format: str
    gains: dict[str, float]
    losses: dict[str, float]


class Generalizability(Record):
    value: float
    interval: Interval


class StudyResult(Record):
    id: str
    digest: str | None = None
    """The plan's digest. Null for a file of counts."""
    fixed_at: AwareDatetime | None = None
    margin: float
    alpha: float
    paired: bool
    reference: str
    cells: tuple[CellScore, ...]
    contrasts: tuple[Contrast, ...]
    """The contrasts of single cells."""
    pooled: tuple[Contrast, ...]
    """The contrasts over all endpoints and protocols, and then for each endpoint and each protocol."""
    format_shares: tuple[FormatShare, ...]
    opposite: tuple[OppositeEffects, ...]
    variance_shares: dict[str, float]
    """The per cent of the variance of single items' scores that each factor accounts for."""
    g: Generalizability | None
    """The G coefficient. Null without a full grid of at least two endpoints, scaffolds and protocols."""
    caveats: tuple[str, ...] = ()
    gaps: tuple[str, ...] = ()
    """What could not be measured."""
    requests: int = 0
    cost: float | None = None
    list_price: bool = False


def reference_among(scaffolds: Sequence[str]) -> str:
    return "direct" if "direct" in scaffolds else scaffolds[0]


class StudyAnalysis:
    def __init__(self, arms: Sequence[Arm], margin: float, alpha: float, reference: str | None = None) -> None:
        self.arms, self.margin, self.alpha = {arm.place: arm for arm in arms}, margin, alpha
        self.levels = {
            name: list(dict.fromkeys(getattr(arm.place, name) for arm in arms)) for name in StudyCell._fields
        }
        self.reference = reference or reference_among(self.levels["scaffold"])

    def result(self, name: str) -> StudyResult:
        cells = [contrast for factor in FACTORS for contrast in self._contrasts(factor, ())]
        poolings = dict.fromkeys(tuple(name for name in over if len(self.levels[name]) > 1) for over in _POOLINGS)
        poolings = poolings if len(poolings) == 1 else dict.fromkeys(filter(None, poolings))
        pooled = (contrast for factor in FACTORS for over in poolings for contrast in self._contrasts(factor, over))
        return StudyResult(
            id=name,
            margin=self.margin,
            alpha=self.alpha,
            paired=all(arm.scores is not None for arm in self.arms.values()),
            reference=self.reference,
            cells=tuple(map(_cell, self.arms.values())),
            contrasts=tuple(cells),
            pooled=tuple(pooled),
            format_shares=tuple(self._format_shares()),
            opposite=tuple(_oppositions(cells)),
            variance_shares=self._variance_shares(),
            g=self._g(),
        )

    def _contrasts(self, factor: Factor, over: Sequence[str]) -> list[Contrast]:
        """Return each level of the factor against its reference, pooled over the factors that `over` names."""
        base = self.reference if factor == "scaffold" else AS_WRITTEN
        groups: defaultdict[tuple[str | None, ...], list[tuple[Arm, Arm]]] = defaultdict(list)
        for place, arm in self.arms.items():
            if (before := self.arms.get(place._replace(**{factor: base}))) and before is not arm:
                key = tuple(None if name in over else level for name, level in place._asdict().items())
                groups[key].append((before, arm))
        found = {key: arm_difference(pairs, self.margin, self.alpha) for key, pairs in groups.items()}
        adjusted = holm([difference.p_value for difference in found.values()])
        return [
            Contrast(
                factor=factor,
                **dict(zip(StudyCell._fields, key, strict=True)),
                **difference._replace(p_value=p_value)._asdict(),
                conclusion=self._conclusion(difference, p_value),
                nnh=number_needed_to_harm(difference.change, difference.interval),
            )
            for (key, difference), p_value in zip(found.items(), adjusted, strict=True)
        ]

    def _conclusion(self, found: ArmDifference, p_value: float) -> Conclusion:
        if found.equivalent:
            return "equivalent"
        if p_value < self.alpha and (found.interval[0] > 0 or found.interval[1] < 0):
            return "lower" if found.change < 0 else "higher"
        return "undecided"

    def _format_shares(self) -> Iterator[FormatShare]:
        endpoints = [None, *self.levels["endpoint"]] if len(self.levels["endpoint"]) > 1 else self.levels["endpoint"]
        for scaffold, endpoint in product(self.levels["scaffold"], endpoints):
            places = [
                place
                for place in self.arms
                if (place.scaffold, place.format) == (scaffold, AS_WRITTEN) and endpoint in (None, place.endpoint)
            ]
            if scaffold == "map_reduce":
                kept = [(self.reference, AS_WRITTEN), ("map_reduce_options", AS_WRITTEN)]
                yield from self._format_share(places, endpoint, "map_reduce_options", kept)
            asked_openly = [(self.reference, OPEN_ENDED), (scaffold, OPEN_ENDED)]
            yield from self._format_share(places, endpoint, "open_ended", asked_openly)

    def _format_share(
        self,
        places: Sequence[StudyCell],
        endpoint: str | None,
        shown_by: Literal["map_reduce_options", "open_ended"],
        safe: Sequence[tuple[str, str]],
    ) -> Iterator[FormatShare]:
        """Yield the share of a loss that is gone between the two `safe` cells, which have no options to lose."""
        rows = []
        for place in places:
            wanted = [(self.reference, AS_WRITTEN), (place.scaffold, AS_WRITTEN), *safe]
            found = [self.arms.get(place._replace(scaffold=scaffold, format=form)) for scaffold, form in wanted]
            if all(found) and place.scaffold != self.reference:
                rows.append(list(filter(None, found)))
        if not rows:
            return
        weights = np.array([[1.0, -1, -1, 1], [1, -1, 0, 0]])
        (gone, loss), covariance = _moments(rows, weights)
        interval = ratio_interval(gone, loss, covariance, NORMAL.inv_cdf(1 - self.alpha / 2))
        if interval and loss > 0:
            yield FormatShare(
                scaffold=places[0].scaffold,
                endpoint=endpoint,
                shown_by=shown_by,
                loss=points(loss),
                share=points(gone / loss),
                interval=(points(interval.low), points(interval.high)),
            )

    def _variance_shares(self) -> dict[str, float]:
        rates = [arm.rate for arm in self.arms.values()]
        return {
            name: variance_share(rates, [getattr(place, name) for place in self.arms])
            for name, levels in self.levels.items()
            if len(levels) > 1
        }

    def _g(self) -> Generalizability | None:
        tests = list(dict.fromkeys((place.protocol, place.format) for place in self.arms))
        axes = self.levels["endpoint"], self.levels["scaffold"], tests
        shape = tuple(map(len, axes))
        if min(shape) < 2 or len(self.arms) < np.prod(shape):
            return None
        places = (StudyCell(endpoint, scaffold, *test) for endpoint, scaffold, test in product(*axes))
        rates = np.array([self.arms[place].rate.mean for place in places]).reshape(shape)
        low, high = g_interval(rates, self.alpha)
        return Generalizability(value=round(float(g_coefficient(rates)), 9), interval=(round(low, 9), round(high, 9)))


def _moments(rows: Sequence[Sequence[Arm]], weights: Floats) -> tuple[list[float], Floats]:
    """Return weighted sums of the columns' mean scores, and their covariance."""
    if rows[0][0].scores is None:
        rates = pooled_rates(rows)
        same = np.array([[arm is other for other in rows[0]] for arm in rows[0]])
        spread = np.array([max(rate.mean * (1 - rate.mean), 1 / rate.items) / rate.items for rate in rates])
        return (weights @ [rate.mean for rate in rates]).tolist(), weights @ (same * spread) @ weights.T
    scores, items = aligned_scores(rows)
    whole = ~np.isnan(scores).any(axis=1)
    sums, lines = scores[whole] @ weights.T, max(int(whole.sum()), 1)
    means = sums.sum(axis=0) / lines
    numbers: dict[tuple[str, str], int] = {}
    clusters = np.array([numbers.setdefault(item, len(numbers)) for item in items])[whole]
    totals = np.zeros((len(numbers), len(weights)))
    np.add.at(totals, clusters, sums - means)
    # One more item's worth of spread, so that a few items that happen to agree do not give an interval of no width.
    return means.tolist(), (totals.T @ totals + np.eye(len(weights))) / lines**2


def _cell(arm: Arm) -> CellScore:
    items = len(arm.scores or ()) or arm.rate.items
    score = points(arm.rate.total / items)
    return CellScore(**arm.place._asdict(), items=items, missing=items - arm.rate.items, score=score, run=arm.run)


def _oppositions(contrasts: Sequence[Contrast]) -> Iterator[OppositeEffects]:
    groups: defaultdict[tuple[str, str, str], list[Contrast]] = defaultdict(list)
    for contrast in contrasts:
        if contrast.factor == "scaffold":
            groups[contrast.scaffold or "", contrast.protocol or "", contrast.format or ""].append(contrast)
    for (scaffold, protocol, form), group in groups.items():
        gains, losses = (
            {contrast.endpoint or "": contrast.change for contrast in group if contrast.conclusion == way}
            for way in ("higher", "lower")
        )
        if gains and losses:
            yield OppositeEffects(scaffold=scaffold, protocol=protocol, format=form, gains=gains, losses=losses)
