"""Bytes into rows: unpack, decode, and choose the reader."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import BinaryIO

from driftwatch.base.errors import InputError
from driftwatch.base.files import MB
from driftwatch.base.text import decode, marked_encoding
from driftwatch.reproduce.suites import csv_and_tsv, json_and_yaml
from driftwatch.reproduce.suites.cells import Row
from driftwatch.reproduce.suites.csv_and_tsv import Layout

MAX_BYTES = 512 * MB

FORMATS = {".jsonl": "json", ".ndjson": "json", ".json": "json", ".yaml": "yaml", ".yml": "yaml"}
FORMATS |= {".csv": "csv", ".tsv": "tsv", ".tab": "tsv", ".xlsx": "xlsx", ".xlsm": "xlsx"}
_GZIP = b"\x1f\x8b"
_UNREAD = {
    b"\xd0\xcf\x11\xe0": "an old .xls workbook, or one with a password",
    b"PAR1": "a Parquet file",
    b"%PDF-": "a PDF",
    b"version https://git-lfs": "a Git LFS pointer, and not the file that it stands for",
}
_UTF8_PUNCTUATION_OR_LETTER = re.compile(rb"\xe2\x80[\x80-\xbf]|\xc3[\x80-\xbf]")


def format_of(name: str) -> str | None:
    return FORMATS.get(PurePosixPath(name.lower().partition("?")[0].removesuffix(".gz")).suffix)


def read_rows(data: bytes, file: str, layout: Layout, form: str | None = None) -> Iterator[Row]:
    data = unzipped(data, file)
    for mark, kind in _UNREAD.items():
        if data.startswith(mark):
            raise InputError(f"is {kind}", where=file, fix="Save the items as JSONL, JSON, YAML, CSV, TSV or XLSX.")
    if data.startswith(b"PK\x03\x04"):
        from driftwatch.reproduce.suites.workbook import read_workbook

        return read_workbook(data, file, layout)
    data = _as_utf8(data, file)
    form = form or format_of(file)
    if form in (None, "xlsx"):
        form = "json" if data[:1000].lstrip()[:1] in (b"{", b"[") else "csv"
    if form in ("csv", "tsv"):
        return csv_and_tsv.read_delimited(data, file, layout, tabs=form == "tsv")
    return (json_and_yaml.read_yaml if form == "yaml" else json_and_yaml.read_json)(data, file, layout.required)


def unzipped(data: bytes, file: str) -> bytes:
    if not data.startswith(_GZIP):
        return data
    unpacked = io.BytesIO()
    unpacked.writelines(unzipped_chunks(io.BytesIO(data), file))
    return unpacked.getvalue()


def unzipped_chunks(stream: BinaryIO, file: str) -> Iterator[bytes]:
    """The content of a file that may be gzipped, a megabyte at a time."""
    is_packed, size = stream.read(len(_GZIP)) == _GZIP, 0
    stream.seek(0)
    source = gzip.GzipFile(fileobj=stream) if is_packed else stream
    try:
        while chunk := source.read(MB):
            if (size := size + len(chunk)) > MAX_BYTES:
                raise InputError(f"unpacks to more than the limit of {MAX_BYTES // MB} MB", where=file, fix="Split it.")
            yield chunk
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError("is a damaged or incomplete gzip file", where=file, fix="Copy it again.") from None


def _as_utf8(data: bytes, file: str) -> bytes:
    """UTF-8 stays as bytes, which the readers take a line at a time: as one text it could be four times as large."""
    data = data.removeprefix(codecs.BOM_UTF8)
    if marked_encoding(data) or b"\0" in data[:400]:
        data = decode(data).encode()
    elif (fault := _first_fault(data)) is not None:
        if _UTF8_PUNCTUATION_OR_LETTER.search(data):
            line = data.count(b"\n", 0, fault) + 1
            raise InputError("mixes UTF-8 with another encoding", where=f"{file}: line {line}", fix="Save it as UTF-8.")
        data = decode(data).encode()
    if b"\0" in data:
        raise InputError("is not text", where=file, fix="Save the items as JSONL, JSON, YAML, CSV, TSV or XLSX.")
    return (data if b"\n" in data else data.replace(b"\r", b"\n")).removesuffix(b"\x1a")


def _first_fault(data: bytes) -> int | None:
    position = 0
    for line in () if data.isascii() else io.BytesIO(data):
        try:
            line.decode()
        except UnicodeDecodeError:
            return position
        position += len(line)
    return None
