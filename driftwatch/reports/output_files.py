"""Writes the files that the user names. Without `force`, only an unedited report or export of ours is replaced."""

import hashlib
import io
import os
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from driftwatch.base.errors import InputError, Unavailable
from driftwatch.base.files import MB, cache_folder, read_bytes, sha256, write_atomically
from driftwatch.base.text import texts_in
from driftwatch.spec.loading import read_yaml
from driftwatch.spec.workspace import SETTINGS_FILE

OutputKind = Literal["report", "metrics", "record"]
"""A report or export replaces an earlier one. So do metrics, which are rewritten too often to keep their hashes.
A record, such as a pack or a review sheet, replaces nothing."""

_MAX_SIZE = 2000 * MB
_YAML = (".yaml", ".yml")
_FIX = "Name another file, or add --force to replace it."
# The headers of the two CSV exports, in every release.
_RUNS = b"run,protocol,endpoint,item,slice,trial,sample,status,score,answer,detail,latency,cost,output,input,expected"
_CHECKS = b"at,clause,vendor,status,part,name,value,low,high,change,movement,trials,items"
_CHECKS_WITH_DAYS = _CHECKS + b",confirmed,days,baseline_days"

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


@dataclass(frozen=True)
class OutputFile:
    """A path that may be written. Get it from `checked_output` before the work, so that a refusal costs nothing."""

    path: Path
    kind: OutputKind
    force: bool

    def write(self, data: bytes | Iterable[bytes], *, private: bool = False) -> None:
        target = self._target()  # Again, since a file may have been put there during the work.
        write_atomically(target, data, private=private)
        if self.kind == "report":
            _remember(target)

    def _target(self) -> Path:
        """Return the file to replace. A link is followed to a file that we may replace; `force` replaces any other."""
        path, real = self.path, Path(os.path.realpath(self.path))
        if not os.path.lexists(path):
            return path
        if path.exists() and not path.is_file():
            raise InputError("is a folder or a device", where=path, fix="Name a file.")
        if not (objection := self._objection(real)):
            return real if path.is_symlink() else path
        if self.force:
            return path
        raise InputError(objection, where=path, fix=_FIX)

    def _objection(self, real: Path) -> str | None:
        if not real.exists():
            return "is a link to a file that does not exist"
        if not (size := real.stat().st_size):  # As `mktemp` leaves it.
            return None
        if self.kind == "record":
            return "is there already"
        foreign = "is there already, and is no report or export as driftwatch wrote it"
        if size > _MAX_SIZE or not os.access(real, os.R_OK):
            return foreign
        if self.kind == "report" and (written := _hashes(real)):
            return None if _hash(real) in written else "has been changed since driftwatch wrote it"
        return None if is_report_or_export(read_bytes(real, size, shown=self.path)) else foreign


def require_suffix(path: Path, *suffixes: str) -> str:
    """Return the path's extension in lower case, or raise if it is none of `suffixes`."""
    if path.suffix.lower() not in suffixes:
        *others, last = (suffix for suffix in suffixes if suffix not in (".htm", ".markdown"))
        choices = f"{', '.join(others)} or {last}" if others else last
        raise InputError("the extension names no format that can be written here", where=path, fix=f"Use {choices}.")
    return path.suffix.lower()


def checked_output(
    path: Path, root: Path | None = None, *, kind: OutputKind = "report", force: bool = False
) -> OutputFile:
    """Return the output file, or raise if it is not writable. The inputs of the workspace `root` are protected."""
    output = OutputFile(path, kind, force)
    if root and not force and os.path.lexists(path) and (reader := _reader_of(path, root)):
        raise InputError(f"is a file that {reader} reads", where=path, fix=_FIX)
    folder = next(one for one in output._target().absolute().parents if os.path.lexists(one))
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        problem = f"cannot be written ({folder} is no folder that you may write in)"
        raise Unavailable(problem, where=path, fix="Check the path and its permissions.")
    return output


def _reader_of(path: Path, root: Path) -> str | None:
    """Return the settings, clause or protocol file that names the path as its test set, card or recorded replies."""
    pending = [root / SETTINGS_FILE, *(one for name in ("protocols", "clauses") for one in (root / name).rglob("*"))]
    seen, real = set(pending), os.path.realpath(path)
    for file in pending:
        for named in _files_named(file, root) if file.suffix.lower() in _YAML else ():
            if os.path.realpath(named) == real:
                return os.path.relpath(file, root)
            if named not in seen:  # A protocol that is named by its path can be in any folder.
                seen.add(named)
                pending.append(named)
    return None


def _files_named(file: Path, root: Path) -> Iterator[Path]:
    """Yield every value that is a file's path. The YAML is not validated, so a clause with a wrong key still counts."""
    with suppress(InputError):
        paths = (root / text.replace("\\", "/") for text in texts_in(read_yaml(file, file.name).value))
        yield from filter(os.path.isfile, paths)


def _hash(path: Path) -> str:
    """Hash a file alike whichever line ends git checks it out with."""
    digest = hashlib.sha256()
    with path.open("rb") as file:
        for line in file:
            digest.update(line.replace(b"\r\n", b"\n"))
    return digest.hexdigest()


def _log_of(path: Path) -> Path:
    return cache_folder() / "written" / sha256(os.fsencode(os.path.realpath(path)))


def _hashes(path: Path) -> list[str]:
    """Return the hashes of all that this user's driftwatch wrote to the path."""
    try:
        return _log_of(path).read_text(errors="replace").split()
    except OSError:
        return []


def _remember(path: Path) -> None:
    log = _log_of(path)
    with suppress(OSError):  # Without a cache, as in a read-only container, files are recognised by their form alone.
        log.parent.mkdir(parents=True, exist_ok=True)
        with log.open("a") as file:
            file.write(_hash(path) + "\n")


def is_report_or_export(data: bytes) -> bool:
    """Return whether the bytes have the form of any release's report or export. A pack or review sheet is neither."""
    if data.startswith(b"%PDF"):
        return _is_pdf_report(data)
    if data.startswith(b"PK"):
        return _is_workbook_report(data)
    text = data.replace(b"\r\n", b"\n").rstrip()
    if text.partition(b"\n")[0] in (_RUNS, _CHECKS, _CHECKS_WITH_DAYS):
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
