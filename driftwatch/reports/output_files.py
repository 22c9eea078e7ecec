"""Writes the files that the user names. Without `force`, only an unedited report or export of ours is replaced."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from driftwatch.base.errors import InputError, Unavailable
from driftwatch.base.files import MB, cache_folder, read_bytes, sha256, write_atomically
from driftwatch.base.text import texts_in
from driftwatch.reports.file_signatures import is_report_or_export
from driftwatch.spec.loading import read_yaml
from driftwatch.spec.workspace import SETTINGS_FILE

OutputKind = Literal["report", "metrics", "record"]
"""A report or export replaces an earlier one. So do metrics, which are rewritten too often to keep their hashes.
A record, such as a pack or a review sheet, replaces nothing."""

_MAX_SIZE = 2000 * MB
_YAML = (".yaml", ".yml")
_FIX = "Name another file, or add --force to replace it."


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
