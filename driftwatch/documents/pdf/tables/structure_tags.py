"""Reads the tables that a tagged PDF declares, as Word, Google Docs and browsers write them."""

import ctypes
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import pypdfium2.raw as raw

TagPath = tuple[int, ...]
"""An element's place in the tree of tags, which is the same from every page that it reaches."""

_DEEPEST = 40
_LONGEST_SPAN = 200
_MAX_MISSES = 100


@dataclass(slots=True)
class TaggedCell:
    is_header: bool = False
    rows: int = 1
    columns: int = 1
    paragraphs: list[tuple[int, list[int]]] = field(default_factory=list)
    """The page and the content ids of each paragraph."""


TaggedTable = dict[TagPath, list[TaggedCell]]


class TagReader:
    """A collector of tables, a page at a time, since pdfium shows only the elements with content on that page."""

    def __init__(self) -> None:
        self.tables: dict[TagPath, TaggedTable] = {}
        self._resume: dict[TagPath, int] = {}
        self._buffer = ctypes.create_string_buffer(64)

    def read(self, page: Any, number: int) -> None:
        tree = raw.FPDF_StructTree_GetForPage(page)
        if not tree:
            return
        count = raw.FPDF_StructTree_CountChildren(tree)
        for index, element in self._present(partial(raw.FPDF_StructTree_GetChildAtIndex, tree), count, ()):
            self._visit(element, (index,), None, number)
        raw.FPDF_StructTree_Close(tree)

    def _present(self, child: Callable[[int], Any], count: int, path: TagPath) -> Iterator[tuple[int, Any]]:
        """Yield the children on this page. Starting near the last page's keeps a long document's time linear."""
        last = None
        for index in range(max(0, self._resume.get(path, 0) - _MAX_MISSES), count):
            if element := child(index):
                self._resume[path] = last = index
                yield index, element
            elif last is not None and index - last > _MAX_MISSES:
                return

    def _visit(self, element: Any, path: TagPath, table: TagPath | None, number: int) -> None:
        kind = self._kind(element)
        if kind == "TR" and table is not None:
            self._read_row(element, self.tables.setdefault(table, {}), path, number)
        elif kind not in ("P", "Span", "Figure") and len(path) < _DEEPEST:
            count = raw.FPDF_StructElement_CountChildren(element)
            for index, child in self._present(partial(raw.FPDF_StructElement_GetChildAtIndex, element), count, path):
                self._visit(child, (*path, index), path if kind == "Table" else table, number)

    def _read_row(self, element: Any, table: TaggedTable, path: TagPath, number: int) -> None:
        count = raw.FPDF_StructElement_CountChildren(element)
        row = table.setdefault(path, [TaggedCell() for _ in range(count)])
        for index, cell in enumerate(row):
            if child := raw.FPDF_StructElement_GetChildAtIndex(element, index):
                cell.is_header = self._kind(child) == "TH"
                cell.rows, cell.columns = _span(child, b"RowSpan"), _span(child, b"ColSpan")
                cell.paragraphs.append((number, []))
                self._read_content(child, cell, number, 0)

    def _read_content(self, element: Any, cell: TaggedCell, number: int, depth: int) -> None:
        for index in range(raw.FPDF_StructElement_CountChildren(element)):
            child = raw.FPDF_StructElement_GetChildAtIndex(element, index)
            if not child:
                if (content := raw.FPDF_StructElement_GetChildMarkedContentID(element, index)) >= 0:
                    cell.paragraphs[-1][1].append(content)
            elif depth < _DEEPEST:
                if self._kind(child) in ("P", "LI", "TR"):
                    cell.paragraphs.append((number, []))
                self._read_content(child, cell, number, depth + 1)

    def _kind(self, element: Any) -> str:
        size = raw.FPDF_StructElement_GetType(element, self._buffer, len(self._buffer))
        return self._buffer.raw[: size - 2].decode("utf-16-le", "replace") if 2 < size <= len(self._buffer) else ""


def _span(element: Any, name: bytes) -> int:
    number = ctypes.c_float()
    for index in range(raw.FPDF_StructElement_GetAttributeCount(element)):
        value = raw.FPDF_StructElement_Attr_GetValue(raw.FPDF_StructElement_GetAttributeAtIndex(element, index), name)
        if value and raw.FPDF_StructElement_Attr_GetNumberValue(value, number) and 1 <= number.value <= _LONGEST_SPAN:
            return int(number.value)
    return 1
