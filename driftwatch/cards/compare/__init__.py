"""Compares two versions of a card. `claim_changes` is the entry point.

1. `pair_claims` pairs each old claim with a new one, by the measures of `similarity`.
2. `unread_parts` excuses what is missing only because a part of the new card could not be read.
3. `claim_changes` compares each pair's value, facets and notes; `text_diff` tells a rewording from a real edit.
"""
