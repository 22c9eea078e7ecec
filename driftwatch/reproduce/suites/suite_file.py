"""A suite's file by itself, read with the default column names."""

import functools
from pathlib import Path

from driftwatch.base.files import read_bytes
from driftwatch.reproduce.items import Item
from driftwatch.reproduce.suites.item_reader import ItemReader, RequiredColumns
from driftwatch.reproduce.suites.rows import MAX_BYTES, read_rows
from driftwatch.spec.testset import TestSet


def items_in(path: Path) -> list[Item]:
    reader = ItemReader(TestSet(source=path.name), RequiredColumns(expected_is_optional=True))
    rows = functools.partial(read_rows, read_bytes(path, MAX_BYTES), str(path), reader.layout)
    return [item for _, item in reader.read(rows, None) if item]
