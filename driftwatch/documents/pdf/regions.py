"""Cuts a page into regions of one column each, in reading order: text columns, and tables set side by side."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from driftwatch.documents.pdf.lines import CAPTION, Phrase, bounds, is_score
from driftwatch.documents.pdf.page import RuledLine, Word

_DEEPEST = 6


def split_regions(words: Sequence[Word], rules: Sequence[RuledLine]) -> list[list[Word]]:
    return [[word for run in region for word in run.words] for region in _split(_runs(words), rules, 0)]


def _runs(words: Sequence[Word]) -> list[Phrase]:
    """Group the words that the file has in sequence along a line. Such a run may cross a table, but seldom a gutter."""
    runs: list[list[Word]] = []
    for word in words:
        last = runs[-1][-1] if runs else None
        if last and abs(word.baseline - last.baseline) < 0.33 * word.size and word.left > last.left:
            runs[-1].append(word)
        else:
            runs.append([word])
    return [part for run in runs for part in _cut_between_sentences(run)]


def _cut_between_sentences(run: list[Word]) -> list[Phrase]:
    """Split a run that does cross the gutter between two columns of prose, as those from OCR do."""
    cuts = [at for at, (last, word) in enumerate(pairwise(run), 1) if word.left - last.right > 1.3 * word.size]
    if len(cuts) == 1:
        parts = [Phrase(run[: cuts[0]]), Phrase(run[cuts[0] :])]
        if any(part.is_wordy for part in parts) and not any(is_score(part.text) for part in parts):
            return parts
    return [Phrase(run)]


def _split(runs: list[Phrase], rules: Sequence[RuledLine], depth: int) -> list[list[Phrase]]:
    if len(runs) < 4 or depth > _DEEPEST:
        return [runs] if runs else []
    best: tuple[list[Phrase], list[Phrase]] = ([], [])
    for x in _possible_gutters(runs, rules):
        for left, right in _sides(runs, rules, x):
            if len(left) + len(right) > sum(map(len, best)) and _are_columns(left, right, rules):
                best = left, right
    if not best[0]:
        return [runs]
    taken = {*best[0], *best[1]}
    top = min(run.baseline for run in taken)
    above = [run for run in runs if run not in taken and run.baseline < top]
    below = [run for run in runs if run not in taken and run.baseline >= top]
    return [region for part in (above, *best, below) for region in _split(part, rules, depth + 1)]


def _possible_gutters(runs: list[Phrase], rules: Sequence[RuledLine]) -> list[float]:
    left, top, right, bottom = bounds(runs)
    starts = [run.left for run in runs if run.is_running_text or CAPTION.match(run.text)]
    starts += [rule.start for rule in rules if rule.length > 80 and top - 10 < rule.at < bottom + 10]
    starts += [run.left for run in runs if len(run.words) > 2 and is_score(run.words[-1].text)]
    margin = 0.2 * (right - left)
    counts = Counter(int(x) for x in starts if left + margin < x < right - margin)
    return [x - offset for x, _ in counts.most_common(5) for offset in (1.5, 7)]


def _sides(runs: list[Phrase], rules: Sequence[RuledLine], x: float) -> Iterator[tuple[list[Phrase], list[Phrase]]]:
    """Yield the runs left and right of x, for each stretch of the page in which nothing crosses x."""
    walls = [(rule.at, 0, None) for rule in rules if rule.start < x - 4 and rule.end > x + 4]
    events = [(run.baseline, 1, run) for run in runs]
    band: list[Phrase] = []
    wall = -1e9
    for y, _, run in [*sorted([*walls, *events], key=lambda event: event[:2]), (1e9, 0, None)]:
        if run is not None and not run.left < x < run.right - 2:
            if y - wall > 2:
                band.append(run)
            continue
        band = [run for run in band if y - run.baseline > 2 or run is None]
        left, right = [run for run in band if run.left < x], [run for run in band if run.left >= x]
        if left and right:
            yield left, right
        band, wall = [], y


def _are_columns(left: list[Phrase], right: list[Phrase], rules: Sequence[RuledLine]) -> bool:
    a, b = bounds(left), bounds(right)
    if min(a[3], b[3]) <= max(a[1], b[1]):
        return False
    standing = _stands_alone(left, rules) + _stands_alone(right, rules)
    if standing == 2:
        return not _is_ruled_row(left + right, rules)
    first = sorted(run.order for run in right)[len(right) // 10]
    in_turn = sum(run.order < first for run in left) >= 0.9 * len(left)
    wide = a[2] - a[0] > 0.25 * (b[2] - a[0])
    return standing == 1 and in_turn and wide and not _is_ruled_row(left + right, rules)


def _is_ruled_row(runs: list[Phrase], rules: Sequence[RuledLine]) -> bool:
    left, top, right, bottom = bounds(runs)
    across = [rule.at for rule in rules if rule.start < left + 2 and rule.end > right - 2]
    hemmed = any(0 < top - y + 2 < 14 for y in across) and any(0 < y - bottom + 2 < 14 for y in across)
    return hemmed and bottom - top < 250


def _stands_alone(runs: list[Phrase], rules: Sequence[RuledLine]) -> bool:
    """Return whether this is prose, or a table with its own caption, rules or labels, and not part of a wider one."""
    left, top, right, bottom = bounds(runs)
    full = sum(run.is_running_text and run.width > max(0.75 * (right - left), 13 * run.size) for run in runs)
    if full >= 3 or any(CAPTION.match(run.text) for run in runs):
        return True
    own = [
        rule.at
        for rule in rules
        if top - 12 < rule.at < bottom + 12 and abs(rule.start - left) < 12 and abs(rule.end - right) < 25
    ]
    rows = sum(len(run.words) > 1 and run.text[0].isalpha() and is_score(run.words[-1].text) for run in runs)
    return rows >= max(3, len(runs) / 2) or (rows >= 1 and len(own) >= 2 and max(own) - min(own) > 25)
