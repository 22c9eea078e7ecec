"""Compares two versions of a card. `claim_changes` is the entry point.

1. `pair_claims` pairs each old claim with a new one, and excuses what is missing only because it could not be read.
2. `claim_changes` compares each pair's value, facets and notes; `text_diff` tells a rewording from a real edit.
"""
