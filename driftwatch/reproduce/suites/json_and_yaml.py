"""Reads files in which each item names its own fields: JSONL, JSON and YAML."""

import io
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from driftwatch.base.errors import InputError
from driftwatch.reproduce.suites.cells import MAX_DEPTH, DuplicateColumn, Row, SpelledFloat, column_key, is_blank
from driftwatch.spec.yamlfile import KeyPath, parse_yaml

_SPACE = re.compile(r"[\s\ufeff]*")
_LISTS_OF_ITEMS = ("items", "data", "examples", "tests", "cases", "rows", "records")


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    values = dict(pairs)
    if len(values) < len(pairs):
        keys = [key for key, _ in pairs]
        raise ValueError(f"the key '{next(key for key in values if keys.count(key) > 1)}' is given twice")
    return values


_DECODER = json.JSONDecoder(parse_float=SpelledFloat, object_pairs_hook=_object, strict=False)


def read_json(data: bytes, file: str, required: frozenset[str]) -> Iterator[Row]:
    """Read JSON or JSONL. The content decides which, since people mix up the extensions."""
    lines = io.BytesIO(data)
    first = next((line.strip() for line in lines if line.strip()), b"")
    if first.startswith(b"{") and first.endswith(b"}") and any(line.strip() for line in lines):
        return _rows(_by_line(data, file), file)
    documents = list(_documents(data.decode(), file))
    if len(documents) != 1:
        return _rows(documents, file)
    return _rows(enumerate((record for _, record in _items_of(documents[0][1], file, required)), 1), file)


def read_yaml(data: bytes, file: str, required: frozenset[str]) -> Iterator[Row]:
    parsed = parse_yaml(data.decode(), file)
    numbered = []
    for path, record in _items_of(parsed.value, file, required):
        if isinstance(record, dict):
            record = {key: parsed.spellings.get((*path, key), cell) for key, cell in record.items()}
        numbered.append((parsed.lines.get(path, 1), record))
    return _rows(numbered, file)


def _by_line(data: bytes, file: str) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(io.BytesIO(data), 1):
        # Files that were joined keep their byte-order marks, and ones cut from an array their commas.
        if text := line.decode().strip("\ufeff \t\r\n").removesuffix(","):
            try:
                yield number, _DECODER.decode(text)
            except (ValueError, RecursionError) as error:
                raise _not_json(error, f"{file}: row {number}") from None


def _documents(text: str, file: str) -> Iterator[tuple[int, Any]]:
    position, line = 0, 1
    while (start := _SPACE.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        line += text.count("\n", position, start)
        try:
            value, position = _DECODER.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            raise _not_json(error, f"{file}: line {getattr(error, 'lineno', line)}") from None
        yield line, value
        line += text.count("\n", start, position)


def _not_json(error: Exception, where: str) -> InputError:
    if isinstance(error, RecursionError):
        return InputError(f"nested deeper than the limit of {MAX_DEPTH} levels", where=where, fix="Flatten it.")
    reason = f"{error.msg}, column {error.colno}" if isinstance(error, json.JSONDecodeError) else str(error)
    fix = "JSON takes double quotes, no comments and no comma before a closing bracket."
    return InputError(f"not valid JSON ({reason})", where=where, fix=fix)


def _items_of(document: Any, file: str, required: frozenset[str], path: KeyPath = ()) -> list[tuple[KeyPath, Any]]:
    """Return the items of a document: a list, an object that holds a list, an object of items by id, or one item."""
    if document is None:
        return []
    if isinstance(document, list):
        return [((*path, index), record) for index, record in enumerate(document)]
    if not isinstance(document, dict):
        raise InputError("holds no list of items", where=file, fix="Write a list, with an object for each item.")
    lists = [key for key, value in document.items() if isinstance(value, list) and _are_items(value)]
    inner = [*(document[key][0] for key in lists), *(value for value in document.values() if isinstance(value, dict))]
    if required and _has(document, required) and not any(_has(value, required) for value in inner):
        return [(path, document)]
    if lists and "input" not in map(column_key, document):
        named = [key for key in lists if column_key(key) in _LISTS_OF_ITEMS] or lists
        if len(named) > 1:
            fix = "Keep the one with the items."
            raise InputError(f"holds several lists ({', '.join(named)})", where=file, fix=fix)
        return _items_of(document[named[0]], file, required, (named[0],))
    if document and all(isinstance(value, dict) for value in document.values()):
        return [((key,), {"id": key} | record) for key, record in document.items()]
    return [(path, document)]


def _has(record: dict[str, Any], columns: frozenset[str]) -> bool:
    return columns <= set(map(column_key, record))


def _are_items(values: list[Any]) -> bool:
    """Return whether the values are objects, and not the messages of one conversation."""
    return bool(values) and isinstance(values[0], dict) and not {"role", "content"} <= values[0].keys()


def _rows(records: Iterable[tuple[int, Any]], file: str) -> Iterator[Row]:
    index = 0
    for number, record in records:
        if not isinstance(record, dict | None):
            raise Row(file, number, index, {}).error("is not an object", 'Write each item as {"input": ...}.')
        if record is None or all(map(is_blank, record.values())):
            continue
        cells = {column_key(key): cell for key, cell in record.items()}
        if len(cells) < len(record):
            keys = list(map(column_key, record))
            cells |= {key: DuplicateColumn for key in cells if keys.count(key) > 1}
        yield Row(file, number, index, cells)
        index += 1
