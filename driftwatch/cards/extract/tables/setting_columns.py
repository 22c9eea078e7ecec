"""Reads columns that hold a setting, and tables that hold only settings."""

import re
from collections.abc import Iterator

from driftwatch.base.number_words import NUMBER_IN_WORDS, read_number_words
from driftwatch.cards.extract.tables.cell_scores import is_blank
from driftwatch.cards.extract.tables.labels import read_label
from driftwatch.cards.extract.tables.vocabulary import role_of
from driftwatch.cards.facets import FACET_NAMES, Facets, add_facets, read_facets, read_label_word
from driftwatch.cards.names import Benchmarks
from driftwatch.documents.document import Table

_YES = re.compile(r"(?i)yes|y|true|on|enabled|[✓✔✅]")
_NO = re.compile(r"(?i)no|n|false|off|disabled|[✗✘❌]")
_SPELLED = {"shots": "shots={}", "samples": "samples={}", "temperature": "T={}", "top_p": "top_p={}"}


def read_setting(facet: str, text: str) -> Facets:
    """Return the facets of a cell whose column heading names `facet`."""
    switch = True if _YES.fullmatch(text) else False if _NO.fullmatch(text) else None
    if facet in ("cot", "tools"):
        return read_facets(text) if switch is None else {facet: switch}
    if facet == "reasoning_effort" and switch is not None:
        return {facet: "thinking" if switch else "non-thinking"}
    if facet == "reasoning_effort" and text.lower() == "reasoning":
        return {facet: "thinking"}
    if facet == "reasoning_effort" and text[:1].isdigit():
        return read_facets(text) or read_label_word(text)
    if facet == "shots" and re.fullmatch(NUMBER_IN_WORDS, text.lower()):
        return {facet: read_number_words(text)}
    if facet in ("scaffold", "test_set"):
        return {facet: text} if len(text) < 40 else {}
    if number := re.fullmatch(r"([\d.,]+k?)(?:[,\s(]+([a-zA-Z].*))?", text):
        spelled = _SPELLED.get(facet, "max tokens={}").format(number[1])
        return read_facets(f"{spelled}, {number[2] or ''}")
    return read_facets(text) or read_label_word(text)


def read_settings_table(table: Table, benchmarks: Benchmarks) -> Iterator[tuple[str, str, Facets]]:
    """Yield each benchmark of a table without scores, with its row as text and the facets that the row states."""
    if len(table.rows) < 2:
        return
    header, *rows = table.rows
    roles = [role_of(cell.text) for cell in header]
    known = [sum(benchmarks.likeness(row[column].text) >= 0.9 for row in rows) for column in range(len(header))]
    if not any(known) and "benchmark" not in roles:
        return
    names = roles.index("benchmark") if "benchmark" in roles else known.index(max(known))
    for row in rows:
        label = read_label(row[names].text)
        facets = dict(label.facets)
        cells = [(role, " ".join(cell.text.split())) for role, cell in zip(roles, row, strict=True)]
        for role, text in cells:
            if not is_blank(text) and (role != "test_set" or "test_set" in read_label_word(text)):
                add_facets(facets, read_setting(role, text) if role and role in FACET_NAMES else read_facets(text))
        if label.name and (facets or {"setting", "metric"} & set(roles)):
            yield label.name, " | ".join(text for _, text in cells if text), facets
