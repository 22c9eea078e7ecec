"""A result as the vendor may see it."""

from driftwatch.verdict.card_rules import CARD_KINDS
from driftwatch.verdict.gates import GateResult
from driftwatch.verdict.phrases import TITLES
from driftwatch.verdict.result import ClauseResult, Finding, SuiteResult

_PUBLIC_KINDS = (
    *CARD_KINDS,
    "headline_divergence",
    "not_reproduced",
    "pinned_regression",
    "threshold_breached",
    "behaviour_changed",
    "model_changed",
    "source_unreadable",
    "successor_seen",
)
"""Unless the finding's id names a subject, which is a private suite."""
_UNTOLD = "A part of this clause could not be checked."


def withheld(result: ClauseResult) -> ClauseResult:
    """Without the buyer's position, and without any text that could name or quote a private item or slice.

    What is known to be public is kept, so that a new kind of finding starts out withheld.
    """
    findings = (_finding(one, result) for one in result.findings if one.kind != "deadline_near")
    return result.model_copy(
        update={
            "private": tuple(_suite(suite) for suite in result.private),
            "findings": tuple({finding.id: finding for finding in findings}.values()),
            "position": None,
            "problems": tuple(problem.model_copy(update={"message": _UNTOLD}) for problem in result.problems),
            "unchecked": (_UNTOLD,) if result.unchecked else (),
        }
    )


def _finding(finding: Finding, result: ClauseResult) -> Finding:
    name = f"{finding.clause}/{finding.kind}"
    if finding.id == name and finding.kind in _PUBLIC_KINDS:
        return finding
    suite = next((one for one in result.private if f"{finding.id}/".startswith(f"{name}/{one.protocol}/")), None)
    name += f"/{suite.protocol}" if suite else ""
    summary = f"{TITLES[finding.kind]}{f' ({suite.protocol})' if suite else ''}. The details are withheld."
    return finding.model_copy(update={"id": name, "summary": summary, "seen": ""})


def _suite(suite: SuiteResult) -> SuiteResult:
    gates = (GateResult(gate=gate.key, state=gate.state, summary="The details are withheld.") for gate in suite.gates)
    return suite.model_copy(
        update={
            "regressed": (),
            "flipped": None,
            "slices": (),
            "gates": tuple(gates),
            "judge": suite.judge and suite.judge.model_copy(update={"summary": "The details are withheld."}),
            "subset": suite.subset and "a subset",
            "caveats": (),
        }
    )
