"""Chooses a report's clauses by vendor. A vendor's copy is about one vendor, or it is not written."""

from collections.abc import Mapping, Sequence

from driftwatch.base.errors import InputError
from driftwatch.base.text import listed, suggest
from driftwatch.spec.clause import Clause
from driftwatch.verdict.result import ClauseResult
from driftwatch.wording.audience import Audience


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
        raise InputError(
            f"these clauses are with {listed(sorted(names.values()))}, and no vendor may see another's contract",
            where="--for-vendor",
            fix=f"Name one vendor with --vendor NAME, or name the clause, as in `driftwatch report {results[0].id} "
            "--for-vendor`.",
        )


def _plain(name: str) -> str:
    return " ".join(name.casefold().split())
