"""Gives a finding its title. One that other days have not confirmed is titled as a doubt, and never as a breach."""

from driftwatch.verdict import kinds
from driftwatch.verdict.result import Finding
from driftwatch.wording.result_text import own_tasks

_UNCONFIRMED = {
    kinds.THRESHOLD_BREACHED.name: "The score may be lower than the clause allows",
    kinds.PINNED_REGRESSION.name: "The pinned score may have fallen",
    kinds.PRIVATE_REGRESSION.name: "The score on {tasks} may have fallen",
    kinds.HEADLINE_DIVERGENCE.name: "The card moved, the pinned score may not have followed",
}


def title_of(finding: Finding, *, to_vendor: bool = False) -> str:
    if finding.confirmed is False and finding.kind in _UNCONFIRMED:
        return _UNCONFIRMED[finding.kind].format(tasks=own_tasks(to_vendor=to_vendor))
    return finding.traits.title_for(vendor=to_vendor)
