"""A pack's stated findings against those that its evidence gives."""

from collections.abc import Sequence

from driftwatch.packs.verify.field_checks import Field, FieldChecker, FieldKind
from driftwatch.verdict import kinds
from driftwatch.verdict.findings import Judgement, Topic, UndecidedFinding
from driftwatch.verdict.result import ClauseResult, Finding

_BASES: dict[str, FieldKind] = {
    "id": "fact",
    "clause": "fact",
    "kind": "fact",
    "severity": "judgement",
    "level": "judgement",
    "since": "wording",
    "slack": "wording",
    "seen": "wording",
    "summary": "wording",
}


def compare_findings(
    comparison: FieldChecker, stated: ClauseResult, found: Sequence[Finding], judgements: Sequence[Judgement]
) -> None:
    """`found` are the findings among the judgements, as the vendor may see them."""
    given = {one.id: one for one in found if one.traits.recomputable}
    unsettled = {one.id for one in judgements if isinstance(one, UndecidedFinding)}
    of_slices = {Topic(stated.id, suite.protocol).id_of(kinds.PRIVATE_REGRESSION) for suite in stated.private}
    # The findings of a suite that could not be run stay open. The pack has neither its gates nor, if private, its name.
    all_ran = not any(one.and_parts for one in judgements if isinstance(one, UndecidedFinding))
    gates_hold = all_ran and all(gate.state == "passed" for suite in stated.suites for gate in suite.gates)
    for number, finding in enumerate(stated.findings):
        name = f"the finding {finding.id}"
        if finding.is_a(kinds.DEADLINE_NEAR) or finding.state == "resolved":
            comparison.fault("fact", f"{name} is a deadline or is resolved, and no pack holds such a finding")
        elif not f"{finding.id}/".startswith(f"{stated.id}/{finding.kind}/"):
            comparison.fault("fact", f"{name} is stated with the kind {finding.kind}, under the clause {stated.id}")
        elif not all_ran and any(one.startswith(f"{finding.id}/") for one in unsettled):
            continue
        elif finding.id in given:
            _compare(comparison, ("findings", number), finding, given[finding.id], stated)
        elif finding.is_a(kinds.GATE_FAILED) and gates_hold:
            comparison.fault("judgement", f"{name} is stated, but no gate failed")
        elif finding.traits.recomputable and finding.id not in unsettled | of_slices:
            comparison.fault("judgement", f"{name} is stated, but the evidence does not give it")
    for name in given.keys() - {finding.id for finding in stated.findings}:
        comparison.fault("judgement", f"the evidence gives the finding {name}, which is not stated")


def _compare(comparison: FieldChecker, place: Field, stated: Finding, found: Finding, result: ClauseResult) -> None:
    old, new, bases = stated.model_dump(mode="json"), found.model_dump(mode="json"), dict(_BASES)
    if stated.level not in (None, *(score for suite in result.suites for score in (suite.score, suite.best_score))):
        # It can be a private slice's level, since the findings of a suite and of its slices share one id in a pack.
        bases["level"] = "wording" if stated.is_a(kinds.PRIVATE_REGRESSION) else "fact"
    for name, basis in bases.items():
        comparison.compare((*place, name), f"the finding {stated.id}: {name}", old[name], new[name], basis)
