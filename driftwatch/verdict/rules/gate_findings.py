"""Raises a finding for each hard gate that failed."""

from collections.abc import Iterator
from typing import NamedTuple

from driftwatch.spec.clause import Private, Suite
from driftwatch.verdict import kinds
from driftwatch.verdict.findings import Detection, Ruling, UndecidedFinding
from driftwatch.verdict.rules import AssessedClause
from driftwatch.verdict.suite.gate_verdicts import GateVerdict


class FailedGate(NamedTuple):
    suite: Suite
    gate: GateVerdict


def gate_findings(clause: AssessedClause) -> Iterator[Ruling]:
    for suite_topic, suite, assessment in clause.each_suite():
        if assessment is None:
            yield UndecidedFinding(suite_topic.id_of(kinds.GATE_FAILED), and_parts=True)
            continue
        for gate in assessment.gates:
            topic = suite_topic.within(gate.gate, private=isinstance(suite, Private) and gate.key == "slices")
            if gate.state == "failed":
                yield Detection(kinds.GATE_FAILED, topic, FailedGate(suite, gate), seen=gate.seen)
            elif gate.state == "unknown":
                yield from topic.undecided(kinds.GATE_FAILED)


RULE = gate_findings
