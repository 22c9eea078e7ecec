"""Finds the text that governs each score, which says how it was measured. `method_finder` is the entry point.

1. `statement_reader` cuts a paragraph into `statements` by `sentence_parts`, and finds their scope and `links`.
   `block_statements` caches them by block, and knows which blocks are footnotes.
2. `nearby_statements` and `distant_statements` collect the candidates for a score.
3. `method_finder` keeps those that apply by the rules of `statement_fit`, and merges their facets by precedence.
"""
