"""Turns a file's bytes into rows: unpacks them, decodes them, and chooses the reader for their format."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import BinaryIO

from driftwatch.base.decoding import decode_text
from driftwatch.base.errors import InputError
from driftwatch.base.files import MB
from driftwatch.base.text import unfenced
from driftwatch.reproduce.suites import csv_and_tsv, json_and_yaml
from driftwatch.reproduce.suites.cells import Row
from driftwatch.reproduce.suites.csv_and_tsv import Layout

MAX_BYTES = 512 * MB

FORMATS = {".jsonl": "json", ".ndjson": "json", ".json": "json", ".yaml": "yaml", ".yml": "yaml"}
FORMATS |= {".csv": "csv", ".tsv": "tsv", ".tab": "tsv", ".xlsx": "xlsx", ".xlsm": "xlsx"}
_GZIP = b"\x1f\x8b"
_CLASSIC_MAC = re.compile(r"[^\r\n]*+\r++(?!\n)")
_UNSUPPORTED = {
    b"\xd0\xcf\x11\xe0": "an old .xls workbook, or one with a password",
    b"PAR1": "a Parquet file",
    b"%PDF-": "a PDF",
    b"version https://git-lfs": "a Git LFS pointer, and not the file that it stands for",
}


def format_of(name: str) -> str | None:
    return FORMATS.get(PurePosixPath(name.lower().partition("?")[0].removesuffix(".gz")).suffix)


def read_rows(data: bytes, file: str, layout: Layout, form: str | None = None) -> Iterator[Row]:
    if data.startswith(_GZIP):
        unpacked = io.BytesIO()
        unpacked.writelines(unzipped_chunks(io.BytesIO(data), file))
        data = unpacked.getvalue()
    for magic, kind in _UNSUPPORTED.items():
        if data.startswith(magic):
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


def _as_utf8(data: bytes, file: str) -> bytes:
    """Recode the file. The readers take UTF-8 a line at a time: kept as one text, it could be four times as large."""
    text = decode_text(data, file)
    # A Mac code page has one byte for each character, and would pass for Windows-1252 with the wrong letters.
    if _CLASSIC_MAC.match(text) and len(text) == len(data) and not text.isascii():
        problem = "has classic Mac line ends and is not UTF-8, so its accents and signs could be misread"
        raise InputError(problem, where=file, fix="Save it as UTF-8. In Excel, choose CSV UTF-8, not CSV (Macintosh).")
    return unfenced(text if "\n" in text else text.replace("\r", "\n")).encode()


def unzipped_chunks(stream: BinaryIO, file: str) -> Iterator[bytes]:
    """Yield the content of a file that may be gzipped, a megabyte at a time."""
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
