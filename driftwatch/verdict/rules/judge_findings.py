"""Raises a finding where a suite's judge no longer grades as it did at the pin."""

from collections.abc import Iterator

from driftwatch.verdict import kinds
from driftwatch.verdict.findings import Detection, Ruling
from driftwatch.verdict.rules import AssessedClause


def judge_findings(clause: AssessedClause) -> Iterator[Ruling]:
    for topic, _, assessment in clause.each_suite():
        judge = assessment.result.judge if assessment else None
        if assessment is None or (judge and judge.state == "unknown"):
            yield from topic.undecided(kinds.JUDGE_DRIFTED)
        elif judge and judge.state == "drifted":
            yield Detection(kinds.JUDGE_DRIFTED, topic, assessment.result)


RULE = judge_findings
