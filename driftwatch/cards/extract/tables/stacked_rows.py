"""Splits a row that holds several, a line each: `MGSM` over `MATH`, beside `80.6` over `80.4`."""

import re
from dataclasses import replace

from driftwatch.cards.extract.tables.cell_scores import read_scores
from driftwatch.cards.extract.tables.labels import read_label
from driftwatch.cards.names import Benchmarks
from driftwatch.documents.document import Cell


def unstacked(row: tuple[Cell, ...], benchmarks: Benchmarks) -> list[tuple[Cell, ...]]:
    stacks = [cell.text.split("\n") for cell in row]
    scored = [at for at, lines in enumerate(stacks) if read_scores(lines[0]) or read_scores(lines[-1])]
    heights = {len(stacks[at]) for at in scored if len(stacks[at]) > 1 and all(map(read_scores, stacks[at]))}
    if len(heights) != 1:
        return [row]
    height = heights.pop()
    # A line that starts in lower case only goes on with the one above.
    labels = {at: re.split(r"\n(?![a-z(])", row[at].text) for at in range(scored[0])}
    labels |= {at: stacks[at] for at in labels if len(stacks[at]) == height}
    labels = {at: lines for at, lines in labels.items() if len(lines) == height}
    split = {at: lines for at, lines in labels.items() if _are_alike(lines, benchmarks)}
    if not split and (last := max(labels, default=0)):
        split = {last: labels[last]}
    if not split:
        return [row]
    split |= {at: stacks[at] if len(stacks[at]) == height else [row[at].text] + [""] * height for at in scored}
    return [
        tuple(replace(cell, text=split[at][line]) if at in split else cell for at, cell in enumerate(row))
        for line in range(height)
    ]


def _are_alike(lines: list[str], benchmarks: Benchmarks) -> bool:
    """Return whether the lines are all benchmarks or all settings, and so not one label that wraps."""
    labels = [read_label(line) for line in lines]
    return all(benchmarks.likeness(each.name) for each in labels) or not any(each.name for each in labels)
