"""Works out the verdict and its findings again from a pack's scores, with the same code that judges a check."""

from collections.abc import Sequence
from dataclasses import replace

from driftwatch.measure.suites.gate_evidence import slices_of
from driftwatch.packs.pack_format import PackedSuite
from driftwatch.packs.verify.check_suite import compare_suite
from driftwatch.packs.verify.mismatches import FieldChecker, FieldPath, MismatchKind
from driftwatch.packs.verify.pack_contents import Pack
from driftwatch.reproduce.plan import Plan
from driftwatch.spec.clause import Suite
from driftwatch.spec.gates import Gates
from driftwatch.verdict import kinds
from driftwatch.verdict.evidence import Evidence, SuiteEvidence, measurement_of
from driftwatch.verdict.findings import Judgement, Topic, UndecidedFinding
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
_OF_A_FINDING: dict[str, MismatchKind] = {
    "id": "fact",
    "clause": "fact",
    "kind": "fact",
    "severity": "judgement",
    "confirmed": "judgement",
    "confirmable_on": "wording",
    "level": "judgement",
    "since": "wording",
    "slack": "wording",
    "seen": "wording",
    "summary": "wording",
}


def places_of(result: ClauseResult) -> list[tuple[FieldPath, SuiteResult]]:
    """Return each suite with its path in result.json."""
    private: list[tuple[FieldPath, SuiteResult]] = [(("private", n), suite) for n, suite in enumerate(result.private)]
    return [(("pinned",), result.pinned), *private] if result.pinned else private


def _evidence_of(
    terms: Suite, packed: PackedSuite, plan: Plan | None, stated: SuiteResult, max_trials: int
) -> SuiteEvidence:
    """Rebuild a suite's evidence, without gates: those rest on slices, times and prices that a pack lacks."""
    looks = [look.as_look(packed.items_of(look)) for look in packed.looks]
    pairs = zip(packed.looks, looks, strict=True)
    evidence = SuiteEvidence(
        suite=terms.model_copy(update={"gates": Gates()}),
        digest=packed.digest,
        history=History.of(looks[0], tuple(looks[1:]), packed.successor_from),
        measurements=tuple(
            measurement_of(each.run, look, each.counts, fixed_budget=terms.fixed_budget) for each, look in pairs
        ),
        served=tuple(sorted(packed.looks[-1].served_models)),
        facets=packed.facets,
        subset=packed.subset,
        successor_from=packed.successor_from,
        sample=stated.sample,
        recorded=stated.recorded,
        max_trials=max_trials,
    )
    if plan is None:
        return evidence
    decode = plan.protocol.decode
    limit, defaults = OutputLimit.of(decode), decode.provider_defaults()
    return replace(evidence, slices=slices_of(plan.items), subset=plan.subset, limit=limit, provider_defaults=defaults)


def compare_verdict(checker: FieldChecker, pack: Pack, plan: Plan | None) -> None:
    """Judge the packed scores, and compare the result. `plan` is the pinned one, if the pack has its test set."""
    clause, stated = pack.clause, pack.result
    if stated.checked_at is None:
        raise ValueError("it names no check")
    terms = {suite.protocol: suite for suite in clause.suites}
    evidence = Evidence(clause, clause.release_on(stated.checked_at.date()), cards_only=stated.cards_only)
    evidence.headline = stated.headline
    evidence.judges = {suite.protocol: suite.judge for suite in stated.suites if suite.judge}
    for suite in stated.suites:
        own_plan = plan if suite is stated.pinned else None
        name = suite.protocol
        evidence.suites[name] = _evidence_of(terms[name], pack.suites[name], own_plan, suite, clause.trials.max)
    result, judgements = judge_in_words(evidence, stated.checked_at)
    findings = tuple(each for each in judgements if isinstance(each, Finding))
    found = result_for(result.model_copy(update={"findings": findings}), "vendor")
    by_protocol, statuses = {suite.protocol: suite for suite in found.suites}, {}
    for place, old in places_of(stated):
        new = by_protocol[old.protocol]
        statuses[old.protocol] = status_with_gates(new.status, old.gates, binding=new.binding)
        with_gates = new.model_copy(update={"status": statuses[old.protocol]})
        has_protocol = bool(plan) and old is stated.pinned
        compare_suite(checker, place, old, with_gates, evidence.suites[old.protocol], has_protocol=has_protocol)
        if with_gates.status != new.status:
            checker.take_as_stated((*place, "status"))
    found = found.model_copy(update={"status": clause_status(clause, statuses)})
    for name, kind in _OF_THE_CLAUSE.items():
        checker.compare((name,), f"the clause's {name}", getattr(stated, name), getattr(found, name), kind)
    if stated.served or checker.was_confirmed_by("rules"):
        shares = (one.served and one.served.model_dump(mode="json") for one in (stated, found))
        checker.compare(
            ("served",), "the share of the card's move that is served", next(shares), next(shares), "judgement"
        )
    if stated.served and stated.served.move != (stated.headline and stated.headline.move):
        checker.fault("fact", "the share that is served is stated for another move than the card's")
    if found.status != result.status:
        checker.take_as_stated(("status",))
    if stated.headline and found.headline and result.pinned:
        said, given = ({row.facet: row for row in card.facets} for card in (stated.headline, found.headline))
        checker.compare(("headline", "facets"), "the card's method beside the pin's", said, given, "judgement")
    _compare_findings(checker, stated, found.findings, judgements)
    if stated.explanation:
        _check_sum(checker, stated.explanation)


def _check_sum(checker: FieldChecker, explanation: Explanation) -> None:
    total = explanation.unexplained + sum(part.effect for part in explanation.parts)
    if not abs(total - explanation.headline_change) <= 0.01:
        problem = f"the explanation's parts add up to {total:.6g}, and not to {explanation.headline_change:.6g}"
        checker.fault("fact", problem)


def _compare_findings(
    checker: FieldChecker, stated: ClauseResult, found: Sequence[Finding], judgements: Sequence[Judgement]
) -> None:
    """Compare the findings. `found` are those among `judgements`, in the form that the vendor may see."""
    given = {each.id: each for each in found if each.traits.recomputable}
    undecided = {each.id for each in judgements if isinstance(each, UndecidedFinding)}
    of_slices = {Topic(stated.id, suite.protocol).id_of(kinds.PRIVATE_REGRESSION) for suite in stated.private}
    # The findings of a suite that could not be run stay open. The pack has neither its gates nor, if private, its name.
    all_ran = not any(each.and_parts for each in judgements if isinstance(each, UndecidedFinding))
    gates_hold = all_ran and all(gate.state == "passed" for suite in stated.suites for gate in suite.gates)
    for number, finding in enumerate(stated.findings):
        name = f"the finding {finding.id}"
        if finding.is_a(kinds.DEADLINE_NEAR) or finding.state == "resolved":
            checker.fault("fact", f"{name} is a deadline or is resolved, and no pack holds such a finding")
        elif not f"{finding.id}/".startswith(f"{stated.id}/{finding.kind}/"):
            checker.fault("fact", f"{name} is stated with the kind {finding.kind}, under the clause {stated.id}")
        elif not all_ran and any(each.startswith(f"{finding.id}/") for each in undecided):
            continue
        elif finding.id in given:
            _compare_finding(checker, number, given[finding.id], stated)
        elif finding.is_a(kinds.GATE_FAILED) and gates_hold:
            checker.fault("judgement", f"{name} is stated, but no gate failed")
        elif finding.traits.recomputable and finding.id not in undecided | of_slices:
            checker.fault("judgement", f"{name} is stated, but the evidence does not give it")
    for name in given.keys() - {finding.id for finding in stated.findings}:
        checker.fault("judgement", f"the evidence gives the finding {name}, which is not stated")


def _compare_finding(checker: FieldChecker, number: int, found: Finding, result: ClauseResult) -> None:
    stated, place = result.findings[number], ("findings", number)
    old, new, field_kinds = stated.model_dump(mode="json"), found.model_dump(mode="json"), dict(_OF_A_FINDING)
    if stated.level not in (None, *(score for suite in result.suites for score in (suite.score, suite.best_score))):
        # The level may be a private slice's, since in a pack a suite's finding and its slices' share one id.
        field_kinds["level"] = "wording" if stated.is_a(kinds.PRIVATE_REGRESSION) else "fact"
    for name, kind in field_kinds.items():
        if name not in stated.model_fields_set and not checker.was_confirmed_by("rules"):
            continue  # The release that made the pack lacked this field.
        checker.compare((*place, name), f"the finding {stated.id}: {name}", old[name], new[name], kind)
