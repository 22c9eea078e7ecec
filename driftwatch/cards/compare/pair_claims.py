"""Pairs every claim of one card with its continuation in the next version."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from driftwatch.cards.claim import Claim
from driftwatch.cards.compare.similarity import claim_similarity, could_be_renamed, is_same_name
from driftwatch.cards.names import Benchmarks, name_key

Pair = tuple[Claim, Claim]
_LARGEST_GROUP = 60


def pair_claims(old: Sequence[Claim], new: Sequence[Claim]) -> tuple[list[Pair], list[Claim], list[Claim]]:
    """Return the pairs in the old card's order, the removed claims, and the added ones."""
    pairing = _Pairing(old, new)
    pairing.match(lambda claim: (pairing.subject(claim), claim.origin))
    pairing.follow_renames("model", "benchmark")
    pairing.follow_renames("benchmark", "model")
    pairing.match(lambda claim: (pairing.subject(claim), claim.value))
    pairing.match(pairing.subject)
    taken = set(pairing.partners.values())
    return (
        [(old[at], new[pairing.partners[at]]) for at in sorted(pairing.partners)],
        [claim for at, claim in enumerate(old) if at not in pairing.partners],
        [claim for at, claim in enumerate(new) if at not in taken],
    )


class _Pairing:
    def __init__(self, old: Sequence[Claim], new: Sequence[Claim]) -> None:
        self.old, self.new = old, new
        self.partners: dict[int, int] = {}
        self._known = Benchmarks()
        self._tables = self._align_tables()

    def subject(self, claim: Claim) -> tuple[str, str]:
        return name_key(claim.model), self._known.identity(claim.benchmark)

    def _align_tables(self) -> dict[int | None, int | None]:
        """Map each old table to the new one with which it shares most scores, wherever that has moved."""
        homes: dict[object, list[int | None]] = defaultdict(list)
        for claim in self.new:
            homes[self.subject(claim), claim.value].append(claim.table)
        shared = Counter(
            (claim.table, table)
            for claim in self.old
            for table in homes[self.subject(claim), claim.value][:_LARGEST_GROUP]
        )
        aligned: dict[int | None, int | None] = {}
        for before, after in sorted(shared, key=lambda pair: (-shared[pair], pair[0] != pair[1])):
            if before and after and before not in aligned and after not in aligned.values():
                aligned[before] = after
        return aligned

    def _unpaired(self, group: Callable[[Claim], object]) -> tuple[dict[object, list[int]], dict[object, list[int]]]:
        found: tuple[dict[object, list[int]], dict[object, list[int]]] = defaultdict(list), defaultdict(list)
        for groups, claims, taken in zip(
            found, (self.old, self.new), (self.partners, set(self.partners.values())), strict=True
        ):
            for at, claim in enumerate(claims):
                if at not in taken:
                    groups[group(claim)].append(at)
        return found

    def match(self, group: Callable[[Claim], object]) -> None:
        before, after = self._unpaired(group)
        for name, members in before.items():
            self._match_best(members, after.get(name, []))

    def _match_best(self, before: list[int], after: list[int]) -> None:
        def score(pair: tuple[int, int]) -> float:
            old, new = self.old[pair[0]], self.new[pair[1]]
            return claim_similarity(old, new) + 6 * (self._tables.get(old.table, -1) == new.table)

        if len(before) == len(after) == 1 or len(before) * len(after) > _LARGEST_GROUP**2:
            self.partners.update(zip(before, after, strict=False))
            return
        taken = set()
        for old, new in sorted(((old, new) for old in before for new in after), key=score, reverse=True):
            if old not in self.partners and new not in taken:
                self.partners[old] = new
                taken.add(new)

    def follow_renames(self, renamed: str, kept: str) -> None:
        """Pair whole rows or columns whose label changed and whose numbers show them to be the same."""
        before, after = self._unpaired(lambda claim: (claim.table, getattr(claim, renamed)))
        rows = {
            name: Counter((name_key(getattr(self.new[at], kept)), self.new[at].value) for at in row)
            for name, row in after.items()
        }
        for members in list(before.values())[: _LARGEST_GROUP * 10]:
            name = getattr(self.old[members[0]], renamed)
            scores = Counter((name_key(getattr(self.old[at], kept)), self.old[at].value) for at in members)
            for other in sorted(rows, key=lambda other: -(scores & rows[other]).total())[:5]:
                new_name, shared = getattr(self.new[after[other][0]], renamed), (scores & rows[other]).total()
                if self._is_rename(name, new_name, shared, len(members), renamed):
                    for each in {name_key(getattr(self.old[at], kept)) for at in members}:
                        self._match_best(
                            [at for at in members if name_key(getattr(self.old[at], kept)) == each],
                            [at for at in after[other] if name_key(getattr(self.new[at], kept)) == each],
                        )
                    del rows[other]
                    break

    def _is_rename(self, old: str, new: str, shared: int, size: int, renamed: str) -> bool:
        if name_key(old) == name_key(new):
            return False
        if renamed == "benchmark" and self._known.knows(old) and self._known.knows(new):
            return False
        is_alike = could_be_renamed(old, new) or (name_key(old) in name_key(new) and shared >= 2)
        return is_same_name(old, new) or (is_alike and 2 * shared >= size) or shared == size >= 3
