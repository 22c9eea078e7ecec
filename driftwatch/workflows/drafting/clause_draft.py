"""Writes the YAML of a clause that cites a claim."""

from driftwatch.spec.yaml_writing import comment, flow, scalar
from driftwatch.workflows.drafting.cited_claim import CitedClaim

_MAX_NOTES = 5


def draft_clause(clause_id: str, vendor: str, cited: CitedClaim, endpoint: str | None, protocol: str | None) -> str:
    lines = [
        "# Drafted from the card. Check it against the contract, then run `driftwatch pin`.",
        f"id: {scalar(clause_id)}",
        "contract:",
        f"  vendor: {scalar(vendor)}",
        "  # reference: the contract and its section",
        "  # text: the promise, in the contract's words",
        "  # renews: 2027-03-31",
        f"endpoint: {scalar(endpoint)}" if endpoint else "# endpoint: a name under `endpoints` in driftwatch.yaml",
        "headline:",
        f"  sources: [{scalar(cited.source)}]",
        f"  model: {scalar(cited.model)}",
        f"  benchmark: {scalar(cited.benchmark)}",
        *([f"  where: {flow(cited.where)}"] if cited.where else []),
        f"  cited: {scalar(cited.value)}  # today's number on the card; write the contract's if it differs",
        *([f"  scale: {cited.scale}  # guessed from the card's numbers"] if cited.scale else []),
        *(["  better: lower  # guessed from the metric's name"] if cited.lower_is_better else []),
        *(line for note in cited.notes[:_MAX_NOTES] for line in comment(f'The card says: "{note}"', "  ")),
    ]
    if cited.not_stated:
        lines += comment(f"Not stated on the card: {', '.join(cited.not_stated)}.", "  ")
    bound = "at_most: the promised error rate" if cited.lower_is_better else "at_least: the promised score"
    if endpoint and protocol:
        lines += ["pinned:", f"  protocol: {scalar(protocol)}", f"  # {bound}, in points"]
    elif protocol:
        lines += [
            "# To rerun the benchmark too, name an endpoint above and add:",
            f"# pinned: {{protocol: {protocol}}}",
        ]
    else:
        lines += ["# The library has no protocol for this benchmark. To rerun it, write one in protocols/ and add:"]
        lines += ["# pinned: {protocol: its-id}"]
    return "\n".join(lines) + "\n"
