"""Shares out a label such as `EM / F1` among the scores of a cell such as `54.0 / 61.2`, each of which is a slot."""

import re

from driftwatch.cards.extract.tables.cell_scores import PrintedScore
from driftwatch.cards.facets import Facets, read_facets
from driftwatch.cards.names import Benchmarks

_OF_ONE_SLOT = ("samples", "aggregation", "tools")
"""The facets that hold only for their own slot. Shots or a split that stand once in the label hold for all."""


def slot_facets(texts: list[str], score: PrintedScore, slots: int) -> tuple[Facets, Facets]:
    """Return the slot's facets and its neighbours', from a label such as `(0-shot / 5-shot)` or `pass@1 / cons@64`."""
    for text in texts if slots > 1 else ():
        if len(pieces := re.split(r"(?<!\bw)/", text)) == slots:
            stated = [read_facets(piece) for piece in pieces]
            own = stated.pop(score.position)
            others = {name: value for each in stated for name, value in each.items() if name in _OF_ONE_SLOT}
            return own, {name: value for name, value in others.items() if own.get(name) != value}
    return {}, {}


def slot_names(
    name: str, metrics: list[str], parts: list[str], score: PrintedScore, slots: int
) -> tuple[str, list[str], list[str]] | None:
    """Return the slot's benchmark, metrics and parts, or None for a bracketed number that no label explains."""
    if paired := re.fullmatch(r"(.+?) ?\((\+|[^()/]+\+)\)", name):
        second = paired[1] + "+" if paired[2] == "+" else paired[2]
        return (second if score.position else paired[1]), metrics, parts
    if score.bracketed:
        return None

    def pick(text: str) -> str | None:
        pieces = re.split(r"\s*/\s*", text)
        return pieces[score.position] if len(pieces) == slots else None

    if metric := pick(" ".join(metrics)) or (len(metrics) == 1 and pick(metrics[0].replace(" ", "/"))):
        return name, [metric], parts
    tail = re.fullmatch(r"(.+?) ?\(([^()]*/[^()]*)\)|(.+) (\S+->\S+)", name)
    if tail and (part := pick(tail[2] or tail[4])):
        return tail[1] or tail[3], metrics, [*parts, part]
    if (shared := re.fullmatch(r"(\S{3,}) (\w+/\w+)( \w+)?", name)) and slots == 2 and Benchmarks().knows(shared[1]):
        return shared[1], metrics, [*parts, f"{pick(shared[2])}{shared[3] or ''}"]
    if own := pick(name):
        return own, metrics, parts
    if parts and (part := pick(parts[-1])):
        return name, metrics, [*parts[:-1], part]
    return name, metrics, parts if score.remark or not score.position else [*parts, f"#{score.position + 1}"]
