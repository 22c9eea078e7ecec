"""Writes the line on every page that says whom a document is for."""

from driftwatch.contracts.terms.assess import sharing_terms
from driftwatch.spec.contract import Contract
from driftwatch.wording.audience import Audience

INTERNAL = "Internal. Not for the vendor, or for anyone outside your organisation."
_UNKNOWN = "Whether you may quote the scores to others is not recorded: check the contract first."
_UNKNOWN_TO_THE_VENDOR = "Whether others than the two parties may see this is not recorded: check the contract first."


def marking(audience: Audience, vendor: str | None) -> str:
    return f"Copy for {vendor or 'the vendor'}." if audience == "vendor" else INTERNAL


def sharing(audience: Audience, contract: Contract | None) -> str:
    """Return what the contract says of third parties. On an internal page that is about the scores, never the page."""
    unknown = _UNKNOWN_TO_THE_VENDOR if audience == "vendor" else _UNKNOWN
    return (contract and sharing_terms(contract, internal=audience != "vendor")) or unknown
