"""Reads the claims on a model card, and compares two versions of one. It knows neither runs nor the store.

A claim passes through these modules in order:

1. `sources/` fetches the card's bytes.
2. `extractor.read_card` turns the bytes into a `Card` of `Claim`s (both in `claim`), by the steps of `extract/`.
   `document_hints` tells the readers in `documents/` what a card's tables look like.
3. `select` picks the claim that a clause cites, and finds it again on a later version of the card.
4. `compare/` lists what changed between two versions. `successors` looks for later releases of the model.

Every step shares three readers of text: `names` (models and benchmarks), `facets` (settings such as "5-shot", by the
tables of `facet_patterns`) and `sentences` (what kind of thing a sentence says).
"""
