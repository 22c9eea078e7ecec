"""Decides whether a statement fits one score, and which of several statements sets a facet."""

import re

from driftwatch.cards.extract.card_models import variant_of
from driftwatch.cards.extract.governing.nearby_statements import Nearness
from driftwatch.cards.extract.governing.statements import Statement
from driftwatch.cards.extract.raw_score import RawScore
from driftwatch.cards.facets import Facets
from driftwatch.cards.names import name_key, name_words

_COUNTED_METRIC = re.compile(r"(?i)\b(?:pass|cons|maj|avg|mean|best)\s?@\s?\d+")


def is_exception(statement: Statement, score: RawScore) -> bool:
    """Return whether it overrules a column's heading, as "Chat models are 0-shot on MMLU" does `5-shot`."""
    names_kind = statement.variant is not None and statement.variant == variant_of(score.model)
    return names_kind and bool(statement.benchmarks) and score.origin == "table" and not score.cell_markers


def names_its_scores(statement: Statement) -> bool:
    return bool(statement.marker or statement.models or statement.party == "rivals")


def excludes(statement: Statement, score: RawScore, names: set[str]) -> bool:
    """Return whether an exception or a condition of the statement leaves this score out."""
    conditions = statement.condition.items()
    meant = all(name_key(str(value)) in name_key(str(score.facets.get(name, value))) for name, value in conditions)
    return meant and not names.isdisjoint(statement.excepted) if statement.excepted else not meant


def is_for_other_metric(statement: Statement, score: RawScore) -> bool:
    """Return whether it is for another metric than the score's, as "temperature 0.8 for pass@100" is for a pass@1."""
    own, meant = _COUNTED_METRIC.search(score.metric or ""), re.search(r"(?i)\bfor pass@.*", statement.text)
    return bool(own and meant and name_key(own[0]) not in map(name_key, _COUNTED_METRIC.findall(meant[0])))


def fits_metric(statement: Statement, score: RawScore) -> bool:
    """Return whether its samples apply. A sentence on `cons@64` or "multiple attempts" says nothing of a `pass@1`."""
    own = f"{score.metric or ''} {score.label}"
    named = {name_key(each) for each in _COUNTED_METRIC.findall(statement.text)}
    if named - {"pass1"} and statement.facets.get("aggregation") != "mean":
        if own_metric := _COUNTED_METRIC.search(own):
            return name_key(own_metric[0]) in named - {"pass1"}
        if "pass1" in named:
            return False
    if "pass@1" in statement.text.lower() and re.fullmatch(r"(?i)EM|F1|rating|percentile", score.metric or ""):
        return False
    return not statement.second_score or "multiple" in name_words(own) or bool(statement.values)


def precedence(near: Nearness, statement: Statement) -> tuple[int, ...]:
    """Return a sort key: a statement that names the score, benchmark or model comes first, then the nearer one."""
    is_default = not (statement.marker or statement.values or statement.benchmarks)
    close = near <= Nearness.UNDER and not re.search(r"(?i)unless|by default|except", statement.text)
    return (
        not (statement.marker or statement.values),
        is_default and not close,
        near,
        is_default and not statement.domains,
        len(statement.benchmarks) != 1,
        not statement.models,
        not statement.variant,
    )


def undisputed_facets(stated: list[Facets]) -> Facets:
    """Merge the facets of statements of equal rank, without those on which they disagree."""
    merged: Facets = {}
    disputed = set()
    for facets in stated:
        disputed |= {name for name, value in facets.items() if merged.setdefault(name, value) != value}
    if "shots" in disputed and not all("cot" in facets for facets in stated if "shots" in facets):
        disputed.add("cot")
    return {name: value for name, value in merged.items() if name not in disputed}
