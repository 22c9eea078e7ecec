"""Raises the finding that a suite's items take other tokens, or more time, than at the baseline."""

from collections.abc import Iterator

from driftwatch.verdict import kinds
from driftwatch.verdict.findings import Detection, Ruling
from driftwatch.verdict.rules import AssessedClause


def service_findings(clause: AssessedClause) -> Iterator[Ruling]:
    for topic, _, assessment in clause.each_suite():
        if assessment is None:
            continue
        service = assessment.result.service
        if service and service.moves:
            seen = ", ".join(f"{name} {level.moved}{'+' * level.steps}" for name, level in service.moves.items())
            yield Detection(kinds.SERVICE_CHANGED, topic, assessment.result, seen=seen)
        elif clause.evidence.lost and not (service and any(level.looks > 1 for level in service.levels.values())):
            yield from topic.undecided(kinds.SERVICE_CHANGED)  # The looks that showed it may be among the lost.


RULE = service_findings
