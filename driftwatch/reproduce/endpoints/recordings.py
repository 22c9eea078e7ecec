"""Reads a file of recorded outputs a row at a time, since it may not fit in memory."""

import hashlib
import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import Any, TextIO

from driftwatch.base.decoding import SAVE_AS_UTF8
from driftwatch.base.errors import InputError
from driftwatch.base.files import MB, reading
from driftwatch.reproduce.endpoints.client import MAX_REPLY_BYTES
from driftwatch.reproduce.suites.cells import SpelledFloat
from driftwatch.reproduce.suites.rows import MAX_BYTES, unzipped_chunks

ROW_FORM = 'Write one object a line, as in {"id": "7", "output": "..."}.'

_BETWEEN_ROWS = " \t\n,\ufeff"
_TOO_LARGE = f"is larger than the limit of {MAX_REPLY_BYTES // MB} MB for a reply"


@contextmanager
def open_recording(path: Path, name: str) -> Iterator[tuple[str, TextIO]]:
    """Yield the hash of the unpacked file, and its text. Both come from one copy, in case the file is being written."""
    with SpooledTemporaryFile(MAX_REPLY_BYTES) as copy:
        with reading(path, MAX_BYTES, shown=name) as file:
            for chunk in unzipped_chunks(file, name):  # `writelines` would move it to disk only at the end.
                copy.write(chunk)
        copy.seek(0)
        digest = hashlib.file_digest(copy, "sha256").hexdigest()
        copy.seek(0)
        try:
            with io.TextIOWrapper(copy, "utf-8") as text:
                yield digest, text
        except UnicodeDecodeError:
            raise InputError("is not UTF-8", where=name, fix=SAVE_AS_UTF8) from None


def json_values(file: TextIO, name: str) -> Iterator[tuple[int, str, Any]]:
    """Yield the line number, text and value of each row, also where rows span lines or are held in one array."""
    decoder = json.JSONDecoder(strict=False, parse_float=SpelledFloat)
    text, position, number, has_ended = "", 0, 1, False
    is_first, in_array = True, False
    while True:
        if not has_ended and len(text) - position <= MAX_REPLY_BYTES:
            more = file.read(MAX_REPLY_BYTES)
            text, position, has_ended = text[position:] + more, 0, not more
        elif position == len(text):
            break
        elif text[position] in _BETWEEN_ROWS:
            number += text[position] == "\n"
            position += 1
        elif text[position] == ("[" if is_first else "]" if in_array else None):
            is_first, in_array, position = False, is_first, position + 1
        else:
            try:
                value, end = decoder.raw_decode(text, position)
            except (ValueError, RecursionError) as error:
                problem = f"is not JSON ({getattr(error, 'msg', 'too large or deep')})"
                problem += "" if has_ended else f", or {_TOO_LARGE}"
                raise InputError(problem, where=f"{name}:{number}", fix=ROW_FORM) from None
            if end - position > MAX_REPLY_BYTES:
                raise InputError(_TOO_LARGE, where=f"{name}:{number}", fix="Remove the row.")
            yield number, text[position:end], value
            number += text.count("\n", position, end)
            is_first, position = False, end
    if in_array:
        raise InputError("is not JSON (its array is not closed)", where=f"{name}:{number}", fix=ROW_FORM)
