"""The rules that raise findings. A module that a row of kinds.py names exports `RULE`, which yields rulings."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pkgutil import resolve_name

from driftwatch.spec.clause import Suite
from driftwatch.verdict.evidence import Evidence
from driftwatch.verdict.findings import Detection, Ending, Ruling, Topic, UndecidedFinding
from driftwatch.verdict.kinds import KINDS
from driftwatch.verdict.result import ClauseResult
from driftwatch.verdict.suite.assessment import Assessment
from driftwatch.verdict.suite.divergence import Divergence

_PRECEDENCE = (UndecidedFinding, Detection, Ending)


@dataclass(frozen=True)
class AssessedClause:
    """The argument of every rule: a clause's evidence, and the figures that were worked out from it."""

    evidence: Evidence
    result: ClauseResult
    """The result so far, without findings, and without its suites' gates and caveats, which need words."""
    suites: dict[str, Assessment]
    """The suites that gave evidence, by protocol."""
    pinned: Assessment | None
    divergence: Divergence | None
    """Whether the pinned score followed the card. None unless the card has moved."""
    now: datetime

    @property
    def topic(self) -> Topic:
        return Topic(self.result.id)

    def each_suite(self) -> Iterator[tuple[Topic, Suite, Assessment | None]]:
        """Yield each suite of the clause with its topic, and its assessment if it gave evidence."""
        for suite in self.evidence.clause.suites:
            yield Topic.of_suite(self.result.id, suite), suite, self.suites.get(suite.protocol)


def apply_rules(clause: AssessedClause) -> list[Ruling]:
    """Return the rulings of all rules. Of several on one finding the last holds, so they are sorted by precedence."""
    modules = dict.fromkeys(kind.rule for kind in KINDS.values() if kind.rule)
    rulings = [ruling for module in modules for ruling in resolve_name(f"{__name__}.{module}:RULE")(clause)]
    return sorted(rulings, key=lambda ruling: _PRECEDENCE.index(type(ruling)))
