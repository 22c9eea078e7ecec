"""The patterns with which a sentence limits itself to some scores: whose they are, and of what kind."""

import re

from driftwatch.cards.extract.card_models import PROPER_NAME, variant_of

_OWN = re.compile(r"(?i)\bour (?:\w+ )?models?\b|我们的模型")
_RIVALS = re.compile(
    r"(?i)\b(?:(?:other|competitor|competing|external|third-party"
    r"|baseline|compared|comparison|non-(?!think|reason)\w+) "
    r"(?:\w+ )?(?:models?|results|scores|numbers|figures)|competitors?|baselines)\b"
)
_EVERY_MODEL = re.compile(
    r"(?i)\b(?:all|each|every|both) (?:the |of the )?(?:\w+ )?models?\b|\bthe models\b|\bincluding\b"
    r"|\bthe same (?:\w+ )?(?:set|pipeline|protocol|prompt|config|harness|condition|framework|way|param|decod|code)"
)
VARIANT = re.compile(
    r"(?i)(?<![\w-])(?:[\w-]++ and )?[\w-]++(?: tuned)?(?: \(\w+\))? "
    r"(?:language )?(?:(?:models?|setup|versions?|variants?)\b|模型)"
)
FURTHER_SCORE = re.compile(r"(?i)multiple attempts|higher number|\balso report")
SUBJECT = re.compile(
    rf"(?:For|On) (?:the )?({PROPER_NAME.pattern}),|({PROPER_NAME.pattern}) (?:scores?|results?) (?:is|are|was|were)\b"
)
CONDITION = re.compile(
    r"(?i)^\W*(?:for|in|when|with)\b[^,]*\b(?:thinking|reasoning)\b[^,]*,|\b(?:for|in) (?:the )?(?:non-)?thinking mode"
)
KIND_OF_TASK = re.compile(
    r"(?i)\b(?:for|on|of|in|all|^)\s*((?:[\w-]+,? ){1,4})(?:benchmarks|tasks|evaluations|evals|datasets)\b"
)
UNSPECIFIED_SUBSET = re.compile(
    r"(?i)\b(?:numbers?|values?|scores?|results?|figures?) in(?:side)? (?:the )?(?:parenthes|brack)"
    r"|^\W*(?:for |on )?(?:benchmarks|datasets|tasks) (?:with|containing|that have) (?:high|few|less|small|limited)"
    r"|\b(?:for|on) (?:some|certain|most|small|smaller) (?:benchmarks|datasets|tasks|eval)"
    r"|(?:-shot|\bcot) (?:benchmarks|tasks) (?:use|follow)\b"
)
"""A sentence about some of the scores, which does not say which."""


def variant_in(text: str) -> str | None:
    phrases = [found[0] for found in VARIANT.finditer(text)] + re.findall(r"\bfor (?:pre|post)-trained", text)
    return variant_of(" ".join(phrases))


def party_in(text: str) -> str | None:
    own, rivals = _OWN.search(text), _RIVALS.search(text)
    if own:
        return "all" if rivals else "own"
    if _EVERY_MODEL.search(text) and not re.search(r"\ball [A-Z]", text) and "model" in text:
        return "all"
    return "rivals" if rivals else None
