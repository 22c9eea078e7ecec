"""Ties a finding to its suite and gate, and says whether the contract holds it against the vendor."""

from driftwatch.spec.clause import Clause
from driftwatch.verdict import kinds
from driftwatch.verdict.findings import Topic
from driftwatch.verdict.result import ClauseResult, Finding, GateResult, SuiteResult

_OWN_GATES = ("facts", "max_cost_per_accepted", "max_unknown")


def topic_of(result: ClauseResult, suite: SuiteResult) -> Topic:
    return Topic(result.id, None if suite is result.pinned else suite.protocol)


def private_suite_behind(result: ClauseResult, finding: Finding) -> SuiteResult | None:
    return next((suite for suite in result.private if topic_of(result, suite).covers(finding)), None)


def suite_behind(result: ClauseResult, finding: Finding) -> SuiteResult | None:
    """Return the private suite that the finding's id names, or else the pinned suite."""
    return private_suite_behind(result, finding) or result.pinned


def gate_behind(result: ClauseResult, finding: Finding) -> GateResult | None:
    suite = suite_behind(result, finding) if finding.is_a(kinds.GATE_FAILED) else None
    if suite is None:
        return None
    topic = topic_of(result, suite)
    return next((gate for gate in suite.gates if topic.within(gate.gate).id_of(finding.traits) == finding.id), None)


def is_own_gate(gate: GateResult) -> bool:
    """Return whether the gate rests on the buyer's own prices, declared facts or grading, and so shows no breach."""
    return gate.key in _OWN_GATES


def is_binding(clause: Clause, result: ClauseResult, finding: Finding) -> bool:
    """Return False for what the contract promises nothing about: a suite that it does not name, or a card's gain."""
    if finding.is_a(kinds.HEADLINE_DIVERGENCE):
        return False
    suite = suite_behind(result, finding) if finding.traits.is_suite_failure else None
    return not any(suite and one.protocol == suite.protocol and not clause.binds(one) for one in clause.private)
