"""Recognises a report or export of any release by its content."""

import io
import re
import zipfile
import zlib

_RUNS = b"run,protocol,endpoint,item,slice,trial,sample,status,score,answer,detail,latency,cost,output,input,expected"
_CHECKS = b"at,clause,vendor,status,part,name,value,low,high,change,movement,trials,items"

# How each text format starts and ends, with line feeds as line ends. Releases only add to this table.
_STARTS_AND_ENDS = {
    "page": (rb'<!doctype html>\n<html lang="en">\n<head>\n.*?<header class="masthead".*?driftwatch', rb"</html>"),
    "report in Markdown": (rb"# Benchmark clause review", rb" driftwatch \d\S*"),
    "comparison in Markdown": (rb"# [^\n]*\n\nWritten on [^\n]* by driftwatch \d", rb""),
    "report in JSON": (rb'\{\n "schema": 1,\n "written_at": "[^\n]*\n "version": ', rb"\n\}"),
    "calendar": (rb"BEGIN:VCALENDAR\nVERSION:2.0\nPRODID:-//driftwatch//", rb"END:VCALENDAR"),
    "JUnit": (rb'<\?xml [^\n]*\n<testsuites name="driftwatch"', rb">"),
    "Every Eval Ever record": (rb'\{\n  "schema_version": .{,2000}?\n    "source_name": "driftwatch",', rb"\n\}"),
    "Every Eval Ever items": (rb'\{"schema_version": "[\d.]+", "evaluation_id": "[^"]+/[0-9a-f]{16}", ', rb"\}"),
    "waterfall": (rb'<svg xmlns="[^"]+" viewBox="[^"]+" role="img" aria-label="[^"]*" font-size="11.5" ', rb"</svg>"),
}


def is_report_or_export(data: bytes) -> bool:
    """Return whether the bytes have the form of a report or export. A pack or a review sheet is neither."""
    if data.startswith(b"%PDF"):
        return _is_pdf_report(data)
    if data.startswith(b"PK"):
        return _is_workbook_report(data)
    text = data.replace(b"\r\n", b"\n").rstrip()
    if text.partition(b"\n")[0] in (_RUNS, _CHECKS):
        return _is_rectangular(text)
    if text.startswith(b"# HELP driftwatch_"):
        return all(re.match(rb"(# (HELP|TYPE) )?driftwatch_", line) for line in text.split(b"\n"))
    return any(
        re.match(start, text, re.DOTALL) and re.search(end + rb"\Z", text[-100:])
        for start, end in _STARTS_AND_ENDS.values()
    )


def _is_pdf_report(data: bytes) -> bool:
    """Recognise an untouched PDF. A viewer that signs or annotates one adds an end marker, or rewrites the metadata."""
    has_title = re.search(rb"<</Title\(Benchmark clause review[^\n]*/Creator\(Typst [\d.]+\)>>", data)
    return bool(has_title) and data.count(b"%%EOF") == 1 and data.rstrip().endswith(b"%%EOF")


def _is_workbook_report(data: bytes) -> bool:
    """Recognise an untouched workbook. A spreadsheet program that saves one puts its name in place of openpyxl's."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as book:
            program, sheets = (book.open(name).read(1 << 20) for name in ("docProps/app.xml", "xl/workbook.xml"))
            first = book.open("xl/worksheets/sheet1.xml").read(1 << 16)
    except (zipfile.BadZipFile, KeyError, zlib.error, RuntimeError):
        return False
    last_sheet = re.search(rb'<sheet [^>]*name="Scores"[^>]*/></sheets>', sheets)
    return bool(last_sheet and b"openpyxl" in program.lower() and re.search(rb"Written \d+ \w+ \d{4}", first))


def _is_rectangular(text: bytes) -> bool:
    """Return whether every row of a CSV file has as many cells as the header."""
    return len({row.count(b",") for row in re.sub(rb'"[^"]*"', b"", text).split(b"\n")}) == 1
