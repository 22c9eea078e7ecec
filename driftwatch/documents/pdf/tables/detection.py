"""Finds which lines of a region belong to tables."""

import re
from collections.abc import Sequence
from itertools import pairwise
from statistics import median

from driftwatch.documents.pdf.lines import BULLET, TextLine, are_staggered, bounds, is_score, is_value
from driftwatch.documents.pdf.page import RuledLine
from driftwatch.documents.reader_input import Hints

_MAX_LINES_BETWEEN_ROWS = 14


def find_tables(lines: Sequence[TextLine], rules: Sequence[RuledLine], hints: Hints) -> list[range]:
    """Return the lines of each possible table, from the top."""
    cores: list[list[int]] = []
    for index, line in enumerate(lines):
        if not (line.is_tabular or any(are_staggered(line, other) for other in lines[max(0, index - 1) : index + 2])):
            continue
        if cores and _continues(lines, cores[-1], index, rules, hints):
            cores[-1].append(index)
        else:
            cores.append([index])
    tables: list[range] = []
    for number, core in enumerate(cores):
        rows = [lines[index] for index in core]
        floor = tables[-1].stop if tables else 0
        ceiling = cores[number + 1][0] if number + 1 < len(cores) else len(lines)
        start = core[0] - _count_attached_lines(rows, lines[floor : core[0]][::-1], rules, upward=True)
        stop = core[-1] + 1 + _count_attached_lines(rows, lines[core[-1] + 1 : ceiling], rules, upward=False)
        # A page break can leave a table's header, or its last row, all alone.
        orphan = (start == 0 and _has_scores(rows[0])) or (stop == len(lines) and len(rows[0].phrases) > 2)
        if len(core) > 1 or orphan:
            tables.append(range(start, stop))
    return tables


def rules_across(rows: Sequence[TextLine], rules: Sequence[RuledLine]) -> list[RuledLine]:
    """Return the rules that run along most of the width of these rows."""
    left, _, right, _ = bounds(rows)
    return [rule for rule in rules if min(rule.end, right) - max(rule.start, left) > 0.8 * (right - left)]


def _continues(
    lines: Sequence[TextLine], core: list[int], index: int, rules: Sequence[RuledLine], hints: Hints
) -> bool:
    stretch = lines[core[-1] : index + 1]
    last, line = stretch[0], stretch[-1]
    rows = [lines[at] for at in core[-6:]]
    across = [rule for rule in rules_across([*rows, line], rules) if last.baseline < rule.at < line.baseline]
    if len(stretch) > _MAX_LINES_BETWEEN_ROWS or not _share_a_gutter(rows, line):
        return False
    if _heads_other_columns(lines, index, rows, hints):
        return False
    between = stretch[1:-1]
    banner = len(between) == 1 and len(across) >= 2 and across[-1].at - across[0].at < 2.6 * line.size
    banner |= len(between) == 1 and _is_title(between[0], last, line)
    if any(other.is_caption or (_interrupts(other, [*rows, line]) and not banner) for other in between):
        return False
    for upper, lower in pairwise(across):
        if lower.at - upper.at > 7 and not any(upper.at < other.baseline < lower.at for other in between):
            return False
    size = max(last.size, line.size)
    usual = _pitch(rows) or 2.6 * size
    widest = max(b.baseline - a.baseline for a, b in pairwise(stretch))
    if widest > 1.6 * usual and not across and _is_mostly_scores(last) and _is_header(line) and len(rows) > 1:
        return False
    return widest < max(5 * size if across else 3.2 * size, min(1.5 * usual, 6 * size))


def _heads_other_columns(lines: Sequence[TextLine], index: int, rows: Sequence[TextLine], hints: Hints) -> bool:
    """Return whether this line is the header of the next table, whose scores do not line up with these."""
    line, last = lines[index], rows[-1]
    if not (_is_header(line) and _is_mostly_scores(last)) or line.size < 0.95 * last.size:
        return False
    first = next(filter(_is_mostly_scores, lines[index + 1 : index + 6]), None)
    if first is None or line.baseline - last.baseline < 1.3 * line.size:
        return False
    changes_width = all(abs(len(row.phrases) - len(first.phrases)) > 1 for row in rows[-2:])
    if len(line.phrases) == len(first.phrases) > 2 and changes_width:
        return line.bold or bool(hints.heads_row_labels and hints.heads_row_labels(line.phrases[0].text))
    above = [phrase for row in rows for phrase in row.phrases[1:] if is_value(phrase.text)]
    below = [phrase for phrase in first.phrases[1:] if is_value(phrase.text)]
    astray = sum(not any(a.left < b.middle < a.right or b.left < a.middle < b.right for a in above) for b in below)
    return 3 * astray > len(below)


def _pitch(rows: Sequence[TextLine]) -> float:
    """Return the usual distance from one row to the next, or 0 if it is unknown."""
    full = [row for row in rows if len(row.phrases) > 1]
    return median([lower.baseline - upper.baseline for upper, lower in pairwise(full)] or [0])


def _is_title(line: TextLine, above: TextLine, below: TextLine) -> bool:
    """Return whether the line only names the rows below, however long it is."""
    close = below.baseline - above.baseline < 4.2 * line.size and line.size < 1.1 * below.size
    return close and _has_scores(below) and line.right < below.right + line.size and line.text[-1] != "."


def _has_scores(line: TextLine) -> bool:
    return any(is_score(phrase.text) for phrase in line.phrases[1:])


def _is_mostly_scores(line: TextLine) -> bool:
    """Tell a row of scores from a line of wrapped names, in which a version such as `4.1` may stand alone."""
    values = [each for each in line.phrases[1:] if is_value(each.text) and not re.match(r"0\d", each.text)]
    return _has_scores(line) and 2 * len(values) >= len(line.phrases) - 1


def _is_header(line: TextLine) -> bool:
    return len(line.phrases) > 1 and not any(is_value(phrase.text) for phrase in line.phrases)


def _gutters(line: TextLine) -> list[tuple[float, float]]:
    return [(before.right, after.left) for before, after in pairwise(line.phrases)]


def _share_a_gutter(rows: Sequence[TextLine], line: TextLine) -> bool:
    if not any(map(_gutters, rows)) or len(line.phrases) == 1:
        return True
    if len(rows) == 1 and (len(line.phrases) > 2 or line.right < rows[0].left):
        return True
    own = [(line.left - 1e4, line.left), *_gutters(line)] if line.left > rows[-1].phrases[0].right else _gutters(line)
    return any(min(b, d) > max(a, c) for row in rows for a, b in _gutters(row) for c, d in own) or not _has_scores(line)


def _interrupts(line: TextLine, rows: Sequence[TextLine]) -> bool:
    """Return whether this is a heading or prose, and not a row's wrapped text or the title of a group of rows."""
    if line.words[0].turned:
        return False
    left, _, right, _ = bounds(rows)
    if line.size > 1.2 * max(row.size for row in rows) or line.is_caption:
        return True
    if not _crosses(line, rows):
        return False
    sentence = line.is_wordy and (line.text[-1] in ".:" or line.width > 0.6 * (right - left))
    return sentence or line.width > 0.9 * (right - left) or bool(BULLET.match(line.text))


def _crosses(line: TextLine, rows: Sequence[TextLine]) -> bool:
    return any(
        phrase.left < start - 1 and phrase.right > end + 1
        for row in rows
        for start, end in _gutters(row)
        if end - start > 0.5 * row.size or is_score(row.phrases[-1].text)
        for phrase in line.phrases
    )


def _count_attached_lines(
    rows: list[TextLine], beyond: Sequence[TextLine], rules: Sequence[RuledLine], *, upward: bool
) -> int:
    """Count the lines beyond the first or last row that are still the table's: wrapped text and spanning headers."""
    edge = rows[0] if upward else rows[-1]
    near = rows[:6] if upward else rows[-6:]
    left, top, right, bottom = bounds(rows)
    across = rules_across(rows, rules)
    inner = [rule for rule in across if top < rule.at < bottom]
    frame = [rule.at for rule in across if any(abs(rule.length - other.length) < 4 for other in inner)]
    loose, framed, last = 0, 0, edge
    for count, line in enumerate(beyond[:_MAX_LINES_BETWEEN_ROWS], 1):
        step = abs(line.baseline - last.baseline)
        ruled = any(min(line.baseline, last.baseline) < rule.at < max(line.baseline, last.baseline) for rule in across)
        if upward and count == 1 and _is_framed_header(line, edge, across):
            loose, last = 1, line
            continue
        if _interrupts(line, near) or step > 3 * edge.size or line.right < left - 80 or line.left > right:
            break
        if ruled and not (upward and line.left > near[-1].phrases[0].right):
            break
        if loose == count - 1 and not ruled and _is_attached(line, step, near, upward):
            loose = count
        if any(0 < (line.top + 2 - y if upward else y + 2 - line.bottom) < 1.4 * edge.size + 2 for y in frame):
            framed = count
        last = line
    return max(loose, framed)


def _is_framed_header(line: TextLine, first: TextLine, across: Sequence[RuledLine]) -> bool:
    """Detect names so tight that they read as one phrase, between two rules right above the first scores."""
    above = any(0 < line.top + 2 - rule.at < 2.6 * line.size for rule in across)
    below = any(line.baseline < rule.at < first.baseline for rule in across)
    close = first.baseline - line.baseline < 2.6 * first.size
    is_prose = line.is_caption or line.is_wordy or line.text[-1] == "."
    return above and below and close and _has_scores(first) and not is_prose


def _is_attached(line: TextLine, step: float, rows: Sequence[TextLine], upward: bool) -> bool:
    """Return whether a line belongs to the table by its position alone, where no rule shows that."""
    fullest = max(rows, key=lambda row: len(row.phrases))
    if line.left > fullest.phrases[0].right:
        flush = any(abs(phrase.left - line.left) < 1 for phrase in rows[-1].phrases) and step < 1.5 * line.size
        fits = not line.is_wordy or (flush and not upward)
        return step < 2.1 * line.size and (upward or not _crosses(line, rows)) and fits
    if _crosses(line, rows) or line.words[0].label or line.text[0] in "*†‡" or line.text[-1] in ".:":
        return False

    wrapped = not upward and (line.text[0].islower() or line.text[0] == "(")
    return step < 1.5 * line.size and (step < 0.85 * _pitch(rows) or step < 0.9 * line.size or wrapped)
