"""Measures whether two claims, or two names, are the same across versions of a card."""

import difflib
import functools
import re

from driftwatch.cards.claim import Claim
from driftwatch.cards.names import name_key, name_words, unbracketed
from driftwatch.cards.sentences import CAPTION_NUMBER

# Words that make a name another model or another benchmark, however alike the rest is.
_DISTINGUISHING = re.compile(
    r"\+|\d.*|mini|nano|micro|tiny|small|medium|large|xl|pro|max|plus"
    r"|ultra|flash|lite|turbo|base|hard|redux|verified|diamond|air"
)


def claim_similarity(old: Claim, new: Claim) -> float:
    """Score how alike two claims on the same model and benchmark are in all else."""
    shared = old.methodology.items() & new.methodology.items()
    return (
        4 * (section_key(old) == section_key(new))
        + 3 * (name_key(old.metric or "") == name_key(new.metric or ""))
        + 3 * (name_key(old.label) == name_key(new.label))
        + 2 * (old.origin == new.origin)
        + 2.5 * (old.value == new.value)
        + 2 * (name_key(old.heading) == name_key(new.heading))
        + 2 * (len(shared) + 1) / (len(old.methodology.keys() | new.methodology.keys()) + 1)
        + 1 * (old.table == new.table)
        + 0.5 * (old.notes == new.notes)
    )


def section_key(claim: Claim) -> str:
    return name_key(re.sub(r"^[\d.]+\s+", "", CAPTION_NUMBER.sub("", claim.section or "")))


def could_be_renamed(old: str, new: str) -> bool:
    """Return whether the names are alike and of one version, size and tier: `Acme 2 (March)`, not `Acme 2 Mini`."""
    before, after = _distinguishing_words(old), _distinguishing_words(new)
    added = [word for word in after if word not in before]
    # A size, a date or a first version that is now spelled out names the same thing.
    spelled_out = all(
        re.fullmatch(r"1|\d{4,}|[\d.]+[bm]", word) for word in added + [each for each in before if each not in after]
    )
    if before != after and not (spelled_out and (set(before) <= set(after) or set(after) <= set(before))):
        return False
    shared = set(name_words(old)) & set(name_words(new))
    return (
        any(len(word) > 2 for word in shared)
        or difflib.SequenceMatcher(None, name_key(old), name_key(new)).ratio() > 0.6
    )


@functools.lru_cache(maxsize=10_000)
def is_same_name(old: str, new: str) -> bool:
    """Return whether they differ only in a bracket or an owner's prefix, so that they match even with a new value."""
    if name_key(old.rpartition("/")[2]) == name_key(new.rpartition("/")[2]):
        return True
    one_has_remark = (unbracketed(old) == old) != (unbracketed(new) == new)
    return one_has_remark and name_key(unbracketed(old)) == name_key(unbracketed(new)) and could_be_renamed(old, new)


def _distinguishing_words(name: str) -> list[str]:
    remarks = re.sub(r"\((?![^()]*(?:mini|lite|pro|small|large|base|\+))[^()]*\)", "", name.lower())
    found = re.findall(r"\d+(?:\.\d+)*(?:[bm]\b)?|[a-z]+|\+", remarks)
    return sorted(re.sub(r"\.0$", "", word) for word in found if _DISTINGUISHING.fullmatch(word))
