"""Compares the method that a card states with the pinned protocol, facet by facet."""

import re
from collections.abc import Mapping

from driftwatch.cards.claim import FacetValue
from driftwatch.verdict.result import FacetResult

StatedFacets = Mapping[str, FacetValue]

# A card describes these in its own words, which no rule can compare with a protocol's exact text.
_DESCRIBED = ("test_set", "system_prompt", "prompt_template")


def compare_facets(card: StatedFacets, pinned: StatedFacets) -> tuple[FacetResult, ...]:
    return tuple(_compare(name, card, pinned) for name in {**pinned, **card})


def _compare(name: str, card: StatedFacets, pinned: StatedFacets) -> FacetResult:
    row = FacetResult(facet=name, card=card.get(name), pinned=pinned.get(name), verdict="matches")
    if name not in card:
        return row.model_copy(update={"verdict": "not stated"})
    if name in pinned and _agree(name, card, pinned):
        return row
    undecidable = name not in pinned or (name in _DESCRIBED and bool(pinned[name]) == bool(card[name]))
    return row.model_copy(update={"verdict": "not pinned" if undecidable else "differs"})


def _agree(name: str, card: StatedFacets, pinned: StatedFacets) -> bool:
    stated, fixed = card[name], pinned[name]
    if name == "samples" and card.get("aggregation") == "mean" == pinned.get("aggregation"):
        return True  # A mean over any number of samples estimates the same score.
    if name == "max_tokens" and isinstance(stated, int) and stated % 1000 == 0:
        return fixed in (stated, stated // 1000 * 1024)  # Cards write both as "8k".
    if isinstance(stated, str) and isinstance(fixed, str):
        return _plain(stated) == _plain(fixed)
    return stated == fixed


def _plain(text: str) -> str:
    return re.sub(r"[\s_-]", "", text.casefold())
