"""Works out the verdict again from a pack's scores, with the same code that judges a check."""

from collections.abc import Mapping
from dataclasses import replace

from driftwatch.measure.suites.gate_evidence import slices_of
from driftwatch.packs.pack_format import PackedSuite
from driftwatch.packs.verify.check_findings import compare_findings
from driftwatch.packs.verify.check_suite import compare_suite
from driftwatch.packs.verify.mismatches import FieldChecker, FieldPath, MismatchKind
from driftwatch.reproduce.plan import Plan
from driftwatch.spec.clause import Clause, Suite
from driftwatch.spec.gates import Gates
from driftwatch.verdict.evidence import Evidence, SuiteEvidence, measurement_of
from driftwatch.verdict.judge_clause import clause_status
from driftwatch.verdict.result import ClauseResult, Explanation, Finding, OutputLimit, SuiteResult
from driftwatch.verdict.suite.assessment import status_with_gates
from driftwatch.verdict.suite.look_history import History
from driftwatch.wording.audience import result_for
from driftwatch.wording.worded_verdict import judge_in_words

_OF_THE_CLAUSE: dict[str, MismatchKind] = {
    "id": "fact",
    "position": "fact",  # The buyer's deadlines and credits are in no pack.
    "vendor": "judgement",
    "release": "judgement",
    "status": "judgement",
}


def places_of(result: ClauseResult) -> list[tuple[FieldPath, SuiteResult]]:
    """Return each suite with its path in result.json."""
    private: list[tuple[FieldPath, SuiteResult]] = [(("private", n), suite) for n, suite in enumerate(result.private)]
    return [(("pinned",), result.pinned), *private] if result.pinned else private


def _evidence_of(terms: Suite, packed: PackedSuite, plan: Plan | None) -> SuiteEvidence:
    """Rebuild a suite's evidence, without gates: those rest on slices, times and prices that a pack lacks."""
    looks = [look.as_look(packed.items_of(look)) for look in packed.looks]
    pairs = zip(packed.looks, looks, strict=True)
    evidence = SuiteEvidence(
        suite=terms.model_copy(update={"gates": Gates()}),
        digest=packed.digest,
        history=History(looks[0], tuple(looks[1:])),
        measurements=tuple(
            measurement_of(each.run, look, each.counts, fixed_budget=terms.fixed_budget) for each, look in pairs
        ),
        served=tuple(sorted(packed.looks[-1].served_models)),
        facets=packed.facets,
        subset=packed.subset,
        successor_from=packed.successor_from,
    )
    if plan is None:
        return evidence
    decode = plan.protocol.decode
    limit, defaults = OutputLimit.of(decode), decode.provider_defaults()
    return replace(evidence, slices=slices_of(plan.items), subset=plan.subset, limit=limit, provider_defaults=defaults)


def compare_verdict(
    checker: FieldChecker,
    clause: Clause,
    stated: ClauseResult,
    packed: Mapping[str, PackedSuite],
    plan: Plan | None,
    *,
    same_rules: bool,
) -> None:
    """Judge the packed scores, and compare the result. `plan` is the pinned one, if the pack has its test set."""
    if stated.checked_at is None:
        raise ValueError("it names no check")
    terms = {suite.protocol: suite for suite in clause.suites}
    evidence = Evidence(clause, clause.release_on(stated.checked_at.date()), cards_only=stated.cards_only)
    evidence.headline = stated.headline
    evidence.judges = {suite.protocol: suite.judge for suite in stated.suites if suite.judge}
    evidence.suites = {
        each.protocol: _evidence_of(
            terms[each.protocol], packed[each.protocol], plan if each is stated.pinned else None
        )
        for each in stated.suites
    }
    result, judgements = judge_in_words(evidence, stated.checked_at)
    findings = tuple(each for each in judgements if isinstance(each, Finding))
    found = result_for(result.model_copy(update={"findings": findings}), "vendor")
    by_protocol, statuses = {suite.protocol: suite for suite in found.suites}, {}
    for place, old in places_of(stated):
        new = by_protocol[old.protocol]
        statuses[old.protocol] = status_with_gates(new.status, old.gates, binding=new.binding)
        with_gates = new.model_copy(update={"status": statuses[old.protocol]})
        known = {"has_protocol": bool(plan) and old is stated.pinned, "same_rules": same_rules}
        compare_suite(checker, place, old, with_gates, evidence.suites[old.protocol], **known)
        if with_gates.status != new.status:
            checker.take_as_stated((*place, "status"))
    found = found.model_copy(update={"status": clause_status(clause, statuses)})
    for name, kind in _OF_THE_CLAUSE.items():
        checker.compare((name,), f"the clause's {name}", getattr(stated, name), getattr(found, name), kind)
    if found.status != result.status:
        checker.take_as_stated(("status",))
    if stated.headline and found.headline and result.pinned:
        said, given = ({row.facet: row for row in card.facets} for card in (stated.headline, found.headline))
        checker.compare(("headline", "facets"), "the card's method beside the pin's", said, given, "judgement")
    compare_findings(checker, stated, found.findings, judgements)
    if stated.explanation:
        _check_sum(checker, stated.explanation)


def _check_sum(checker: FieldChecker, explanation: Explanation) -> None:
    total = explanation.unexplained + sum(part.effect for part in explanation.parts)
    if not abs(total - explanation.headline_change) <= 0.01:
        problem = f"the explanation's parts add up to {total:.6g}, and not to {explanation.headline_change:.6g}"
        checker.fault("fact", problem)
