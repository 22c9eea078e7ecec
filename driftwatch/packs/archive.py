"""Writes and reads a pack's zip and manifest. A zip may come from anyone, so no file is unpacked under its name."""

import os
import re
import stat
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import IO, BinaryIO

from driftwatch.base.errors import InputError
from driftwatch.base.files import MB, sha256
from driftwatch.base.text import one_line
from driftwatch.packs.pack_format import INDEX, MANIFEST, PackFiles

MAX_FILES = 50_000
MAX_FILE_BYTES = 512 * MB
MAX_TOTAL_BYTES = 4096 * MB
MAX_RATIO = 200
"""The highest ratio of unpacked to packed size, past the first `_SMALL` bytes. Replies reach about 20."""

_SMALL = 64 * MB
_MAX_DIRECTORY_BYTES = 16 * MB
_END_OF_DIRECTORY = b"PK\x05\x06"
_LINE = re.compile(r"([0-9a-f]{64}) [ *](.+)")
_LEFT_BY_A_DESKTOP = re.compile(r"(^|/)(__MACOSX/|\.DS_Store$|Thumbs\.db$)")
_UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, RuntimeError)


class DamagedPack(Exception):
    """A pack's file cannot be read or used. The message has the form "file: problem"."""


def manifest_of(files: PackFiles) -> bytes:
    return "".join(f"{sha256(files[name])}  {name}\n" for name in sorted(files)).encode()


def write_zip(files: PackFiles, at: datetime, target: IO[bytes]) -> list[int]:
    """Write the files as a zip, and return the size of each."""
    with zipfile.ZipFile(target, "w") as archive:
        for name in sorted(files):
            entry = zipfile.ZipInfo(name, at.timetuple()[:6])
            entry.external_attr = (stat.S_IFREG | 0o600) << 16
            entry.compress_type = zipfile.ZIP_DEFLATED
            with archive.open(entry, "w") as file, memoryview(files[name]) as body:
                for start in range(0, len(body), MB):
                    file.write(body[start : start + MB])
        return [entry.file_size for entry in archive.infolist()]


def within_limit(chunks: Iterable[bytes], name: str) -> Iterator[bytes]:
    """Yield a file's chunks, and raise InputError as soon as they pass a pack's limit on a file."""
    size = 0
    for chunk in chunks:
        if (size := size + len(chunk)) > MAX_FILE_BYTES:
            raise _too_large(Path(name), f"{MAX_FILE_BYTES // MB} MB a file")
        yield chunk


class PackArchive(Mapping[str, bytes]):
    """An open pack's files by name. Reading one that is missing or broken raises DamagedPack."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        files = (entry for entry in archive.infolist() if not entry.is_dir())
        entries = [entry for entry in files if not _LEFT_BY_A_DESKTOP.search(entry.filename)]
        # Someone may have unpacked it, and zipped the folder.
        folders = {entry.filename.partition("/")[0] + "/" for entry in entries}
        folder = folders.pop() if len(folders) == 1 and folders != {"../"} and folders != {"/"} else ""
        names = [entry.filename.removeprefix(folder) for entry in entries]
        self._entries = dict(zip(names, entries, strict=True))
        self._duplicates = [name for name, times in Counter(names).items() if times > 1]

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __contains__(self, name: object) -> bool:
        return name in self._entries

    def __getitem__(self, name: str) -> bytes:
        if (entry := self._entries.get(name)) is None:
            raise DamagedPack(f"{name}: is missing")
        plain = entry.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) and not entry.flag_bits & 1
        if not plain or stat.S_ISLNK(entry.external_attr >> 16):
            raise DamagedPack(f"{name}: is a link, is encrypted, or is packed in a way that driftwatch never uses")
        try:
            with self._archive.open(entry) as file:
                return file.read(entry.file_size + 1)  # Without a size, one that lies would be inflated whole.
        except _UNREADABLE:
            raise DamagedPack(f"{name}: is damaged in the zip") from None

    def faults(self) -> list[str]:
        """Describe each file that is not as the manifest lists it."""
        faults = [f"{name}: is in the zip twice" for name in self._duplicates]
        faults += [f"{name}: would be unpacked outside the folder" for name in self if not is_safe(name)]
        try:
            lines = self[MANIFEST].decode(errors="replace").split("\n", MAX_FILES)
        except DamagedPack as damage:
            return [*faults, str(damage)]
        listed = {}
        for number, line in enumerate(lines, 1):
            if match := _LINE.fullmatch(line):
                listed[match[2]] = match[1]
            elif line or number < len(lines):
                faults.append(f"{MANIFEST}: line {number} is damaged")
        for name, digest in listed.items():
            try:
                if sha256(self[name]) != digest:
                    faults.append(f"{name}: does not match its hash in {MANIFEST}")
            except DamagedPack as damage:
                faults.append(str(damage))
        faults += [f"{name}: is not listed in {MANIFEST}" for name in self if name not in listed and name != MANIFEST]
        return [one_line(fault, 400) for fault in faults]


def is_safe(name: str) -> bool:
    return not re.search(r"[\\:\x00-\x1f]", name) and all(part not in ("", ".", "..") for part in name.split("/"))


@contextmanager
def open_pack(path: Path) -> Iterator[PackArchive]:
    """Open a pack. Raises InputError if it is none or is past the limits, and DamagedPack if the zip is broken."""
    not_a_pack = InputError("is not an evidence pack", where=path, fix="Give the zip that `driftwatch pack` wrote.")
    if not path.is_file():
        raise InputError("no such file", where=path, fix="Check the path.")
    try:
        file = path.open("rb")
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror})", where=path, fix="Check its permissions.") from None
    with file:
        is_zip = file.read(2) == b"PK"
        _refuse_a_long_directory(file, path)
        try:
            archive = zipfile.ZipFile(file)
        except _UNREADABLE:
            damaged = DamagedPack(f"{path.name}: is cut short, or its list of files is damaged")
            raise (damaged if is_zip else not_a_pack) from None
        with archive:
            refuse_past_limits([entry.file_size for entry in archive.infolist()], path.stat().st_size, path)
            pack = PackArchive(archive)
            if MANIFEST not in pack and INDEX not in pack:
                raise not_a_pack
            yield pack


def _too_large(path: Path, limit: str) -> InputError:
    return InputError(f"is past a pack's limit of {limit}", where=path, fix="A newer pin makes for a smaller pack.")


def _refuse_a_long_directory(file: BinaryIO, path: Path) -> None:
    """Check the size of the zip's list of files, which `zipfile` would read whole before it could be asked."""
    file.seek(max(0, os.fstat(file.fileno()).st_size - 66_000))
    tail = file.read()
    if (end := tail.rfind(_END_OF_DIRECTORY)) < 0:
        return
    size = int.from_bytes(tail[end + 12 : end + 16], "little")
    if tail[end - 20 : end - 16] == b"PK\x06\x07":  # In zip64, another record has the size.
        size = int.from_bytes(tail[end - 36 : end - 28], "little")
    if _MAX_DIRECTORY_BYTES < size <= os.fstat(file.fileno()).st_size:
        raise _too_large(path, f"{MAX_FILES:,} files")


def refuse_past_limits(sizes: list[int], packed: int, path: Path) -> None:
    if len(sizes) > MAX_FILES:
        raise _too_large(path, f"{MAX_FILES:,} files")
    if max(sizes, default=0) > MAX_FILE_BYTES:
        raise _too_large(path, f"{MAX_FILE_BYTES // MB} MB a file")
    if sum(sizes) > min(MAX_TOTAL_BYTES, _SMALL + MAX_RATIO * packed):
        raise _too_large(path, f"{MAX_TOTAL_BYTES // MB:,} MB, or {MAX_RATIO} times the zip's size, when unpacked")
