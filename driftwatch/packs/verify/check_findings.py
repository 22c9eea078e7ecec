"""Checks a pack's stated findings against those that its evidence gives."""

from collections.abc import Sequence

from driftwatch.packs.verify.mismatches import FieldChecker, FieldPath, MismatchKind
from driftwatch.verdict import kinds
from driftwatch.verdict.findings import Judgement, Topic, UndecidedFinding
from driftwatch.verdict.result import ClauseResult, Finding

_KINDS: dict[str, MismatchKind] = {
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
            _compare(checker, ("findings", number), finding, given[finding.id], stated)
        elif finding.is_a(kinds.GATE_FAILED) and gates_hold:
            checker.fault("judgement", f"{name} is stated, but no gate failed")
        elif finding.traits.recomputable and finding.id not in undecided | of_slices:
            checker.fault("judgement", f"{name} is stated, but the evidence does not give it")
    for name in given.keys() - {finding.id for finding in stated.findings}:
        checker.fault("judgement", f"the evidence gives the finding {name}, which is not stated")


def _compare(checker: FieldChecker, place: FieldPath, stated: Finding, found: Finding, result: ClauseResult) -> None:
    old, new, field_kinds = stated.model_dump(mode="json"), found.model_dump(mode="json"), dict(_KINDS)
    if stated.level not in (None, *(score for suite in result.suites for score in (suite.score, suite.best_score))):
        # The level may be a private slice's, since in a pack a suite's finding and its slices' share one id.
        field_kinds["level"] = "wording" if stated.is_a(kinds.PRIVATE_REGRESSION) else "fact"
    for name, kind in field_kinds.items():
        checker.compare((*place, name), f"the finding {stated.id}: {name}", old[name], new[name], kind)
