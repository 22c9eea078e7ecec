"""Fits a report to its reader: chooses its clauses, and marks its pages. A vendor's copy is about one vendor only."""

from collections.abc import Mapping, Sequence

from driftwatch.base.errors import InputError
from driftwatch.base.text import listed, suggest
from driftwatch.contracts.terms.assess import sharing_terms
from driftwatch.spec.clause import Clause
from driftwatch.spec.contract import Contract
from driftwatch.verdict.result import ClauseResult
from driftwatch.wording.audience import Audience

INTERNAL = "Internal. Not for the vendor, or for anyone outside your organisation."
_UNKNOWN = "Whether you may quote the scores to others is not recorded: check the contract first."
_UNKNOWN_TO_THE_VENDOR = "Whether others than the two parties may see this is not recorded: check the contract first."


def select_results(
    results: Sequence[ClauseResult], clauses: Mapping[str, Clause], audience: Audience, vendor: str | None
) -> list[ClauseResult]:
    """Return all the results, or those of `vendor`. `clauses` are the clauses whose files can be read."""
    if not results:
        raise InputError("there is no clause", where="clauses/", fix="Write one, and pin it.")
    if vendor is not None:
        # Without its file, a clause goes by the vendor on record, but never into a vendor's copy.
        vendors = {one.id: one.vendor for one in results if one.vendor and audience != "vendor"}
        vendors |= {one.id: clauses[one.id].contract.vendor for one in results if one.id in clauses}
        results = [one for one in results if _plain(vendors.get(one.id, "")) == _plain(vendor) != ""]
        if not results:
            fix = suggest(vendor, set(vendors.values()))
            raise InputError(f"none of the clauses is with '{vendor}'", where="--vendor", fix=fix)
    if audience == "vendor":
        _require_one_vendor(results, clauses)
    return list(results)


def _require_one_vendor(results: Sequence[ClauseResult], clauses: Mapping[str, Clause]) -> None:
    for result in results:
        if (clause := clauses.get(result.id)) is None:
            fix = "Mend it (`driftwatch status` shows the error), or choose other clauses with --vendor NAME."
            raise InputError(f"the file of {result.id} cannot be read, so its vendor is not known", fix=fix)
        if result.vendor and _plain(result.vendor) != _plain(clause.contract.vendor):
            problem = f"is with {clause.contract.vendor}, but its results are those of {result.vendor}"
            raise InputError(problem, where=result.id, fix="Run `driftwatch check` first.")
    names = {_plain(vendor := clauses[result.id].contract.vendor): vendor for result in results}
    if len(names) > 1:
        problem = f"these clauses are with {listed(sorted(names.values()))}, and no vendor may see another's contract"
        example = f"driftwatch report {results[0].id} --for-vendor"
        fix = f"Name one vendor with --vendor NAME, or name the clause, as in `{example}`."
        raise InputError(problem, where="--for-vendor", fix=fix)


def _plain(name: str) -> str:
    return " ".join(name.casefold().split())


def marking(audience: Audience, vendor: str | None) -> str:
    """Return the line on every page that says whom the document is for."""
    return f"Copy for {vendor or 'the vendor'}." if audience == "vendor" else INTERNAL


def sharing(audience: Audience, contract: Contract | None) -> str:
    """Return what the contract says of third parties. On an internal page that is about the scores, never the page."""
    unknown = _UNKNOWN_TO_THE_VENDOR if audience == "vendor" else _UNKNOWN
    return (contract and sharing_terms(contract, internal=audience != "vendor")) or unknown
