"""Reads a table's header: where it ends, which of its lines wrap, and which columns each name spans."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise
from statistics import median

from driftwatch.documents.pdf.lines import Phrase, TextLine, are_staggered, is_score, is_value
from driftwatch.documents.pdf.page import PdfPage, RuledLine
from driftwatch.documents.pdf.tables.table_columns import Column, HeaderPart, SpannedPhrase, place

Slot = list[Phrase]
"""The lines of one cell. A spanning cell is the same list in every position that it covers."""

_MAX_LINES = 12
_PROPERTY = re.compile(r"#|arch|param|size|context|activ|total|licen|open|release", re.I)
_SUBHEADER = re.compile(r"[\d.x]+[BMK]|\w+@\w+|\d+-shot|low|medium|high|acc\.?|em|f1|en|zh|dev|val|test", re.I)


def count_header_lines(lines: Sequence[TextLine], across: Sequence[RuledLine]) -> int:
    data = next((at for at, line in enumerate(lines) if _is_data(line, at, lines)), None)
    ruled = [
        at
        for at, (upper, lower) in enumerate(pairwise(lines[: _MAX_LINES + 1]), 1)
        if any(upper.baseline < rule.at < lower.baseline for rule in across)
    ]
    if len(lines[0].phrases) == 1 and is_score(lines[0].text) and "." in lines[0].text:
        return 0
    edge = _labels_edge(lines, data)
    for at in ruled:
        if data is not None and at > data and _has_decimals(lines[data]):
            break
        is_subheader = data is not None and at < data and _is_subheader(lines[at], lines[:at], edge)
        if _name_columns(lines[:at]) and not is_subheader:
            return at
    if data is None or data > _MAX_LINES:
        return _count_text_header_lines(lines)
    while data > 1 and (_belongs_below(lines, data - 1, edge) or _is_staggered(lines, data - 1)):
        data -= 1
    return data


def _name_columns(lines: Sequence[TextLine]) -> bool:
    """Return whether these lines hold names side by side, and not only a title over the whole table."""
    phrases = [phrase for line in lines for phrase in line.phrases]
    return max(phrase.left for phrase in phrases) > min(phrase.right for phrase in phrases)


def _labels_edge(lines: Sequence[TextLine], data: int | None) -> float:
    """Return the x at which the row labels end."""
    rows = [line.phrases for line in lines[data or 0 :] if len(line.phrases) > 1]
    labels = [row[at - 1].right for row in rows if (at := next((i for i, p in enumerate(row) if is_value(p.text)), 0))]
    return median(labels or [lines[-1].phrases[0].right])


def _count_text_header_lines(lines: Sequence[TextLine]) -> int:
    count = next(at for at, line in enumerate(lines, 1) if len(line.phrases) > 1 or at == len(lines))
    while count < min(4, len(lines) - 1) and lines[count - 1].bold and lines[count].bold:
        count += 1
    return count


def _is_subheader(line: TextLine, above: Sequence[TextLine], edge: float) -> bool:
    """Return whether a line under a rule still names columns: more of them than any line above does."""
    names = [phrase.text for phrase in line.phrases if phrase.left > edge]
    if len(names) < 2 or any(map(is_score, names)) or (line.left < edge and _PROPERTY.match(line.text)):
        return False
    named_above = max(sum(phrase.left > edge for phrase in other.phrases) for other in above)
    return len(names) > named_above or (line.left > edge and all(map(_SUBHEADER.fullmatch, names)))


def _has_decimals(line: TextLine) -> bool:
    scores = [phrase.text for phrase in line.phrases if is_score(phrase.text) and re.search("[.%]", phrase.text)]
    filled = [phrase for phrase in line.phrases if phrase.text not in ("-", "–", "—")]
    return len(scores) >= (len(filled) - 1) / 2 and bool(scores) and not is_score(line.phrases[0].text)


def _is_data(line: TextLine, index: int, lines: Sequence[TextLine]) -> bool:
    texts = [phrase.text for phrase in line.phrases]
    values = [text for text in texts[1:] if is_value(text) and not re.fullmatch(r"20[123]\d|0\d{3}", text)]
    if 2 * len(values) <= len(texts) and _is_among_names(line, lines):
        return False
    if index == 0:
        return _has_decimals(line) and not re.fullmatch(r"models?|benchmarks?|tasks?|methods?", texts[0], re.I)
    if index > 1 and all(map(is_value, texts)) and are_staggered(line, lines[index - 1]):
        return True
    if is_value(texts[0]) and not any("%" in text or re.search(r"\d\d\.\d|0\.\d\d", text) for text in values):
        return len(values) < len(texts) - 1 and not is_value(texts[1]) and bool(values)
    return bool(values) and (len(values) >= (len(texts) - 1) / 3 or "." in values[-1])


def _is_among_names(line: TextLine, lines: Sequence[TextLine]) -> bool:
    """Detect a line of a header with centred cells, where lines overlap and a stray `4.1` is the end of a name."""
    at = lines.index(line)
    crowded = [other for other in lines[: at + 4] if abs(other.baseline - line.baseline) < 1.2 * line.size]
    return at < _MAX_LINES and len(crowded) > 2 and not any(map(_has_decimals, lines[: at + 2]))


def _is_staggered(lines: Sequence[TextLine], at: int) -> bool:
    """Detect a tall cell of a centred first row: half a line above the scores, and clear of the header."""
    steps = [(lower.baseline - upper.baseline) / lower.size for upper, lower in pairwise(lines[: at + 2])]
    start = max((index for index, step in enumerate(steps) if step > 0.9), default=-1)
    return 0 <= start < at and steps[start] > 1.3 and _name_columns(lines[: start + 1])


def _belongs_below(lines: Sequence[TextLine], at: int, edge: float) -> bool:
    """Return whether a line is the title of a group of rows, or the start of the first row's wrapped label."""
    above, line, below = lines[at - 1 : at + 2]
    if not _name_columns(lines[:at]):
        return False
    if len(line.phrases) == 1 and line.left < edge:
        return line.baseline - above.baseline >= 0.95 * min(below.baseline - line.baseline, 1.3 * line.size)
    if line.left < edge and _PROPERTY.match(line.text):
        return True
    return line.baseline - above.baseline > 1.8 * (below.baseline - line.baseline)


def header_slots(lines: Sequence[TextLine], columns: Sequence[Column], page: PdfPage) -> list[list[Slot]]:
    """Return the header's rows. `page` must hold only the horizontal rules of this table."""
    names = [phrase.text for line in lines[-1:] for phrase in line.phrases]
    in_groups = len(set(names)) < len(names) and all(name != following for name, following in pairwise(names))
    upper: HeaderPart = "groups" if in_groups else "wrapped"
    placed = [place(line, columns, "names" if line is lines[-1] else upper) for line in lines]
    # Names of several heights, each centred in its cell, make lines that overlap. None of those is a level of groups.
    is_centred = sum(b.baseline - a.baseline < 0.75 * a.size for a, b in pairwise(lines)) > 4
    for at, entries in enumerate([] if is_centred else placed[:-1]):
        _widen(entries, [entry for lower in placed[at + 1 :] for entry in lower], columns, page)
    levels: list[list[SpannedPhrase]] = []
    for entries in placed:
        if not levels or any(_is_under(entry, other, page.rules) for entry in entries for other in levels[-1]):
            levels.append([])
        levels[-1] += entries
    rows: list[list[Slot]] = []
    for level in levels:
        row: list[Slot] = [[] for _ in columns]
        for entry in level:
            slot = row[entry.first]
            slot.append(entry.phrase)
            row[entry.first : entry.last + 1] = [slot] * (entry.last + 1 - entry.first)
        rows.append(row)
    for above, below in pairwise(rows):
        for at, slot in enumerate(below):
            if not slot and sum(other is above[at] for other in above) == 1:
                below[at] = above[at]
    return rows


def _is_under(entry: SpannedPhrase, upper: SpannedPhrase, rules: Sequence[RuledLine]) -> bool:
    """Return whether the entry starts a new level of the header, and is not the next line of the same name."""
    if not upper.first <= entry.first <= upper.last:
        return False
    a, b = upper.phrase, entry.phrase
    ruled = any(a.baseline < rule.at < b.baseline - 2 and rule.covers(b.middle) for rule in rules)
    return ruled or (upper.first, upper.last) != (entry.first, entry.last)


def _widen(entries: list[SpannedPhrase], lower: list[SpannedPhrase], columns: Sequence[Column], page: PdfPage) -> None:
    """Give each name on one line all the columns that it stands over."""
    grouping = _is_grouping(entries, lower, columns)
    named = {entry.first: entry.phrase for entry in lower}
    for at, entry in enumerate(entries):
        low = entries[at - 1].last + 1 if at else min(1, entry.first)
        high = entries[at + 1].first - 1 if at + 1 < len(entries) else len(columns) - 1
        drawn = _drawn_span(entry.phrase, lower, columns, page)
        if drawn and not any(drawn[0] <= other.first <= drawn[1] for other in entries if other is not entry):
            entry.first, entry.last = drawn
        elif grouping and entry.first > 0:
            _centre(entry, columns, low, high, named)
    if grouping:
        _extend_flush(entries, lower, columns)


def _drawn_span(
    phrase: Phrase, lower: list[SpannedPhrase], columns: Sequence[Column], page: PdfPage
) -> tuple[int, int] | None:
    below = [other.phrase.baseline for other in lower if other.phrase.baseline > phrase.baseline + 0.7 * phrase.size]
    if not below:
        return None
    extents = [
        (rule.start, rule.end)
        for rule in page.rules
        if phrase.baseline + 0.2 * phrase.size < rule.at < min(below) and rule.start > columns[0].middle
        if rule.start - 3 < phrase.left and phrase.right < rule.end + 3
        if abs((rule.start + rule.end) / 2 - phrase.middle) < phrase.size or phrase.left - rule.start < phrase.size
    ]
    if sum(rule.covers(min(below)) for rule in page.vertical_rules) >= len(columns) - 1:
        walls = [rule.at for rule in page.vertical_rules if rule.covers(phrase.baseline - 2)]
        left = max((x for x in walls if x < phrase.middle), default=columns[0].left)
        extents.insert(0, (left, min((x for x in walls if x > phrase.middle), default=columns[-1].right)))
    for start, end in extents:
        if covered := [at for at, column in enumerate(columns) if start <= column.middle <= end]:
            return covered[0], covered[-1]
    return None


def _is_grouping(entries: list[SpannedPhrase], lower: list[SpannedPhrase], columns: Sequence[Column]) -> bool:
    """Return whether the line names groups of columns, and is not the first line of names that wrap."""
    if any(entry.last > entry.first or not columns[entry.first].meets(entry.phrase) for entry in entries):
        return True
    headed = {entry.first for entry in entries}
    names: dict[int, str] = {}
    for entry in lower:
        names[entry.first] = names.get(entry.first, "") + entry.phrase.text
    bare = [name for at, name in names.items() if at and at not in headed]
    return any(list(names.values()).count(name) > 1 or _SUBHEADER.fullmatch(name) for name in bare)


def _centre(entry: SpannedPhrase, columns: Sequence[Column], low: int, high: int, named: dict[int, Phrase]) -> None:
    phrase = entry.phrase
    spans = []
    for first in range(entry.first, low - 1, -1):
        for last in range(entry.last, high + 1):
            if all(at in named for at in range(first, last + 1)):
                edges = (columns[first].left + columns[last].right) / 2
                middles = (columns[first].middle + columns[last].middle) / 2
                whole = min(columns[first].left, named[first].left) + max(columns[last].right, named[last].right)
                off = min(abs(middle - phrase.middle) for middle in (edges, middles, whole / 2))
                spans.append((off, first, last))
    pitch = (columns[-1].middle - columns[1].middle) / max(1, len(columns) - 2)
    best = min((off for off, first, last in spans if last > first), default=0)
    if close := [span for span in spans if span[0] < min(best + phrase.size, max(0.25 * pitch, 0.5 * phrase.size))]:
        _, entry.first, entry.last = max(close, key=lambda span: (span[2] - span[1], -span[0]))


def _extend_flush(entries: list[SpannedPhrase], lower: list[SpannedPhrase], columns: Sequence[Column]) -> None:
    """Extend each name that is set flush left or right as far as the next name."""
    groups = [entry for entry in entries if entry.first > 0]

    def flush(edge: Callable[[Phrase], float]) -> list[int]:
        edges = {entry.first: edge(entry.phrase) for entry in lower if entry.first == entry.last}
        found = [[at for at, x in edges.items() if abs(x - edge(entry.phrase)) < 0.8] for entry in groups]
        return [own[0] for own in found] if all(found) else []

    if firsts := flush(lambda phrase: phrase.left):
        lasts = [first - 1 for first in (*firsts[1:], len(columns))]
    elif lasts := flush(lambda phrase: phrase.right):
        width = lasts[1] - lasts[0] if len(lasts) > 1 else lasts[0]
        firsts = [last + 1 for last in (max(0, lasts[0] - width), *lasts[:-1])]
    for entry, first, last in zip(groups, firsts, lasts, strict=False):
        entry.first, entry.last = first, max(first, last)
